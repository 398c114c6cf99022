//! Receives entries from the leader, and acknowledges them when they are durable.

use super::Node;
use super::role::{Follower, Role};
use crate::silence::SilenceTimer;
use crate::storage::DiskState;
use crate::{Append, AppendResponse, AppendResult, Effect, Entry, LogIndex, LogPosition, MessageBody, Monotonic};
use crate::{NodeId, Payload, Term};

impl<P: Payload> Node<P> {
    pub(super) fn handle_append(&mut self, now: Monotonic, leader: NodeId, term: Term, append: Append<P>) {
        let Append { previous, entries, commit_index, base, heartbeat } = append;
        self.advance_term(term);
        let mut received_index = match &self.role {
            Role::Follower(follower) => follower.received_index,
            Role::PreCandidate(_) | Role::Candidate(_) => LogIndex(0),
            Role::Leader(_) => return,
        };
        self.silence = SilenceTimer::new(now);
        let heartbeat = heartbeat.map(|heartbeat| self.promise_refusal(now, heartbeat));
        let last_index = previous.index + entries.len();
        let has_entries = !entries.is_empty();
        let result = if !self.log.get_terms().contains(previous) {
            if !self.log.get_terms().contains(base) {
                self.pending_effects.push(Effect::CatchUp { source: leader, through: base });
            }
            Some(self.log.get_terms().build_rejection(previous))
        } else if self.merge_entries(previous, entries) {
            received_index = received_index.max(last_index);
            self.commit_through(commit_index.min(received_index));
            let durable_index = self.get_acknowledged_index(self.writes.durable, received_index);
            let is_response_deferred = has_entries && heartbeat.is_none() && durable_index < last_index;
            (!is_response_deferred).then_some(AppendResult::Accepted { received_index, durable_index })
        } else {
            None
        };
        self.role = Role::Follower(Follower { leader: Some(leader), received_index });
        if let Some(result) = result {
            self.send_message(leader, MessageBody::AppendResponse(AppendResponse { result, heartbeat }));
        }
    }

    /// Adds `entries` after `previous`, which the log contains, and removes a conflicting suffix. Returns false,
    /// without a change, if the entries are malformed or conflict with a committed entry.
    pub(super) fn merge_entries(&mut self, previous: LogPosition, entries: Vec<Entry<P>>) -> bool {
        let terms = self.log.get_terms();
        let Some(entries) = terms.select_new_entries(previous, entries, self.hard_state.term, self.commit_index) else {
            return false;
        };
        if let Some(first) = entries.first() {
            self.writes.invalidate_after(first.position.index.get_previous());
        }
        entries.into_iter().for_each(|entry| self.log.put(entry));
        true
    }

    /// Tells the leader about entries that were not durable in `previous` and now are.
    pub(super) fn acknowledge_durable_entries(&mut self, previous: DiskState) {
        let Role::Follower(Follower { leader: Some(leader), received_index }) = self.role else { return };
        let durable_index = self.get_acknowledged_index(self.writes.durable, received_index);
        if durable_index > self.get_acknowledged_index(previous, received_index) {
            let result = AppendResult::Accepted { received_index, durable_index };
            self.send_message(leader, MessageBody::AppendResponse(AppendResponse { result, heartbeat: None }));
        }
    }

    /// Nothing is acknowledged until the term is durable, or a restart would let an earlier leader replace it.
    fn get_acknowledged_index(&self, disk: DiskState, received_index: LogIndex) -> LogIndex {
        if disk.hard_state.term == self.hard_state.term { disk.last_index.min(received_index) } else { LogIndex(0) }
    }
}
