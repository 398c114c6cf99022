//! What a member keeps on disk, and how much of it is synced.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::log::Log;
use crate::{Entry, EntryData, LogIndex, LogPosition, Membership, NodeId, Term, VoterSet};

/// The persistent state apart from the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HardState {
    /// The current term.
    pub term: Term,
    /// The vote in `term`.
    pub voted_for: Option<NodeId>,
    /// How long the node refuses candidates after a restart.
    pub election_timeout: Duration,
}

/// The last compacted entry, which is always committed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LogBase {
    /// The entry's term and index.
    pub position: LogPosition,
    /// The membership as of that entry.
    pub membership: Arc<Membership>,
}

/// Everything that a member reads from disk when it starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PersistentState<P> {
    /// The term, the vote and the election timeout.
    pub hard_state: HardState,
    /// The log base.
    pub base: LogBase,
    /// The entries after `base`.
    pub entries: Vec<Entry<P>>,
}

/// The state of a node that waits for a leader to add it as a learner.
impl<P> Default for PersistentState<P> {
    fn default() -> Self {
        Self { hard_state: HardState::default(), base: LogBase::default(), entries: Vec::new() }
    }
}

impl<P> PersistentState<P> {
    /// Returns the state of a founding member. All founders must pass the same `members`, and sync the result
    /// before they start.
    pub fn bootstrap_cluster(members: BTreeSet<NodeId>) -> Self {
        let membership = Membership { voters: VoterSet { members, witness: None }, ..Membership::default() };
        let position = LogPosition { term: Term(1), index: LogIndex(1) };
        Self {
            hard_state: HardState { term: position.term, ..HardState::default() },
            base: LogBase::default(),
            entries: vec![Entry { position, data: EntryData::Membership(Arc::new(membership)) }],
        }
    }

    /// Applies `write`. A driver's storage must produce the same result.
    pub fn apply_write(&mut self, write: Write<P>) {
        self.hard_state = write.hard_state;
        if let Some(base) = write.base {
            self.base = base;
        }
        let retained = self.base.position.index + 1..write.first_index;
        self.entries.retain(|entry| retained.contains(&entry.position.index));
        self.entries.extend(write.entries);
    }
}

/// One atomic change to a [`PersistentState`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Write<P> {
    /// The new hard state.
    pub hard_state: HardState,
    /// The new base, if it changed. Stored entries through it are deleted.
    pub base: Option<LogBase>,
    /// Stored entries from this index on are deleted.
    pub first_index: LogIndex,
    /// The entries to store from `first_index`.
    pub entries: Vec<Entry<P>>,
}

/// A summary of the disk's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DiskState {
    pub hard_state: HardState,
    base_index: LogIndex,
    /// The disk equals the log in memory through this index.
    pub last_index: LogIndex,
}

impl DiskState {
    fn new<P>(hard_state: HardState, log: &Log<P>) -> Self {
        Self { hard_state, base_index: log.get_terms().get_base().index, last_index: log.get_last().index }
    }
}

/// Allows one outstanding write, so that changes made meanwhile share the next sync.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WriteTracker {
    pub durable: DiskState,
    outstanding: Option<DiskState>,
}

impl WriteTracker {
    pub fn new<P>(hard_state: HardState, log: &Log<P>) -> Self {
        Self { durable: DiskState::new(hard_state, log), outstanding: None }
    }

    /// Returns the next write, unless one is outstanding or nothing changed.
    pub fn start_write<P: Clone>(&mut self, hard_state: HardState, log: &Log<P>) -> Option<Write<P>> {
        let target = DiskState::new(hard_state, log);
        if self.outstanding.is_some() || target == self.durable {
            return None;
        }
        self.outstanding = Some(target);
        let unchanged_index = self.durable.last_index.max(target.base_index);
        Some(Write {
            hard_state,
            base: log.build_base_at(target.base_index).filter(|_| target.base_index != self.durable.base_index),
            first_index: unchanged_index + 1,
            entries: log.iter_after(unchanged_index).cloned().collect(),
        })
    }

    pub fn complete_write(&mut self) {
        self.durable = self.outstanding.take().unwrap_or(self.durable);
    }

    /// Records that the entries after `index` were replaced in memory.
    pub fn invalidate_after(&mut self, index: LogIndex) {
        for state in self.outstanding.iter_mut().chain([&mut self.durable]) {
            state.last_index = state.last_index.min(index);
        }
    }

    /// Returns the lowest election timeout that a restart could read.
    pub fn get_durable_timeout(&self) -> Duration {
        let outstanding = self.outstanding.unwrap_or(self.durable);
        outstanding.hard_state.election_timeout.min(self.durable.hard_state.election_timeout)
    }
}
