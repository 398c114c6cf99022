//! Membership changes by joint consensus.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Node;
use super::role::Leader;
use crate::{EntryData, LogPosition, Membership, Monotonic, NodeId, Payload, RequestError, VoterSet};

impl<P: Payload> Node<P> {
    /// Starts a change to `voters` and `learners`, and returns the position of its first entry. Each new voter must
    /// be a learner that has caught up. The change is complete when a membership without
    /// [`outgoing`](Membership::outgoing) voters commits.
    pub fn change_membership(
        &mut self,
        voters: BTreeSet<NodeId>,
        learners: BTreeSet<NodeId>,
    ) -> Result<LogPosition, RequestError> {
        let leader = self.require_active_leader()?;
        let current = self.get_membership();
        if !self.is_membership_committed(leader) || current.outgoing.is_some() {
            return Err(RequestError::MembershipChangeInProgress);
        }
        if voters.is_empty() {
            return Err(RequestError::NoVoters);
        }
        let is_witness = |id: &&NodeId| current.is_witness(**id) || leader.active_witness == Some(**id);
        if let Some(&id) = voters.intersection(&learners).chain(voters.union(&learners).filter(is_witness)).next() {
            return Err(RequestError::ConflictingRoles { id });
        }
        if let Some(&id) = voters.difference(&current.voters.members).find(|id| !self.is_caught_up(leader, **id)) {
            return Err(RequestError::LearnerNotReady { id });
        }
        let mut voters = VoterSet { members: voters, witness: None };
        voters.witness = current.voters.witness.filter(|_| voters.needs_witness());
        Ok(self.start_membership_change(voters, learners))
    }

    /// Returns whether learner `id` has caught up, and supports the lease so that promoting it does not interrupt that.
    pub fn can_promote(&self, now: Monotonic, id: NodeId) -> bool {
        self.require_active_leader().is_ok_and(|leader| {
            self.is_caught_up(leader, id) && leader.peers.get(&id).is_some_and(|peer| peer.lease_deadline > Some(now))
        })
    }

    /// Once the latest membership is committed, leaves joint consensus, hands over if this node was removed, or
    /// replaces the witness.
    pub(super) fn advance_membership(&mut self, now: Monotonic) {
        let Ok(leader) = self.require_active_leader() else { return };
        if !self.is_membership_committed(leader) {
            return;
        }
        let Membership { voters, outgoing, learners } = self.get_membership();
        if outgoing.is_some() {
            self.append_membership(Membership { voters: voters.clone(), outgoing: None, learners: learners.clone() });
        } else if !voters.members.contains(&self.id) {
            if let Some(&target) = voters.members.iter().max_by_key(|id| self.get_match_index(**id)) {
                self.start_transfer(target, now + leader.heartbeat.timeout);
            }
        } else if let Some(witness) = leader.active_witness
            && voters.witness != Some(witness)
            && self.is_caught_up(leader, witness)
        {
            self.start_membership_change(VoterSet { witness: Some(witness), ..voters.clone() }, learners.clone());
        }
    }

    fn is_membership_committed(&self, leader: &Leader) -> bool {
        self.commit_index >= leader.no_op_index.max(self.log.get_membership_index())
    }

    /// A peer has caught up if it has synced an entry of this term, and one flow control window covers its lag.
    fn is_caught_up(&self, leader: &Leader, id: NodeId) -> bool {
        leader.peers.get(&id).is_some_and(|peer| {
            peer.match_index >= leader.no_op_index
                && self.commit_index.count_since(peer.match_index) <= self.config.max_in_flight_entries
        })
    }

    fn start_membership_change(&mut self, voters: VoterSet, learners: BTreeSet<NodeId>) -> LogPosition {
        let current = &self.get_membership().voters;
        let outgoing = (*current != voters).then(|| current.clone());
        self.append_membership(Membership { voters, outgoing, learners })
    }

    fn append_membership(&mut self, membership: Membership) -> LogPosition {
        let position = self.append_entry(EntryData::Membership(Arc::new(membership)));
        self.update_peers(position.index.get_previous());
        position
    }
}
