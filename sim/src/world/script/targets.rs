//! Whom a step is aimed at.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Cue;
use crate::history::{self, NodeId, NodeSet};
use crate::plan::{Action, Target};
use crate::world::state::World;

/// The last two distinct nodes that started to answer "chosen".
#[derive(Default)]
pub(super) struct Leaders {
    latest: Option<NodeId>,
    previous: Option<NodeId>,
}

impl Leaders {
    pub fn record_chosen(&mut self, node: NodeId) {
        if self.latest != Some(node) {
            self.previous = self.latest.replace(node);
        }
    }
}

impl World {
    /// The ends of links that a target stands for, of which Redis is one.
    pub(super) fn ends(&self, target: &Target, sender: Option<NodeId>) -> NodeSet {
        let leader = || self.leader().or(self.phases.last_leader);
        let mut others =
            self.operations.listed.iter().copied().filter(|&node| self.is_running(node) && Some(node) != leader());
        let one = match target {
            Target::All => return self.planned_ids().collect(),
            Target::List(members) => return self.resolve_all(members, sender),
            // `resolve_any_targets` replaces it before a step is performed.
            Target::Any => None,
            Target::PreviousLeader => self.script.leaders.previous,
            Target::Node(name) => self.plan.position(name).map(|place| NodeId(place as u8)),
            Target::Leader => leader(),
            Target::Follower => others.next_back(),
            Target::Successor => others.next(),
            Target::Trigger => sender,
            Target::Redis => Some(self.network.links.redis()),
        };
        one.into_iter().collect()
    }

    fn resolve_all(&self, targets: &[Target], sender: Option<NodeId>) -> NodeSet {
        targets.iter().fold(NodeSet::EMPTY, |all, target| all.union(self.ends(target, sender)))
    }

    /// The step's action, with a node's name for each [`Target::Any`].
    ///
    /// It prefers a node that the step does not target otherwise, and among those a running one.
    pub(super) fn resolve_any_targets(&self, cue: Cue) -> Action {
        let mut action = self.plan.steps[cue.step].action.clone();
        let mut targets = action.targets_mut();
        if !targets.iter().any(|target| target.list_members().contains(&Target::Any)) {
            return action;
        }
        let planned: NodeSet = self.planned_ids().collect();
        let running: NodeSet = planned.iter().filter(|&node| self.is_running(node)).collect();
        let mut in_step = targets.iter().flat_map(|target| self.ends(target, cue.sender).iter()).collect::<NodeSet>();
        let mut draw_count = 0;
        for target in &mut targets {
            let mut in_list = self.ends(target, cue.sender);
            for member in target.list_members_mut().iter_mut().filter(|member| **member == Target::Any) {
                let preferences = [
                    running.without(in_step),
                    planned.without(in_step),
                    running.without(in_list),
                    planned.without(in_list),
                ];
                let candidates = preferences.into_iter().find(|nodes| !nodes.is_empty()).unwrap_or(planned);
                let node = self.draw_node(candidates, cue.step, draw_count);
                in_step.set(node, true);
                in_list.set(node, true);
                draw_count += 1;
                *member = Target::Node(self.plan.nodes[node.place()].name.clone());
            }
        }
        action
    }

    /// The draw is keyed by the step's time and not its index, so removing a step at another time does not change it.
    fn draw_node(&self, candidates: NodeSet, step_index: usize, draw_index: u64) -> NodeId {
        let at = self.plan.steps[step_index].at;
        let simultaneous_count = self.plan.steps[..step_index].iter().filter(|earlier| earlier.at == at).count();
        let key = [at.as_nanos() as u64, simultaneous_count as u64, draw_index].map(u64::to_le_bytes);
        let index = xxh3_64_with_seed(key.as_flattened(), self.plan.seed) % candidates.len() as u64;
        candidates.iter().nth(index as usize).expect("the index is less than the candidate count")
    }

    pub(super) fn nodes_of(&self, target: &Target, cue: Cue) -> NodeSet {
        self.ends(target, cue.sender).intersection(self.node_ids().collect())
    }

    pub(super) fn name_ends(&self, ends: NodeSet) -> String {
        let name = |end| if end == self.network.links.redis() { "Redis" } else { self.history.cast().name(end) };
        match ends {
            _ if ends.contains(self.operator().node) => "everyone".to_owned(),
            _ if ends.len() > 1 && ends == self.planned_ids().collect() => "every node".to_owned(),
            _ => ends.iter().map(name).collect::<Vec<_>>().join(", "),
        }
    }

    /// Records that a step has struck these ends, with a clause about them. False if there are none.
    pub(super) fn struck(&mut self, cue: Cue, ends: NodeSet, clause: impl AsRef<str>) -> bool {
        let place = match ends.iter().next() {
            None => return false,
            Some(_) if ends.len() > 1 => history::Target::Cluster,
            Some(end) if end == self.network.links.redis() => history::Target::Redis(self.redis.primary()),
            Some(node) => history::Target::Node(node),
        };
        self.began(cue, place, format!("{} {}", self.name_ends(ends), clause.as_ref()));
        true
    }

    pub(super) fn struck_redis(&mut self, cue: Cue, clause: impl AsRef<str>) {
        self.struck(cue, [self.network.links.redis()].into_iter().collect(), clause);
    }
}
