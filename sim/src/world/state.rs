//! The state of the run on this thread.
//!
//! While it is borrowed, no subject's code may run and no task may be dropped, since either may come back for it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::chain::Chain;
use super::chance::Chance;
use super::load::Clients;
use super::memo::Memos;
use super::messages::Catalogue;
use super::net::Network;
use super::node::{Node, Pid};
use super::operator::Operations;
use super::outside::Outside;
use super::redis::Hosts;
use super::script::{Phases, Script};
use super::watchdog::Watchdog;
use super::{Application, Options, Run, Snapshot, Style, hangs};
use crate::backend::Backend;
use crate::check::Cost;
use crate::history::{Event, History, NodeId, Target, Time};
use crate::plan::Plan;

thread_local! {
    static WORLD: RefCell<Option<Box<World>>> = const { RefCell::new(None) };
    static FINISHED: Cell<bool> = const { Cell::new(true) };
}

pub struct World {
    pub backend: Rc<dyn Backend>,
    pub application: Option<Rc<dyn Application>>,
    pub outside: Option<Rc<dyn Outside>>,
    pub plan: Rc<Plan>,
    pub options: Options,
    /// Nitro's, if any subject of the run needs it.
    pub style: Style,
    pub history: History,
    pub chance: Chance,
    /// The plan's nodes, then a place for each twin, then the operator's machine.
    pub nodes: Vec<Node>,
    pub network: Network,
    pub redis: Hosts,
    pub chain: Chain,
    pub catalogue: Catalogue,
    pub memos: Memos,
    pub clients: Clients,
    pub script: Script,
    pub phases: Phases,
    pub operations: Operations,
    pub watchdog: Watchdog,
    pub cut_short: Option<String>,
    pub snapshot: Option<Snapshot>,
}

/// Panics outside a run.
#[inline]
pub fn with<T>(act: impl FnOnce(&mut World) -> T) -> T {
    WORLD.with_borrow_mut(|world| act(world.as_mut().expect("a simulated node was used outside its run")))
}

/// For what a subject asks of the world, so that asking without end is noticed.
#[inline]
pub fn ask<T>(act: impl FnOnce(&mut World) -> T) -> T {
    with(|world| {
        world.step();
        act(world)
    })
}

/// For destructors, which also run once the run is over.
#[inline]
pub fn unless_finished(act: impl FnOnce(&mut World)) {
    if !finished() {
        with(act);
    }
}

#[inline]
pub fn finished() -> bool {
    FINISHED.get()
}

/// Makes `world` this thread's while `run` lasts.
pub fn inhabit(world: World, run: impl FnOnce()) -> World {
    hangs::announce(Some(&world.plan));
    assert!(WORLD.replace(Some(Box::new(world))).is_none(), "a run was started inside another");
    FINISHED.set(false);
    run();
    FINISHED.set(true);
    hangs::announce(None);
    *WORLD.take().expect("the world stays for the whole run")
}

impl World {
    #[inline]
    pub fn now(&self) -> Time {
        Time(self.backend.now())
    }

    #[inline]
    pub fn record(&mut self, event: Event) {
        self.history.record(self.now(), event);
    }

    #[inline]
    pub fn remark(&mut self, host: Target, text: impl FnOnce() -> String) {
        self.history.remark(self.now(), host, text);
    }

    #[inline]
    pub fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node.place()]
    }

    #[inline]
    pub fn node_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.place()]
    }

    /// Every node that the history knows, which leaves out the operator.
    #[inline]
    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.operator().node.0).map(NodeId)
    }

    /// The plan's own nodes, which leaves out twins too.
    pub fn planned_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        self.node_ids().take(self.plan.nodes.len())
    }

    /// The process that runs operators' tools and the world's own tasks. No fault stops it.
    #[inline]
    pub fn operator(&self) -> Pid {
        Pid { node: NodeId(self.nodes.len() as u8 - 1), life: 0 }
    }

    /// `None` for the operator.
    pub fn in_cast(&self, node: NodeId) -> Option<NodeId> {
        (node != self.operator().node).then_some(node)
    }

    pub fn host_of(&self, node: NodeId) -> Target {
        self.in_cast(node).map_or(Target::Cluster, Target::Node)
    }

    pub fn machines(&self) -> usize {
        self.nodes.len() + self.history.cast().servers.len()
    }

    pub fn finish(&mut self) {
        FINISHED.set(true);
    }

    pub fn into_run(mut self) -> Run {
        self.history.spend(Cost::RedisKeys, self.live_keys().count() as u64);
        let ended = self.now();
        let struck = self.script.struck;
        Run { judged: self.history.finish(ended), struck, cut_short: self.cut_short, snapshot: self.snapshot }
    }
}
