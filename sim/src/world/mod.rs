//! Plays a [`Plan`]: real coordinators among simulated clocks, links, disks, Redis servers, clients and operators.
//!
//! [`run`] takes a plan and the [`Subjects`] that it may name, and gives the judged history. A run stays on the
//! calling thread and shares nothing, so runs on different threads are independent.
//!
//! All of a run's state is one value in a thread-local. What a subject holds ([`SimEnv`], [`SimHost`], [`SimPeers`])
//! is only the id of its process, which is why those are `Send` and free to copy.

mod application;
mod chain;
mod chance;
mod clock;
mod director;
mod foreign;
mod hangs;
mod inspection;
mod load;
mod logging;
mod memo;
mod messages;
mod net;
mod node;
mod operator;
pub(crate) mod outside;
mod redis;
mod script;
mod setup;
mod snapshot;
mod state;
mod subjects;
mod task;
mod topology;
mod trace;
mod watchdog;

use std::rc::Rc;

use baton_engine::config::ConfigError;

pub use self::application::{Application, Beside, Handle};
pub use self::hangs::{Hung, hung_runs};
pub use self::net::{SimPeers, SimStream};
pub use self::node::{SimEnv, SimHost};
pub use self::snapshot::{KeySnapshot, NodeSnapshot, ServerSnapshot, Snapshot};
use self::state::World;
pub use self::subjects::{Boot, Profile, Style, Subjects};
pub use self::trace::run_traced;
use crate::backend::{Backend, BackendKind, Driver};
use crate::history::{Judged, Keep, Time};
use crate::plan::Plan;

/// How to run a plan. Only the backend changes what happens.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub backend: BackendKind,
    /// [`Keep::Everything`] adds each round trip, and the subjects' `tracing` output, as remarks.
    pub keep: Keep,
    /// Ends the run at this moment, with a [`Run::snapshot`].
    pub stop_at: Option<Time>,
}

/// A finished run.
#[derive(Clone, Debug)]
pub struct Run {
    pub judged: Judged,
    /// For each step of the plan, when it took effect.
    pub struck: Vec<Option<Time>>,
    /// Why the run is inconclusive, if it is.
    pub cut_short: Option<String>,
    pub snapshot: Option<Snapshot>,
}

/// Why a plan cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("there is no subject named {name:?}: choose from {known}")]
    UnknownSubject { name: String, known: String },
    #[error("node {node}: {source}")]
    Config { node: String, source: ConfigError },
    #[error("a plan needs at least one node")]
    NoNodes,
    #[error("the plan needs {needed} {what}, and the limit is {limit}")]
    TooMany { what: &'static str, needed: usize, limit: usize },
}

/// Runs a plan to its end: faults until its duration, then healing, then settling.
///
/// A subject that panics or spins ends the run with a violation, and leaves the caller unharmed.
pub fn run(plan: &Plan, subjects: &Subjects, options: Options) -> Result<Run, SetupError> {
    run_on(options.backend.create(), crate::sql::application(plan), plan, subjects, options)
}

/// Like [`run`], on any fresh backend, and with an application beside each coordinator.
pub fn run_on(
    backend: Rc<dyn Backend>,
    application: Option<Rc<dyn Application>>,
    plan: &Plan,
    subjects: &Subjects,
    options: Options,
) -> Result<Run, SetupError> {
    Ok(simulate(World::new(backend, application, None, plan, subjects, options)?).into_run())
}

/// Like [`run_on`], with real processes behind the subjects and real servers behind Redis.
pub(crate) fn run_outside(
    backend: Rc<dyn Backend>,
    outside: Rc<impl outside::Outside + Application + 'static>,
    plan: &Plan,
    subjects: &Subjects,
) -> Result<Run, SetupError> {
    let options = Options { keep: Keep::Events, ..Options::default() };
    Ok(simulate(World::new(backend, Some(outside.clone()), Some(outside), plan, subjects, options)?).into_run())
}

/// Runs `world` to its end, and returns its final state.
fn simulate(mut world: World) -> World {
    let (backend, options) = (Rc::clone(&world.backend), world.options);
    let driver = Driver { machines: world.machines(), deliver: net::deliver, finished: state::finished };
    world.direct();
    state::inhabit(world, || logging::capture(options.keep, || backend.run(driver)))
}
