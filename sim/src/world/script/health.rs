//! Derives each node's health from the faults in force.

use std::time::Duration;

use super::effects::NodeFaultState;
use crate::history::{Event, NodeId};
use crate::world::load::PROBE_RATE;
use crate::world::net::TOLERABLE_DELAY;
use crate::world::state::World;

/// A node whose execution is slowed stays healthy while the steady load takes at most this share of its time.
const MAX_EXECUTION_SHARE: f64 = 0.5;

impl World {
    pub(super) fn record_health(&mut self, node: NodeId, faults: &NodeFaultState) {
        let (facts, is_impaired) = (self.history.facts(), self.node(node).is_impaired);
        let rule = facts.cast.progress_rule;
        if facts.impaired.contains(node) != is_impaired {
            self.record(Event::Impaired { node, is_impaired });
        }
        let (process, links) = (self.node(node).process.as_ref(), &self.network.links);
        let reaches_end = |end| links.is_usable(node, end, rule.get_max_link_delay());
        let serving = process.is_some_and(|process| process.subject.is_some() && !process.paused && !process.stopping);
        let can_vote = serving
            && !is_impaired
            && faults.disk.allows_writes()
            && faults.disk.slower_by <= TOLERABLE_DELAY
            && !faults.refused_by_redis
            && reaches_end(links.redis());
        let well = can_vote && self.can_execute_load(faults.slower_execution) && !self.is_in_maintenance(node);
        let reaches = self.node_ids().filter(|&peer| reaches_end(peer)).collect();
        self.clients.serving.set(node, serving);
        let facts = self.history.facts();
        let recorded = (facts.well.contains(node), facts.voting.contains(node), facts.links[node.place()]);
        if facts.started.contains(node) && recorded != (well, can_vote, reaches) {
            self.record(Event::Health { node, well, can_vote, reaches });
        }
    }

    pub(super) fn record_link_delay(&mut self) {
        let (facts, links) = (self.history.facts(), &self.network.links);
        let delay =
            facts.voting.iter().map(|node| links.get_added_delay(node, links.redis())).max().unwrap_or_default();
        if delay != facts.link_delay {
            self.record(Event::LinkDelay { delay });
        }
    }

    fn can_execute_load(&self, added_cost: Duration) -> bool {
        let (load, cost) = (&self.plan.load, self.plan.execution + added_cost);
        let burst_rate = load.bursts.map_or(0.0, |bursts| f64::from(bursts.count) / bursts.every.as_secs_f64());
        let rate = (load.rate + burst_rate + self.plan.parent_chain.delayed_rate).max(PROBE_RATE);
        added_cost.is_zero() || cost.as_secs_f64() * rate <= MAX_EXECUTION_SHARE
    }
}
