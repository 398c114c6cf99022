//! `sql-exactly-once`: an acknowledged write takes effect once or is reported rejected.
//!
//! Every verdict that a client hears must be the one that the log gives, on every node alike. A view that reaches a
//! write's index must hold it once if it took effect, and not at all if it was rejected or refused. After healing, no
//! acknowledged write may be left without a verdict.
//!
//! Not checked: why a write was refused or rejected, and pending writes on a disk that was replaced or damaged. It is
//! put to the test whenever a verdict that a client heard is first borne out by a view.

use std::collections::BTreeSet;

use baton_engine::log::Count;
use baton_engine::sql::WriteStatus;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scene;
use super::replay::{Fate, Replay};
use crate::check::{Facts, Invariant, Verdicts};
use crate::history::sql::{Inspection, SqlEvent, WriteNumber};
use crate::history::{NodeId, Time};

pub(super) struct ExactlyOnce {
    /// For each participant, a replay of its log.
    replays: Vec<Replay>,
    /// How many calls of each write were not refused.
    open_calls: FxHashMap<WriteNumber, u32>,
    /// Writes that a node has acknowledged and has given no verdict on.
    undecided: BTreeSet<(WriteNumber, NodeId)>,
    /// The first verdict heard on each write, and whether a view has borne it out.
    heard: FxHashMap<WriteNumber, (Fate, bool)>,
}

fn words(fate: Option<Fate>) -> String {
    match fate {
        Some(Fate { index, took_effect: true }) => format!("took effect at index {index}"),
        Some(Fate { index, took_effect: false }) => format!("was rejected at index {index}"),
        None => "has not come up".to_owned(),
    }
}

impl ExactlyOnce {
    pub fn new(participants: usize) -> Self {
        let (open_calls, undecided, heard) = Default::default();
        Self { replays: vec![Replay::default(); participants], open_calls, undecided, heard }
    }

    pub fn forget_log(&mut self, node: NodeId) {
        self.replays.get_mut(node.place()).map(std::mem::take);
    }

    pub fn observe(&mut self, scene: Scene<'_>, what: &SqlEvent, verdicts: &mut Verdicts) {
        let objection = match what {
            SqlEvent::Called(request) => return *self.open_calls.entry(request.write).or_default() += 1,
            SqlEvent::Refused { write } => return *self.open_calls.entry(*write).or_insert(1) -= 1,
            SqlEvent::Told { write, status } => self.told(scene, *write, status),
            SqlEvent::Inspected(inspection) => self.inspected(scene, inspection, verdicts),
            SqlEvent::DiskReplaced => return self.undecided.retain(|&(_, node)| node != scene.node),
            SqlEvent::Sending(_) | SqlEvent::Struck(_) => None,
        };
        if let Some((cause, message)) = objection {
            verdicts.violate(Invariant::SqlExactlyOnce, scene.at, cause, || message);
        }
    }

    /// The cause and a sentence, if the status is wrong.
    fn told(&mut self, scene: Scene<'_>, write: WriteNumber, status: &WriteStatus) -> Option<(&'static str, String)> {
        let name = scene.name();
        let told = match *status {
            WriteStatus::Pending => {
                self.undecided.insert((write, scene.node));
                return None;
            }
            WriteStatus::Unknown => {
                let forgotten = self.undecided.contains(&(write, scene.node));
                return forgotten
                    .then(|| ("forgotten", format!("{name} acknowledged SQL write {write}, and lost it.")));
            }
            WriteStatus::Sequenced { index } | WriteStatus::Final { index } => Fate { index, took_effect: true },
            WriteStatus::Rejected { index, .. } => Fate { index, took_effect: false },
        };
        self.undecided.remove(&(write, scene.node));
        let replay = &mut self.replays[scene.node.place()];
        replay.advance(scene, Count(u64::MAX));
        let (replayed, (first, _)) =
            (replay.fates.get(&write).copied(), *self.heard.entry(write).or_insert((told, false)));
        let says = |rest: String| format!("{name} says that SQL write {write} {}, but {rest}.", words(Some(told)));
        if replayed != Some(told) {
            return Some(("wrong-verdict", says(format!("by its log it {}", words(replayed)))));
        }
        (first != told).then(|| ("verdict-changed", says(format!("a client has heard that it {}", words(Some(first))))))
    }

    fn inspected(
        &mut self,
        scene: Scene<'_>,
        inspection: &Inspection,
        verdicts: &mut Verdicts,
    ) -> Option<(&'static str, String)> {
        let view = || format!("the {} view of {}", inspection.view, scene.name());
        let mut present = FxHashSet::default();
        for &(write, _) in &inspection.contents.journal {
            if !present.insert(write) {
                return Some(("applied-twice", format!("SQL write {write} is in {} twice.", view())));
            }
            if self.open_calls.get(&write).is_none_or(|&calls| calls == 0) {
                return Some(("refused-but-applied", format!("SQL write {write} was refused, but is in {}.", view())));
            }
        }
        let due = self.heard.iter_mut().filter(|(_, (fate, _))| inspection.count.contains(fate.index));
        let mut wrong = Vec::new();
        for (&write, (fate, borne_out)) in due {
            if fate.took_effect != present.contains(&write) {
                wrong.push((write, *fate));
            } else if !std::mem::replace(borne_out, true) {
                verdicts.exercise(Invariant::SqlExactlyOnce);
            }
        }
        let (write, fate) = wrong.into_iter().min_by_key(|&(write, _)| write)?;
        let (cause, finding) = if fate.took_effect { ("lost", "lacks") } else { ("rejected-but-applied", "holds") };
        Some((
            cause,
            format!("A client heard that SQL write {write} {}, but {} {finding} it.", words(Some(fate)), view()),
        ))
    }

    pub fn finish(&self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        if let Some(&(write, node)) = self.undecided.iter().find(|(_, node)| !facts.impaired.contains(*node)) {
            verdicts.violate(Invariant::SqlExactlyOnce, at, "never-decided", || {
                format!(
                    "{} acknowledged SQL write {write}, and after healing it has no verdict.",
                    facts.cast.name(node)
                )
            });
        }
    }
}
