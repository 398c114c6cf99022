//! `timely-answer`: a node that keeps running answers each submission within 12 s.
//!
//! Not checked: what the answer is, and submissions to a node that was paused meanwhile. It is put to the test by each
//! submission that waits for a second or more.

use std::time::Duration;

use crate::check::{Checker, Facts, Invariant, Submission, Verdicts};
use crate::history::{Event, NodeSet, Process, Target, Time};

/// The promise, with a margin for the last timer.
const MAX_WAIT: Duration = Duration::from_millis(12_050);
/// The same on a clock that runs 10% slow, since the promise is kept on the node's own clock.
const MAX_WAIT_WITH_DRIFT: Duration = Duration::from_millis(13_400);
const NOTICEABLE: Duration = Duration::from_secs(1);

pub(super) struct TimelyAnswer {
    /// For each node, when it last stood still.
    stood_still: Vec<Time>,
    drifted: NodeSet,
}

impl TimelyAnswer {
    pub fn new(nodes: usize) -> Self {
        Self { stood_still: vec![Time::ZERO; nodes], drifted: NodeSet::EMPTY }
    }

    #[inline]
    fn judge(&self, at: Time, submission: &Submission, facts: &Facts, verdicts: &mut Verdicts) {
        let waited = at - submission.at;
        if waited < NOTICEABLE || self.stood_still[submission.node.place()] > submission.at {
            return;
        }
        verdicts.exercise(Invariant::TimelyAnswer);
        if waited > if self.drifted.contains(submission.node) { MAX_WAIT_WITH_DRIFT } else { MAX_WAIT } {
            verdicts.violate(Invariant::TimelyAnswer, at, "answer-overdue", || {
                let name = facts.cast.name(submission.node);
                format!("{name} leaves a submission unanswered for {:.1} s.", waited.as_secs_f64())
            });
        }
    }
}

impl Checker for TimelyAnswer {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        match *event {
            Event::Answered { id, .. } => {
                facts.submission(id).into_iter().for_each(|submission| self.judge(at, submission, facts, verdicts));
            }
            Event::Process { node, state: Process::Paused } => self.stood_still[node.place()] = Time::NEVER,
            Event::Process { node, .. } if self.stood_still[node.place()] == Time::NEVER => {
                self.stood_still[node.place()] = at;
            }
            Event::FaultBegan { ref fault, .. } if fault.kind == "clock-drift" => match fault.target {
                Target::Node(node) => self.drifted.set(node, true),
                Target::Cluster => self.drifted = NodeSet::ALL,
                Target::Redis(_) => {}
            },
            _ => {}
        }
    }

    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        for submission in facts.submissions().iter().filter(|submission| submission.outcome.is_none()) {
            self.judge(at, submission, facts, verdicts);
        }
    }
}
