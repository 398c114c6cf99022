//! Leadership transfer.

use super::Node;
use super::role::{Role, Transfer};
use crate::{MessageBody, Monotonic, NodeId, Payload, RequestError, Term, VoteKind};

impl<P: Payload> Node<P> {
    /// Stops accepting proposals, waits until `target` has synced the log, revokes the lease and tells `target` to
    /// campaign. If that takes more than an election timeout, this node resumes as the leader.
    pub fn transfer_leadership(&mut self, now: Monotonic, target: NodeId) -> Result<(), RequestError> {
        let deadline = now + self.require_active_leader()?.heartbeat.timeout;
        if target == self.id || !self.get_membership().voters.members.contains(&target) {
            return Err(RequestError::InvalidTransferTarget { target });
        }
        self.start_transfer(target, deadline);
        Ok(())
    }

    /// Gives up leadership without a successor, so that an election follows. Does nothing unless this node leads.
    pub fn resign_leadership(&mut self, now: Monotonic) {
        if matches!(self.role, Role::Leader(_)) {
            self.step_down(now);
        }
    }

    /// Returns the target of the transfer in progress.
    pub fn get_transfer_target(&self) -> Option<NodeId> {
        let Role::Leader(leader) = &self.role else { return None };
        leader.transfer.map(|transfer| transfer.target)
    }

    pub(super) fn start_transfer(&mut self, target: NodeId, deadline: Monotonic) {
        let Role::Leader(leader) = &mut self.role else { return };
        leader.transfer = Some(Transfer { target, deadline, is_timeout_now_sent: false });
        self.advance_transfer();
    }

    pub(super) fn advance_transfer(&mut self) {
        if let Role::Leader(leader) = &mut self.role
            && let Some(transfer) = &mut leader.transfer
            && !transfer.is_timeout_now_sent
            && leader.peers.get(&transfer.target).is_some_and(|peer| peer.match_index == self.log.get_last().index)
        {
            transfer.is_timeout_now_sent = true;
            let target = transfer.target;
            self.send_message(target, MessageBody::TimeoutNow);
        }
    }

    /// Ends a transfer that has reached its deadline, or else repeats its `TimeoutNow`.
    pub(super) fn expire_transfer(&mut self, now: Monotonic) {
        let can_campaign = self.can_campaign();
        let Role::Leader(leader) = &mut self.role else { return };
        let Some(Transfer { target, deadline, is_timeout_now_sent }) = leader.transfer else { return };
        match (now >= deadline, is_timeout_now_sent) {
            (false, false) => {}
            (false, true) => self.send_message(target, MessageBody::TimeoutNow),
            (true, _) if !can_campaign => self.step_down(now),
            (true, false) => leader.transfer = None,
            // The `TimeoutNow` may still arrive, so only a new term can have a lease again.
            (true, true) => self.start_election(now, VoteKind::Transfer),
        }
    }

    pub(super) fn handle_timeout_now(&mut self, now: Monotonic, term: Term) {
        self.advance_term(term);
        if self.can_campaign() {
            self.start_election(now, VoteKind::Transfer);
        }
    }
}
