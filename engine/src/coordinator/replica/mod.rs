//! A node that belongs to a cluster: its Raft node, and the loop that feeds it and performs its effects.

mod admission;
mod apply;
mod catch_up;
mod effects;
mod frames;
mod leader;
mod membership;
mod start;
mod status;
mod transfer;

use std::collections::BTreeMap;
use std::time::Duration;

use baton_consensus::{Event, Node, NodeId};

use self::apply::Applier;
use self::catch_up::CatchUp;
use self::frames::{Peer, Relays};
use self::leader::Leadership;
pub(super) use self::start::run_replica;
use self::transfer::Transfers;
use super::driver::Driver;
use super::frame::{FrameBody, Readiness};
use super::input::Input;
use super::reason::Reason;
use super::state_machine::Command;
use crate::cluster::{ClusterIdentity, OperatorRequest};
use crate::env::Environment;
use crate::host::Host;
use crate::log::Count;
use crate::peers::Peers;
use crate::time::Monotonic;

/// The loop runs at least this often.
const MAX_WAIT: Duration = Duration::from_millis(300);
/// How many inputs share one set of effects.
const MAX_BATCH_INPUTS: usize = 256;
/// A heartbeat that is this late starts the probes, which then repeat at this interval during an election timeout.
const PROBE_INTERVAL: Duration = Duration::from_millis(50);
const FAST_PROBE_DURATION: Duration = Duration::from_secs(3);
/// How long a stopping leader continues, to complete a transfer and to answer its submissions.
const STOP_TIMEOUT: Duration = Duration::from_millis(500);

struct Replica<'a, E, H, P> {
    driver: &'a mut Driver<E, H, P>,
    id: NodeId,
    identity: ClusterIdentity,
    node: Node<Command>,
    applier: Applier,
    catch_up: CatchUp,
    leadership: Option<Leadership>,
    peers: BTreeMap<NodeId, Peer>,
    relays: Relays,
    timers: Timers,
    readiness: (Readiness, Option<Reason>),
    /// The save that the outstanding Raft write belongs to.
    awaited_save_count: Option<u64>,
    /// How many messages a majority of the listed nodes has stored.
    majority_count: Count,
    transfers: Transfers,
}

#[derive(Default)]
struct Timers {
    raft_deadline: Option<Monotonic>,
    /// When the leader was last heard or, at the leader, when the lease was last extended.
    contact_at: Monotonic,
    /// The last leader whose `Append` arrived.
    last_leader: Option<NodeId>,
    probed_at: Monotonic,
    stop_deadline: Option<Monotonic>,
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    /// Returns when the node stops, halts, leaves the cluster or finds that Redis belongs to another.
    async fn run_loop(&mut self) {
        loop {
            let deadline = self.advance_state();
            if self.is_stopped() {
                return;
            }
            let mut input = self.driver.receive_input(deadline).await;
            for input_count in 1.. {
                match input {
                    Some(Input::Request(OperatorRequest::Recover { previous, source })) => {
                        self.leave_for_recovery(previous, source).await;
                    }
                    Some(input) => self.handle_input(input),
                    None => break,
                }
                if !self.is_current() {
                    return;
                }
                input = if input_count < MAX_BATCH_INPUTS { self.driver.try_receive_input() } else { None };
            }
        }
    }

    fn is_current(&self) -> bool {
        let (saved, reading) = (&self.driver.storage.saved, self.driver.redis.reading.as_ref());
        (saved.node_id, saved.get_identity(), saved.halted_at) == (self.id, Some(self.identity), None)
            && reading.is_none_or(|reading| reading.record.is_replaceable(&self.identity))
    }

    fn is_stopped(&mut self) -> bool {
        if !self.driver.is_stopping() {
            return false;
        }
        let deadline = *self.timers.stop_deadline.get_or_insert(self.driver.now + STOP_TIMEOUT);
        self.driver.now >= deadline || self.node.get_transfer_target().is_none() && !self.applier.has_proposals()
    }

    fn handle_input(&mut self, input: Input) {
        match input {
            Input::Frame(frame) => self.handle_frame(*frame),
            Input::RoundTrip { sent_at } => self.handle_event(Event::RoundTrip { sent_at }),
            Input::Witness(cluster, response) if cluster == self.identity.id => {
                self.handle_event(Event::WitnessResponse(*response));
            }
            Input::Verified(checkpoint) => self.record_verified(checkpoint),
            Input::Relay { payload, answer } => self.relay_submission(payload, answer),
            Input::Send { recipient, body } => self.send_frame(vec![recipient], *body),
            Input::CommitAwaited => match self.node.get_leader() {
                Some(leader) if leader != self.id => self.send_frame(vec![leader], FrameBody::HeartbeatRequest),
                _ => {}
            },
            Input::Request(OperatorRequest::Invalidate { cluster, index }) if cluster == self.identity.id => {
                self.propose_placeholder(index);
                self.driver.handle_input(input);
            }
            Input::Appended(count) => {
                self.applier.finish_append(count);
                self.driver.handle_input(input);
            }
            Input::Presence(_) => {
                self.driver.handle_input(input);
                self.driver.join_successor_cluster(self.identity);
            }
            Input::Reading { .. } => {
                self.driver.handle_input(input);
                self.driver.obey_switch_order();
                self.request_review();
            }
            other => self.driver.handle_input(other),
        }
    }

    fn handle_event(&mut self, event: Event<Command>) {
        self.node.handle_event(self.driver.now, event);
    }

    /// Acts on all inputs since the last call, and returns when to call it again.
    fn advance_state(&mut self) -> Monotonic {
        let now = self.driver.now;
        self.readiness = self.driver.assess_readiness();
        if self.awaited_save_count.take_if(|count| *count <= self.driver.storage.synced_save_count).is_some() {
            self.handle_event(Event::Persisted);
        }
        if self.timers.raft_deadline.take_if(|deadline| *deadline <= now).is_some() {
            self.handle_event(Event::Timer);
        }
        if self.get_probe_deadline().is_some_and(|deadline| deadline <= now) {
            self.timers.probed_at = now;
            self.handle_event(Event::SetPriority { rank: self.compute_election_rank() });
            self.send_probe();
        }
        // A leader's proposals are added to the same effects as its inputs, and then it acts on what those committed.
        self.admit_submissions();
        self.perform_effects();
        let leader_deadline = self.advance_leader();
        self.perform_effects();
        // The next commit waits for the save, so that goes to the disk first.
        self.driver.start_save();
        self.store_messages();
        let announcement_deadline = self.publish_state();
        let deadlines = [self.timers.raft_deadline, self.get_probe_deadline(), self.timers.stop_deadline];
        deadlines.into_iter().chain([leader_deadline, announcement_deadline]).flatten().fold(now + MAX_WAIT, Ord::min)
    }

    /// Only a voter needs to measure silence, and only while there is any.
    fn get_probe_deadline(&self) -> Option<Monotonic> {
        let (Timers { contact_at, probed_at, .. }, timing) = (&self.timers, &self.driver.context.timing);
        let is_recent = self.driver.now - *contact_at < FAST_PROBE_DURATION;
        let interval = if is_recent { PROBE_INTERVAL } else { timing.poll_interval };
        let deadline = (*contact_at + timing.heartbeat_interval + PROBE_INTERVAL).max(*probed_at + interval);
        (self.driver.url.is_some() && self.node.can_campaign() && !self.is_excluded()).then_some(deadline)
    }

    /// Returns how many voters should campaign before this one. The silent leader is not among them.
    fn compute_election_rank(&self) -> u32 {
        let (state, voters) = (&self.applier.state, &self.node.get_membership().voters.members);
        let is_better =
            |&&id: &&NodeId| Some(id) != self.timers.last_leader && state.get_rank(id) < state.get_rank(self.id);
        match self.readiness.0 {
            Readiness::Unfit => u32::MAX,
            _ => voters.iter().filter(is_better).count().min(2) as u32,
        }
    }
}
