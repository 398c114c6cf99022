//! A process's runtime, as the engine's [`Environment`] seam sees it.

use std::io;

use baton_engine::env::Environment;
use baton_engine::host::HostError;
use baton_engine::probe::Probe;
use baton_engine::time::{Monotonic, Wall};

use super::{Pid, SimHost};
use crate::history::{Event, Time};
use crate::world::SimStream;
use crate::world::state::{ask, unless_finished};
use crate::world::task::Sleep;

/// A simulated process's clocks, tasks, connections and randomness.
#[derive(Clone, Copy, Debug)]
pub struct SimEnv(pub(in crate::world) Pid);

impl SimEnv {
    /// For checkers and tests. No real host could read this clock.
    pub fn true_time(&self) -> Time {
        ask(|world| world.now())
    }

    /// Adds a line to the full trace. `text` runs only if one is being kept, and must not use this environment.
    pub fn remark(&self, text: impl FnOnce() -> String) {
        unless_finished(|world| world.remark(world.host_of(self.0.node), text));
    }

    /// Adds an application's own event to the history.
    pub fn record(&self, event: Event) {
        unless_finished(|world| world.record(event));
    }

    /// Takes as long as a sync of the node's disk, and fails if that would. For an application's own files.
    pub async fn sync_disk(&self) -> Result<(), HostError> {
        SimHost(self.0).sync().await
    }
}

impl Environment for SimEnv {
    type Stream = SimStream;

    #[inline]
    fn now(&self) -> Monotonic {
        ask(|world| world.node(self.0.node).clocks.monotonic(world.now()))
    }

    #[inline]
    fn wall(&self) -> Wall {
        ask(|world| world.node(self.0.node).clocks.wall(world.now()))
    }

    #[inline]
    fn sleep_until(&self, deadline: Monotonic) -> impl Future<Output = ()> + Send {
        Sleep::on_clock_of(self.0.node, deadline)
    }

    #[inline]
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        unless_finished(|world| {
            world.step();
            world.spawn_in(self.0, task);
        });
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        ask(|_| ());
        work()
    }

    fn connect(&self, redis_url: &str) -> impl Future<Output = io::Result<SimStream>> + Send {
        SimStream::connect(self.0, redis_url)
    }

    #[inline]
    fn random(&self) -> u64 {
        ask(|world| world.chance.subjects.word())
    }

    fn probe(&self, probe: &'static Probe) {
        unless_finished(|world| {
            world.step();
            world.record(Event::Probe { node: world.in_cast(self.0.node), name: probe.name });
        });
    }
}
