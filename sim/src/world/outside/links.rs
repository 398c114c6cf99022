//! The simulated links, for a proxy that carries real bytes between two nodes.

use std::time::Duration;

use super::{Sleep, now, sleep};
use crate::history::{NodeId, Time};
use crate::world::net::Link;
use crate::world::state::with;

/// How soon a waiting packet notices that a fault has ended.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// One direction between two nodes.
#[derive(Clone, Copy)]
pub struct Route {
    pub from: NodeId,
    pub to: NodeId,
}

/// A packet that has left its sender.
pub struct Transit {
    /// The arrival time without `added_latency`.
    due: Time,
    added_latency: Duration,
}

impl Route {
    fn get_link(self) -> Link {
        with(|world| *world.network.links.get(self.from, self.to))
    }

    pub fn get_max_packet_bytes(self) -> usize {
        let link = self.get_link();
        link.get_turn_bytes().min(link.segment_bytes.map_or(usize::MAX, |bytes| bytes.max(1) as usize))
    }

    /// Waits until the link has had the bandwidth to send `size` bytes.
    pub async fn wait_for_departure(self, size: usize) -> Transit {
        let reserve = || {
            let ready = now();
            with(|world| world.network.links.reserve_bytes(self.from, self.to, ready, size))
        };
        let (mut rate, mut departure) = (self.get_link().bytes_per_second, reserve());
        while now() < departure {
            Sleep::until(departure.min(now() + POLL_INTERVAL)).await;
            if std::mem::replace(&mut rate, self.get_link().bytes_per_second) != rate {
                departure = reserve();
            }
        }
        Transit { due: with(|world| world.draw_arrival()), added_latency: self.get_link().slower_by }
    }

    /// Waits out the link's latency, and then until it is not cut.
    pub async fn wait_for_arrival(self, transit: Transit) {
        let get_arrival = || transit.due + transit.added_latency.min(self.get_link().slower_by);
        while now() < get_arrival() {
            Sleep::until(get_arrival().min(now() + POLL_INTERVAL)).await;
        }
        while self.get_link().cut {
            sleep(POLL_INTERVAL).await;
        }
    }
}
