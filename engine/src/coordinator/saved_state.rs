//! What a node keeps on disk besides its log of committed messages.

use baton_consensus::{HardState, NodeId, PersistentState, Write};
use serde::{Deserialize, Serialize};

use super::state_machine::{Command, RaftEntry, Snapshot};
use crate::cluster::{
    ClusterIdentity, DecodeError, Founding, ListHistory, PreviousCluster, Priorities, decode, format_1,
};
use crate::log::Index;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedState {
    pub node_id: NodeId,
    pub save_count: u64,
    pub affiliation: Affiliation,
    /// A hash of the pair of Redis URLs of which the node has moved to the second.
    pub redis_switch: Option<u64>,
    /// The log differs from the cluster's at or before this index.
    pub halted_at: Option<Index>,
    pub hard_state: HardState,
    pub snapshot: Snapshot,
    /// The entries after `snapshot`. They are few, because the host's log takes them over once they are committed.
    pub entries: Vec<RaftEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Affiliation {
    Unfounded { previous: Option<PreviousCluster>, founding: Option<Box<Founding>> },
    Joined(ClusterIdentity),
}

impl SavedState {
    pub fn new(node_id: NodeId) -> Self {
        Self {
            node_id,
            save_count: 0,
            affiliation: Affiliation::Unfounded { previous: None, founding: None },
            redis_switch: None,
            halted_at: None,
            hard_state: HardState::default(),
            snapshot: Snapshot::default(),
            entries: Vec::new(),
        }
    }

    /// A state in format 1 is converted, and has a `save_count` of zero.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        match decode(bytes) {
            Err(DecodeError::OtherFormat(format_1::FORMAT)) => format_1::decode_state(bytes).map(Self::from),
            result => result,
        }
    }

    pub fn get_identity(&self) -> Option<ClusterIdentity> {
        if let Affiliation::Joined(identity) = self.affiliation { Some(identity) } else { None }
    }

    pub fn get_list(&self) -> &Priorities {
        &self.snapshot.state.list_history.list
    }

    /// Discards the Raft state, and keeps the priority list in case Redis loses it. Within one cluster, that is safe
    /// only together with a new `node_id`.
    pub fn reset_affiliation(&mut self, affiliation: Affiliation) {
        let list_history = ListHistory::new(self.get_list().clone());
        (self.affiliation, self.hard_state, self.snapshot, self.entries) =
            (affiliation, HardState::default(), Snapshot::default(), Vec::new());
        self.snapshot.state.list_history = list_history;
    }

    pub fn confirm_founding(&mut self, founding: &Founding) {
        self.reset_affiliation(Affiliation::Joined(founding.identity));
        self.snapshot = founding.into();
        self.hard_state.term = self.snapshot.base.position.term;
    }

    /// `snapshot` replaces the base in `write`, which it never precedes: Raft retains more entries for lagging peers
    /// than the disk needs to.
    pub fn apply_write(&mut self, write: Write<Command>, snapshot: &Snapshot) {
        self.hard_state = write.hard_state;
        self.snapshot.clone_from(snapshot);
        self.entries.retain(|entry| entry.position.index < write.first_index);
        self.entries.extend(write.entries);
        self.entries.retain(|entry| entry.position.index > snapshot.base.position.index);
    }

    pub fn to_persistent_state(&self) -> PersistentState<Command> {
        PersistentState { hard_state: self.hard_state, base: self.snapshot.base.clone(), entries: self.entries.clone() }
    }
}

impl From<format_1::SavedState> for SavedState {
    fn from(format_1::SavedState { node_id, previous, list, redis_switch, halted_at }: format_1::SavedState) -> Self {
        let affiliation = Affiliation::Unfounded { previous, founding: None };
        let mut state = Self { affiliation, redis_switch, halted_at, ..Self::new(node_id) };
        state.snapshot.state.list_history = ListHistory::new(list);
        state
    }
}
