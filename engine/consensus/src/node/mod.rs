//! The state of one member, and the dispatch of its inputs.

mod compaction;
mod effects;
mod election;
mod follower;
mod leader;
mod lease;
mod reconfiguration;
mod role;
mod transfer;
mod witness_client;

use std::sync::Arc;

use self::effects::ReportedState;
use self::role::{Follower, Role};
use self::witness_client::StampObservation;
use crate::log::Log;
use crate::silence::SilenceTimer;
use crate::storage::WriteTracker;
use crate::types::is_contiguous;
use crate::{Config, ConfigError, Effect, Entry, Event, HardState, LogIndex, LogPosition, Membership, Message};
use crate::{MessageBody, Monotonic, NodeId, Payload, PersistentState, RoleKind, Term};

/// One member of a Raft cluster. The [crate documentation](crate) says how to drive it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node<P> {
    id: NodeId,
    config: Arc<Config>,
    priority_rank: u32,
    hard_state: HardState,
    log: Log<P>,
    writes: WriteTracker,
    commit_index: LogIndex,
    role: Role,
    /// The node votes for nobody, including itself, before this time, except in a transfer.
    refusal_deadline: Monotonic,
    /// The last term in which the node gave up a pre-vote for a better candidate.
    yielded_term: Term,
    /// The silence of the leader or, at the leader, of the quorum.
    silence: SilenceTimer,
    witness_stamp: Option<StampObservation>,
    pending_effects: Vec<Effect<P>>,
    reported: ReportedState,
}

impl<P: Payload> Node<P> {
    /// Starts a follower from `state`, all of which must be synced.
    pub fn new(id: NodeId, config: Config, state: PersistentState<P>, now: Monotonic) -> Result<Self, ConfigError> {
        config.validate()?;
        let PersistentState { hard_state, base, entries } = state;
        if !is_contiguous(base.position, &entries) {
            return Err(ConfigError::NonContiguousLog { base: base.position });
        }
        let commit_index = base.position.index;
        let mut log = Log::new(base);
        entries.into_iter().for_each(|entry| log.put(entry));
        if hard_state.term < log.get_last().term {
            return Err(ConfigError::TermBehindLog { term: hard_state.term, last: log.get_last() });
        }
        let refusal_deadline = now + hard_state.election_timeout;
        #[cfg(test)]
        let refusal_deadline = match config.disabled_rule {
            Some(crate::config::SafetyRule::RefusalAfterRestart) => now,
            _ => refusal_deadline,
        };
        Ok(Self {
            id,
            config: Arc::new(config),
            priority_rank: 0,
            hard_state,
            writes: WriteTracker::new(hard_state, &log),
            log,
            commit_index,
            role: Role::Follower(Follower::default()),
            refusal_deadline,
            yielded_term: Term(0),
            silence: SilenceTimer::new(now),
            witness_stamp: None,
            pending_effects: Vec::new(),
            reported: ReportedState::default(),
        })
    }

    /// Processes one event. `now` must be read after the event occurred, and must never decrease.
    pub fn handle_event(&mut self, now: Monotonic, event: Event<P>) {
        match event {
            Event::Message(message) => self.handle_message(now, message),
            Event::WitnessResponse(response) => self.handle_witness_response(now, response),
            Event::Persisted => self.handle_persisted(now),
            Event::Timer => self.handle_timer(now),
            Event::RoundTrip { sent_at } => self.handle_round_trip(now, sent_at),
            Event::SetPriority { rank } => self.priority_rank = rank,
            Event::Compact(index) => self.compact_log(index),
            Event::CaughtUp(base) => self.install_base(base),
        }
        self.advance_leader(now);
    }

    /// Returns the current role.
    pub fn get_role(&self) -> RoleKind {
        self.role.get_kind()
    }

    /// Returns the current term.
    pub fn get_term(&self) -> Term {
        self.hard_state.term
    }

    /// Returns the leader of the current term, if known.
    pub fn get_leader(&self) -> Option<NodeId> {
        match &self.role {
            Role::Follower(follower) => follower.leader,
            Role::Leader(_) => Some(self.id),
            Role::PreCandidate(_) | Role::Candidate(_) => None,
        }
    }

    /// Returns the highest index that this node knows to be committed.
    pub fn get_commit_index(&self) -> LogIndex {
        self.commit_index
    }

    /// Returns the position of the last entry.
    pub fn get_last_position(&self) -> LogPosition {
        self.log.get_last()
    }

    /// Returns the latest membership in the log, which may be uncommitted.
    pub fn get_membership(&self) -> &Membership {
        self.log.get_membership()
    }

    /// Iterates over the entries after the log base, committed or not.
    pub fn iter_entries(&self) -> impl DoubleEndedIterator<Item = &Entry<P>> {
        self.log.iter_after(LogIndex(0))
    }

    fn handle_message(&mut self, now: Monotonic, message: Message<P>) {
        let Message { from, to, term, body } = message;
        if to != self.id || from == self.id {
            return;
        }
        let is_stale = term < self.hard_state.term;
        match body {
            MessageBody::Append(_) | MessageBody::VoteRequest { .. } if is_stale => {
                self.send_message(from, MessageBody::StaleTerm);
            }
            MessageBody::PreVoteGranted { request_term } if request_term == self.hard_state.term => {
                self.record_pre_vote(now, from);
            }
            MessageBody::PreVoteGranted { .. } => {}
            _ if is_stale => {}
            MessageBody::VoteRequest { kind, last } => self.handle_vote_request(now, from, term, kind, last),
            MessageBody::Append(append) => self.handle_append(now, from, term, append),
            MessageBody::TimeoutNow => self.handle_timeout_now(now, term),
            _ if term > self.hard_state.term => self.handle_higher_term_response(now, term),
            MessageBody::AppendResponse(response) => self.handle_append_response(now, from, response),
            MessageBody::VoteGranted => self.record_vote(now, from),
            MessageBody::StaleTerm => {}
        }
    }

    fn handle_persisted(&mut self, now: Monotonic) {
        let previous = self.writes.durable;
        self.writes.complete_write();
        let HardState { term, voted_for, .. } = previous.hard_state;
        if (term, voted_for) != (self.hard_state.term, self.hard_state.voted_for) {
            self.send_durable_vote(now);
        }
        self.acknowledge_durable_entries(previous);
    }

    fn handle_timer(&mut self, now: Monotonic) {
        // The driver's timer is spent, so one that fired early must be set again.
        self.reported.timer_deadline = None;
        if self.role.get_deadline().is_some_and(|deadline| deadline <= now) {
            match self.role {
                Role::Follower(_) => {}
                Role::PreCandidate(_) | Role::Candidate(_) => self.request_votes(now),
                Role::Leader(_) => {
                    self.schedule_heartbeats(now);
                    self.expire_transfer(now);
                }
            }
        }
    }

    /// Becomes a follower without a leader if `term` is higher than the current term.
    fn advance_term(&mut self, term: Term) {
        if term > self.hard_state.term {
            // Raising the timeout in the same write lets this node support a lease from the term's first heartbeat.
            let election_timeout = self.get_election_timeout();
            self.hard_state = HardState { term, voted_for: None, election_timeout };
            self.role = Role::Follower(Follower::default());
        }
    }

    /// Returns whether the current term and vote are synced.
    fn is_vote_durable(&self) -> bool {
        let durable = self.writes.durable.hard_state;
        (durable.term, durable.voted_for) == (self.hard_state.term, self.hard_state.voted_for)
    }

    fn compute_quorum_value<T: Copy + Default + Ord>(&self, get_value: impl Fn(NodeId) -> T) -> T {
        #[cfg(test)]
        if self.config.disabled_rule == Some(crate::config::SafetyRule::JointQuorum) {
            return self.get_membership().voters.compute_majority_value(get_value);
        }
        self.get_membership().compute_quorum_value(get_value)
    }

    fn commit_through(&mut self, index: LogIndex) {
        if index > self.commit_index {
            let entries = self.log.iter_after(self.commit_index).take(index.count_since(self.commit_index));
            self.pending_effects.push(Effect::Commit(entries.cloned().collect()));
            self.commit_index = index;
        }
    }

    fn send_message(&mut self, to: NodeId, body: MessageBody<P>) {
        self.pending_effects.push(Effect::Send(Message { from: self.id, to, term: self.hard_state.term, body }));
    }
}
