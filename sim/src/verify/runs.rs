//! One scenario's runs come out the same again.

use std::collections::BTreeSet;
use std::error::Error;
use std::num::NonZeroUsize;

use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Effort, same};
use crate::campaign::{ScenarioResult, Summary, recount};
use crate::scenario::Scenario;
use crate::sweep::Sweep;
use crate::world::Subjects;

const RERUN: &str = "a rerun gives";

/// How many runs were repeated.
pub(super) fn check(
    summary: &Summary,
    claimed: &ScenarioResult,
    effort: Effort,
    subjects: &Subjects,
    jobs: NonZeroUsize,
) -> Result<u64, Box<dyn Error>> {
    let listed = claimed.count_seeds();
    let run_count = claimed.tally.runs.saturating_add(claimed.not_started.runs);
    same(&json!({ "runs": run_count }), "its seeds number", &json!({ "runs": listed }))?;
    for (index, seeds) in claimed.seeds.iter().enumerate() {
        if let Some(seed) = claimed.seeds[..index].iter().find_map(|earlier| earlier.shared_with(*seeds)) {
            return Err(format!("seed {seed} is listed twice").into());
        }
    }
    let scenario = scenario(summary, claimed, subjects)?;
    let rerun = match effort {
        Effort::Sample { fresh, seed } if listed > fresh.saturating_add(claimed.samples.len() as u64) => {
            let rerun = recount(summary, &scenario, sample(claimed, fresh, seed).into_iter(), subjects, jobs);
            fits(claimed, &rerun)?;
            rerun
        }
        _ => {
            let rerun =
                recount(summary, &scenario, claimed.seeds.iter().flat_map(|seeds| seeds.iter()), subjects, jobs);
            // The checks for determinism are not made again, and the rest has been checked without a run.
            let ScenarioResult { seeds, repeated, unrepeatable, fails_at_most_one_in, sweep, .. } = claimed.clone();
            let rerun = ScenarioResult { seeds, repeated, unrepeatable, fails_at_most_one_in, sweep, ..rerun };
            same(claimed, RERUN, &rerun)?;
            rerun
        }
    };
    Ok(rerun.tally.runs)
}

fn scenario(summary: &Summary, claimed: &ScenarioResult, subjects: &Subjects) -> Result<Scenario, Box<dyn Error>> {
    let Some(coverage) = &claimed.sweep else {
        let scenario = Scenario::parse(&claimed.name, &claimed.source)?;
        scenario.check(&summary.setup.overrides, subjects)?;
        return Ok(scenario);
    };
    let sweep = Sweep::new(coverage.stage, coverage.depth, &summary.setup, subjects)?;
    same(coverage, RERUN, &sweep.coverage)?;
    Ok(sweep.into_scenario())
}

/// The seeds that the summary says something about, and `fresh` that whoever wrote it could not know.
fn sample(claimed: &ScenarioResult, fresh: u64, seed: u64) -> BTreeSet<u64> {
    let nth = |mut place: u64| {
        claimed.seeds.iter().find_map(|seeds| {
            seeds.nth(place).or_else(|| {
                place -= seeds.count;
                None
            })
        })
    };
    let fresh = (0..fresh).filter_map(|draw| nth(xxh3_64_with_seed(&draw.to_le_bytes(), seed) % claimed.count_seeds()));
    let firsts = claimed.causes.iter().filter_map(|cause| cause.seen.first_seed);
    let firsts =
        firsts.chain([&claimed.cut_short, &claimed.not_started].into_iter().filter_map(|runs| runs.first_seed));
    claimed.samples.iter().map(|sample| sample.seed).chain(firsts).chain(fresh).collect()
}

/// A [`sample`] has the digests and causes of all the runs, and no longer outage.
fn fits(claimed: &ScenarioResult, rerun: &ScenarioResult) -> Result<(), String> {
    let outline = |result: &ScenarioResult| {
        let causes = result.causes.iter().map(|cause| {
            let name = format!(
                "{}/{}{}",
                cause.invariant,
                cause.cause,
                cause.flaw.iter().map(|flaw| format!("/{flaw}")).collect::<String>()
            );
            (name, json!({ "first_seed": cause.seen.first_seed, "expected": cause.expected }))
        });
        json!({
            "about": result.about,
            "subject": result.subject,
            "cut_short": result.cut_short.first_seed,
            "not_started": result.not_started.first_seed,
            "causes": causes.collect::<serde_json::Map<_, _>>(),
            "samples": result.samples,
            "outage_ms": { "max": result.tally.outage_ms.max().max(claimed.tally.outage_ms.max()) },
        })
    };
    same(&outline(claimed), RERUN, &outline(rerun))?;
    if let Some(subject) = rerun.subjects.difference(&claimed.subjects).next() {
        return Err(format!("a rerun uses the subject {subject}, which is not listed"));
    }
    let unheard_of = rerun.causes.iter().find(|cause| claimed.tally.tested(cause.invariant).violated_runs == 0);
    unheard_of.map_or(Ok(()), |cause| Err(format!("a rerun breaks {}, which is said to hold", cause.invariant)))
}
