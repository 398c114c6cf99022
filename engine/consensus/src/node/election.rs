//! Election timeouts, pre-votes and votes.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Node;
use super::role::{Candidate, Follower, PreCandidate, Role};
use crate::silence::SilenceTimer;
use crate::{LogPosition, MessageBody, Monotonic, NodeId, Payload, Term, VoteKind};

/// Lower priorities add no further delay, which bounds the duration of a failover.
const MAX_PRIORITY_RANK: u32 = 3;

impl<P: Payload> Node<P> {
    /// Starts a pre-vote without waiting for silence, unless a lease that this node has supported may still run.
    pub fn request_election(&mut self, now: Monotonic) {
        // A restart ends the node's own lease, and that lease began only after every earlier one had ended.
        let was_sole_leader = self.compute_quorum_value(|id| id == self.id)
            && self.hard_state.voted_for == Some(self.id)
            && self.log.get_last().term == self.hard_state.term;
        let is_allowed = self.can_campaign() && self.is_vote_durable() && matches!(self.role, Role::Follower(_));
        if is_allowed && (was_sole_leader || now >= self.refusal_deadline) {
            self.start_pre_vote(now);
        }
    }

    pub(super) fn get_election_timeout(&self) -> Duration {
        self.hard_state.election_timeout.max(self.config.min_election_timeout)
    }

    pub(super) fn handle_round_trip(&mut self, now: Monotonic, sent_at: Monotonic) {
        // A candidate waits for no lease, and on a slow link four round trips outlast its election anyway.
        let is_candidate = matches!(self.role, Role::Candidate(_));
        let timeout = if is_candidate { self.config.min_election_timeout } else { self.get_election_timeout() };
        let silence = self.silence.record_round_trip(now, sent_at, timeout);
        match &self.role {
            // The responses take two trips through the transport, so the leader waits twice as long.
            Role::Leader(leader) if silence >= timeout.max(leader.heartbeat.timeout).saturating_mul(2) => {
                self.step_down(now);
            }
            Role::Leader(_) => {}
            // The witness's refusal ends at no particular retry.
            Role::PreCandidate(_) => self.request_witness_vote(now),
            Role::Follower(_) | Role::Candidate(_) if !self.can_campaign() => {}
            Role::Follower(_) | Role::Candidate(_) => {
                // After a split vote, the jitter must exceed the interval between round trips to separate candidates.
                let max_jitter = if is_candidate { timeout } else { self.config.max_election_jitter };
                let delay = self.config.priority_delay.saturating_mul(self.priority_rank.min(MAX_PRIORITY_RANK))
                    + self.silence.compute_jitter(self.id, max_jitter);
                if silence >= timeout.saturating_add(delay) && now >= self.refusal_deadline && self.is_vote_durable() {
                    self.start_pre_vote(now);
                } else if silence > self.config.heartbeat_interval {
                    self.poll_witness_stamp();
                }
            }
        }
    }

    pub(super) fn step_down(&mut self, now: Monotonic) {
        self.role = Role::Follower(Follower::default());
        self.silence = SilenceTimer::new(now);
    }

    /// A removed voter campaigns until its removal is committed, because it may have the only log that can win.
    pub fn can_campaign(&self) -> bool {
        let membership_index = self.log.get_membership_index();
        self.get_membership().is_voting_member(self.id)
            || (membership_index > self.commit_index
                && self.log.get_membership_at(membership_index.get_previous()).is_voting_member(self.id))
    }

    /// A pre-candidate has already waited for its timeout, so it continues in the new term.
    pub(super) fn handle_higher_term_response(&mut self, now: Monotonic, term: Term) {
        let was_pre_candidate = matches!(self.role, Role::PreCandidate(_));
        self.advance_term(term);
        if was_pre_candidate {
            self.start_pre_vote(now);
        }
    }

    fn start_pre_vote(&mut self, now: Monotonic) {
        let witness_cursor = self.log.get_last();
        self.role = Role::PreCandidate(PreCandidate { votes: BTreeSet::new(), retry_deadline: now, witness_cursor });
        self.request_votes(now);
        self.record_pre_vote(now, self.id);
    }

    /// Vote requests follow only when the write is synced. Otherwise a restart could repeat the term with a shorter
    /// log, and count the votes that the longer log received.
    pub(super) fn start_election(&mut self, now: Monotonic, kind: VoteKind) {
        self.advance_term(self.hard_state.term + 1);
        self.hard_state.voted_for = Some(self.id);
        self.role = Role::Candidate(Candidate { kind, votes: BTreeSet::new(), retry_deadline: None });
        self.silence = SilenceTimer::new(now);
    }

    /// Sends a request to each voter that has not granted it yet.
    pub(super) fn request_votes(&mut self, now: Monotonic) {
        let deadline = now + self.config.heartbeat_interval;
        let (kind, votes) = match &mut self.role {
            Role::PreCandidate(pre_candidate) => {
                pre_candidate.retry_deadline = deadline;
                (VoteKind::PreVote, &pre_candidate.votes)
            }
            Role::Candidate(candidate) => {
                candidate.retry_deadline = Some(deadline);
                (candidate.kind, &candidate.votes)
            }
            Role::Follower(_) | Role::Leader(_) => return,
        };
        let mut recipients = self.log.get_membership().collect_voting_members();
        recipients.retain(|id| *id != self.id && !votes.contains(id));
        for id in recipients {
            self.send_message(id, MessageBody::VoteRequest { kind, last: self.log.get_last() });
        }
        self.request_witness_vote(now);
    }

    pub(super) fn handle_vote_request(
        &mut self,
        now: Monotonic,
        candidate: NodeId,
        term: Term,
        kind: VoteKind,
        last: LogPosition,
    ) {
        if kind != VoteKind::Transfer && now < self.refusal_deadline {
            return;
        }
        let is_up_to_date = last >= self.log.get_last();
        #[cfg(test)]
        let is_up_to_date = is_up_to_date || self.config.disabled_rule == Some(crate::config::SafetyRule::VoteLogCheck);
        if kind == VoteKind::PreVote {
            if is_up_to_date {
                self.send_message(candidate, MessageBody::PreVoteGranted { request_term: term });
                // On a slow link, jitter does not separate candidates. The worse one yields, but only once per term,
                // because its rival may be unable to win.
                let is_outranked = (last, candidate) > (self.log.get_last(), self.id);
                if is_outranked
                    && matches!(self.role, Role::PreCandidate(_))
                    && self.yielded_term < self.hard_state.term
                {
                    self.yielded_term = self.hard_state.term;
                    self.step_down(now);
                }
            }
            return;
        }
        self.advance_term(term);
        if is_up_to_date && self.hard_state.voted_for.is_none_or(|id| id == candidate) {
            if self.hard_state.voted_for.replace(candidate).is_none() {
                self.step_down(now);
            }
            self.send_durable_vote(now);
        }
    }

    /// Acts on this node's vote, if it is synced.
    pub(super) fn send_durable_vote(&mut self, now: Monotonic) {
        match self.hard_state.voted_for.filter(|_| self.is_vote_durable()) {
            Some(candidate) if candidate != self.id => self.send_message(candidate, MessageBody::VoteGranted),
            Some(_) => {
                self.silence = SilenceTimer::new(now);
                self.request_votes(now);
                self.record_vote(now, self.id);
            }
            None => {}
        }
    }

    pub(super) fn record_pre_vote(&mut self, now: Monotonic, voter: NodeId) {
        let Role::PreCandidate(pre_candidate) = &mut self.role else { return };
        pre_candidate.votes.insert(voter);
        if self.has_vote_quorum() {
            self.start_election(now, VoteKind::Election);
        }
    }

    pub(super) fn record_vote(&mut self, now: Monotonic, voter: NodeId) {
        let Role::Candidate(candidate) = &mut self.role else { return };
        candidate.votes.insert(voter);
        if self.has_vote_quorum() && self.is_vote_durable() {
            self.become_leader(now);
        }
    }

    fn has_vote_quorum(&self) -> bool {
        match &self.role {
            Role::PreCandidate(PreCandidate { votes, .. }) | Role::Candidate(Candidate { votes, .. }) => {
                self.compute_quorum_value(|id| votes.contains(&id))
            }
            Role::Follower(_) | Role::Leader(_) => false,
        }
    }
}
