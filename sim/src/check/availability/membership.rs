//! Tracks which data directories may be voters, from edits of the list and from second processes.

use baton_engine::log::Count;

use super::Voters;
use crate::check::Facts;
use crate::history::{Actor, Change, Event, Holder, NodeSet};

impl Voters {
    pub(super) fn observe(&mut self, event: &Event) {
        match *event {
            // A list that names no node removes no voter.
            Event::Listed { ref order, .. } if !order.is_empty() => {
                let listed: NodeSet = order.iter().copied().collect();
                self.certain = if self.possible.is_empty() { listed } else { self.certain.intersection(listed) };
                self.possible = self.possible.union(listed);
            }
            Event::Truncated { node, count } => {
                self.certain.set(node, false);
                self.replaced.set(node, count == Count(0) || self.replaced.contains(node));
            }
            Event::Reloaded { .. }
            | Event::Applied { by: Actor::Damage, .. }
            | Event::Applied { change: Change::Lock { holder: Holder::Switched, .. }, .. } => {
                self.is_redis_intact = false;
            }
            _ => {}
        }
    }

    /// A second directory at a voter's URL may take its seat at first boot, or while the voter is unhealthy.
    pub(super) fn admit_twins(&mut self, healthy: NodeSet, facts: &Facts) {
        for twin in facts.running.without(facts.cast.get_planned_nodes()).without(facts.foreign).iter() {
            let original = facts.cast.node_at(facts.cast.nodes[twin.place()].url.as_bytes());
            if let Some(original) = original.filter(|&original| self.possible.contains(original))
                && !(self.has_booted && self.certain.contains(original) && healthy.contains(original))
            {
                self.certain.set(original, false);
                self.possible.set(twin, true);
            }
        }
    }

    /// Assumes that the membership has followed the list. Call it once a cluster that was able to commit has had a
    /// whole progress bound without a fault, during which its longest log had at least `base_count` messages.
    pub(super) fn confirm(&mut self, connected: NodeSet, base_count: Count, facts: &Facts) {
        let listed: NodeSet = facts.listed.iter().copied().collect();
        let has_joined = |&node: &_| connected.contains(node) && facts.logs.count(node) >= base_count;
        let joined: NodeSet = listed.iter().filter(has_joined).collect();
        if joined.len() * 2 <= listed.len() {
            return;
        }
        // A twin keeps a seat that it may have for as long as it runs, or its URL's first directory is unhealthy.
        let may_keep_seat = |&twin: &_| {
            let original = facts.find_same_url_nodes(twin).intersection(listed);
            !original.is_empty() && (facts.running.contains(twin) || original.intersection(joined).is_empty())
        };
        let twins: NodeSet =
            self.possible.without(facts.cast.get_planned_nodes()).iter().filter(may_keep_seat).collect();
        let contested = twins.iter().fold(NodeSet::EMPTY, |all, twin| all.union(facts.find_same_url_nodes(twin)));
        self.certain = self.certain.union(joined).without(contested);
        // A voter is not removed in favour of a listed URL that has none.
        let is_list_covered = facts.unknown_url_count == 0 && listed.without(self.certain.union(joined)).is_empty();
        self.possible = listed.union(twins).union(if is_list_covered { NodeSet::EMPTY } else { self.possible });
        self.replaced = self.replaced.without(joined);
        self.is_redis_intact |= self.possible == joined;
        self.has_booted = true;
    }
}
