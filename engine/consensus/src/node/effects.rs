//! Collects the effects of the inputs since the last call.

use super::Node;
use crate::{Effect, Monotonic, NodeId, Payload, RoleKind, Term};

/// The values that the driver last received.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct ReportedState {
    lease_deadline: Option<Monotonic>,
    role: Option<(RoleKind, Term, Option<NodeId>)>,
    pub timer_deadline: Option<Monotonic>,
}

impl<P: Payload> Node<P> {
    /// Returns the effects of all inputs since the last call. Those inputs share messages and one write.
    pub fn take_effects(&mut self) -> Vec<Effect<P>> {
        self.send_appends();
        let (role, term, leader) = (self.get_role(), self.get_term(), self.get_leader());
        let current = ReportedState {
            lease_deadline: self.compute_lease_deadline(),
            role: Some((role, term, leader)),
            timer_deadline: self.role.get_deadline(),
        };
        let mut effects = Vec::new();
        // A revoked or shortened lease must precede the messages that allow another leader. An extended lease follows
        // the commits, so that a chosen node has all entries of earlier terms.
        if current.lease_deadline < self.reported.lease_deadline {
            effects.push(Effect::SetLease(current.lease_deadline));
        }
        if current.role != self.reported.role {
            effects.push(Effect::RoleChanged { role, term, leader });
        }
        effects.extend(std::mem::take(&mut self.pending_effects));
        effects.extend(self.writes.start_write(self.hard_state, &self.log).map(Effect::Persist));
        if current.lease_deadline > self.reported.lease_deadline {
            effects.push(Effect::SetLease(current.lease_deadline));
        }
        if current.timer_deadline != self.reported.timer_deadline {
            effects.push(Effect::SetTimer(current.timer_deadline));
        }
        self.reported = current;
        effects
    }
}
