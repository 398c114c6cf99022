//! Leadership does not keep changing without a cause.

use std::time::Duration;

use super::timer::{Allowance, ProgressTimer};
use crate::check::availability::{Disruption, Severity};
use crate::check::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Event, NodeId, Time};

/// How many terms of leadership may begin without a cause.
const MAX_UNEXPLAINED_TERMS: u32 = 2;
/// How many terms one change in the faults explains: a failover, and a handoff back.
const TERMS_PER_CHANGE: u32 = 2;
/// For how long a change in the faults explains a term. A major disruption does so for a progress bound.
const HANDOFF_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct TermCheck {
    /// Its sources are cleared once a progress bound passes without a new term.
    timer: ProgressTimer,
    /// The terms without a cause since the timer expired.
    unexplained_count: u32,
    /// How many more terms the latest changes explain, and until when.
    explained_count: u32,
    explained_until: Time,
    /// The last value of [`Facts::faults_changed_at`] that was accounted for.
    faults_changed_at: Time,
}

impl TermCheck {
    pub fn apply_disruption(&mut self, disruption: &Disruption, facts: &Facts) {
        if disruption.severity == Severity::Minor {
            return;
        }
        if disruption.end - facts.chosen_since >= facts.get_progress_bound() {
            self.timer.clear_sources();
        }
        match self.timer.apply_disruption(disruption) {
            Allowance::Restart => self.unexplained_count = 0,
            Allowance::Pause(_) => self.explain_terms(disruption.end + facts.get_progress_bound()),
        }
    }

    fn explain_terms(&mut self, until: Time) {
        (self.explained_count, self.explained_until) = (TERMS_PER_CHANGE, self.explained_until.max(until));
    }

    fn count_term(&mut self, at: Time, node: NodeId, facts: &Facts, verdicts: &mut Verdicts) {
        // A node that has just recovered may correctly be handed the lock.
        let has_just_recovered = at - facts.node(node).healthy_since < facts.get_progress_bound();
        if !facts.availability.is_required() || has_just_recovered || at < self.timer.get_deadline(facts) {
            return;
        }
        if at < self.explained_until && self.explained_count > 0 {
            self.explained_count -= 1;
            return;
        }
        self.unexplained_count += 1;
        if self.unexplained_count > MAX_UNEXPLAINED_TERMS {
            verdicts.violate(Invariant::Progress, at, "leader-keeps-changing", || {
                let (term_count, seconds) = (self.unexplained_count, (at - self.timer.get_start()).as_secs_f64());
                format!("A leader is chosen anew {term_count} times in {seconds:.0} s with no fault to explain it.")
            });
        }
    }
}

impl Checker for TermCheck {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        if facts.faults_changed_at > self.faults_changed_at {
            self.faults_changed_at = facts.faults_changed_at;
            self.explain_terms(facts.faults_changed_at + HANDOFF_TIME);
        }
        match *event {
            Event::FaultBegan { ref fault, .. } if facts.availability.is_ignorable(at, fault, facts) => {
                self.faults_changed_at = self.faults_changed_at.max(at);
            }
            Event::Claimed { node, until } if at < until && facts.node(node).claim <= at => {
                self.count_term(at, node, facts, verdicts);
            }
            Event::Sampled { node, chosen: true, .. } if facts.node(node).claim <= at => {
                self.count_term(at, node, facts, verdicts);
            }
            _ => {}
        }
    }
}
