//! A program that runs in each node's process, on top of its coordinator.

use std::rc::Rc;

use baton_engine::log::Index;
use baton_engine::subject::{Claim, Outcome, Status, Subject};
use bytes::Bytes;

use super::node::Pid;
use super::state::with;
use super::{SimEnv, SimHost, load, subjects};
use crate::check::Checker;
use crate::history::NodeId;

/// One value serves every node for a whole run, so whatever it keeps for a node outlives that node's crashes.
pub trait Application {
    /// Called inside each new process, after its coordinator has started. Spawn tasks on [`Beside::env`].
    fn start(&self, beside: Beside);

    /// The node's process has crashed or stopped, and its tasks will never run again.
    fn ended(&self, _node: NodeId) {}

    /// The node's data directory was replaced by an empty one. It must not use the simulated world.
    fn discard_data(&self, _node: NodeId) {}

    /// A checker to add to the run's history.
    fn checker(&self) -> Option<Box<dyn Checker>> {
        None
    }

    /// The cluster has healed and resumed: start no new work.
    fn quiesce(&self) {}

    /// The run waits for this before it ends, up to the progress bound.
    fn settled(&self) -> bool {
        true
    }
}

/// What a new process hands to its application.
#[derive(Clone, Copy, Debug)]
pub struct Beside {
    /// Twins come after the plan's nodes.
    pub node: NodeId,
    pub env: SimEnv,
    pub host: SimHost,
    pub subject: Handle,
}

/// A process's coordinator, for use by that process's tasks. What is submitted through it is checked like any
/// client's submission.
#[derive(Clone, Copy, Debug)]
pub struct Handle(pub(super) Pid);

impl Handle {
    #[inline]
    pub(super) fn running(self) -> Rc<dyn subjects::Running> {
        let subject = with(|world| world.process_mut(self.0)?.subject.clone());
        subject.expect("a coordinator is used only by its own process, once it has started")
    }
}

macro_rules! delegated {
    ($($method:ident($($argument:ident: $kind:ty),*) -> $output:ty;)*) => {$(
        #[inline]
        fn $method(&self, $($argument: $kind),*) -> impl Future<Output = $output> + Send {
            self.running().$method($($argument),*)
        }
    )*};
}

impl Subject for Handle {
    fn claim(&self) -> Claim {
        self.running().claim()
    }

    fn status(&self) -> Status {
        self.running().status()
    }

    fn submit(&self, payload: Bytes) -> impl Future<Output = Outcome> + Send {
        load::submit_for_application(self.0, payload)
    }

    fn poll_soon(&self) {
        self.running().poll_soon();
    }

    delegated! {
        submit_forwarded(payload: Bytes) -> Outcome;
        serve_backfill(from: Index, limit: u32) -> Option<Bytes>;
        avoid_lock() -> ();
        seek_lock() -> ();
        hand_off() -> bool;
        shutdown() -> ();
    }
}
