//! What a run cost its clients, its nodes and Redis. None of it is a verdict: a baseline says how much is too much.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use baton_engine::subject::Outcome;
use serde::{Deserialize, Serialize};
use strum::{EnumCount, EnumMessage, VariantArray};

use super::Facts;
use crate::history::{Change, Event, NodeId, NodeSet, Time};

/// Less of each is better.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    EnumCount,
    EnumMessage,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cost {
    /// Submissions that were refused
    Refusals,
    /// Submissions whose outcome stayed unknown
    Unknowns,
    /// The mean wait for an acknowledgement, in microseconds
    WaitUs,
    /// The mean time from one log's storing a message to another's, in microseconds
    CopyUs,
    /// The time for which nobody was chosen, in milliseconds
    LeaderlessMs,
    /// The time from healing to the end of the run, in milliseconds
    SettlingMs,
    /// The time that graceful stops took, in milliseconds
    StoppingMs,
    /// Times that a node became chosen
    Terms,
    /// Times that a node's sequencer was paused, activated or pointed elsewhere
    DutyChanges,
    /// Times that a liveliness key came or went
    LivelinessChanges,
    /// Graceful stops that left the lock or a liveliness key behind
    UntidyStops,
    /// Connections to Redis
    RedisConnections,
    /// Round trips to Redis
    RedisRequests,
    /// Bytes to and from Redis
    RedisBytes,
    /// Keys in Redis at the end
    RedisKeys,
    /// Calls between nodes
    PeerCalls,
    /// Syncs of a disk
    DiskSyncs,
}

impl Cost {
    pub fn about(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Costs([u64; Cost::COUNT]);

impl Index<Cost> for Costs {
    type Output = u64;

    fn index(&self, cost: Cost) -> &u64 {
        &self.0[cost as usize]
    }
}

impl IndexMut<Cost> for Costs {
    #[inline]
    fn index_mut(&mut self, cost: Cost) -> &mut u64 {
        &mut self.0[cost as usize]
    }
}

#[derive(Default)]
struct Mean {
    nanos: u128,
    count: u128,
}

impl Mean {
    #[inline]
    fn add(&mut self, from: Time, to: Time) {
        self.nanos += u128::from(to.0.saturating_sub(from.0));
        self.count += 1;
    }

    fn micros(&self) -> u64 {
        (self.nanos / self.count.max(1) / 1_000) as u64
    }
}

/// Counts the costs that events show. The world adds the rest.
pub(super) struct Ledger {
    pub costs: Costs,
    wait: Mean,
    copy: Mean,
    /// For each index.
    first_stored: Vec<Time>,
    /// For each node, up to when its claims are in `led`.
    counted: Vec<Time>,
    led: Duration,
    advertised: NodeSet,
}

impl Ledger {
    pub fn new(nodes: usize) -> Self {
        Self {
            costs: Costs::default(),
            wait: Mean::default(),
            copy: Mean::default(),
            first_stored: Vec::new(),
            counted: vec![Time::ZERO; nodes],
            led: Duration::ZERO,
            advertised: NodeSet::EMPTY,
        }
    }

    #[inline]
    pub fn observe(&mut self, at: Time, event: &Event, facts: &Facts) {
        match *event {
            Event::Answered { outcome: Outcome::Refused(_), .. } => self.costs[Cost::Refusals] += 1,
            Event::Answered { outcome: Outcome::Unknown, .. } => self.costs[Cost::Unknowns] += 1,
            Event::Answered { id, .. } => self.wait.add(facts.submission(id).map_or(at, |made| made.at), at),
            Event::Stored { index, .. } => match self.first_stored.get(index.0 as usize) {
                Some(&first) => self.copy.add(first, at),
                None => self.first_stored.push(at),
            },
            Event::Claimed { node, until } => {
                self.costs[Cost::Terms] += u64::from(facts.node(node).claim <= at && at < until);
                self.count_claim(at, node, facts);
            }
            Event::Process { node, .. } | Event::Sampled { node, .. } => self.count_claim(at, node, facts),
            Event::Assigned { .. } => self.costs[Cost::DutyChanges] += 1,
            Event::Applied { change: Change::Wants { node, wants }, .. } => {
                self.costs[Cost::LivelinessChanges] += u64::from(self.advertised.contains(node) != wants);
                self.advertised.set(node, wants);
            }
            _ => {}
        }
    }

    #[inline]
    fn count_claim(&mut self, at: Time, node: NodeId, facts: &Facts) {
        let since = std::mem::replace(&mut self.counted[node.place()], at);
        if facts.running.contains(node) {
            self.led += facts.node(node).claim.min(at) - since;
        }
    }

    pub fn finish(mut self, at: Time, facts: &Facts) -> Costs {
        facts.cast.node_ids().for_each(|node| self.count_claim(at, node, facts));
        self.costs[Cost::WaitUs] = self.wait.micros();
        self.costs[Cost::CopyUs] = self.copy.micros();
        self.costs[Cost::LeaderlessMs] = (at - Time::ZERO).saturating_sub(self.led).as_millis() as u64;
        self.costs[Cost::SettlingMs] = (at - facts.healed.unwrap_or(at)).as_millis() as u64;
        self.costs
    }
}
