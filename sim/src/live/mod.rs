//! Plays a [`Plan`] in real time, against real processes and real Redis servers.
//!
//! The script, the clients, the operator and the checkers are the simulator's own. Each node's traffic passes through
//! proxies that obey the simulator's links, and an [`Adapter`] says how to start a node and how to ask it things.
#![allow(clippy::disallowed_methods, reason = "nothing here is simulated")]

mod adapter;
mod admit;
mod backend;
mod directories;
mod node;
mod port;
mod process;
mod proxy;
mod redis;
mod stage;

use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub use self::adapter::Adapter;
use self::backend::RealTime;
pub use self::port::Port;
use self::stage::Stage;
use crate::campaign::{Control, Sampling};
use crate::history::{Event, Judged};
use crate::plan::Plan;
use crate::world::{self, Run, SetupError, Subjects};

/// What a plan is played on.
pub struct Live {
    /// For each subject, the first with its name is used.
    pub adapters: Vec<Adapter>,
    /// How often each node is asked for its health and for new messages.
    pub sample_interval: Duration,
    /// The folder for what the processes print.
    pub logs: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("this cannot be done for real:{}", .0.iter().map(|what| format!("\n  {what}")).collect::<String>())]
    Impossible(Vec<String>),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Live {
    /// Refuses what cannot be done for real, naming all of it.
    pub fn check(&self, plan: &Plan) -> Result<(), LiveError> {
        let impossible = admit::impossible(plan, self);
        if impossible.is_empty() { Ok(()) } else { Err(LiveError::Impossible(impossible)) }
    }

    /// Runs the plan to its end, or until `control` says stop. Every process has ended when this returns.
    pub fn run(&self, plan: &Plan, subjects: &Subjects, control: Arc<Control>) -> Result<(Run, Sampling), LiveError> {
        self.check(plan)?;
        let adapters: Vec<_> = admit::subjects(plan).into_iter().filter_map(|name| self.adapter(name)).collect();
        let plan = delayed(plan, adapters.iter().map(|adapter| adapter.boot_time).max().unwrap_or_default());
        let stage = Rc::new(Stage::new(&plan, &adapters, self)?);
        let backend = Rc::new(RealTime::new(control)?);
        let run = world::run_outside(backend.clone(), Rc::clone(&stage), &plan, subjects)?;
        stage.misfit(&run).map_or(Ok(()), |problem| Err(io::Error::other(problem)))?;
        let sampling = Sampling {
            programs: adapters.iter().map(|adapter| adapter.program_name()).collect(),
            redis_version: stage.redis_version(),
            interval_ms: self.sample_interval.as_millis() as u64,
            longest_gap_ms: longest_gap(&run.judged).as_millis() as u64 + 1,
            longest_stall_ms: backend.longest_stall.get().as_millis() as u64,
            flags: String::new(),
        };
        Ok((run, sampling))
    }

    fn adapter(&self, subject: &str) -> Option<&Adapter> {
        self.adapters.iter().find(|adapter| adapter.subject == subject)
    }
}

/// Gives slow programs time to boot. A step at zero is meant to come before that.
fn delayed(plan: &Plan, boot_time: Duration) -> Plan {
    let mut plan = Plan { duration: plan.duration + boot_time, ..plan.clone() };
    plan.steps.iter_mut().filter(|step| !step.at.is_zero()).for_each(|step| step.at += boot_time);
    plan
}

/// The longest time between two samples of a process that was running throughout.
fn longest_gap(run: &Judged) -> Duration {
    let mut latest = vec![None; run.cast.nodes.len()];
    let gaps = run.events.iter().filter_map(|(at, event)| match event {
        Event::Sampled { node, .. } => latest[node.place()].replace(*at).map(|before| *at - before),
        Event::Process { node, .. } => latest[node.place()].take().and(None),
        _ => None,
    });
    gaps.max().unwrap_or_default()
}
