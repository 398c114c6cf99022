//! Runs a plan for its full trace.

use super::state::World;
use super::{Options, Run, SetupError, Subjects, simulate};
use crate::history::{Keep, TraceSink};
use crate::plan::Plan;

/// Like [`super::run`], but every event goes to `sink` and none is stored, whatever `options.keep` says.
pub fn run_traced(plan: &Plan, subjects: &Subjects, options: Options, sink: TraceSink) -> Result<Run, SetupError> {
    let options = Options { keep: Keep::Everything, ..options };
    let mut world = World::new(options.backend.create(), crate::sql::application(plan), None, plan, subjects, options)?;
    world.history.set_trace_sink(sink);
    Ok(simulate(world).into_run())
}
