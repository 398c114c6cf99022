//! The sending side of a connection. On a link with a segment size or a bandwidth limit, writes wait in a queue and
//! leave in packets. Each connection reserves the link for one packet at a time, so connections share it evenly.

use std::collections::VecDeque;
use std::time::Duration;

use slotmap::Key;

use super::{Channel, ChannelId, Endpoint, Far, Kind, Link, Way};
use crate::backend::Packet;
use crate::history::{NodeId, Time};
use crate::world::state::World;

/// The kernel's send buffer. A writer blocks until the rest of its write fits.
pub(super) const SEND_BUFFER_BYTES: usize = 64 << 10;
/// A write with more segments than this delivers several at a time, which bounds the events that it costs.
const MAX_DELIVERIES_PER_WRITE: usize = 128;
/// The segments of one write leave over two latencies, and over no longer than this.
const MAX_SEGMENT_SPREAD: Duration = Duration::from_millis(10);

struct Write {
    kind: Kind,
    /// Empty for a peer call, which has only a size.
    bytes: Vec<u8>,
    size: usize,
    sent: usize,
    /// Less than `size` if the rest was discarded.
    end: usize,
    written_at: Time,
    latency: Duration,
}

impl Write {
    fn get_packet_size(&self, link: &Link) -> usize {
        let segment_bytes = link.segment_bytes.map(|bytes| bytes.max(1) as usize);
        let delivery_bytes = segment_bytes
            .map_or(usize::MAX, |bytes| bytes * self.size.div_ceil(bytes).div_ceil(MAX_DELIVERIES_PER_WRITE));
        (self.end - self.sent).min(delivery_bytes).min(link.get_turn_bytes())
    }

    fn get_earliest_departure(&self, link: &Link) -> Time {
        let spread = link.segment_bytes.map_or(Duration::ZERO, |_| (2 * self.latency).min(MAX_SEGMENT_SPREAD));
        Time(self.written_at.0 + spread.as_nanos() as u64 * self.sent as u64 / self.size.max(1) as u64)
    }

    /// Takes the next `size` bytes, and returns the packets that carry them.
    fn take_packets(&mut self, size: usize, is_peer_call: bool) -> [Option<(Kind, Vec<u8>)>; 2] {
        let range = self.sent..self.sent + size;
        self.sent = range.end;
        match self.kind {
            kind if size == self.size => [Some((kind, std::mem::take(&mut self.bytes))), None],
            _ if size == 0 => [None, None],
            kind if is_peer_call => [(self.sent == self.size).then(|| (kind, Vec::new())), None],
            Kind::Request => [
                (range.start == 0).then(|| (Kind::RequestStart, self.bytes.clone())),
                Some((Kind::RequestSegment, self.bytes[range].to_vec())),
            ],
            kind => [Some((kind, self.bytes[range].to_vec())), None],
        }
    }
}

#[derive(Default)]
pub(super) struct SendQueue {
    writes: VecDeque<Write>,
    unsent_bytes: usize,
    last_departure: Time,
    /// The departure time and size of the packet for which the link is reserved.
    reservation: Option<(Time, usize)>,
}

impl Channel {
    /// The bytes that have been written in this direction, but do not fit the send buffer yet.
    #[inline]
    pub fn count_blocked_bytes(&self, way: Way) -> usize {
        let queue = self.pipes[way as usize].send_queue.as_ref();
        queue.map_or(0, |queue| queue.unsent_bytes.saturating_sub(SEND_BUFFER_BYTES))
    }
}

impl World {
    #[inline]
    pub fn transmit(&mut self, id: ChannelId, kind: Kind, bytes: Vec<u8>) {
        self.transmit_with_size(id, kind, bytes.len(), bytes);
    }

    /// Sends `bytes`, which occupy `size` bytes on the link.
    #[inline]
    pub(super) fn transmit_with_size(&mut self, id: ChannelId, kind: Kind, size: usize, bytes: Vec<u8>) {
        let Some(route @ [from, to]) = self.network.channels.get(id).map(|channel| channel.ends(kind.way())) else {
            return;
        };
        let (now, latency) = (self.now(), self.chance.latency.between(self.network.latency));
        let queue = &mut self.network.channels[id].pipes[kind.way() as usize].send_queue;
        if queue.is_some() || (size > 0 && self.network.links.get(from.0, to.0).is_shaped()) {
            let (queue, latency) = (queue.get_or_insert_default(), Duration::from_nanos(latency));
            queue.unsent_bytes += size;
            queue.writes.push_back(Write { kind, bytes, size, sent: 0, end: size, written_at: now, latency });
            return self.send_queued(id, kind.way());
        }
        let departure = self.network.links.reserve_bytes(from.0, to.0, now, size);
        self.send_in_order(id, route, Time(departure.0 + latency), kind, bytes);
    }

    #[inline]
    fn send_in_order(&mut self, id: ChannelId, route: [Endpoint; 2], arrival: Time, kind: Kind, bytes: Vec<u8>) {
        let pipe = &mut self.network.channels[id].pipes[kind.way() as usize];
        let due = pipe.last_due.max(arrival);
        pipe.last_due = due;
        self.send_packet(route, due, Packet { kind: kind as u8, key: id.data().as_ffi(), bytes });
    }

    /// Sends the queued packets that are due, and sets a timer for the next.
    pub(super) fn send_queued(&mut self, id: ChannelId, way: Way) {
        let now = self.now();
        while let Some(channel) = self.network.channels.get_mut(id) {
            let (route @ [from, to], is_peer_call) = (channel.ends(way), matches!(channel.far, Far::Peer { .. }));
            let was_blocked = channel.count_blocked_bytes(Way::Up) > 0;
            let pipe = &mut channel.pipes[way as usize];
            let Some(queue) = &mut pipe.send_queue else { return };
            let Some(write) = queue.writes.front_mut() else { return pipe.send_queue = None };
            let Some((departure, size)) = queue.reservation else {
                let link = self.network.links.get(from.0, to.0);
                let (size, ready) = (write.get_packet_size(link), write.get_earliest_departure(link));
                let departure = self.network.links.reserve_bytes(from.0, to.0, ready.max(queue.last_departure), size);
                queue.reservation = Some((departure, size));
                if departure > now {
                    self.set_timer(id, from, if way == Way::Up { Kind::SendUp } else { Kind::SendDown }, departure);
                }
                continue;
            };
            if departure > now {
                return;
            }
            let (size, arrival) = (size.min(write.end - write.sent), (departure + write.latency).max(now));
            let packets = write.take_packets(size, is_peer_call);
            queue.writes.pop_front_if(|write| write.sent == write.end);
            (queue.reservation, queue.last_departure) = (None, departure);
            queue.unsent_bytes -= size;
            if was_blocked && channel.count_blocked_bytes(Way::Up) == 0 {
                channel.wake_reader();
            }
            // Each packet wakes a reader, which must not count towards a livelock.
            self.watchdog.note_message();
            packets.into_iter().flatten().for_each(|(kind, bytes)| self.send_in_order(id, route, arrival, kind, bytes));
        }
    }

    /// Discards all but the next `kept_bytes` of the queued data. A queued close is still sent.
    #[inline]
    pub(super) fn truncate_send_queue(&mut self, id: ChannelId, way: Way, kept_bytes: usize) {
        let Some(queue) = &mut self.network.channels[id].pipes[way as usize].send_queue else { return };
        queue.unsent_bytes = 0;
        for write in &mut queue.writes {
            write.end = write.end.min(write.sent + kept_bytes - queue.unsent_bytes);
            queue.unsent_bytes += write.end - write.sent;
        }
        if kept_bytes == 0 {
            self.restart_send_queue(id, way);
        }
    }

    fn restart_send_queue(&mut self, id: ChannelId, way: Way) {
        let now = self.now();
        if let Some(queue) = &mut self.network.channels[id].pipes[way as usize].send_queue {
            (queue.reservation, queue.last_departure) = (None, now);
            self.send_queued(id, way);
        }
    }

    /// The directions with queued data for which `filter` accepts the link.
    fn find_send_queues(&self, filter: impl Fn([NodeId; 2]) -> bool) -> Vec<(ChannelId, Way)> {
        let pipes =
            self.network.channels.iter().flat_map(|(id, channel)| [Way::Up, Way::Down].map(|way| (id, channel, way)));
        let queued = pipes.filter(|&(_, channel, way)| {
            channel.pipes[way as usize].send_queue.is_some() && filter(channel.ends(way).map(|end| end.0))
        });
        queued.map(|(id, _, way)| (id, way)).collect()
    }

    /// Sends the data that is queued on `links` at their new bandwidth.
    pub(super) fn reschedule_send_queues(&mut self, links: &[[NodeId; 2]]) {
        let queues = self.find_send_queues(|link| links.contains(&link));
        queues.into_iter().for_each(|(id, way)| self.restart_send_queue(id, way));
    }

    /// Discards the data that a crashed node has written but not sent.
    pub fn discard_unsent_data(&mut self, node: NodeId) {
        for (id, way) in self.find_send_queues(|[from, _]| from == node) {
            self.truncate_send_queue(id, way, 0);
            if way == Way::Down {
                self.transmit(id, Kind::Reset, Vec::new());
            }
        }
    }
}
