//! What a log should come to, worked out with neither SQLite nor the engine.

use baton_engine::log::{Count, Index};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scene;
use crate::history::sql::{Contents, Operation, Request, Table, WriteNumber};
use crate::history::{Origin, SubmissionId};
use crate::sql::workload::{ACCOUNTS, OPENING_BALANCE};

/// What each write does, and which writes each submission carries.
#[derive(Default)]
pub(super) struct Ledger {
    pub requests: FxHashMap<WriteNumber, Request>,
    pub messages: FxHashMap<SubmissionId, Box<[(WriteNumber, i64)]>>,
}

/// Where a write first came up, and whether it took effect there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fate {
    pub index: Index,
    pub took_effect: bool,
}

#[derive(Clone, Default)]
pub(super) struct Replay {
    count: Count,
    pub contents: Contents,
    pub fates: FxHashMap<WriteNumber, Fate>,
    used_ids: FxHashSet<WriteNumber>,
}

impl Replay {
    /// Goes on through the scene's node's log, to `count` or to its end.
    pub fn advance(&mut self, scene: Scene<'_>, count: Count) {
        while self.count < count.min(scene.facts.logs.count(scene.node)) {
            let index = self.count.next_index();
            for &(write, time) in writes_at(scene, index) {
                if let (Some(request), false) = (scene.ledger.requests.get(&write), self.fates.contains_key(&write)) {
                    let took_effect = self.execute(request, time);
                    self.fates.insert(write, Fate { index, took_effect });
                }
            }
            self.count = self.count + 1;
        }
    }

    /// Whether the write takes effect, as the next one to come up.
    pub fn execute(&mut self, request: &Request, time: i64) -> bool {
        let took_effect = self.used_ids.insert(request.id_of) && apply(&mut self.contents, request.operation).is_some();
        if took_effect {
            self.contents.journal.push((request.write, request.dated.then_some(time)));
        }
        took_effect
    }
}

fn writes_at<'a>(scene: Scene<'a>, index: Index) -> &'a [(WriteNumber, i64)] {
    let stored = scene.facts.logs.versions(index).find(|version| version.holders.contains(scene.node));
    match stored.map(|version| version.message.origin) {
        Some(Origin::Submission(id)) => scene.ledger.messages.get(&id).map_or(&[], |writes| writes),
        _ => &[],
    }
}

/// `None` if it fails, and then nothing has changed.
fn apply(contents: &mut Contents, operation: Operation) -> Option<()> {
    let require = |condition: bool| condition.then_some(());
    require(contents.balances.is_empty() == (operation == Operation::Open))?;
    match operation {
        Operation::Open => contents.balances = vec![OPENING_BALANCE; ACCOUNTS.into()],
        Operation::Transfer { from, to, amount, .. } => {
            require(from == to || contents.balances[usize::from(from)] >= amount.into())?;
            contents.balances[usize::from(to)] += i64::from(amount);
            contents.balances[usize::from(from)] -= i64::from(amount);
        }
        Operation::Create { table, column } => {
            let table = &mut contents.tables[usize::from(table)];
            require(table.is_none())?;
            *table = Some(Table { columns: vec![column], ..Table::default() });
        }
        Operation::AddColumn { table, column } => {
            let table = contents.tables[usize::from(table)].as_mut()?;
            require(!table.columns.contains(&column))?;
            table.columns.push(column);
        }
        Operation::Insert { table, column, key } => {
            let table = contents.tables[usize::from(table)].as_mut()?;
            require(table.columns.contains(&column) && table.keys.insert(key))?;
        }
        Operation::Drop { table } => drop(contents.tables[usize::from(table)].take()?),
    }
    Some(())
}
