//! Running chosen seeds of a scenario again, to compare them with what a summary says.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

use super::gather::Gathered;
use super::{ScenarioResult, Summary, pool};
use crate::scenario::Scenario;
use crate::world::{self, Subjects};

/// What `seeds` give under the settings of `summary`. The result lists no seeds, and nothing is repeated or shrunk.
pub fn recount(
    summary: &Summary,
    scenario: &Scenario,
    seeds: impl Iterator<Item = u64> + Send,
    subjects: &Subjects,
    jobs: NonZeroUsize,
) -> ScenarioResult {
    let (setup, seeds) = (&summary.setup, Mutex::new(seeds));
    let by_thread = pool::on_threads(jobs, || {
        let mut gathered = Gathered::default();
        for seed in std::iter::from_fn(|| seeds.lock().unwrap_or_else(PoisonError::into_inner).next()) {
            let plan = scenario.plan(seed, &setup.overrides);
            gathered.add_result(scenario, seed, &plan, &world::run(&plan, subjects, setup.options()));
        }
        gathered
    });
    let part = summary.parts.iter().find(|part| part.scenarios.contains(&scenario.name));
    let first = scenario.plan(part.map_or(0, |part| part.first_seed), &setup.overrides);
    let mut all = Gathered::blank(scenario, &first, subjects);
    by_thread.into_iter().for_each(|gathered| all.merge(gathered));
    all.result
}
