//! Figures about a run that are not verdicts.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use baton_engine::log::Index;
use baton_engine::subject::Outcome;

use super::servers::Passing;
use super::{Costs, Facts, Outage, ProgressRule};
use crate::history::{Actor, Change, Event, NodeId, Time};
use crate::plan::Phase;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Measures {
    pub submitted: u64,
    pub acknowledged: u64,
    pub refused: u64,
    pub unknown: u64,
    /// Acknowledged messages that some log replaced, or that no log holds in the end.
    pub lost: u64,
    /// The longest time for which clients tried and nothing was acknowledged. An undisturbed first boot is left out.
    pub outage: Duration,
    /// Every such time of a second or more, whether or not progress was required.
    pub outages: Vec<Outage>,
    /// The longest time for which two nodes were both chosen.
    pub overlap: Duration,
    /// For each release of the lock, the time from the old leader's last acknowledgement to the new one's first.
    pub handoff_gaps: Vec<Duration>,
    /// When the mode for running beside Nitro may have been set. An operator's attempt to clear it can be refused.
    pub nitro_mode_periods: Vec<Range<Duration>>,
    /// The faults that took effect, by kind and phase.
    pub faults: BTreeMap<(&'static str, Option<Phase>), u64>,
    pub probes: BTreeMap<&'static str, u64>,
    pub costs: Costs,
}

/// Takes the measures that no checker has as a by-product.
#[derive(Default)]
pub(super) struct Meter {
    measures: Measures,
    last_acknowledged: Time,
    writer: Option<NodeId>,
    /// The first index of a leader that was handed the lock, until it is acknowledged.
    handed_at: Option<Index>,
    /// A leader that gave up a running lease.
    resigned: Option<NodeId>,
}

impl Meter {
    #[inline]
    pub fn observe(&mut self, at: Time, event: &Event, facts: &Facts) {
        match *event {
            Event::Submitted { .. } => self.measures.submitted += 1,
            Event::Answered { outcome: Outcome::Accepted(index), .. } => self.record_acknowledgement(at, index),
            Event::Answered { outcome: Outcome::Refused(_), .. } => self.measures.refused += 1,
            Event::Answered { outcome: Outcome::Unknown, .. } => self.measures.unknown += 1,
            Event::Applied { by: Actor::Node(node), change: Change::Message(index), .. }
                if self.writer != Some(node) && !facts.logs.count(node).contains(index) =>
            {
                let handed = self.writer.replace(node).is_some() && facts.servers.passing == Passing::Released;
                self.handed_at = handed.then_some(index);
            }
            // A leader that writes Redis after its log hands off without releasing the lock key.
            Event::Claimed { node, until } if at < until && facts.cast.progress_rule == ProgressRule::Majority => {
                if let Some(previous) = facts.last_chosen.filter(|&previous| previous != node) {
                    let is_handed = facts.running.contains(previous) && self.resigned == Some(previous);
                    self.handed_at = is_handed.then(|| facts.logs.count(node).next_index());
                }
                self.resigned = None;
            }
            Event::Claimed { node, until: Time::ZERO } if at < facts.node(node).claim => self.resigned = Some(node),
            Event::FaultBegan { ref fault, .. } => {
                *self.measures.faults.entry((fault.kind, fault.phase)).or_default() += 1
            }
            Event::BesideNitro { followers } if !followers.is_empty() && facts.nitro_followers.is_empty() => {
                self.measures.nitro_mode_periods.push(at - Time::ZERO..Duration::MAX)
            }
            Event::BesideNitro { followers } if followers.is_empty() => {
                self.measures.nitro_mode_periods.last_mut().into_iter().for_each(|period| period.end = at - Time::ZERO);
            }
            Event::Probe { name, .. } => *self.measures.probes.entry(name).or_default() += 1,
            _ => {}
        }
    }

    #[inline]
    fn record_acknowledgement(&mut self, at: Time, index: Index) {
        if self.handed_at.take_if(|first| *first <= index).is_some() {
            self.measures.handoff_gaps.push(at - self.last_acknowledged);
        }
        self.measures.acknowledged += 1;
        self.last_acknowledged = at;
    }

    pub fn finish(self) -> Measures {
        self.measures
    }
}
