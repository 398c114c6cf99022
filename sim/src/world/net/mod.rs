//! Connections as TCP has them: ordered, held up rather than broken by a partition, and able to deliver what was sent
//! long after the sender has hung up or died.

mod close;
mod delay;
mod demand;
mod links;
mod output;
mod peers;
mod send;
mod stream;

use std::collections::VecDeque;
use std::task::Waker;
use std::time::Duration;

use baton_engine::log::Count;
use slotmap::{Key, KeyData, SlotMap};

use self::delay::DelayedPackets;
pub use self::demand::{estimate_message_bytes, estimate_queueing_delay};
use self::links::Links;
pub use self::links::{Link, LinkFault, TOLERABLE_DELAY};
pub use self::peers::SimPeers;
use self::peers::{Answer, Call};
use self::send::SendQueue;
pub use self::stream::SimStream;
use super::clock::nanos;
use super::node::Pid;
use super::redis::SegmentedRequest;
use super::state::{World, finished, with};
use super::task::contain;
use crate::backend::{Machine, Packet};
use crate::history::{NodeId, ServerId, Time};
use crate::plan::Between;
use crate::redis::Session;

/// After a link is repaired, TCP may take this long to send again.
const RETRANSMISSION: Duration = Duration::from_millis(200);
/// With no latency at all, a busy client would keep time from moving.
const MIN_LATENCY: u64 = 1_000;

slotmap::new_key_type! {
    pub struct ChannelId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    Connect,
    Request,
    /// Not on the wire: the whole of a request whose segments follow, for triggers and traps.
    RequestStart,
    RequestSegment,
    HangUp,
    Accept,
    Reply,
    Reset,
    /// Not on the wire: the moment to try again what a pipe holds.
    RetryUp,
    RetryDown,
    /// Not on the wire: the departure time of a send queue's next packet.
    SendUp,
    SendDown,
    Feed,
    /// Refers to an entry of [`DelayedPackets`].
    Delayed,
    /// Messages that reached a stalled replica from its primary. They pass once the stall ends.
    StalledPush,
    /// Not on the wire: the deadline of a subscriber's soft output limit.
    OutputCheck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// From the client.
    Up,
    Down,
}

impl Kind {
    #[inline]
    fn way(self) -> Way {
        let is_up = self.is_request() || matches!(self, Self::Connect | Self::HangUp | Self::RetryUp | Self::SendUp);
        if is_up { Way::Up } else { Way::Down }
    }

    #[inline]
    fn is_request(self) -> bool {
        matches!(self, Self::Request | Self::RequestStart | Self::RequestSegment)
    }
}

/// One end of a connection: its index among the ends of links, and its machine.
type Endpoint = (NodeId, Machine);

/// One direction of a connection.
#[derive(Default)]
struct Pipe {
    /// Nothing overtakes what was sent before it.
    last_due: Time,
    /// `None` while it is empty.
    send_queue: Option<Box<SendQueue>>,
    /// What has come to the end of the link, but cannot pass yet.
    held: VecDeque<(Kind, Vec<u8>)>,
    delayed_until: Time,
    lost: bool,
}

pub enum Far {
    Redis { server: ServerId, session: Option<Box<Session>> },
    Peer { pid: Pid, call: Option<Call>, answer: Option<Answer> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Connecting,
    Open,
    Reset,
}

pub struct Channel {
    pub client: NodeId,
    pub far: Far,
    far_end: Endpoint,
    far_is_closed: bool,
    pipes: [Pipe; 2],
    /// As the client sees it.
    state: State,
    inbox: Vec<u8>,
    /// The bytes from Redis that the client has yet to read, in `inbox` or in flight. Any beyond these are discarded.
    unread_bytes: usize,
    reader: Option<Waker>,
    /// Steps that happen once Redis has applied the request that is on its way.
    pub steps_after: Vec<usize>,
    /// The request that Redis has received in part.
    pub request: Option<Box<SegmentedRequest>>,
}

impl Channel {
    #[inline]
    fn ends(&self, way: Way) -> [Endpoint; 2] {
        let near = (self.client, self.client.place());
        if way == Way::Up { [near, self.far_end] } else { [self.far_end, near] }
    }

    #[inline]
    fn wake_reader(&mut self) {
        if let Some(reader) = &self.reader {
            reader.wake_by_ref();
        }
    }
}

pub struct Network {
    pub links: Links,
    pub channels: SlotMap<ChannelId, Channel>,
    latency: Between<u64>,
    delayed: DelayedPackets,
    spare_buffers: Vec<Vec<u8>>,
}

impl Network {
    pub fn new(nodes: usize, latency: Between<Duration>) -> Self {
        Self {
            links: Links::new(nodes),
            channels: SlotMap::default(),
            latency: latency.map(|span| nanos(span).max(MIN_LATENCY)),
            delayed: DelayedPackets::default(),
            spare_buffers: Vec::new(),
        }
    }

    #[inline]
    pub fn buffer(&mut self) -> Vec<u8> {
        self.spare_buffers.pop().unwrap_or_default()
    }

    #[inline]
    pub fn recycle(&mut self, mut buffer: Vec<u8>) {
        if buffer.capacity() > 0 {
            buffer.clear();
            self.spare_buffers.push(buffer);
        }
    }

    pub fn find(&self, wanted: impl Fn(&Channel) -> bool) -> Vec<ChannelId> {
        self.channels
            .iter()
            .filter(|(_, channel)| !channel.far_is_closed && wanted(channel))
            .map(|(id, _)| id)
            .collect()
    }
}

/// The backend's way into the world.
pub fn deliver(packet: Packet) {
    if !finished() {
        contain(|| with(|world| world.arrive(packet)));
    }
}

impl World {
    fn open_channel(&mut self, client: NodeId, far: Far) -> ChannelId {
        let far_end = match far {
            Far::Redis { server, .. } => (self.network.links.redis(), self.nodes.len() + server.place()),
            Far::Peer { pid, .. } => (pid.node, pid.node.place()),
        };
        self.network.channels.insert(Channel {
            client,
            far,
            far_end,
            far_is_closed: false,
            pipes: Default::default(),
            state: State::Connecting,
            inbox: Vec::new(),
            unread_bytes: 0,
            reader: None,
            steps_after: Vec::new(),
            request: None,
        })
    }

    /// When a packet that is sent now arrives, unless a fault delays it.
    #[inline]
    pub fn draw_arrival(&mut self) -> Time {
        Time(self.now().0 + self.chance.latency.between(self.network.latency))
    }

    /// When something sent now reaches the other end.
    #[inline]
    pub fn arrival(&mut self, from: NodeId, to: NodeId) -> Time {
        self.draw_arrival() + self.network.links.get(from, to).slower_by
    }

    pub fn send_feed(&mut self, sender: NodeId, listener: NodeId, count: Count) {
        let key = count.0 << 16 | u64::from(u16::from_be_bytes([sender.0, listener.0]));
        let packet = Packet { kind: Kind::Feed as u8, key, bytes: Vec::new() };
        let due = self.draw_arrival();
        self.send_packet([sender, listener].map(|node| (node, node.place())), due, packet);
    }

    #[inline]
    fn arrive(&mut self, Packet { kind, key, bytes }: Packet) {
        self.watchdog.current = None;
        let (kind, id) = (Kind::from_repr(kind).expect("only the world sends packets"), KeyData::from_ffi(key).into());
        match kind {
            Kind::Feed => {
                let [sender, listener] = (key as u16).to_be_bytes().map(NodeId);
                if self.network.links.open_both_ways(sender, listener) {
                    self.hear_feed(sender, listener, Count(key >> 16));
                }
            }
            Kind::Delayed => self.network.delayed.take_packet(key).into_iter().for_each(|packet| self.arrive(packet)),
            Kind::RetryUp | Kind::RetryDown => self.release_held(id, kind.way()),
            Kind::SendUp | Kind::SendDown => self.send_queued(id, kind.way()),
            Kind::OutputCheck => _ = self.enforce_subscriber_limit(id, 0),
            _ => {
                if matches!(kind, Kind::Request | Kind::RequestStart) {
                    self.notice_request(id, &bytes);
                }
                self.admit(id, kind, bytes);
            }
        }
    }

    #[inline]
    fn admit(&mut self, id: ChannelId, kind: Kind, bytes: Vec<u8>) {
        let Some(channel) = self.network.channels.get(id) else { return self.network.recycle(bytes) };
        let pipe = &channel.pipes[kind.way() as usize];
        if pipe.lost && kind != Kind::HangUp {
            self.network.recycle(bytes);
        } else if pipe.held.is_empty() && !self.is_blocked(channel, kind) {
            self.receive(id, kind, bytes);
        } else {
            self.network.channels[id].pipes[kind.way() as usize].held.push_back((kind, bytes));
        }
    }

    /// A stalled server's kernel still takes connections.
    #[inline]
    fn is_blocked(&self, channel: &Channel, kind: Kind) -> bool {
        let ([from, to], delayed_until) = (channel.ends(kind.way()), channel.pipes[kind.way() as usize].delayed_until);
        let host = if let Far::Redis { server, .. } = channel.far { Some(self.redis.host(server)) } else { None };
        self.network.links.get(from.0, to.0).cut
            || host.is_some_and(|host| {
                host.unreachable || (host.stalled && (kind.is_request() || kind == Kind::StalledPush))
            })
            || (delayed_until > Time::ZERO && self.now() < delayed_until)
    }

    fn release_held(&mut self, id: ChannelId, way: Way) {
        while let Some(channel) = self.network.channels.get(id)
            && channel.pipes[way as usize].held.front().is_some_and(|&(kind, _)| !self.is_blocked(channel, kind))
            && let Some((kind, bytes)) = self.network.channels[id].pipes[way as usize].held.pop_front()
        {
            self.receive(id, kind, bytes);
        }
    }

    #[inline]
    fn receive(&mut self, id: ChannelId, kind: Kind, mut bytes: Vec<u8>) {
        let channel = &mut self.network.channels[id];
        match kind {
            Kind::HangUp => self.forget_channel(id),
            _ if kind.way() == Way::Up && channel.far_is_closed => {}
            Kind::Connect => self.accept_at_redis(id),
            Kind::Request if matches!(channel.far, Far::Redis { .. }) => self.serve_at_redis(id, &bytes),
            Kind::Request => self.serve_at_peer(id),
            Kind::RequestStart => self.begin_segmented_request(id, std::mem::take(&mut bytes)),
            Kind::RequestSegment => self.serve_segment(id, bytes.len()),
            _ if channel.state == State::Reset => {}
            Kind::Reset => self.reset_channel(id),
            _ => {
                channel.state = State::Open;
                bytes.truncate(channel.unread_bytes - channel.inbox.len());
                move_bytes(&mut bytes, &mut channel.inbox);
                channel.wake_reader();
            }
        }
        self.network.recycle(bytes);
    }

    /// Makes `endpoint`'s machine handle `kind` at `due`.
    fn set_timer(&self, id: ChannelId, (_, machine): Endpoint, kind: Kind, due: Time) {
        let packet = Packet { kind: kind as u8, key: id.data().as_ffi(), bytes: Vec::new() };
        self.backend.send(machine, machine, due.0, packet);
    }

    fn retry_at(&mut self, id: ChannelId, way: Way, due: Time) {
        let [_, receiver] = self.network.channels[id].ends(way);
        self.set_timer(id, receiver, if way == Way::Up { Kind::RetryUp } else { Kind::RetryDown }, due);
    }

    /// Replaces the faults of every link. Data that a lifted fault delayed continues at the restored speed.
    pub fn set_link_faults(&mut self, faults: &[LinkFault]) {
        let changed_links = self.network.links.set_faults(faults);
        self.reschedule_delayed_packets();
        self.reschedule_send_queues(&changed_links);
    }

    /// Lets through, soon and in any order, whatever a fault that has now ended was holding.
    pub fn retry_held(&mut self) {
        let pipes =
            self.network.channels.iter().flat_map(|(id, channel)| [(id, channel, Way::Up), (id, channel, Way::Down)]);
        let free = |&(_, channel, way): &(_, &Channel, Way)| {
            channel.pipes[way as usize].held.front().is_some_and(|&(kind, _)| !self.is_blocked(channel, kind))
        };
        for (id, way) in pipes.filter(free).map(|(id, _, way)| (id, way)).collect::<Vec<_>>() {
            let due = Time(self.now().0 + self.chance.faults.below(nanos(RETRANSMISSION)));
            self.retry_at(id, way, due);
        }
    }
}

/// Appends without copying, where it can.
#[inline]
fn move_bytes(from: &mut Vec<u8>, to: &mut Vec<u8>) {
    if to.is_empty() { std::mem::swap(from, to) } else { to.append(from) }
}
