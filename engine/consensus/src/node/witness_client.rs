//! A member's side of the exchange with the witness.

use super::Node;
use super::role::{PreCandidate, Role};
use crate::{Effect, Entry, HeartbeatStamp, LogPosition, Monotonic, NodeId, Payload, WitnessRequest};
use crate::{WitnessRequestBody, WitnessResponse, WitnessResponseBody};

/// The witness has no clock, so a member measures the witness's refusal on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StampObservation {
    witness: NodeId,
    stamp: HeartbeatStamp,
    first_seen_at: Monotonic,
}

impl<P: Payload> Node<P> {
    /// Reads the stamp before the election timeout expires, so that both waits overlap.
    pub(super) fn poll_witness_stamp(&mut self) {
        if self.get_membership().uses_witness() {
            self.call_witness(WitnessRequestBody::ReadStamp);
        }
    }

    pub(super) fn request_witness_vote(&mut self, now: Monotonic) {
        if !self.get_membership().uses_witness() {
            return;
        }
        let body = match (&self.role, self.get_expired_stamp(now)) {
            (Role::PreCandidate(PreCandidate { witness_cursor, .. }), _) => {
                WitnessRequestBody::ReadLog { after: *witness_cursor, max_entry_count: self.config.max_batch_entries }
            }
            (_, Some(expired_stamp)) => WitnessRequestBody::Vote { last: self.log.get_last(), expired_stamp },
            (_, None) => WitnessRequestBody::ReadStamp,
        };
        self.call_witness(body);
    }

    pub(super) fn handle_witness_response(&mut self, now: Monotonic, response: WitnessResponse<P>) {
        let WitnessResponse { from, term, stamp, body } = response;
        if self.witness_stamp.is_none_or(|observed| (observed.witness, observed.stamp) != (from, stamp)) {
            self.witness_stamp = Some(StampObservation { witness: from, stamp, first_seen_at: now });
        }
        if term > self.hard_state.term {
            return self.handle_higher_term_response(now, term);
        }
        match body {
            WitnessResponseBody::Log { last, previous, entries } if last > self.log.get_last() => {
                self.copy_witness_entries(now, from, previous, entries);
            }
            WitnessResponseBody::Log { .. } if self.get_expired_stamp(now).is_some() => self.record_pre_vote(now, from),
            WitnessResponseBody::Log { .. } | WitnessResponseBody::Stamp => {}
            _ if term < self.hard_state.term => {}
            WitnessResponseBody::VoteGranted => self.record_vote(now, from),
            WitnessResponseBody::AppendResponse(response) => {
                if let Role::Leader(leader) = &mut self.role
                    && leader.active_witness.replace(from) != Some(from)
                {
                    self.update_peers(self.log.get_last().index);
                }
                self.handle_append_response(now, from, response);
            }
        }
    }

    /// Returns the last committed entry that every voting member has synced, or position zero if it is not known.
    pub(super) fn compute_witness_base(&self) -> LogPosition {
        let Role::Leader(leader) = &self.role else { return LogPosition::default() };
        if !self.get_membership().uses_witness() {
            return LogPosition::default();
        }
        let members = self.get_membership().collect_voting_members();
        let indexes = members.into_iter().map(|id| self.get_match_index(id).unwrap_or_default());
        let index = indexes.fold(self.commit_index, Ord::min);
        // Without the no-op, a member may still replace an acknowledged entry with one from the witness.
        self.log.get_terms().get_position(index).filter(|_| index >= leader.no_op_index).unwrap_or_default()
    }

    /// Copies from a witness whose log is more up to date, which therefore has every committed entry that this node
    /// acknowledged. Only a pre-candidate copies, so the election uses the resulting log and its membership.
    fn copy_witness_entries(&mut self, now: Monotonic, witness: NodeId, previous: LogPosition, entries: Vec<Entry<P>>) {
        let Role::PreCandidate(PreCandidate { witness_cursor: old_cursor, .. }) = self.role else { return };
        if !self.get_membership().is_witness(witness) {
            return;
        }
        let batch_end = entries.last().map_or(previous, |entry| entry.position);
        let cursor = if !self.log.get_terms().contains(previous) {
            self.log.get_terms().find_possible_match(previous)
        } else if self.merge_entries(previous, entries) {
            batch_end
        } else {
            return;
        };
        if !self.can_campaign() {
            self.step_down(now);
        } else if let Role::PreCandidate(pre_candidate) = &mut self.role
            && cursor != old_cursor
        {
            pre_candidate.witness_cursor = cursor;
            self.request_votes(now);
        }
    }

    fn get_expired_stamp(&self, now: Monotonic) -> Option<HeartbeatStamp> {
        let StampObservation { stamp, first_seen_at, .. } = self.witness_stamp?;
        #[cfg(test)]
        if self.config.disabled_rule == Some(crate::config::SafetyRule::WitnessHeartbeatWait) {
            return Some(stamp);
        }
        (now >= first_seen_at + stamp.timeout).then_some(stamp)
    }

    fn call_witness(&mut self, body: WitnessRequestBody<P>) {
        let request = WitnessRequest { from: self.id, term: self.hard_state.term, body };
        self.pending_effects.push(Effect::CallWitness(request));
    }
}
