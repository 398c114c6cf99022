//! The state of each one-way link. All Redis servers share one end, which comes after every node.

use std::time::Duration;

use crate::history::{NodeId, NodeSet, Time};
use crate::plan::Direction;

/// The delay that a fault may add to a link or a disk that still counts as healthy, unless a progress rule allows more.
pub const TOLERABLE_DELAY: Duration = Duration::from_millis(100);
/// 1 Gbit/s.
const DEFAULT_BYTES_PER_SECOND: u64 = 125_000_000;
const DEFAULT_NANOS_PER_BYTE: u64 = 1_000_000_000 / DEFAULT_BYTES_PER_SECOND;
/// A link's latency includes the time to send this much at the default rate: about TCP's initial congestion window.
const DEFAULT_BURST_BYTES: u64 = 16 << 10;
/// TCP's maximum segment size on Ethernet.
const MAX_SEGMENT_BYTES: u64 = 1_460;
/// The connections on a limited link take turns this often, but send at least one full segment in each turn.
const TURNS_PER_SECOND: u64 = 100;

/// The faults of one link.
#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    pub cut: bool,
    pub slower_by: Duration,
    pub segment_bytes: Option<u32>,
    pub bytes_per_second: Option<u64>,
    /// How long the load's largest burst takes at `bytes_per_second`. It is `Duration::MAX` if the backlog would grow.
    pub queueing_delay: Duration,
}

impl Link {
    /// Whether writes are split or rate-limited, and so pass through a send queue.
    #[inline]
    pub fn is_shaped(&self) -> bool {
        self.segment_bytes.is_some() || self.bytes_per_second.is_some()
    }

    /// The most that one connection sends before the others on the link get a turn.
    pub fn get_turn_bytes(&self) -> usize {
        self.bytes_per_second.map_or(usize::MAX, |rate| (rate / TURNS_PER_SECOND).max(MAX_SEGMENT_BYTES) as usize)
    }

    fn add_fault(&mut self, fault: &Self) {
        self.cut |= fault.cut;
        self.slower_by += fault.slower_by;
        self.segment_bytes = self.segment_bytes.into_iter().chain(fault.segment_bytes).min();
        let rates = self.bytes_per_second.into_iter().chain(fault.bytes_per_second);
        self.bytes_per_second = rates.min().map(|rate| rate.clamp(1, DEFAULT_BYTES_PER_SECOND));
        self.queueing_delay = self.queueing_delay.max(fault.queueing_delay);
    }
}

/// A fault on the links between two sets of ends. `direction` is as seen from `near`.
pub struct LinkFault {
    pub near: NodeSet,
    pub far: NodeSet,
    pub direction: Direction,
    pub link: Link,
}

impl LinkFault {
    /// A machine's link to itself is never affected.
    fn affects(&self, from: NodeId, to: NodeId) -> bool {
        let outbound = self.direction != Direction::Inbound && self.near.contains(from) && self.far.contains(to);
        let inbound = self.direction != Direction::Outbound && self.far.contains(from) && self.near.contains(to);
        from != to && (outbound || inbound)
    }
}

pub struct Links {
    ends: usize,
    links: Vec<Link>,
    /// When each link has sent all that is reserved on it.
    busy_until: Vec<Time>,
}

impl Links {
    pub fn new(nodes: usize) -> Self {
        let ends = nodes + 1;
        Self { ends, links: vec![Link::default(); ends * ends], busy_until: vec![Time::ZERO; ends * ends] }
    }

    #[inline]
    pub fn redis(&self) -> NodeId {
        NodeId(self.ends as u8 - 1)
    }

    pub fn everyone(&self) -> NodeSet {
        (0..self.ends as u8).map(NodeId).collect()
    }

    #[inline]
    fn get_index(&self, from: NodeId, to: NodeId) -> usize {
        from.place() * self.ends + to.place()
    }

    #[inline]
    pub fn get(&self, from: NodeId, to: NodeId) -> &Link {
        &self.links[self.get_index(from, to)]
    }

    #[inline]
    pub fn open_both_ways(&self, one: NodeId, other: NodeId) -> bool {
        !self.get(one, other).cut && !self.get(other, one).cut
    }

    /// The most delay that faults add to either direction.
    pub fn get_added_delay(&self, one: NodeId, other: NodeId) -> Duration {
        let get_delay = |link: &Link| link.slower_by.saturating_add(link.queueing_delay);
        get_delay(self.get(one, other)).max(get_delay(self.get(other, one)))
    }

    /// Whether both directions are open and carry the plan's load, with faults adding at most `max_delay` to each.
    pub fn is_usable(&self, one: NodeId, other: NodeId, max_delay: Duration) -> bool {
        !self.get(one, other).cut && !self.get(other, one).cut && self.get_added_delay(one, other) <= max_delay
    }

    /// Reserves the link for `size` bytes that are ready at `ready`, and returns when the last of them leaves.
    #[inline]
    pub fn reserve_bytes(&mut self, from: NodeId, to: NodeId, ready: Time, size: usize) -> Time {
        if size == 0 {
            return ready;
        }
        let index = self.get_index(from, to);
        let (nanos, allowance) = match self.links[index].bytes_per_second {
            None => (size as u64 * DEFAULT_NANOS_PER_BYTE, DEFAULT_BURST_BYTES * DEFAULT_NANOS_PER_BYTE),
            Some(rate) => (size as u64 * 1_000_000_000 / rate, 0),
        };
        let busy_until = &mut self.busy_until[index];
        busy_until.0 = busy_until.0.max(ready.0) + nanos;
        Time(busy_until.0.saturating_sub(allowance)).max(ready)
    }

    /// Replaces every link's faults. Returns the links whose bandwidth changed, which loses their reservations.
    pub(super) fn set_faults(&mut self, faults: &[LinkFault]) -> Vec<[NodeId; 2]> {
        let mut changed = Vec::new();
        for (index, link) in self.links.iter_mut().enumerate() {
            let [from, to] = [index / self.ends, index % self.ends].map(|end| NodeId(end as u8));
            let previous = std::mem::take(link);
            faults.iter().filter(|fault| fault.affects(from, to)).for_each(|fault| link.add_fault(&fault.link));
            if link.bytes_per_second != previous.bytes_per_second {
                self.busy_until[index] = Time::ZERO;
                changed.push([from, to]);
            }
        }
        changed
    }
}
