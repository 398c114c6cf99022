//! `sql-convergence`: every replica equals an independent replay of the log.
//!
//! A view must equal the replay of its node's log up to the count that it names, followed by whichever further writes
//! it shows: pending ones, or after a crash the next in the log. All views must agree on the writes that took effect,
//! on their order and on their random values. A final view holds nothing past the finalized count. After healing, each
//! live view reaches the end of its log.
//!
//! Not checked: that a live view shows every pending write that would succeed. It is put to the test whenever a view
//! that holds writes is read.

use baton_engine::log::Count;
use baton_engine::sql::View;
use rustc_hash::FxHashSet;

use super::Scene;
use super::replay::Replay;
use crate::check::{Facts, Invariant, Verdicts};
use crate::history::sql::{Inspection, SqlEvent, WriteNumber};
use crate::history::{NodeId, ServerId, Time};

pub(super) struct Convergence {
    /// The writes that views have held from the log, in order, each with its random value and who showed it first.
    agreed: Vec<(WriteNumber, i64, NodeId)>,
    called: FxHashSet<(WriteNumber, NodeId)>,
    /// For each participant, the count of its live view when that last showed no pending write.
    reached: Vec<Count>,
}

impl Convergence {
    pub fn new(participants: usize) -> Self {
        Self { agreed: Vec::new(), called: FxHashSet::default(), reached: vec![Count(0); participants] }
    }

    pub fn observe(&mut self, scene: Scene<'_>, what: &SqlEvent, verdicts: &mut Verdicts) {
        match what {
            SqlEvent::Called(request) => drop(self.called.insert((request.write, scene.node))),
            SqlEvent::Inspected(inspection) => {
                if !inspection.contents.journal.is_empty() {
                    verdicts.exercise(Invariant::SqlConvergence);
                }
                if let Some((cause, finding)) = self.inspected(scene, inspection) {
                    verdicts.violate(Invariant::SqlConvergence, scene.at, cause, || {
                        let Inspection { view, count, .. } = inspection;
                        format!("At {count} messages, the {view} view of {} {finding}.", scene.name())
                    });
                }
            }
            SqlEvent::DiskReplaced => self.reached[scene.node.place()] = Count(0),
            _ => {}
        }
    }

    /// The cause and the end of a sentence, if the view is wrong.
    fn inspected(&mut self, scene: Scene<'_>, inspection: &Inspection) -> Option<(&'static str, String)> {
        let Inspection { view, count, ref contents, ref luck } = *inspection;
        let finalized = scene.facts.finality.get_final_count(ServerId(0), scene.facts);
        if view == View::Final && count > finalized {
            return Some(("final-too-early", format!("is past the finalized count, {finalized}")));
        }
        let mut replay = Replay::default();
        replay.advance(scene, count);
        let from_log = replay.contents.journal.len();
        let mut ahead = replay.clone();
        ahead.advance(scene, if view == View::Final { finalized } else { Count(u64::MAX) });

        for (place, shown) in contents.journal.iter().enumerate().skip(from_log) {
            let (write, time) = *shown;
            let pending = view == View::Live && self.called.contains(&(write, scene.node));
            match scene.ledger.requests.get(&write) {
                Some(request) if pending || ahead.contents.journal.get(place) == Some(shown) => {
                    replay.execute(request, time.unwrap_or_default());
                }
                _ => return Some(("write-from-nowhere", format!("holds write {write}, which has no place there"))),
            }
        }
        if let Some(difference) = difference(inspection, &replay) {
            return Some(("differs-from-replay", difference));
        }
        if view == View::Live && contents.journal.len() == from_log {
            self.reached[scene.node.place()] = count;
        }
        self.compare(scene, contents.journal[..from_log].iter().map(|&(write, _)| write).zip(luck.iter().copied()))
    }

    fn compare(
        &mut self,
        scene: Scene<'_>,
        writes: impl Iterator<Item = (WriteNumber, i64)>,
    ) -> Option<(&'static str, String)> {
        for (place, (write, luck)) in writes.enumerate() {
            let Some(&(agreed, agreed_luck, first)) = self.agreed.get(place) else {
                self.agreed.push((write, luck, scene.node));
                continue;
            };
            let other = scene.facts.cast.name(first);
            if write != agreed {
                return Some(("replicas-diverge", format!("holds write {write} where {other} held write {agreed}")));
            }
            if luck != agreed_luck {
                return Some((
                    "random-differs",
                    format!("has another random value for write {write} than {other} had"),
                ));
            }
        }
        None
    }

    pub fn finish(&self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        let mut participants = facts.cast.node_ids().zip(&self.reached);
        let is_behind = |node, reached| facts.get_healthy_nodes().contains(node) && reached < facts.logs.count(node);
        if let Some((node, _)) = participants.find(|&(node, &reached)| is_behind(node, reached)) {
            verdicts.violate(Invariant::SqlConvergence, at, "never-caught-up", || {
                format!("After healing, the SQL replica of {} does not come to rest on its log.", facts.cast.name(node))
            });
        }
    }
}

fn difference(inspection: &Inspection, replay: &Replay) -> Option<String> {
    let (found, expected) = (&inspection.contents, &replay.contents);
    let length = found.journal.len().max(expected.journal.len());
    if let Some(place) = (0..length).find(|&place| found.journal.get(place) != expected.journal.get(place)) {
        let [found, expected] = [found, expected].map(|contents| match contents.journal.get(place) {
            Some((write, Some(time))) => format!("write {write} at time {time}"),
            Some((write, None)) => format!("write {write}"),
            None => "nothing".to_owned(),
        });
        return Some(format!("holds {found} where the log gives {expected}"));
    }
    if found.balances != expected.balances {
        return Some(format!("has balances {:?} where the log gives {:?}", found.balances, expected.balances));
    }
    (found.tables != expected.tables).then(|| "has other tables, columns or keys than the log gives".to_owned())
}
