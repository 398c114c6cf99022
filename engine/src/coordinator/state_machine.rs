//! What the Raft log holds, and the state that results from applying it.

use std::collections::BTreeMap;
use std::sync::Arc;

use baton_consensus::{EntryData, LogBase, LogIndex, LogPosition, Membership, NodeId, Payload, Term, VoterSet};
use serde::{Deserialize, Serialize};

use crate::cluster::{Checkpoint, Founding, ListHistory, Member, Priorities};
use crate::log::{Entry, Index};
use crate::wire::message;

/// The approximate encoded size of a Raft entry apart from its message.
const ENTRY_OVERHEAD_BYTES: usize = 16;

pub(super) type RaftEntry = baton_consensus::Entry<Command>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Command {
    Message(Entry),
    /// The placeholder for an invalidated index.
    Placeholder(Entry),
    /// Records the URL of a directory. It precedes that directory's membership.
    Register(Member),
    SetList {
        list: Priorities,
        fingerprint: Option<u64>,
    },
}

impl Payload for Command {
    fn get_byte_count(&self) -> usize {
        let count_bytes = |entry: &Entry| entry.json.len() + entry.metadata.as_ref().map_or(0, |bytes| bytes.len());
        ENTRY_OVERHEAD_BYTES + self.get_message().map_or(0, count_bytes)
    }
}

impl Command {
    pub fn get_message(&self) -> Option<&Entry> {
        if let Self::Message(entry) | Self::Placeholder(entry) = self { Some(entry) } else { None }
    }
}

pub(super) fn get_command(entry: &RaftEntry) -> Option<&Command> {
    if let EntryData::Payload(command) = &entry.data { Some(command) } else { None }
}

/// The messages themselves are in the host's log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ClusterState {
    pub checkpoint: Checkpoint,
    /// How many delayed messages the log has read.
    pub delayed_read: u64,
    pub last_invalidated: Option<Index>,
    pub urls: Arc<BTreeMap<NodeId, Arc<str>>>,
    pub list_history: ListHistory,
}

impl ClusterState {
    /// Returns the message that `entry` adds to the log, if any.
    pub fn apply_entry(&mut self, entry: RaftEntry) -> Option<Entry> {
        match entry.data {
            EntryData::NoOp => {}
            EntryData::Membership(membership) => Arc::make_mut(&mut self.urls)
                .retain(|id, _| membership.is_voting_member(*id) || membership.learners.contains(id)),
            EntryData::Payload(Command::Register(Member { id, url })) => {
                _ = Arc::make_mut(&mut self.urls).insert(id, url)
            }
            EntryData::Payload(Command::SetList { list, fingerprint }) => {
                self.list_history.record_edit(list, entry.position.index.0, fingerprint);
            }
            EntryData::Payload(Command::Placeholder(message)) => {
                self.last_invalidated = Some(self.checkpoint.count.next_index());
                return Some(self.add_message(message));
            }
            EntryData::Payload(Command::Message(message)) => return Some(self.add_message(message)),
        }
        None
    }

    fn add_message(&mut self, message: Entry) -> Entry {
        self.checkpoint = self.checkpoint.add_entry(&message);
        self.delayed_read = message::delayed_read(&message.json).unwrap_or(self.delayed_read);
        message
    }

    /// Lower is better. A node that is not listed comes last.
    pub fn get_rank(&self, id: NodeId) -> usize {
        self.urls.get(&id).and_then(|url| self.list_history.list.get_rank(url)).unwrap_or(usize::MAX)
    }
}

/// The state as of a committed entry. A node adopts one only once its host has stored the messages through it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub base: LogBase,
    pub state: ClusterState,
}

impl From<&Founding> for Snapshot {
    fn from(Founding { members, list, tail, .. }: &Founding) -> Self {
        let voters = VoterSet { members: members.iter().map(|member| member.id).collect(), witness: None };
        let membership = Arc::new(Membership { voters, ..Membership::default() });
        Self {
            base: LogBase { position: LogPosition { term: Term(1), index: LogIndex(1) }, membership },
            state: ClusterState {
                checkpoint: tail.checkpoint,
                delayed_read: tail.delayed_read,
                last_invalidated: None,
                urls: Arc::new(members.iter().map(|member| (member.id, member.url.clone())).collect()),
                list_history: ListHistory::new(list.clone()),
            },
        }
    }
}
