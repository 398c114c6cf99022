//! `fit-leader`: a node that avoids the lock does not take it. One that takes it activates its sequencer only with its
//! log executed, the delayed messages sequenced and the feed backlog filled. One that gives it up deactivates at once.
//!
//! Not checked: that it is the best node for it, and delayed messages that an unhealthy node may not have seen. It is
//! put to the test by each activation.

use baton_engine::log::Index;

use super::Flaw;
use crate::check::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Duty, Event, NodeId, Origin, Process, Time};

#[derive(Clone, Copy, Default)]
struct Candidate {
    avoiding: u32,
    backlog_is_filled: bool,
    /// How many delayed messages there were when it took the lock, if it has been healthy since.
    delayed_due: u64,
}

pub(super) struct FitLeader {
    candidates: Vec<Candidate>,
    /// A node that has just dropped its claim, and when.
    resigned: Option<(NodeId, Time)>,
}

impl FitLeader {
    pub fn new(nodes: usize) -> Self {
        Self { candidates: vec![Candidate::default(); nodes], resigned: None }
    }

    fn find_unmet_duty(&self, node: NodeId, facts: &Facts) -> Option<Flaw> {
        let (candidate, name) = (self.candidates[node.place()], facts.cast.name(node));
        if facts.delayed_sequenced < candidate.delayed_due {
            let number = facts.delayed_sequenced;
            Some(("delayed-waiting", format!("{name} activates before sequencing delayed message {number}.")))
        } else if !candidate.backlog_is_filled {
            Some(("backlog-empty", format!("{name} activates before filling the feed backlog.")))
        } else {
            None
        }
    }
}

/// The part that Nitro promises too.
#[inline]
pub(super) fn check_execution(at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
    let Event::Assigned { node, duty: Duty::Active, executed } = *event else { return };
    verdicts.exercise(Invariant::FitLeader);
    let count = facts.logs.count(node);
    // The delayed messages that it has just sequenced cannot have been executed yet.
    let is_submitted = |index| {
        facts.logs.versions(Index(index)).any(|version| matches!(version.message.origin, Origin::Submission(_)))
    };
    if (executed.0..count.0).any(is_submitted) {
        verdicts.violate(Invariant::FitLeader, at, "not-executed", || {
            format!("{} activates with {executed} of its {count} messages executed.", facts.cast.name(node))
        });
    }
}

impl Checker for FitLeader {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        if let Some((node, since)) = self.resigned.take_if(|(_, since)| *since < at)
            && facts.node(node).duty == Duty::Active
        {
            verdicts.violate(Invariant::FitLeader, since, "stays-active", || {
                format!("{} gives up the lock, but leaves its sequencer active.", facts.cast.name(node))
            });
        }
        match *event {
            Event::Claimed { node, until: Time::ZERO } => self.resigned = Some((node, at)),
            Event::Claimed { node, until } if facts.node(node).claim == Time::ZERO && at < until => {
                let candidate = &mut self.candidates[node.place()];
                candidate.delayed_due = if facts.well.contains(node) { facts.delayed } else { 0 };
                if candidate.avoiding > 0 && facts.node(node).duty != Duty::Active {
                    verdicts.violate(Invariant::FitLeader, at, "took-lock-while-avoiding", || {
                        format!("{} takes the lock although it was told to avoid it.", facts.cast.name(node))
                    });
                }
            }
            Event::Assigned { node, duty: Duty::Active, .. } => {
                if let Some((cause, sentence)) = self.find_unmet_duty(node, facts) {
                    verdicts.violate(Invariant::FitLeader, at, cause, || sentence);
                }
                self.candidates[node.place()].backlog_is_filled = false;
            }
            Event::BacklogFilled { node } => self.candidates[node.place()].backlog_is_filled = true,
            Event::Avoiding { node, more } => {
                let avoiding = &mut self.candidates[node.place()].avoiding;
                *avoiding = avoiding.saturating_add_signed(if more { 1 } else { -1 });
            }
            Event::Health { node, well: false, .. } => self.candidates[node.place()].delayed_due = 0,
            Event::Process { node, state: Process::Started } => self.candidates[node.place()] = Candidate::default(),
            _ => {}
        }
    }
}
