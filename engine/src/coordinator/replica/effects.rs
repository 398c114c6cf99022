//! Performs the Raft node's effects.

use baton_consensus::{Effect, Message, MessageBody, NodeId, RoleKind, Term};

use super::Replica;
use crate::coordinator::frame::FrameBody;
use crate::coordinator::state_machine::Command;
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;

/// One Raft message, and all nodes that it is for.
type Multicast = (Vec<NodeId>, Term, MessageBody<Command>);

/// Whether two messages of one leader, term and batch of effects are equal, without comparing their entries.
fn is_same_message(first: &MessageBody<Command>, second: &MessageBody<Command>) -> bool {
    match (first, second) {
        (MessageBody::Append(a), MessageBody::Append(b)) => {
            (a.previous, a.entries.len(), a.heartbeat, a.base) == (b.previous, b.entries.len(), b.heartbeat, b.base)
        }
        _ => first == second,
    }
}

/// Adds `message` to an equal multicast, unless that would reorder the messages to its recipient.
fn add_message(multicasts: &mut Vec<Multicast>, Message { to, term, body, .. }: Message<Command>) {
    let mut later = multicasts.iter_mut().rev().take_while(|(recipients, ..)| !recipients.contains(&to));
    match later.find(|(_, other_term, other)| *other_term == term && is_same_message(other, &body)) {
        Some((recipients, ..)) => recipients.push(to),
        None => multicasts.push((vec![to], term, body)),
    }
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    pub(super) fn perform_effects(&mut self) {
        let mut multicasts = Vec::new();
        for effect in self.node.take_effects() {
            match effect {
                Effect::SetLease(deadline) => self.set_lease(deadline),
                Effect::RoleChanged { role, term, .. } => {
                    self.change_leadership((role == RoleKind::Leader).then_some(term))
                }
                Effect::Send(message) => {
                    if message.body == MessageBody::TimeoutNow {
                        self.transfers.released_at = Some(self.driver.now);
                    }
                    add_message(&mut multicasts, message);
                }
                Effect::CallWitness(request) => {
                    _ = self.driver.witness_calls.unbounded_send((self.identity.id, request))
                }
                Effect::Persist(write) => {
                    self.driver.storage.modify_state().apply_write(write, &self.applier.stored);
                    self.awaited_save_count = Some(self.driver.storage.get_required_save_count());
                }
                Effect::Commit(entries) => self.apply_entries(entries),
                Effect::CatchUp { source, .. } => self.request_snapshot(source),
                Effect::SetTimer(deadline) => self.timers.raft_deadline = deadline,
            }
        }
        for (recipients, term, body) in multicasts {
            self.send_frame(recipients, FrameBody::Raft(term, body));
        }
    }
}
