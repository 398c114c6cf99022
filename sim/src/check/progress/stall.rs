//! Acknowledgements resume within the subject's bound.
//!
//! The timer starts at the first submission since the last acknowledgement. The invariant is violated when a submission
//! made after it has expired fails too, or waits for another bound.

use std::time::Duration;

use baton_engine::subject::Outcome;

use super::list_candidates;
use super::timer::ProgressTimer;
use crate::check::availability::Disruption;
use crate::check::{Checker, Facts, Invariant, MIN_OUTAGE, OutageCause, Verdicts};
use crate::history::{Event, Time};

/// A stall in which progress was required for this many bounds, with no violation, is reported as not checked.
const MAX_UNCHECKED_BOUNDS: u32 = 4;

#[derive(Default)]
pub(super) struct Stall {
    /// The first submission since the last acknowledgement.
    waiting_since: Option<Time>,
    /// When the first representative submission was made a whole bound into the stall.
    overdue_since: Option<Time>,
    /// Its sources are cleared by each acknowledgement.
    timer: ProgressTimer,
    /// For how long progress was not required since `waiting_since`.
    exempt_total: Duration,
    /// The start of the first stall that the disruptions kept from being checked.
    unchecked_since: Option<Time>,
    has_fault: bool,
    has_failure: bool,
}

impl Stall {
    /// When the timer started, if a submission made at `submitted` came a whole bound after that.
    #[inline]
    fn get_expired_start(&self, submitted: Time, facts: &Facts) -> Option<Time> {
        let is_running = self.waiting_since.is_some() && facts.availability.is_required();
        (is_running && submitted >= self.timer.get_deadline(facts)).then_some(self.timer.get_start())
    }

    pub fn apply_disruption(&mut self, disruption: &Disruption, facts: &Facts) {
        let mut disruption = *disruption;
        // The failure of a leader that had time to acknowledge and did not is no new cause of the stall.
        let has_had_time = |start: &mut Time| {
            disruption.end - self.waiting_since.unwrap_or(disruption.end).max(*start) > facts.get_recovery_allowance()
        };
        disruption.source.term_start.take_if(has_had_time);
        self.timer.apply_disruption(&disruption);
        self.exempt_total += disruption.end - disruption.start.max(self.waiting_since.unwrap_or_default());
    }

    /// Records a long stall in which disruptions keep the timer from expiring.
    #[inline]
    fn record_unchecked_stall(&mut self, at: Time, facts: &Facts) {
        if let Some(start) = self.waiting_since
            && at - start >= facts.get_progress_bound() * MAX_UNCHECKED_BOUNDS + self.exempt_total
            && facts.availability.is_required()
            && at < self.timer.get_deadline(facts)
        {
            self.unchecked_since.get_or_insert(start);
        }
    }

    #[cold]
    fn report_stall(at: Time, start: Time, facts: &Facts, verdicts: &mut Verdicts) {
        let cause = OutageCause::diagnose(at, facts);
        verdicts.violate(Invariant::Progress, at, cause.into(), || {
            let (waited, bound) = ((at - start).as_secs_f64(), facts.get_progress_bound().as_secs_f64());
            let candidates = list_candidates(facts);
            let holder = facts.chosen(at).iter().next().or_else(|| facts.servers.lock_holder(at));
            let holder = holder.map(|node| format!(" ({})", facts.cast.name(node))).unwrap_or_default();
            format!(
                "Nothing is acknowledged for {waited:.1} s (the bound is {bound:.1} s) although Redis serves and \
                 {candidates} could lead; {}{holder}.",
                cause.describe()
            )
        });
    }

    /// Catches a subject that never answers.
    #[inline]
    fn check_unanswered(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        let Some(submitted) = self.overdue_since else { return };
        match self.get_expired_start(submitted, facts) {
            Some(start) if at - submitted >= facts.get_progress_bound() => {
                Self::report_stall(at, start, facts, verdicts)
            }
            Some(_) => {}
            None => self.overdue_since = None,
        }
    }
}

impl Checker for Stall {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        match *event {
            Event::Submitted { node, .. } => {
                if self.waiting_since.is_none() {
                    (self.waiting_since, self.exempt_total) = (Some(at), Duration::ZERO);
                    self.timer.restart(at);
                    self.timer.clear_sources();
                }
                self.check_unanswered(at, facts, verdicts);
                self.record_unchecked_stall(at, facts);
                if self.get_expired_start(at, facts).is_some() && facts.is_representative(node, at) {
                    self.overdue_since.get_or_insert(at);
                }
            }
            Event::Answered { outcome: Outcome::Accepted(_), .. } => {
                let has_waited = self.waiting_since.take().is_some_and(|since| at - since >= MIN_OUTAGE);
                if self.has_fault && (self.has_failure || has_waited) {
                    verdicts.exercise(Invariant::Progress);
                    self.has_fault = false;
                }
                (self.has_failure, self.overdue_since) = (false, None);
            }
            Event::Answered { id, .. } => {
                self.has_failure = true;
                if let Some(submission) = facts.submission(id)
                    && let Some(start) = self.get_expired_start(submission.at, facts)
                    && facts.is_representative(submission.node, at)
                {
                    Self::report_stall(at, start, facts, verdicts);
                }
            }
            Event::FaultBegan { .. } | Event::FaultEnded { .. } => self.has_fault = true,
            _ => {}
        }
    }

    /// A submission that is still unanswered a bound after healing needs no later one to confirm the stall.
    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        let is_unanswered = facts.submissions().last().is_some_and(|submission| submission.outcome.is_none());
        if let Some(start) = self.get_expired_start(at, facts).filter(|_| facts.healed.is_some() && is_unanswered) {
            Self::report_stall(at, start, facts, verdicts);
        }
        if let Some(start) = self.unchecked_since.filter(|_| verdicts.violation(Invariant::Progress).is_none()) {
            verdicts.suspend(Invariant::Progress, start, "faults recurred too often to require an acknowledgement");
        }
    }
}
