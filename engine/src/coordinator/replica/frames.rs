//! Sends and receives frames, and relays submissions through them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use baton_consensus::{Event, Message, MessageBody, NodeId};
use bytes::Bytes;
use futures::channel::oneshot;

use super::Replica;
use crate::cluster::encode_signed;
use crate::coordinator::frame::{Frame, FrameBody, FrameHeader, PURPOSE, PeerStatus};
use crate::coordinator::input::Input;
use crate::coordinator::probes;
use crate::coordinator::shared::Route;
use crate::coordinator::submit::Origin;
use crate::coordinator::transport::Channel;
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;
use crate::subject::{Outcome, Refusal};
use crate::time::Monotonic;

/// Requests for a heartbeat that come faster than this share one.
const MIN_HEARTBEAT_INTERVAL: Duration = Duration::from_millis(1);

/// What the last frame of another node said.
pub(super) struct Peer {
    pub status: PeerStatus,
    pub heard_at: Monotonic,
    process_id: u64,
}

/// The submissions that this node has forwarded through Redis.
#[derive(Default)]
pub(super) struct Relays {
    last_serial: u64,
    answers: VecDeque<(u64, oneshot::Sender<Outcome>)>,
}

/// For each process that relays submissions to this leader, the serial of the last.
pub(super) type RelaySerials = BTreeMap<u64, u64>;

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    fn encode_frame(&self, recipients: Vec<NodeId>, body: FrameBody) -> Vec<u8> {
        let context = &self.driver.context;
        let signer = (!recipients.is_empty()).then_some(&context.signer);
        let status = PeerStatus {
            save_count: self.driver.storage.synced_save_count,
            stored_count: self.get_verified_count(),
            majority_count: self.majority_count,
            readiness: self.readiness.0,
            is_active: *self.driver.get_route() == Route::Local,
        };
        let header = FrameHeader { process_id: context.process_id, recipients };
        encode_signed(signer, PURPOSE, &Frame { header, cluster: self.identity.id, sender: self.id, status, body })
    }

    pub(super) fn send_frame(&self, recipients: Vec<NodeId>, body: FrameBody) {
        let channel = if let [recipient] = recipients[..] { Channel::Node(recipient) } else { Channel::Members };
        self.driver.publish_message((channel, self.encode_frame(recipients, body)));
    }

    pub(super) fn send_probe(&self) {
        let frame = self.encode_frame(Vec::new(), FrameBody::Probe { sent_at: self.driver.now });
        self.driver.publish_message((Channel::Node(self.id), frame));
    }

    pub(super) fn handle_frame(&mut self, Frame { header, cluster, sender, status, body }: Frame) {
        let (process_id, now) = (header.process_id, self.driver.now);
        if cluster != self.identity.id || !header.recipients.contains(&self.id) {
            return;
        }
        match self.peers.get(&sender).filter(|peer| status.save_count < peer.status.save_count) {
            Some(peer) if peer.process_id != process_id => {
                return self.send_frame(vec![sender], FrameBody::Reverted { process_id });
            }
            Some(_) => {}
            None => _ = self.peers.insert(sender, Peer { status, heard_at: now, process_id }),
        }
        match body {
            FrameBody::Raft(term, body) => {
                let is_append = matches!(body, MessageBody::Append(_));
                self.handle_event(Event::Message(Message { from: sender, to: self.id, term, body }));
                if is_append && self.node.get_leader() == Some(sender) {
                    (self.timers.contact_at, self.timers.last_leader) = (now, Some(sender));
                    self.transfers.pending_target = self.transfers.pending_target.filter(|_| self.leadership.is_some());
                    self.majority_count = self.majority_count.max(status.majority_count);
                }
            }
            FrameBody::Probe { .. } => {}
            FrameBody::SnapshotRequest => {
                self.send_frame(vec![sender], FrameBody::Snapshot(self.applier.stored.clone().into()));
            }
            FrameBody::Snapshot(snapshot) => self.record_snapshot(*snapshot),
            FrameBody::HeartbeatRequest => {
                let interval = self.driver.context.timing.heartbeat_interval;
                if self.timers.raft_deadline.is_some_and(|at| at + MIN_HEARTBEAT_INTERVAL <= now + interval) {
                    self.node.schedule_heartbeats(now);
                }
            }
            FrameBody::Relay { term, serial, payload } if term == self.node.get_term() => {
                self.serve_relay((sender, process_id), serial, payload);
            }
            // It may be a repetition of one that an earlier term accepted, so it cannot be refused.
            FrameBody::Relay { .. } => {}
            FrameBody::RelayResponse { process_id, serial, outcome }
                if process_id == self.driver.context.process_id =>
            {
                let index = self.relays.answers.binary_search_by_key(&serial, |(serial, _)| *serial);
                if let Some((_, answer)) = index.ok().and_then(|index| self.relays.answers.remove(index)) {
                    let _ = answer.send(outcome);
                }
            }
            FrameBody::Reverted { process_id } if process_id == self.driver.context.process_id => {
                tracing::warn!("this data directory has been reverted or copied, so it joins as a new member");
                self.driver.renew_node_id();
            }
            FrameBody::RelayResponse { .. } | FrameBody::Reverted { .. } => {}
        }
    }

    pub(super) fn relay_submission(&mut self, payload: Bytes, answer: oneshot::Sender<Outcome>) {
        let Some(leader) = self.node.get_leader().filter(|&leader| leader != self.id) else {
            let _ = answer.send(Outcome::Refused(Refusal::NotChosen));
            return;
        };
        self.driver.context.env.probe(&probes::FORWARD_RELAYED);
        let relays = &mut self.relays;
        while relays.answers.pop_front_if(|(_, answer)| answer.is_canceled()).is_some() {}
        // The serial also rises if this process starts another replica.
        let serial = (relays.last_serial + 1).max(self.driver.now.0);
        relays.last_serial = serial;
        relays.answers.push_back((serial, answer));
        self.send_frame(vec![leader], FrameBody::Relay { term: self.node.get_term(), serial, payload });
    }

    fn serve_relay(&mut self, (recipient, process_id): (NodeId, u64), serial: u64, payload: Bytes) {
        let Some(leadership) = &mut self.leadership else { return };
        let last_serial = leadership.relay_serials.entry(process_id).or_default();
        if serial > *last_serial {
            *last_serial = serial;
            let context = self.driver.context.clone();
            self.driver.context.env.spawn(async move {
                let outcome = context.sequence_payload(payload, Origin::Peer).await;
                let body = FrameBody::RelayResponse { process_id, serial, outcome }.into();
                context.shared.send_input(Input::Send { recipient, body });
            });
        }
    }
}
