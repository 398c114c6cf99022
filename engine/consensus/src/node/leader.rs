//! Appends, replicates and commits entries.

use std::collections::BTreeMap;

use super::Node;
use super::role::{Leader, Role};
use crate::progress::Progress;
use crate::silence::SilenceTimer;
use crate::{Append, AppendResponse, Effect, Entry, EntryData, Heartbeat, LogIndex, LogPosition, Message, MessageBody};
use crate::{Monotonic, NodeId, Payload, RequestError, WitnessRequest, WitnessRequestBody};

impl<P: Payload> Node<P> {
    /// Appends `payload` and returns its position. It is committed when [`Effect::Commit`] reports that position,
    /// and lost when it reports another term at that index. Until then it may commit, even after a role change.
    pub fn propose_entry(&mut self, payload: P) -> Result<LogPosition, RequestError> {
        self.require_active_leader()?;
        Ok(self.append_entry(EntryData::Payload(payload)))
    }

    /// Returns the index through which member `id` has synced the log, if this node is the leader.
    pub fn get_match_index(&self, id: NodeId) -> Option<LogIndex> {
        let Role::Leader(leader) = &self.role else { return None };
        if id == self.id { Some(self.writes.durable.last_index) } else { Some(leader.peers.get(&id)?.match_index) }
    }

    pub(super) fn require_active_leader(&self) -> Result<&Leader, RequestError> {
        match &self.role {
            Role::Leader(Leader { transfer: Some(transfer), .. }) => {
                Err(RequestError::TransferInProgress { target: transfer.target })
            }
            Role::Leader(leader) => Ok(leader),
            _ => Err(RequestError::NotLeader { leader: self.get_leader() }),
        }
    }

    pub(super) fn become_leader(&mut self, now: Monotonic) {
        self.role = Role::Leader(Leader {
            peers: BTreeMap::new(),
            active_witness: self.get_membership().voters.witness,
            no_op_index: self.log.get_last().index + 1,
            heartbeat: Heartbeat::default(),
            rise_count: 0,
            timeout_required_at: now,
            is_heartbeat_due: false,
            heartbeat_deadline: now,
            quorum_heartbeat_sent_at: None,
            transfer: None,
        });
        self.silence = SilenceTimer::new(now);
        self.update_peers(self.log.get_last().index);
        self.append_entry(EntryData::NoOp);
        self.schedule_heartbeats(now);
    }

    pub(super) fn append_entry(&mut self, data: EntryData<P>) -> LogPosition {
        let position = LogPosition { term: self.hard_state.term, index: self.log.get_last().index + 1 };
        self.log.put(Entry { position, data });
        position
    }

    /// Makes the peers equal the membership. Replication to a new peer starts after `sent_index`.
    pub(super) fn update_peers(&mut self, sent_index: LogIndex) {
        let Role::Leader(leader) = &mut self.role else { return };
        let membership = self.log.get_membership();
        if !membership.uses_witness() {
            leader.active_witness = None;
        }
        let mut ids = membership.collect_voting_members();
        ids.extend(membership.learners.iter().chain(&leader.active_witness));
        ids.remove(&self.id);
        leader.peers.retain(|id, _| ids.contains(id) || membership.is_witness(*id));
        for id in ids {
            leader.peers.entry(id).or_insert_with(|| Progress::new(sent_index));
        }
    }

    pub(super) fn handle_append_response(&mut self, now: Monotonic, from: NodeId, response: AppendResponse) {
        let Role::Leader(leader) = &mut self.role else { return };
        let Some(progress) = leader.peers.get_mut(&from) else { return };
        progress.record_result(response.result, self.log.get_terms());
        if let Some(heartbeat) = response.heartbeat {
            progress.record_heartbeat(now, heartbeat, &self.config);
        }
    }

    /// Takes every step that the peers' progress allows.
    pub(super) fn advance_leader(&mut self, now: Monotonic) {
        let Role::Leader(leader) = &self.role else { return };
        let quorum_index = self.compute_quorum_value(|id| self.get_match_index(id).unwrap_or_default());
        // An entry of an earlier term can be replaced even when a quorum stores it (figure 8 of the Raft paper).
        let is_current_term = quorum_index >= leader.no_op_index;
        #[cfg(test)]
        let is_current_term =
            is_current_term || self.config.disabled_rule == Some(crate::config::SafetyRule::CurrentTermCommit);
        if is_current_term {
            self.commit_through(quorum_index);
        }
        self.record_quorum_contact(now);
        self.advance_membership(now);
        self.advance_transfer();
    }

    /// Sends the due heartbeats, probes and entries. It does not wait for the leader's own write.
    pub(super) fn send_appends(&mut self) {
        let witness_base = self.compute_witness_base();
        let Role::Leader(leader) = &mut self.role else { return };
        let (from, term, commit_index) = (self.id, self.hard_state.term, self.commit_index);
        let (terms, membership) = (self.log.get_terms(), self.log.get_membership());
        let heartbeat = std::mem::take(&mut leader.is_heartbeat_due).then_some(leader.heartbeat);
        let build_witness_call = |append, acknowledged| {
            Effect::CallWitness(WitnessRequest {
                from,
                term,
                body: WitnessRequestBody::Append { append, acknowledged },
            })
        };
        for (&to, progress) in &mut leader.peers {
            let is_witness = leader.active_witness == Some(to);
            if !is_witness && membership.is_witness(to) {
                continue;
            }
            progress.skip_to(terms.get_base().index.max(if is_witness { witness_base.index } else { LogIndex(0) }));
            let base = match (is_witness, progress.is_base_missing()) {
                (true, false) => witness_base,
                (true, true) => witness_base.max(terms.get_base()),
                (false, _) => terms.get_base(),
            };
            let acknowledged = terms.get_position(progress.match_index).filter(|position| position.term == term);
            let mut heartbeat = heartbeat;
            // Each iteration consumes the heartbeat, the probe or part of the flow control window.
            while let Some(previous) = terms.get_position(progress.sent_index)
                && let Some(entries) = progress.take_batch(&self.log, &self.config).or(heartbeat.map(|_| Vec::new()))
            {
                let append = Append { previous, entries, commit_index, base, heartbeat: heartbeat.take() };
                self.pending_effects.push(if is_witness {
                    build_witness_call(append, acknowledged.map(|position| (to, position)))
                } else {
                    Effect::Send(Message { from, to, term, body: MessageBody::Append(append) })
                });
            }
        }
        // The response to this request reveals the witness's id.
        if heartbeat.is_some() && leader.active_witness.is_none() && membership.uses_witness() {
            let (previous, base) = (terms.get_last(), witness_base);
            let append = Append { previous, entries: Vec::new(), commit_index, base, heartbeat };
            self.pending_effects.push(build_witness_call(append, None));
        }
    }
}
