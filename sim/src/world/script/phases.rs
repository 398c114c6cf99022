//! What the cluster is in the middle of, told from claims and from Redis's keys alone.

use baton_engine::wire::keys;

use crate::history::{Actor, Holder, NodeId};
use crate::plan::Phase;
use crate::world::redis::Commands;
use crate::world::state::World;

/// The channel on which a candidate asks several members for their votes.
const MEMBERS_CHANNEL: &[u8] = b"baton.0.members";

#[derive(Default)]
pub struct Phases {
    pub last_leader: Option<NodeId>,
    /// A phase that lasts until a node next writes the lock on the primary in use.
    until_locked: Option<Phase>,
}

impl Phases {
    pub fn begin_switch(&mut self) {
        self.until_locked = Some(Phase::Switch);
    }

    pub fn begin_recovery(&mut self) {
        self.until_locked = self.until_locked.max(Some(Phase::Recovery));
    }

    #[inline]
    pub fn lock_changed(&mut self, by: Actor, holder: Holder) {
        match (by, holder) {
            (Actor::Node(_), Holder::Nobody) => self.until_locked = self.until_locked.or(Some(Phase::Handoff)),
            (Actor::Node(_), _) => self.until_locked = None,
            _ => {}
        }
    }
}

impl World {
    pub fn leader(&self) -> Option<NodeId> {
        let last = self.phases.last_leader.filter(|&node| self.is_chosen(node));
        last.or_else(|| self.node_ids().find(|&node| self.is_chosen(node)))
    }

    /// The phase at this moment.
    pub fn phase(&self) -> Option<Phase> {
        self.phases.until_locked.or_else(|| match self.leader() {
            None if self.phases.last_leader.is_some_and(|node| self.is_releasing(node)) => Some(Phase::Handoff),
            None => Some(Phase::Takeover),
            Some(leader) if self.should_hand_off(leader) => Some(Phase::Handoff),
            Some(leader) => self.node(leader).process.as_ref()?.composing.then_some(Phase::Commit),
        })
    }

    /// The phase that a round trip is part of. Polls that merely wait for a lock to run out are part of none.
    pub fn phase_of(&self, sender: NodeId, request: Commands<'_>) -> Option<Phase> {
        let sets = |key| request.hold(Some("SET"), Some(key));
        match self.phase() {
            phase @ Some(Phase::Handoff | Phase::Recovery | Phase::Switch) => phase,
            _ if !self.is_chosen(sender) && sets(keys::CHOSEN) => Some(Phase::Takeover),
            Some(Phase::Takeover) => (!self.lock_is_held() || request.hold(Some("PUBLISH"), Some(MEMBERS_CHANNEL)))
                .then_some(Phase::Takeover),
            Some(Phase::Commit) if request.hold(Some("PUBLISH"), None) => Some(Phase::Commit),
            phase => {
                (self.is_chosen(sender) && (phase.is_some() || sets(keys::MESSAGE_PREFIX))).then_some(Phase::Commit)
            }
        }
    }

    /// A leader stops saying "chosen" before it deletes the lock.
    fn is_releasing(&self, leader: NodeId) -> bool {
        let url = self.history.cast().nodes[leader.place()].url.as_bytes();
        self.is_running(leader) && self.peek(keys::CHOSEN) == Some(url) && self.should_hand_off(leader)
    }

    /// Whether a healthy node is to lead instead: one above it on the list, or any if it is leaving.
    fn should_hand_off(&self, leader: NodeId) -> bool {
        let is_leaving = !self.clients.serving.contains(leader) || self.is_in_maintenance(leader);
        let cast = self.history.cast();
        let listed = self.operations.listed.iter().copied();
        let mut rivals = listed.take_while(|&node| is_leaving || !cast.same_url(node, leader));
        rivals.any(|node| self.history.facts().well.contains(node))
    }
}
