//! Packets that a fault delays or drops, and their release when the fault ends.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{ChannelId, Endpoint, Kind, Way};
use crate::backend::Packet;
use crate::history::{Event, Time};
use crate::world::state::World;

/// The packets in flight on links with added latency. A backend cannot reschedule a packet, so it carries only the
/// sequence number, which is sent again with an earlier due time if the latency drops.
#[derive(Default)]
pub(super) struct DelayedPackets {
    packets: BTreeMap<u64, DelayedPacket>,
    next_sequence: u64,
}

struct DelayedPacket {
    route: [Endpoint; 2],
    /// The arrival time without `added_latency`.
    due: Time,
    added_latency: Duration,
    packet: Packet,
}

impl DelayedPackets {
    /// `None` if an earlier copy of `sequence` has already arrived.
    pub fn take_packet(&mut self, sequence: u64) -> Option<Packet> {
        self.packets.remove(&sequence).map(|delayed| delayed.packet)
    }
}

impl World {
    /// Delivers `packet` at `due` plus the latency that faults add to the link.
    #[inline]
    pub(super) fn send_packet(&mut self, route @ [from, to]: [Endpoint; 2], due: Time, packet: Packet) {
        let added_latency = self.network.links.get(from.0, to.0).slower_by;
        if added_latency.is_zero() {
            return self.backend.send(from.1, to.1, due.0, packet);
        }
        let delayed = &mut self.network.delayed;
        let sequence = delayed.next_sequence;
        delayed.next_sequence += 1;
        delayed.packets.insert(sequence, DelayedPacket { route, due, added_latency, packet });
        self.backend.send(from.1, to.1, (due + added_latency).0, build_reference(sequence));
    }

    /// Limits the added latency of each packet in flight to that of its link, which keeps connections in order.
    pub(super) fn reschedule_delayed_packets(&mut self) {
        let now = self.now();
        for (&sequence, delayed) in &mut self.network.delayed.packets {
            let [from, to] = delayed.route;
            let added_latency = self.network.links.get(from.0, to.0).slower_by;
            if added_latency < delayed.added_latency {
                delayed.added_latency = added_latency;
                self.backend.send(from.1, to.1, (delayed.due + added_latency).max(now).0, build_reference(sequence));
            }
        }
    }

    /// Drops all further data in this direction.
    pub fn lose(&mut self, id: ChannelId, way: Way) {
        self.network.channels[id].pipes[way as usize].lost = true;
    }

    /// Delays the request that has just arrived, or the reply that is about to leave.
    pub fn delay(&mut self, id: ChannelId, way: Way, by: Duration) {
        let until = if way == Way::Up { self.now() } else { Time(self.now().0 + self.network.latency.max) } + by;
        // Healing releases it.
        let until = until.min(Time::ZERO + self.plan.duration).max(self.now());
        let pipe = &mut self.network.channels[id].pipes[way as usize];
        pipe.delayed_until = pipe.delayed_until.max(until);
        self.record(Event::HeldBack { until });
        self.retry_at(id, way, until);
    }

    /// Ends the effects of faults on data in flight: delayed requests and replies arrive within a retransmission
    /// timeout, and each connection that lost one is reset. Link faults must have ended already.
    pub fn release_delayed_packets(&mut self) {
        let mut broken = Vec::new();
        for (id, channel) in &mut self.network.channels {
            channel.pipes.iter_mut().for_each(|pipe| pipe.delayed_until = Time::ZERO);
            broken.extend(channel.pipes.iter().any(|pipe| pipe.lost).then_some(id));
        }
        broken.into_iter().for_each(|id| self.reset_channel(id));
        self.retry_held();
    }
}

fn build_reference(sequence: u64) -> Packet {
    Packet { kind: Kind::Delayed as u8, key: sequence, bytes: Vec::new() }
}
