//! Injects the faults of links and connections.

use std::time::Duration;

use baton_engine::config::duration::format;

use crate::history::NodeSet;
use crate::plan::{Direction, Target};
use crate::world::net::Way;
use crate::world::script::Cue;
use crate::world::script::effects::Effect;
use crate::world::script::triggers::Trap;
use crate::world::state::World;

impl World {
    /// Both sets are empty if there is no link between them.
    fn sides(&self, cue: Cue, node: &Target, from: Option<&Target>) -> (NodeSet, NodeSet) {
        let near = self.ends(node, cue.sender);
        let far = from.map_or(self.network.links.everyone(), |from| self.ends(from, cue.sender));
        if far.is_empty() || near.union(far).len() < 2 { Default::default() } else { (near, far) }
    }

    pub(super) fn partition(&mut self, cue: Cue, node: &Target, from: Option<&Target>, direction: Direction) {
        let (near, far) = self.sides(cue, node, from);
        let how = match direction {
            Direction::Both => "is cut off from",
            Direction::Outbound => "cannot send to",
            Direction::Inbound => "cannot hear from",
        };
        self.afflict(cue, near, format!("{how} {}", self.name_ends(far)), Effect::Cut(near, far, direction));
    }

    pub(super) fn slow_links(&mut self, cue: Cue, node: &Target, from: Option<&Target>, by: Duration) {
        let (near, far) = self.sides(cue, node, from);
        let clause = format!("gets {} further from {}", format(by), self.name_ends(far));
        self.afflict(cue, near, clause, Effect::Slow(near, far, by));
    }

    pub(super) fn reset(&mut self, cue: Cue, node: &Target) {
        let ends = self.ends(node, cue.sender).iter().filter(|&end| self.reset_connections(end)).collect();
        self.struck(cue, ends, "has its connections reset");
    }

    pub(super) fn set_trap(
        &mut self,
        cue: Cue,
        node: &Target,
        command: &Option<String>,
        way: Way,
        delay: Option<Duration>,
    ) {
        let nodes = self.nodes_of(node, cue);
        self.script.traps.push(Trap { step: cue.step, nodes, command: command.clone(), way, delay });
    }

    pub(super) fn inject_segmentation(&mut self, cue: Cue, node: &Target, bytes: u32) {
        let (ends, _) = self.sides(cue, node, None);
        let clause = format!("has its traffic split into segments of at most {bytes} bytes");
        self.afflict(cue, ends, clause, Effect::Segment(ends, bytes));
    }

    pub(super) fn inject_bandwidth_limit(&mut self, cue: Cue, node: &Target, bytes_per_second: u64) {
        let (ends, _) = self.sides(cue, node, None);
        let clause = format!("has its links limited to {bytes_per_second} bytes a second");
        self.afflict(cue, ends, clause, Effect::Bandwidth(ends, bytes_per_second));
    }
}
