//! Whole runs of the simulated world.

mod actions;
mod application;
mod broken;
mod determinism;
mod physics;
mod triggers;

use std::time::Duration;

use baton_sim::history::{Event, Keep, Time};
use baton_sim::plan::{Action, Plan, Step, Target};
use baton_sim::world::{self, Options, Run, Subjects};

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn moment(span: Duration) -> Time {
    Time::ZERO + span
}

fn node(name: &str) -> Target {
    Target::Node(name.to_owned())
}

/// Half a minute of three Baton nodes.
fn plan(steps: impl IntoIterator<Item = Step>) -> Plan {
    Plan { duration: seconds(30), steps: steps.into_iter().collect(), ..Plan::default() }
}

/// From 10 s to 20 s.
fn midway(action: Action) -> Step {
    Step::at(seconds(10), action).lasting(seconds(10))
}

fn play(plan: &Plan, options: Options) -> Run {
    world::run(plan, &Subjects::builtin(), options).unwrap()
}

fn recorded(plan: &Plan) -> Run {
    play(plan, Options { keep: Keep::Events, ..Options::default() })
}

fn times(run: &Run, wanted: impl Fn(&Event) -> bool) -> Vec<Time> {
    run.judged.events.iter().filter(|(_, event)| wanted(event)).map(|&(at, _)| at).collect()
}

#[track_caller]
fn assert_holds(run: &Run, what: impl std::fmt::Debug) {
    assert_eq!(run.judged.verdicts.violations(), [], "{what:?}");
    assert_eq!(run.cut_short, None, "{what:?}");
}
