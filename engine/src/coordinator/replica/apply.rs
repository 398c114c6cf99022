//! Applies committed entries, stores their messages, answers their submitters and compacts the Raft log.

use std::collections::VecDeque;

use baton_consensus::{Event, LogIndex, LogPosition, Payload};
use futures::channel::oneshot;

use super::Replica;
use crate::coordinator::probes;
use crate::coordinator::state_machine::{ClusterState, Command, RaftEntry, Snapshot, get_command};
use crate::env::Environment;
use crate::host::Host;
use crate::log::{Count, Entry, Index};
use crate::peers::Peers;
use crate::subject::{Outcome, Refusal};

/// Raft retains between one and two segments of stored entries, so that a lagging peer seldom needs a snapshot.
const SEGMENT_BYTES: usize = 8 << 20;
/// What an entry counts for besides its payload.
const ENTRY_MEMORY_BYTES: usize = 128;

pub(super) struct Applier {
    /// The state after every committed entry.
    pub state: ClusterState,
    /// The state after the last entry whose message the host has stored.
    pub stored: Snapshot,
    applied_index: LogIndex,
    /// The committed messages that no append has taken yet.
    messages: Vec<Entry>,
    /// What `stored` becomes when the append in progress ends.
    appending: Option<Snapshot>,
    /// The uncommitted submissions that this node has proposed. Dropping a sender makes the outcome unknown.
    proposals: VecDeque<(LogPosition, oneshot::Sender<Outcome>)>,
    /// The committed submissions that are not stored yet.
    acknowledgements: VecDeque<(Index, oneshot::Sender<Outcome>)>,
    /// The last index of the previous segment, and the size of the current one.
    segment: (LogIndex, usize),
    compaction_index: Option<LogIndex>,
}

impl Applier {
    pub fn new(snapshot: Snapshot) -> Self {
        let index = snapshot.base.position.index;
        Self {
            state: snapshot.state.clone(),
            stored: snapshot,
            applied_index: index,
            messages: Vec::new(),
            appending: None,
            proposals: VecDeque::new(),
            acknowledgements: VecDeque::new(),
            segment: (index, 0),
            compaction_index: None,
        }
    }

    pub fn add_proposal(&mut self, position: LogPosition, answer: oneshot::Sender<Outcome>) {
        self.proposals.push_back((position, answer));
    }

    pub fn has_proposals(&self) -> bool {
        !self.proposals.is_empty() || !self.acknowledgements.is_empty()
    }

    pub fn finish_append(&mut self, count: Count) {
        if let Some(snapshot) = self.appending.take_if(|snapshot| snapshot.state.checkpoint.count == count) {
            self.stored = snapshot;
        }
    }

    pub fn is_stored(&self, index: LogIndex) -> bool {
        self.stored.base.position.index >= index
    }
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    pub(super) fn apply_entries(&mut self, entries: Vec<RaftEntry>) {
        let (applier, env) = (&mut self.applier, &self.driver.context.env);
        for entry in entries {
            let (position, index) = (entry.position, applier.state.checkpoint.count.next_index());
            // A snapshot may have been installed since Raft reported this entry.
            if position.index <= applier.applied_index {
                continue;
            }
            applier.applied_index = position.index;
            match get_command(&entry) {
                Some(Command::Placeholder(_)) => env.probe(&probes::PLACEHOLDER_STORED),
                Some(Command::SetList { .. }) => self.driver.health.clear_demotions(),
                _ => {}
            }
            applier.segment.1 += ENTRY_MEMORY_BYTES + get_command(&entry).map_or(0, Payload::get_byte_count);
            if applier.segment.1 >= SEGMENT_BYTES {
                applier.compaction_index = Some(std::mem::replace(&mut applier.segment, (position.index, 0)).0);
            }
            applier.messages.extend(applier.state.apply_entry(entry));
            // Terms never decrease along the log, so an entry of a later term rules out every remaining proposal.
            while let Some((proposed, answer)) = applier.proposals.pop_front_if(|(proposed, _)| *proposed <= position) {
                if proposed == position {
                    if self.node.get_term() != position.term {
                        env.probe(&probes::PROPOSAL_INHERITED);
                    }
                    applier.acknowledgements.push_back((index, answer));
                } else {
                    env.probe(&probes::PROPOSAL_REPLACED);
                    let _ = answer.send(Outcome::Refused(Refusal::NotChosen));
                }
            }
        }
    }

    pub(super) fn store_messages(&mut self) {
        let applier = &mut self.applier;
        if applier.appending.is_none()
            && !applier.is_stored(applier.applied_index)
            && let Some(base) = self.node.build_log_base(applier.applied_index)
        {
            let snapshot = Snapshot { base, state: applier.state.clone() };
            if applier.messages.is_empty() {
                applier.stored = snapshot;
            } else {
                self.driver.start_append(applier.stored.state.checkpoint.count, std::mem::take(&mut applier.messages));
                applier.appending = Some(snapshot);
            }
        }
        // An acknowledged message is readable at the leader. A former leader need not wait for its disk.
        let stored_count = applier.stored.state.checkpoint.count;
        let is_due = |(index, _): &mut (Index, _)| self.leadership.is_none() || stored_count.contains(*index);
        while let Some((index, answer)) = applier.acknowledgements.pop_front_if(is_due) {
            let _ = answer.send(Outcome::Accepted(index));
        }
        let stored_index = applier.stored.base.position.index;
        if let Some(index) = applier.compaction_index.take_if(|index| *index <= stored_index) {
            self.handle_event(Event::Compact(index));
        }
    }
}
