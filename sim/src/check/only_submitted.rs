//! `only-submitted`: each message was submitted, is sequenced at most once, and was not refused.
//!
//! A submission whose outcome is unknown may go either way. The init message may stand at index 0, and a placeholder
//! at an index that was invalidated.
//!
//! Not checked: the order of submissions; and what Redis holds, until a node stores it. It is put to the test by each
//! submission that is refused or left unknown, since those are the ones that a retry could double or revive.

use std::collections::BTreeSet;

use baton_engine::log::Index;
use baton_engine::subject::Outcome;

use super::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Change, Event, NodeId, Origin, SubmissionId, Time};

#[derive(Default)]
pub(super) struct OnlySubmitted {
    /// For each submission, where a log first stored it.
    places: Vec<Option<Index>>,
    invalidated: BTreeSet<Index>,
}

impl OnlySubmitted {
    /// The cause and the end of a sentence, if this message must not be at this index.
    #[inline]
    fn objection(&mut self, index: Index, origin: Origin, facts: &Facts) -> Option<(&'static str, String)> {
        match origin {
            Origin::Submission(id) => self.place(id, index, facts),
            Origin::Delayed(_) => None,
            Origin::Init if index == Index(0) => None,
            Origin::Placeholder if self.invalidated.contains(&index) => None,
            Origin::Placeholder => Some(("not-invalidated", "which nobody invalidated".to_owned())),
            Origin::Init | Origin::Unknown => Some(("never-submitted", "which nobody submitted".to_owned())),
        }
    }

    #[inline]
    fn place(&mut self, id: SubmissionId, index: Index, facts: &Facts) -> Option<(&'static str, String)> {
        let (Some(submission), Some(place)) = (facts.submission(id), self.places.get_mut(id.0 as usize)) else {
            return Some(("never-submitted", "which nobody submitted".to_owned()));
        };
        let first = *place.get_or_insert(index);
        if first != index {
            return Some(("sequenced-twice", format!("although it is already at index {first}")));
        }
        matches!(submission.outcome, Some(Outcome::Refused(_)))
            .then(|| ("refused-but-sequenced", "although its client was refused".to_owned()))
    }

    #[inline]
    fn stored(&mut self, at: Time, node: NodeId, index: Index, origin: Origin, facts: &Facts, verdicts: &mut Verdicts) {
        if let Some((cause, why)) = self.objection(index, origin, facts) {
            verdicts.violate(Invariant::OnlySubmitted, at, cause, || {
                format!("{} stores {origin} at index {index}, {why}.", facts.cast.name(node))
            });
        }
    }
}

impl Checker for OnlySubmitted {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        match *event {
            Event::Submitted { .. } => self.places.push(None),
            Event::Stored { node, index, message } => self.stored(at, node, index, message.origin, facts, verdicts),
            Event::Applied { change: Change::Invalidated(index), .. } | Event::InvalidationRequested { index } => {
                self.invalidated.insert(index);
            }
            Event::Answered { outcome: Outcome::Unknown, .. } => verdicts.exercise(Invariant::OnlySubmitted),
            Event::Answered { id, outcome: Outcome::Refused(_) } => {
                verdicts.exercise(Invariant::OnlySubmitted);
                if let Some(Some(index)) = self.places.get(id.0 as usize) {
                    verdicts.violate(Invariant::OnlySubmitted, at, "refused-but-sequenced", || {
                        format!("Submission {} is refused, although it is stored at index {index}.", id.0)
                    });
                }
            }
            _ => {}
        }
    }
}
