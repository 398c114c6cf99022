//! Derives the state of the links from the effects in force.

use super::Effect;
use crate::plan::Direction;
use crate::world::net::{Link, LinkFault, estimate_queueing_delay};
use crate::world::state::World;

impl World {
    pub(super) fn reconcile_links(&mut self) {
        let (everyone, healthy) = (self.network.links.everyone(), Link::default());
        let faults = self.effects().filter_map(|effect| {
            let (near, far, direction, link) = match *effect {
                Effect::Cut(near, far, direction) => (near, far, direction, Link { cut: true, ..healthy }),
                Effect::Slow(near, far, slower_by) => (near, far, Direction::Both, Link { slower_by, ..healthy }),
                Effect::Segment(near, bytes) => {
                    (near, everyone, Direction::Both, Link { segment_bytes: Some(bytes), ..healthy })
                }
                Effect::Bandwidth(near, rate) => {
                    let queueing_delay = estimate_queueing_delay(&self.plan, rate);
                    (near, everyone, Direction::Both, Link { bytes_per_second: Some(rate), queueing_delay, ..healthy })
                }
                _ => return None,
            };
            Some(LinkFault { near, far, direction, link })
        });
        self.set_link_faults(&faults.collect::<Vec<_>>());
    }
}
