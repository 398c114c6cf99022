//! `no-lost-message`: an acknowledged message is at its index in every log that reaches that index, and after healing
//! some log still holds it.
//!
//! Not checked: that a message is on any disk by the time it is acknowledged, which shows only if a fault then loses
//! it; and that every node copies it, which is for `progress`. It is put to the test whenever an acknowledged message
//! is found in a second log.

use std::collections::BTreeSet;

use baton_engine::log::{Count, Index};
use baton_engine::subject::Outcome;

use super::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Event, NodeId, Origin, SubmissionId, Time};

/// How far past every log an acknowledged index may lie. It bounds the memory that a wild answer can take.
const MAX_AHEAD: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct NoLostMessage {
    /// For each index, the submission that was acknowledged there first.
    promised: Vec<Option<SubmissionId>>,
    lost: BTreeSet<SubmissionId>,
    /// Each node whose disk has lost messages, with the length of its log before that.
    truncations: Vec<(NodeId, Count)>,
}

impl NoLostMessage {
    /// How long a log must be to hold every acknowledged message.
    pub fn needed(&self) -> Count {
        Count(self.promised.len() as u64)
    }

    pub fn lost(&self) -> u64 {
        self.lost.len() as u64
    }

    #[inline]
    fn acknowledged(&mut self, at: Time, id: SubmissionId, index: Index, facts: &Facts, verdicts: &mut Verdicts) {
        if index.0 >= self.needed().0 + MAX_AHEAD && index.0 >= facts.logs.longest().0 + MAX_AHEAD {
            self.lost.insert(id);
            return verdicts.violate(Invariant::NoLostMessage, at, "index-out-of-reach", || {
                format!("Submission {} is acknowledged at index {index}, far past the end of every log.", id.0)
            });
        }
        let place = index.0 as usize;
        if self.promised.len() <= place {
            self.promised.resize(place + 1, None);
        }
        let first = *self.promised[place].get_or_insert(id);
        if first != id {
            self.replaced(at, first, index, facts, verdicts, || {
                format!("submission {} is acknowledged there too", id.0)
            });
            return;
        }
        for version in facts.logs.versions(index) {
            if version.message.origin != Origin::Submission(id) {
                self.replaced(at, id, index, facts, verdicts, || {
                    format!(
                        "{} is stored there on {}",
                        version.message.origin,
                        facts.cast.names(version.holders.iter())
                    )
                });
            } else if version.holders.len() > 1 {
                verdicts.exercise(Invariant::NoLostMessage);
            }
        }
    }

    #[cold]
    fn replaced(
        &mut self,
        at: Time,
        id: SubmissionId,
        index: Index,
        facts: &Facts,
        verdicts: &mut Verdicts,
        instead: impl FnOnce() -> String,
    ) {
        self.lost.insert(id);
        verdicts.violate(Invariant::NoLostMessage, at, &format!("replaced-{}", facts.servers.disruption), || {
            format!("Submission {} was acknowledged at index {index}, but {}.", id.0, instead())
        });
    }

    fn promises_from(&self, count: Count) -> impl Iterator<Item = (usize, SubmissionId)> {
        self.promised.iter().enumerate().skip(count.0 as usize).filter_map(|(index, id)| Some((index, (*id)?)))
    }
}

impl Checker for NoLostMessage {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        match *event {
            Event::Answered { id, outcome: Outcome::Accepted(index) } => {
                self.acknowledged(at, id, index, facts, verdicts)
            }
            Event::Stored { node, index, message } => {
                let Some(&Some(id)) = self.promised.get(index.0 as usize) else { return };
                if message.origin != Origin::Submission(id) {
                    self.replaced(at, id, index, facts, verdicts, || {
                        format!("{} stores {} there", facts.cast.name(node), message.origin)
                    });
                } else if facts.logs.versions(index).any(|version| version.holders.len() == 1) {
                    verdicts.exercise(Invariant::NoLostMessage);
                }
            }
            Event::Truncated { node, .. } => self.truncations.push((node, facts.logs.count(node))),
            _ => {}
        }
    }

    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        if !facts.had_time_to_settle(at) {
            return;
        }
        // A log that a fault has made unreadable was not lost by the subject, unless the subject then replaces it.
        let damaged = self.truncations.iter().filter(|(node, _)| facts.impaired.contains(*node));
        let unreadable_count = damaged.map(|&(_, count)| count).max().unwrap_or_default();
        if facts.logs.longest() < unreadable_count.min(self.needed()) {
            verdicts.suspend(Invariant::NoLostMessage, at, "the only logs that hold some messages are damaged");
        }
        let nowhere: Vec<_> = self.promises_from(facts.logs.longest().max(unreadable_count)).collect();
        self.lost.extend(nowhere.iter().map(|&(_, id)| id));
        if let Some((index, id)) = nowhere.first() {
            verdicts.violate(Invariant::NoLostMessage, at, "in-no-log", || {
                format!("Submission {} was acknowledged at index {index}, but after healing no log reaches it.", id.0)
            });
        }
    }
}
