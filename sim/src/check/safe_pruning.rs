//! `safe-pruning`: only final messages are deleted, and no node lowers the finalized count or sets it past the count.
//!
//! Not checked: that pruning happens at all, or takes signatures and metadata along; and keys that expire, are evicted
//! or are lost by Redis, which no node chose. It is put to the test by each message that a node deletes.

use std::collections::VecDeque;

use baton_engine::log::{Count, Index};

use super::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Actor, Change, Event, NodeId, ServerId, Time};

#[derive(Default)]
pub(super) struct SafePruning {
    /// A lower bound on the final count, so that most deletions need no recount.
    known_final: Count,
    /// A finalized count whose transaction may yet raise the count too.
    unjudged: Option<(Time, ServerId, NodeId, Count)>,
    /// A finalized count above this was set by damage, and is right to be mended.
    highest_set: Count,
    /// For each real node, up to when its log has been read back. Empty in simulation.
    read_times: Vec<Time>,
    /// Deletions of messages that are not known to be final, oldest first, until the logs have been read back.
    suspects: VecDeque<(Time, ServerId, NodeId, Index)>,
}

impl SafePruning {
    fn is_final(&mut self, index: Index, server: ServerId, facts: &Facts) -> bool {
        if !self.known_final.contains(index) {
            self.known_final = self.known_final.max(facts.finality.get_certain_final_count(facts));
        }
        self.known_final.contains(index) || facts.finality.get_final_count(server, facts).contains(index)
    }

    fn judge_deletions(&mut self, facts: &Facts, verdicts: &mut Verdicts) {
        while let Some(&(at, server, node, index)) = self.suspects.front() {
            if !self.is_final(index, server, facts) {
                let lags = |node: NodeId| self.read_times.get(node.place()).is_some_and(|&read| read < at);
                if facts.running.iter().any(lags) {
                    return;
                }
                verdicts.violate(Invariant::SafePruning, at, "deleted-before-final", || {
                    format!(
                        "{} deletes message {index} while only {} are final.",
                        facts.cast.name(node),
                        facts.finality.get_final_count(server, facts)
                    )
                });
            }
            self.suspects.pop_front();
        }
    }

    fn judge_against_count(&mut self, facts: &Facts, verdicts: &mut Verdicts) {
        let Some((at, server, node, finalized)) = self.unjudged.take() else { return };
        if let Some(count) = facts.servers.get(server).count.filter(|&count| count < finalized) {
            verdicts.violate(Invariant::SafePruning, at, "finalized-past-count", || {
                format!("{} sets the finalized count to {finalized}, past the count of {count}.", facts.cast.name(node))
            });
        }
    }

    fn wrote(
        &mut self,
        at: Time,
        server: ServerId,
        node: NodeId,
        change: Change,
        facts: &Facts,
        verdicts: &mut Verdicts,
    ) {
        let name = facts.cast.name(node);
        match change {
            Change::MessageDeleted(index) => {
                verdicts.exercise(Invariant::SafePruning);
                self.suspects.push_back((at, server, node, index));
                self.judge_deletions(facts, verdicts);
            }
            Change::FinalizedCount(new) => {
                let new = new.unwrap_or_default();
                if let Some(old) =
                    facts.servers.get(server).finalized.filter(|&old| new < old && old <= self.highest_set)
                {
                    verdicts.violate(Invariant::SafePruning, at, "finalized-lowered", || {
                        format!("{name} lowers the finalized count from {old} to {new}.")
                    });
                }
                self.highest_set = self.highest_set.max(new);
                self.unjudged = Some((at, server, node, new));
            }
            _ => {}
        }
    }
}

impl Checker for SafePruning {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        if let Some((written, _, node, _)) = self.unjudged {
            let same_transaction =
                written == at && matches!(*event, Event::Applied { by, .. } if by == Actor::Node(node));
            if !same_transaction {
                self.judge_against_count(facts, verdicts);
            }
        }
        match *event {
            Event::Applied {
                server,
                by: Actor::Node(node),
                change: change @ (Change::MessageDeleted(_) | Change::FinalizedCount(_)),
            } => self.wrote(at, server, node, change, facts, verdicts),
            Event::ReadThrough { node, asked } => {
                self.read_times.resize(facts.cast.nodes.len(), Time::ZERO);
                self.read_times[node.place()] = asked;
                self.judge_deletions(facts, verdicts);
            }
            _ => {}
        }
    }

    fn finish(&mut self, _: Time, facts: &Facts, verdicts: &mut Verdicts) {
        self.judge_against_count(facts, verdicts);
    }
}
