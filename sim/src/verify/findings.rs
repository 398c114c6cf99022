//! Each finding's case fails again, by itself and just as the report tells it.

use std::error::Error;
use std::num::NonZeroUsize;

use super::same;
use crate::campaign::{Example, Finding, Setup, Summary, explain, pool};
use crate::scenario::Scenario;
use crate::shrink::Failure;
use crate::world::{self, Subjects};

pub(super) fn check(summary: &Summary, subjects: &Subjects, jobs: NonZeroUsize) -> Vec<String> {
    let setup = Setup { backend: summary.setup.backend, ..Setup::default() };
    let replayed = pool::map(jobs, &summary.findings, |finding| {
        let checked = check_origin(finding, summary).and_then(|()| replay(finding, &setup, subjects));
        checked.err().map(|why| format!("{}: {why}", finding.case))
    });
    replayed.into_iter().flatten().chain(untold(summary)).collect()
}

/// The finding must describe runs that its scenario counts.
fn check_origin(finding: &Finding, summary: &Summary) -> Result<(), Box<dyn Error>> {
    let result = summary.scenarios.iter().find(|result| result.name == finding.scenario);
    let result = result.ok_or_else(|| format!("the summary has no scenario {}", finding.scenario))?;
    if !result.seeds.iter().any(|seeds| seeds.contains(finding.seed)) {
        return Err(format!("seed {} of {} did not run", finding.seed, result.name).into());
    }
    let claimed = (finding.invariant, &finding.cause, finding.expected, finding.runs);
    if !result.causes.iter().any(|cause| (cause.invariant, &cause.cause, cause.expected, cause.seen.runs) == claimed) {
        return Err(format!("no cause of {} has its `runs` and `expected`", result.name).into());
    }
    Ok(())
}

fn replay(claimed: &Finding, setup: &Setup, subjects: &Subjects) -> Result<(), Box<dyn Error>> {
    let case = Scenario::parse(&claimed.scenario, &claimed.source)?;
    case.check(&setup.overrides, subjects)?;
    let seed = case.own_seeds().ok_or("it names no seed")?.first;
    let plan = case.plan(seed, &setup.overrides);
    let run = world::run(&plan, subjects, setup.options())?.judged;
    let violation = run.verdicts.violation(claimed.invariant);
    let violation = violation.ok_or_else(|| format!("it does not break {}", claimed.invariant))?;
    let example =
        Example { failure: Failure::of(&plan, &run, violation), seed, runs: claimed.runs, expected: claimed.expected };
    let mut rerun = explain(&case, &example, setup, subjects, None)?;
    if claimed.partial {
        (rerun.partial, rerun.with_feed) = (true, claimed.with_feed);
        if !claimed.has_account() {
            rerun.account = claimed.account.clone();
        }
    }
    // These speak of the run that the case was shrunk from, and of where it was saved.
    let Finding { seed, case, reproduce, source, .. } = claimed.clone();
    Ok(same(claimed, "a rerun gives", &Finding { seed, case, reproduce, source, ..rerun })?)
}

/// The invariants that broke in a scenario, and that no finding speaks for.
fn untold(summary: &Summary) -> impl Iterator<Item = String> {
    summary.scenarios.iter().flat_map(|result| {
        let own = summary.findings.iter().filter(|finding| finding.scenario == result.name);
        let broken = result.tally.invariants.iter().filter(|(_, tested)| tested.violated_runs > 0);
        let untold = broken.filter(move |(invariant, _)| own.clone().all(|finding| finding.invariant != **invariant));
        untold.map(|(invariant, _)| format!("scenario {}: {invariant} broke, but no finding says so", result.name))
    })
}
