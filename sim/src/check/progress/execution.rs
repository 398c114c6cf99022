//! An unhealthy leader that executes too slowly hands the lock to a node that is further, within a progress bound.

use std::time::Duration;

use baton_engine::log::Count;
use baton_engine::subject::Outcome;

use super::timer::ProgressTimer;
use crate::check::availability::{Disruption, Severity};
use crate::check::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Event, NodeId, NodeSet, Time};

#[derive(Default)]
pub(super) struct ExecutionCheck {
    /// Its sources are cleared while the leader is healthy or has no backlog.
    timer: ProgressTimer,
    disrupted_at: Time,
    /// When the leader was last healthy or without a backlog.
    unaffected_at: Time,
}

impl ExecutionCheck {
    pub fn restart(&mut self, at: Time) {
        self.timer.restart(at);
    }

    pub fn apply_disruption(&mut self, disruption: &Disruption) {
        if disruption.severity == Severity::Major {
            self.timer.apply_disruption(disruption);
            self.disrupted_at = disruption.end;
        }
    }

    /// The nodes that should have replaced `node` by now. Empty unless it is an overdue, unhealthy leader.
    fn find_successors(&self, at: Time, node: NodeId, backlog: Duration, executed: Count, facts: &Facts) -> NodeSet {
        let candidates = facts.availability.candidates.unwrap_or_default().intersection(facts.cast.get_planned_nodes());
        let is_stuck = backlog >= facts.get_progress_bound() && !facts.well.contains(node);
        // Under a sparse load, slow execution shows only once a message has waited for it.
        let is_noticeable = at - self.unaffected_at >= facts.get_recovery_allowance();
        if !is_stuck || !is_noticeable || !facts.chosen(at).contains(node) || at < self.timer.get_deadline(facts) {
            return NodeSet::EMPTY;
        }
        candidates.without(facts.backlogged).iter().filter(|&other| facts.logs.count(other) > executed).collect()
    }
}

impl Checker for ExecutionCheck {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        if facts.last_chosen.is_none_or(|leader| !facts.backlogged.without(facts.well).contains(leader)) {
            self.timer.clear_sources();
            self.unaffected_at = at;
        }
        match *event {
            // A cluster that commits again could also transfer leadership.
            Event::Answered { id, outcome: Outcome::Accepted(_) }
                if facts.submission(id).is_some_and(|submission| submission.at >= self.disrupted_at) =>
            {
                self.timer.end_pause(at);
            }
            Event::ExecutionBacklog { node, backlog, executed } => {
                let successors = self.find_successors(at, node, backlog, executed, facts);
                if !successors.is_empty() {
                    verdicts.violate(Invariant::Progress, at, "leader-not-executing", || {
                        let (leader, seconds) = (facts.cast.name(node), backlog.as_secs_f64());
                        format!(
                            "{leader} keeps the lock with {seconds:.0} s of messages left to execute, although {} \
                             could lead.",
                            facts.cast.names(successors.iter())
                        )
                    });
                }
            }
            _ => {}
        }
    }
}
