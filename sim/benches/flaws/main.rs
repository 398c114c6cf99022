//! How soon a blind search finds each of Nitro's flaws, and how small, quick and lasting the cases are.

mod pinging;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use baton_sim::campaign::{Campaign, Control, Example, Extent, Setup, Standing, explain};
use baton_sim::nitro::flaws;
use baton_sim::scenario::{self, Overrides, Scenario};
use baton_sim::shrink::Failure;
use baton_sim::world::{self, Options, Subjects};
use cpu_time::ThreadTime;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The version that has every flaw.
const SUBJECT: &str = "nitro-2024";
const SEARCHES: u64 = 5;
const SEEDS_APART: u64 = 1_000_000;
const PATIENCE: Duration = Duration::from_secs(60);
const CAMPAIGN_SEEDS: u64 = 4_000;

fn findable() -> impl Iterator<Item = &'static str> {
    flaws::ALL.iter().filter(|flaw| flaw.breaks_an_invariant()).map(|flaw| flaw.name)
}

/// For each flaw, the runs and the CPU time that it took to show.
fn search(random: &Scenario, setup: &Setup, first_seed: u64) -> BTreeMap<&'static str, (u64, Duration)> {
    let (subjects, start, mut found) = (Subjects::builtin(), ThreadTime::now(), BTreeMap::new());
    for runs in 1.. {
        let plan = random.plan(first_seed + runs - 1, &setup.overrides);
        let run = world::run(&plan, &subjects, Options::default()).expect("a sound plan").judged;
        for flaw in run.verdicts.violations().iter().filter_map(|broken| Failure::of(&plan, &run, broken).flaw) {
            found.entry(flaw).or_insert((runs, start.elapsed()));
        }
        if found.len() == findable().count() || start.elapsed() > PATIENCE {
            break;
        }
    }
    found
}

fn median_and_most<T: Copy + Ord>(values: impl Iterator<Item = T>) -> (T, T) {
    let mut values: Vec<_> = values.collect();
    values.sort();
    (values[values.len() / 2], values[values.len() - 1])
}

fn print_searches(random: &Scenario, setup: &Setup) {
    let searches: Vec<_> = (0..SEARCHES).map(|place| search(random, setup, place * SEEDS_APART)).collect();
    println!(
        "Each of {SEARCHES} searches runs `random` on `{SUBJECT}`, from a first seed {SEEDS_APART} after the last's.\n"
    );
    println!("| Flaw | Runs to first find, median | Most | CPU seconds, median | Most |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for flaw in findable() {
        let Some(finds) = searches.iter().map(|found| found.get(flaw)).collect::<Option<Vec<_>>>() else {
            println!("| {flaw} | missed within {PATIENCE:?} | | | |");
            continue;
        };
        let (runs, most_runs) = median_and_most(finds.iter().map(|find| find.0));
        let (cpu, most_cpu) = median_and_most(finds.iter().map(|find| find.1));
        println!("| {flaw} | {runs} | {most_runs} | {:.2} | {:.2} |", cpu.as_secs_f64(), most_cpu.as_secs_f64());
    }
}

fn print_cases(random: &Scenario, setup: &Setup) {
    let (subjects, changed) = (Subjects::builtin(), pinging::subjects());
    let campaign = Campaign {
        setup: setup.clone(),
        extent: Extent::Seeds(CAMPAIGN_SEEDS),
        shrink: false,
        ..Campaign::new(vec![random.clone()])
    };
    let summary = campaign.run(&subjects, &Control::default()).expect("a sound campaign");
    let shrunk = summary.findings.iter().map(|finding| {
        let flaw = findable().find(|&name| finding.standing == Some(Standing::Confirmed(name.to_owned())));
        let failure = Failure { invariant: finding.invariant, cause: finding.cause.clone(), flaw };
        let example = Example { failure, seed: finding.seed, runs: finding.runs, expected: false };
        let start = ThreadTime::now();
        let case = explain(random, &example, setup, &subjects, Some(&AtomicBool::new(false))).expect("a sound plan");
        (case, start.elapsed())
    });
    let (cases, times): (Vec<_>, Vec<_>) = shrunk.unzip();
    let (steps, most_steps) = median_and_most(cases.iter().map(|case| case.steps.len()));
    let (time, most_time) = median_and_most(times.into_iter());
    let failing = |subjects| cases.iter().filter(|case| pinging::reproduces(&case.source, subjects)).count();
    println!("\n| Cases from {CAMPAIGN_SEEDS} seeds of `random` on `{SUBJECT}` | |\n| --- | ---: |");
    println!("| Failing runs | {} |\n| Findings | {} |", summary.total.failed_runs, cases.len());
    println!("| Steps in a case, median (most) | {steps} ({most_steps}) |");
    println!("| CPU seconds to shrink, median (most) | {:.2} ({:.2}) |", time.as_secs_f64(), most_time.as_secs_f64());
    println!("| Fail again from the file alone | {} |", failing(&subjects));
    println!("| Still fail with an extra PING at connect | {} |", failing(&changed));
}

fn main() {
    let random = Scenario::built_in(scenario::DEFAULT).expect("it is built in").remove(0);
    let setup = Setup {
        overrides: Overrides { subject: Some(SUBJECT.to_owned()), ..Overrides::default() },
        ..Setup::default()
    };
    print_searches(&random, &setup);
    print_cases(&random, &setup);
}
