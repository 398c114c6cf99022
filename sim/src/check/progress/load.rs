//! A leader that has had a progress bound to adapt does not keep the lock while much of the load fails.

use std::time::Duration;

use baton_engine::subject::{Outcome, Refusal};

use super::list_candidates;
use super::timer::{Allowance, ProgressTimer};
use crate::check::availability::{Disruption, Severity};
use crate::check::{Checker, Facts, Invariant, Submission, Verdicts};
use crate::history::{Event, NodeId, Target, Time};

/// A failure ratio is evaluated over at least this long and this many submissions.
const MIN_WINDOW: Duration = Duration::from_secs(10);
const MIN_WINDOW_SUBMISSIONS: u32 = 12;
const MAX_FAILED_PERCENT: u32 = 25;
/// With this many submissions unanswered, the load is an overload, and "busy" is the correct response.
const OVERLOAD_SUBMISSIONS: usize = 1_000;
/// A disruption does not explain the failure of a submission that had already waited this long.
const MAX_IN_FLIGHT_TIME: Duration = Duration::from_secs(1);

/// The responses from `start` on, under one leader.
#[derive(Clone, Copy, Default)]
struct Window {
    start: Time,
    answered_count: u32,
    failed_count: u32,
}

#[derive(Default)]
pub(super) struct LoadCheck {
    /// Its sources are cleared by each window in which a healthy leader has an acceptable failure ratio.
    timer: ProgressTimer,
    /// When the timer expired, if it has since its last restart. Only later windows can violate the invariant.
    expired_at: Option<Time>,
    window: Window,
    /// The intervals in which a disruption explains a failure. They are disjoint and sorted.
    excluded_intervals: Vec<(Time, Time)>,
    /// For each node, until when a minor fault on it explains the failure of submissions that it receives.
    excluded_until: Vec<Time>,
}

impl LoadCheck {
    pub fn new(node_count: usize) -> Self {
        Self { excluded_until: vec![Time::ZERO; node_count], ..Self::default() }
    }

    pub fn restart(&mut self, at: Time) {
        self.timer.restart(at);
        self.expired_at = None;
        self.window = Window { start: at, ..Window::default() };
    }

    pub fn apply_disruption(&mut self, disruption: &Disruption, facts: &Facts) {
        let allowance = match disruption.severity {
            Severity::Major => self.timer.apply_disruption(disruption),
            Severity::Minor => self.timer.record_source(disruption),
        };
        match (allowance, disruption.source.target) {
            (Allowance::Restart, _) => self.restart(disruption.end),
            (Allowance::Pause(Duration::ZERO), Target::Node(node)) if disruption.severity == Severity::Minor => {
                self.excluded_until[node.place()] = disruption.end + facts.get_recovery_allowance();
            }
            (Allowance::Pause(Duration::ZERO), _) => {}
            (Allowance::Pause(duration), _) => self.exclude_interval(disruption.start, disruption.end + duration),
        }
    }

    fn exclude_interval(&mut self, mut start: Time, mut end: Time) {
        while let Some(overlapping) = self.excluded_intervals.pop_if(|&mut (_, other_end)| other_end >= start) {
            (start, end) = (start.min(overlapping.0), end.max(overlapping.1));
        }
        self.excluded_intervals.push((start, end));
    }

    /// Whether `submission` was made in an excluded interval, or was still recent and in flight when one began.
    #[inline]
    fn is_excluded(&self, submission: &Submission, answered_at: Time) -> bool {
        let exposed_until = answered_at.min(submission.at + MAX_IN_FLIGHT_TIME);
        let index = self.excluded_intervals.partition_point(|&(_, end)| end <= submission.at);
        self.excluded_intervals.get(index).is_some_and(|&(start, _)| start <= exposed_until)
            || submission.at < self.excluded_until[submission.node.place()]
    }

    #[inline]
    fn count_response(&mut self, at: Time, submission: &Submission, outcome: Outcome, facts: &Facts) {
        let deadline = self.timer.get_deadline(facts);
        if self.expired_at.is_none() && at >= deadline && facts.availability.is_required() {
            self.expired_at = Some(deadline);
            self.window = Window { start: deadline, ..Window::default() };
        }
        let is_overload = || {
            facts.unanswered_count >= OVERLOAD_SUBMISSIONS
                || !facts.backlogged.intersection(facts.availability.stable).is_empty()
        };
        let is_correct_refusal = match outcome {
            Outcome::Refused(Refusal::TooLarge) => true,
            Outcome::Refused(Refusal::Busy) => is_overload(),
            _ => false,
        };
        if submission.at >= self.expired_at.unwrap_or(self.timer.get_start())
            && !is_correct_refusal
            && !self.is_excluded(submission, at)
            && facts.is_representative(submission.node, at)
        {
            self.window.answered_count += 1;
            self.window.failed_count += u32::from(!matches!(outcome, Outcome::Accepted(_)));
        }
    }

    #[inline]
    fn check_window(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        let Window { start, answered_count, failed_count } = self.window;
        if at - start < MIN_WINDOW || answered_count < MIN_WINDOW_SUBMISSIONS {
            return;
        }
        self.window = Window { start: at, ..Window::default() };
        if failed_count * 100 <= answered_count * MAX_FAILED_PERCENT {
            if facts.last_chosen.is_some_and(|leader| facts.well.contains(leader)) {
                self.timer.clear_sources();
            }
            return;
        }
        // A second process at the leader's URL takes some of the calls that are meant for the leader.
        let has_own_url =
            |&leader: &NodeId| facts.find_same_url_nodes(leader).intersection(facts.get_processes()).len() == 1;
        if self.expired_at.is_some()
            && let Some(leader) = facts.chosen(at).iter().find(has_own_url)
        {
            verdicts.violate(Invariant::Progress, at, "leader-refuses-load", || {
                let (leader, seconds) = (facts.cast.name(leader), (at - start).as_secs_f64());
                format!(
                    "{leader} keeps the lock while {failed_count} of the {answered_count} answers to submissions of \
                     the last {seconds:.0} s are failures, although {} could lead.",
                    list_candidates(facts)
                )
            });
        }
    }
}

impl Checker for LoadCheck {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        if let Event::Answered { id, outcome } = *event
            && let Some(submission) = facts.submission(id)
        {
            self.count_response(at, submission, outcome, facts);
            if facts.availability.is_required() {
                self.check_window(at, facts, verdicts);
            }
        }
    }
}
