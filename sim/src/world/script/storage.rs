//! Faults in what a node stores, and in whose data it runs on.

use super::Cue;
use super::effects::Effect;
use crate::history::{CastNode, NodeId, NodeSet, Process, Time};
use crate::plan::{ActionKind, Target};
use crate::world::node::{ArmedFault, Pid};
use crate::world::state::World;

fn create_singleton(node: NodeId) -> NodeSet {
    [node].into_iter().collect()
}

impl World {
    pub(super) fn inject_storage_fault(&mut self, cue: Cue, target: &Target, kind: ActionKind) {
        // The files of a real process are not simulated.
        if self.outside.is_some() {
            return;
        }
        let nodes = self.nodes_of(target, cue);
        let deadline = self.plan.steps[cue.step].lasts.map_or(Time::NEVER, |duration| self.now() + duration);
        let armed = Some(ArmedFault { cue, deadline });
        match kind {
            ActionKind::SyncFailure => nodes.iter().for_each(|node| self.node_mut(node).disk.sync_failure = armed),
            ActionKind::TornWrite => nodes.iter().for_each(|node| self.node_mut(node).disk.torn_write = armed),
            ActionKind::BitFlip => nodes.iter().for_each(|node| self.inject_bit_flip(cue, node)),
            ActionKind::ForeignDirectory => self.inject_foreign_directory(cue, target),
            ActionKind::ForeignRedis => self.inject_foreign_redis(cue, target),
            _ => unreachable!("{kind:?} is not a storage fault"),
        }
    }

    #[inline]
    fn is_armed(&self, fault: Option<ArmedFault>) -> bool {
        fault.is_some_and(|fault| !self.script.over && self.now() < fault.deadline)
    }

    #[inline]
    pub fn has_sync_failure(&self, node: NodeId) -> bool {
        self.is_armed(self.node(node).disk.sync_failure)
    }

    #[inline]
    pub fn has_torn_write(&self, node: NodeId) -> bool {
        self.is_armed(self.node(node).disk.torn_write)
    }

    fn record_disk_fault(&mut self, cue: Cue, node: NodeId, clause: &str) {
        self.node_mut(node).disk.last_fault_step = cue.step;
        self.struck(cue, create_singleton(node), clause);
    }

    /// Disarms the node's `sync-failure`, and records that it has taken effect.
    pub fn record_sync_failure(&mut self, node: NodeId) {
        if let Some(ArmedFault { cue, .. }) = self.node_mut(node).disk.sync_failure.take() {
            self.record_disk_fault(cue, node, "has a sync fail");
        }
    }

    /// Ends `pid` until its node's `torn-write` step is undone. Returns false if the process has already ended.
    pub fn fail_power(&mut self, pid: Pid) -> bool {
        let node = pid.node;
        if self.pid(node) != Some(pid) {
            return false;
        }
        // The write that triggered it never completes, so the process ends even if the step was undone in this instant.
        let is_armed = self.has_torn_write(node);
        if let Some(ArmedFault { cue, .. }) = self.node_mut(node).disk.torn_write.take() {
            self.record_disk_fault(cue, node, "loses power during a write");
            self.script.effects.extend(is_armed.then(|| (cue.step, Effect::Down(create_singleton(node)))));
        }
        self.end_process(node, Process::Crashed)
    }

    fn inject_bit_flip(&mut self, cue: Cue, node: NodeId) {
        if let Some(offset) = self.flip_stored_bit(node) {
            self.record_disk_fault(cue, node, &format!("has a bit flipped at byte {offset} of its log file"));
        }
    }

    /// Ends a process whose store does not open. The node is started again when the fault that is responsible ends,
    /// which is at healing for a fault without a duration.
    pub fn exit_process(&mut self, pid: Pid, is_io_error: bool) {
        let node = pid.node;
        if self.pid(node) != Some(pid) {
            return;
        }
        let blocking_step = self.script.effects.iter().find_map(|(step, effect)| match effect {
            Effect::Disk(nodes, fault_state) if nodes.contains(node) && !fault_state.allows_writes() => Some(*step),
            _ => None,
        });
        let step = blocking_step.unwrap_or(self.node(node).disk.last_fault_step);
        // Healing may have ended the cause of an I/O error in this same instant.
        if !(is_io_error && self.script.over) {
            self.script.effects.push((step, Effect::Down(create_singleton(node))));
        }
        self.end_process(node, Process::Crashed);
        self.reconcile();
    }

    /// A [`NodeId`] is one data directory, so the process on the foreign directory is a twin.
    fn inject_foreign_directory(&mut self, cue: Cue, target: &Target) {
        let Some(original) = self.with_processes(cue, target).iter().next() else { return };
        let mut slots = self.node_ids().skip(self.plan.nodes.len());
        let twin = slots.find(|&slot| self.node(slot).lives == 0).expect("each foreign-directory step has a slot");
        let CastNode { name, url } = self.history.cast().nodes[original.place()].clone();
        let name = format!("{name}-{}", self.history.cast().name(twin));
        let cluster = self.get_foreign_cluster(original);
        let directory = cluster.get_directory(self.history.cast().node_at(url.as_bytes()).unwrap_or(original));
        let clause = format!(
            "is restarted as {name}, on another cluster's data directory with {} messages and {}",
            directory.entries.len(),
            cluster.describe_key()
        );
        self.history.recast(twin, CastNode { name, url });
        let originals = create_singleton(original);
        self.afflict(cue, originals, clause, Effect::Down(originals));
        self.script.effects.push((cue.step, Effect::Twin(twin)));
        self.end_process(original, Process::Crashed);

        let mut node = self.node(original).sibling();
        node.keyring = cluster.select_keyring(node.keyring);
        *self.node_mut(twin) = node;
        self.load_foreign_directory(twin, directory);
    }

    fn inject_foreign_redis(&mut self, cue: Cue, target: &Target) {
        let nodes = self.with_processes(cue, target);
        let nodes: NodeSet = nodes.iter().filter(|&node| self.node(node).own_redis.is_none()).collect();
        let Some(first) = nodes.iter().next() else { return };
        let cluster = self.get_foreign_cluster(first);
        let deployment = self.load_foreign_redis(&cluster, cue.step);
        for id in nodes.iter() {
            let node = self.node_mut(id);
            node.own_redis = Some((std::mem::replace(&mut node.redis, deployment), node.new_redis.take()));
        }
        let undo = move |world: &mut Self| {
            for id in nodes.iter() {
                let node = world.node_mut(id);
                // A `switch-redis` rollout may have reconfigured and restarted the node in the meantime.
                if let Some(own_redis) = node.own_redis.take().filter(|_| node.redis == deployment) {
                    (node.redis, node.new_redis) = own_redis;
                    world.end_process(id, Process::Crashed);
                }
                world.update_impairment(id);
            }
        };
        let clause = format!("is restarted on the Redis database of another cluster with {}", cluster.describe_key());
        self.afflict(cue, nodes, clause, Effect::Custom(Box::new(undo)));
        for node in nodes.iter() {
            self.end_process(node, Process::Crashed);
            self.update_impairment(node);
        }
    }
}
