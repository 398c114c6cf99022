//! Faults that last. The state of links, clocks, disks and processes is worked out afresh from all that are in force,
//! so they may overlap and end in any order.

mod links;
mod redis;

use std::time::Duration;

use futures::channel::oneshot;

use crate::history::{NodeId, NodeSet, Process, ServerId};
use crate::plan::{Clock, Direction};
use crate::redis::{Condition, MemoryLimit};
use crate::world::clock::{STOPPED, Skew, nanos};
use crate::world::node::{DiskFaultState, Pid};
use crate::world::redis::{Deployment, ErrorRule};
use crate::world::state::World;

pub enum Effect {
    Cut(NodeSet, NodeSet, Direction),
    Slow(NodeSet, NodeSet, Duration),
    Segment(NodeSet, u32),
    Bandwidth(NodeSet, u64),
    Down(NodeSet),
    Paused {
        pids: Vec<Pid>,
        stop_clock: bool,
    },
    Twin(NodeId),
    SlowExecution(NodeSet, Duration),
    Disk(NodeSet, DiskFaultState),
    Clock(Owner, ClockFault),
    RedisError(ErrorRule),
    RedisStalled(ServerId),
    RedisDown(ServerId),
    StaleRoute(ServerId, NodeSet),
    RedisDemoted(ServerId),
    RedisMemoryLimit(Deployment, MemoryLimit),
    RedisOutputLimit(usize),
    NewRedisOutage,
    /// Dropping a sender tells its process to seek the lock again.
    Maintenance(Vec<(Pid, oneshot::Sender<()>)>),
    FeedOutage,
    /// A fault that keeps its own state. The function runs when the fault ends.
    Custom(Box<dyn FnOnce(&mut World)>),
}

#[derive(Clone, Copy)]
pub enum Owner {
    Nodes(NodeSet),
    Server(ServerId),
}

#[derive(Clone, Copy)]
pub enum ClockFault {
    Step { micros: i64 },
    Drift(Clock, i32),
}

impl ClockFault {
    /// Steps add up. Of drifts the latest counts, so that two within a bound never make one beyond it.
    fn apply(self, skew: &mut Skew) {
        match self {
            Self::Step { micros } => skew.step_micros = skew.step_micros.saturating_add(micros),
            Self::Drift(Clock::Wall, ppm) => skew.wall_ppm = ppm.into(),
            Self::Drift(Clock::Monotonic, ppm) => skew.monotonic_ppm = ppm.into(),
            Self::Drift(Clock::Both, ppm) => (skew.wall_ppm, skew.monotonic_ppm) = (ppm.into(), ppm.into()),
        }
    }
}

/// What the effects in force add up to for one node.
#[derive(Default)]
pub(super) struct NodeFaultState {
    down: bool,
    paused: bool,
    pub slower_execution: Duration,
    pub disk: DiskFaultState,
    pub skew: Skew,
    pub refused_by_redis: bool,
}

impl World {
    fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.script.effects.iter().map(|(_, effect)| effect)
    }

    /// Whatever ending an effect takes, beyond its no longer being in force.
    pub(super) fn lift(&mut self, effect: Effect) {
        match effect {
            Effect::Twin(twin) => _ = self.end_process(twin, Process::Crashed),
            Effect::RedisError(rule) => self.make_clients_log_in(&rule),
            Effect::Custom(undo) => undo(self),
            _ => {}
        }
    }

    /// A password matters only to new connections.
    pub(super) fn make_clients_log_in(&mut self, rule: &ErrorRule) {
        if rule.get_condition() == Condition::NoAuth {
            self.drop_redis_clients(|_, client, _| rule.clients.contains(client));
        }
    }

    pub fn is_in_maintenance(&self, node: NodeId) -> bool {
        let is_now = |&(pid, _): &(Pid, _)| Some(pid) == self.pid(node);
        self.effects().any(|effect| matches!(effect, Effect::Maintenance(processes) if processes.iter().any(is_now)))
    }

    /// Brings the world into line with the effects in force, and tells the history who is healthy.
    pub fn reconcile(&mut self) {
        self.reconcile_links();
        self.reconcile_redis();
        self.record_nitro_followers();
        self.chain.feed_is_out = self.script.effects.iter().any(|(_, effect)| matches!(effect, Effect::FeedOutage));
        for node in self.node_ids() {
            let faults = self.get_fault_state(node);
            self.reconcile_node(node, &faults);
            self.record_health(node, &faults);
        }
        self.record_link_delay();
        self.retry_held();
    }

    fn get_fault_state(&self, node: NodeId) -> NodeFaultState {
        let (mut faults, mut clock_stopped) = (NodeFaultState::default(), false);
        let is_twin = node.place() >= self.plan.nodes.len();
        faults.down = is_twin && !self.effects().any(|effect| matches!(*effect, Effect::Twin(twin) if twin == node));
        for effect in self.effects() {
            match *effect {
                Effect::Down(nodes) => faults.down |= nodes.contains(node),
                Effect::Paused { ref pids, stop_clock } if self.pid(node).is_some_and(|pid| pids.contains(&pid)) => {
                    faults.paused = true;
                    clock_stopped |= stop_clock;
                }
                Effect::SlowExecution(nodes, by) if nodes.contains(node) => faults.slower_execution += by,
                Effect::Disk(nodes, fault_state) if nodes.contains(node) => {
                    faults.disk.slower_by += fault_state.slower_by;
                    faults.disk.failing |= fault_state.failing;
                    faults.disk.full |= fault_state.full;
                }
                Effect::Clock(Owner::Nodes(nodes), fault) if nodes.contains(node) => fault.apply(&mut faults.skew),
                _ => {}
            }
        }
        faults.refused_by_redis = self.is_refused_by_redis(node);
        if clock_stopped {
            faults.skew.monotonic_ppm = STOPPED;
        }
        faults
    }

    fn reconcile_node(&mut self, id: NodeId, faults: &NodeFaultState) {
        let (now, cost) = (self.now(), nanos(self.plan.execution + faults.slower_execution));
        let node = self.node_mut(id);
        node.disk.fault_state = faults.disk;
        node.execution.set_cost(now, node.disk.count(), cost);
        if node.clocks.skew() != faults.skew {
            node.clocks.set_skew(now, faults.skew);
            // Their sleeps now end at other moments.
            node.process.iter().for_each(|process| process.wake_tasks());
            self.restate_claim(id);
        }
        if !faults.down && self.node(id).process.is_none() {
            self.start_process(id);
        }
        self.set_paused(id, faults.paused);
    }
}
