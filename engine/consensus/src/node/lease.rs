//! Heartbeats, the refusals that they start at voters, and the lease that those give the leader.

use std::cmp::Reverse;
use std::time::Duration;

use super::Node;
use super::role::{Leader, Role};
use crate::progress::Progress;
use crate::silence::SilenceTimer;
use crate::{Config, Heartbeat, Monotonic, Payload};

/// A raised timeout is held for this many minimum timeouts, doubled by each further rise in the term up to a limit.
const TIMEOUT_HOLD_FACTOR: u32 = 10;
const MAX_HOLD_DOUBLINGS: u32 = 3;

impl Leader {
    /// Delays a decrease of the timeout, so that a link with recurring bursts does not interrupt the lease each time.
    fn hold_timeout(&mut self, now: Monotonic, required: Duration, config: &Config) -> Duration {
        let current = self.heartbeat.timeout;
        if required < current {
            let hold = config.min_election_timeout * (TIMEOUT_HOLD_FACTOR << self.rise_count.saturating_sub(1));
            return if self.rise_count > 0 && now - self.timeout_required_at < hold { current } else { required };
        }
        if required > current && !current.is_zero() {
            self.rise_count = (self.rise_count + 1).min(MAX_HOLD_DOUBLINGS + 1);
        }
        self.timeout_required_at = now;
        required
    }
}

impl<P: Payload> Node<P> {
    /// Starts or extends the refusal, and returns the part of it that a restart cannot end early.
    pub(super) fn promise_refusal(&mut self, now: Monotonic, heartbeat: Heartbeat) -> Heartbeat {
        let deadline = now + heartbeat.timeout;
        // The persisted timeout decreases only when the lower value covers every earlier promise.
        if deadline >= self.refusal_deadline || heartbeat.timeout > self.hard_state.election_timeout {
            self.hard_state.election_timeout = heartbeat.timeout;
        }
        self.refusal_deadline = self.refusal_deadline.max(deadline);
        Heartbeat { timeout: heartbeat.timeout.min(self.writes.get_durable_timeout()), ..heartbeat }
    }

    /// Makes a leader send its next heartbeats now, which also tells the followers the commit index.
    pub fn schedule_heartbeats(&mut self, now: Monotonic) {
        let Role::Leader(leader) = &self.role else { return };
        let own_time = Reverse(Duration::ZERO);
        // The last round trip of a peer that has fallen silent says nothing about the quorum that is answering.
        let get_time = |peer: &Progress| {
            let (sent_at, round_trip_time) = peer.heartbeat_sent_at.zip(peer.round_trip_time)?;
            (now - (sent_at + round_trip_time) <= leader.heartbeat.timeout).then_some(Reverse(round_trip_time))
        };
        let quorum_time = self.compute_peer_quorum_value(leader, own_time, get_time);
        let timeout = match quorum_time {
            Some(Reverse(round_trip_time)) => self.config.compute_election_timeout(round_trip_time),
            None => self.get_election_timeout().min(self.config.max_election_timeout),
        };
        let Role::Leader(leader) = &mut self.role else { return };
        let heartbeat = Heartbeat { sent_at: now, timeout: leader.hold_timeout(now, timeout, &self.config) };
        self.promise_refusal(now, heartbeat);
        let Role::Leader(leader) = &mut self.role else { return };
        leader.heartbeat = heartbeat;
        leader.is_heartbeat_due = true;
        leader.heartbeat_deadline = now + self.config.heartbeat_interval;
    }

    /// Restarts the leader's silence timer if a quorum has answered a later heartbeat.
    pub(super) fn record_quorum_contact(&mut self, now: Monotonic) {
        let Role::Leader(leader) = &self.role else { return };
        let sent_at = self.compute_peer_quorum_value(leader, leader.heartbeat.sent_at, |peer| peer.heartbeat_sent_at);
        if let Role::Leader(leader) = &mut self.role
            && sent_at > leader.quorum_heartbeat_sent_at
        {
            leader.quorum_heartbeat_sent_at = sent_at;
            self.silence = SilenceTimer::new(now);
        }
    }

    /// The lease always uses the latest membership, whose quorums intersect those of every possible next leader.
    pub(super) fn compute_lease_deadline(&self) -> Option<Monotonic> {
        let Role::Leader(leader) = &self.role else { return None };
        let is_revoked = leader.transfer.is_some_and(|transfer| transfer.is_timeout_now_sent);
        #[cfg(test)]
        let is_revoked =
            is_revoked && self.config.disabled_rule != Some(crate::config::SafetyRule::LeaseRevocationOnTransfer);
        if is_revoked || self.commit_index < leader.no_op_index {
            return None;
        }
        // The leader's own promise need not be durable, because a restart ends its lease.
        let own_deadline = leader.heartbeat.sent_at + self.config.compute_lease_duration(leader.heartbeat.timeout);
        self.compute_peer_quorum_value(leader, own_deadline, |peer| peer.lease_deadline)
    }

    fn compute_peer_quorum_value<T: Copy + Ord>(
        &self,
        leader: &Leader,
        own_value: T,
        get_value: impl Fn(&Progress) -> Option<T>,
    ) -> Option<T> {
        self.compute_quorum_value(|id| if id == self.id { Some(own_value) } else { get_value(leader.peers.get(&id)?) })
    }
}
