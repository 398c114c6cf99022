//! Measures how soon `random` finds bugs that are planted in the coordinator and in the Nitro model.
//! `bench/detection/run` builds this file as an example of a patched copy of the project.

use std::time::Duration;

use baton_engine::planted;
use baton_sim::campaign::list_broken_assumptions;
use baton_sim::check::{Invariant, Violation};
use baton_sim::history::{Judged, Keep};
use baton_sim::plan::Plan;
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::{self, Options, Subjects};
use cpu_time::ThreadTime;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CPU_LIMIT: Duration = Duration::from_mins(2);
/// A planted bug also shifts timings, which can expose one of Nitro's flaws by chance. So it counts as caught only if,
/// within this many seeds of the same plan, [`MIN_FAILURE_COUNT`] fail only with the bug before any fails only without it.
const CONTROL_SEED_COUNT: u64 = 200;
const MIN_FAILURE_COUNT: usize = 8;
const SAFETY: [Invariant; 4] =
    [Invariant::Agreement, Invariant::NoLostMessage, Invariant::SingleChosen, Invariant::OnlySubmitted];

/// Each name is a switch in `planted.patch`, with the subject that it changes and the invariants that count.
const PLANTED_BUGS: [(&str, &str, &[Invariant]); 10] = [
    ("vote-ignores-log", "baton", &SAFETY),
    ("commit-without-quorum", "baton", &SAFETY),
    ("lease-outlasts-refusal", "baton", &SAFETY),
    ("transfer-keeps-lease", "baton", &SAFETY),
    ("leads-before-executing", "baton", Invariant::ALL),
    ("prunes-one-more", "baton", Invariant::ALL),
    ("renewal-inverted", "nitro", Invariant::ALL),
    ("leads-before-executing", "nitro", Invariant::ALL),
    ("lagging-node-asks", "nitro", Invariant::ALL),
    ("prunes-one-more", "nitro", Invariant::ALL),
];

fn run_plan(plan: &Plan, bug: &'static str) -> Judged {
    planted::select_bug(bug);
    world::run(plan, &Subjects::builtin(), Options { keep: Keep::Nothing, ..Options::default() })
        .expect("a drawn plan is valid")
        .judged
}

fn find_violation<'a>(run: &'a Judged, invariants: &[Invariant]) -> Option<&'a Violation> {
    run.verdicts.violations().iter().find(|violation| invariants.contains(&violation.invariant))
}

/// Names the violation that `bug` causes in `plan`, if the plan is inside the assumptions and the control confirms it.
fn detect_bug(bug: &'static str, invariants: &[Invariant], plan: &Plan) -> Option<String> {
    let run = run_plan(plan, bug);
    let violation =
        find_violation(&run, invariants).filter(|_| list_broken_assumptions(plan, &run.measures).is_empty())?;
    let related = if SAFETY.contains(&violation.invariant) { &SAFETY[..] } else { &[violation.invariant] };
    let fails = |bug, seed| find_violation(&run_plan(&Plan { seed, ..plan.clone() }, bug), related).is_some();
    if fails("", plan.seed) {
        return None;
    }
    let outcomes = (plan.seed..plan.seed + CONTROL_SEED_COUNT).map(|seed| (fails(bug, seed), fails("", seed)));
    let differences = outcomes.filter(|(with_bug, without_bug)| with_bug != without_bug).take(MIN_FAILURE_COUNT);
    (differences.take_while(|&(with_bug, _)| with_bug).count() == MIN_FAILURE_COUNT)
        .then(|| format!("`{}/{}`", violation.invariant, violation.cause))
}

/// Runs `random` until `bug` is detected, and prints its row. The CPU time includes the control runs.
fn search_for_bug(bug: &'static str, subject: &str, invariants: &[Invariant], first_seed: u64) {
    let random = Scenario::built_in("random").expect("it is built in").remove(0);
    let overrides = Overrides { subject: Some(subject.to_owned()), ..Overrides::default() };
    let (start, mut run_count) = (ThreadTime::now(), 0);
    print!("| `{bug}` in `{subject}` ");
    while start.elapsed() < CPU_LIMIT {
        let plan = random.plan(first_seed + run_count, &overrides);
        run_count += 1;
        if let Some(violation) = detect_bug(bug, invariants, &plan) {
            return println!("| {run_count} | {:.1} | {} | {violation} |", start.elapsed().as_secs_f64(), plan.seed);
        }
    }
    println!("| missed in {run_count} | {} | | |", CPU_LIMIT.as_secs());
}

/// The arguments are the first seed, and optionally the names of planted bugs.
fn main() {
    let mut arguments = std::env::args().skip(1);
    let first_seed = arguments.next().map_or(0, |text| text.parse().expect("the first argument is a seed"));
    let names: Vec<_> = arguments.collect();
    println!(
        "| Planted bug | Runs to first find | CPU seconds | Seed | Violation |\n| --- | ---: | ---: | ---: | --- |"
    );
    for (bug, subject, invariants) in PLANTED_BUGS {
        if names.is_empty() || names.iter().any(|name| name == bug) {
            search_for_bug(bug, subject, invariants, first_seed);
        }
    }
}
