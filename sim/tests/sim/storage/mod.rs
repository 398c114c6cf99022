//! Disks, the real store on a simulated file, and other clusters' data.

mod disk_faults;
mod foreign;
mod real_store;

use std::time::Duration;

use baton_sim::history::{Event, Keep, NodeId, Process, Time};
use baton_sim::plan::Plan;
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::{self, Options, Run, Subjects};

const A: NodeId = NodeId(0);
const C: NodeId = NodeId(2);
/// The first twin of a cluster of three.
const TWIN: NodeId = NodeId(3);
const STORES: [&str; 2] = ["model", "real"];

fn convert_seconds(seconds: f64) -> Time {
    Time::ZERO + Duration::from_secs_f64(seconds)
}

/// Returns a plan of 12 s. `cluster` holds keys of the `[cluster]` table, and each of `steps` the keys of a step.
fn create_plan(seed: u64, store: &str, cluster: &str, steps: &[&str]) -> Plan {
    let steps: Vec<_> = steps.iter().map(|step| format!("{{ {step} }}")).collect();
    let text =
        format!("format = 1\nduration = '12s'\nstep = [{}]\n[cluster]\nstore = '{store}'\n{cluster}", steps.join(","));
    Scenario::parse("test", &text).unwrap().plan(seed, &Overrides::default())
}

fn run_with_options(plan: &Plan, options: Options) -> Run {
    let run = world::run(plan, &Subjects::builtin(), options).unwrap();
    assert_eq!(run.cut_short, None);
    run
}

fn run_plan(plan: &Plan) -> Run {
    run_with_options(plan, Options { keep: Keep::Events, ..Options::default() })
}

fn run_until(plan: &Plan, seconds: f64) -> Run {
    run_with_options(
        plan,
        Options { keep: Keep::Events, stop_at: Some(convert_seconds(seconds)), ..Options::default() },
    )
}

fn find_times(run: &Run, predicate: impl Fn(&Event) -> bool) -> Vec<Time> {
    run.judged.events.iter().filter(|(_, event)| predicate(event)).map(|&(time, _)| time).collect()
}

fn find_process_times(run: &Run, node: NodeId, state: Process) -> Vec<Time> {
    find_times(run, |event| *event == Event::Process { node, state })
}

fn find_store_times(run: &Run, expected_node: NodeId) -> Vec<Time> {
    find_times(run, |event| matches!(*event, Event::Stored { node, .. } if node == expected_node))
}

/// Returns the count that each truncation of the log of `expected_node` left.
fn find_truncations(run: &Run, expected_node: NodeId) -> Vec<u64> {
    let counts = run.judged.events.iter().filter_map(|(_, event)| match *event {
        Event::Truncated { node, count } if node == expected_node => Some(count.0),
        _ => None,
    });
    counts.collect()
}

/// Returns what the last health event of `expected_node` up to `seconds` says.
fn is_healthy_at(run: &Run, expected_node: NodeId, seconds: f64) -> bool {
    let mut events = run.judged.events.iter().rev().filter(|(time, _)| *time <= convert_seconds(seconds));
    let health = events.find_map(|(_, event)| match *event {
        Event::Health { node, well, .. } if node == expected_node => Some(well),
        Event::Process { node, state: Process::Crashed } if node == expected_node => Some(false),
        _ => None,
    });
    health.unwrap_or(false)
}

#[track_caller]
fn assert_no_violations(run: &Run, context: impl std::fmt::Debug) {
    assert_eq!(run.judged.verdicts.violations(), [], "{context:?}");
}
