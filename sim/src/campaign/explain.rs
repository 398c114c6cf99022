//! From a failing seed to a finding with a case.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::assumptions::list_broken_assumptions;
use super::gather::get_main_subject;
use super::{Digest, Finding, Setup, Standing};
use crate::check::Invariant;
use crate::history::Keep;
use crate::nitro::Version;
use crate::plan::Plan;
use crate::scenario::{self, Found, Scenario};
use crate::shrink::{Constraints, DEFAULT_MAX_WORK, Failure, Shrunk, shrink_within};
use crate::story::Account;
use crate::world::{self, Options, Run, SetupError, Subjects};

/// The least and the most seeds that a case gets to fail with the feed on, which shifts its timings.
const FEED_CHANCES: (u64, u64) = (16, 128);

/// A run that stands for all that failed as it did.
#[derive(Clone, Debug)]
pub struct Example {
    pub failure: Failure,
    pub seed: u64,
    pub runs: u64,
    pub expected: bool,
}

/// What a finding needs from one run, apart from its events.
#[derive(Clone)]
pub(super) struct Observation {
    message: String,
    digest: Digest,
    /// For each step, whether it took effect.
    injected_steps: Vec<bool>,
    broken_assumptions: Vec<String>,
}

impl Observation {
    pub fn new(plan: &Plan, run: &Run, invariant: Invariant) -> Self {
        let violation = run.judged.verdicts.violation(invariant);
        let message = violation.map_or("The same seed did not fail a second time.", |violation| &violation.message);
        let injected_steps = run.struck.iter().map(Option::is_some).collect();
        let broken_assumptions = list_broken_assumptions(plan, &run.judged.measures);
        Self { message: message.to_owned(), digest: Digest(run.judged.digest), injected_steps, broken_assumptions }
    }
}

/// Shrinks the example unless `stop` is `None`, and until it is set.
pub fn explain(
    scenario: &Scenario,
    example: &Example,
    setup: &Setup,
    subjects: &Subjects,
    stop: Option<&AtomicBool>,
) -> Result<Finding, SetupError> {
    let max_work = stop.map(|_| DEFAULT_MAX_WORK);
    build_finding(scenario, example, setup, subjects, max_work, stop.unwrap_or(&AtomicBool::new(false)))
}

/// Shrinks the example if `max_work` is given. Once `stop` is set, it starts only the run that gives the finding's account.
pub(super) fn build_finding(
    scenario: &Scenario,
    example: &Example,
    setup: &Setup,
    subjects: &Subjects,
    max_work: Option<u64>,
    stop: &AtomicBool,
) -> Result<Finding, SetupError> {
    let (failure, options) = (&example.failure, setup.options());
    let drawn = scenario.plan(example.seed, &setup.overrides);
    let (plan, seeds) = if let Some(max_work) = max_work {
        let is_cancelled = &|| stop.load(Relaxed);
        let constraints = Constraints { max_work, is_cancelled, list_broken_assumptions };
        let Shrunk { plan, seeds, .. } = shrink_within(&drawn, failure, subjects, options, constraints)?;
        (plan, seeds)
    } else {
        (drawn, count_own_seeds(scenario))
    };
    let run = world::run(&plan, subjects, Options { keep: Keep::Events, ..options })?;
    let finding = describe_run(scenario, example, &plan, seeds, &run);
    drop(run);
    let with_feed = plan.feed || fails_with_feed(&plan, seeds, failure, subjects, options, stop)?;
    Ok(Finding { with_feed, partial: stop.load(Relaxed), ..finding })
}

/// The finding whose case is the example's own plan. It starts no run.
pub(super) fn build_partial_finding(
    scenario: &Scenario,
    example: &Example,
    setup: &Setup,
    observation: &Observation,
) -> Finding {
    let plan = scenario.plan(example.seed, &setup.overrides);
    Finding { partial: true, ..describe_plan(scenario, example, &plan, count_own_seeds(scenario), observation) }
}

fn count_own_seeds(scenario: &Scenario) -> u64 {
    scenario.own_seeds().map_or(1, |own| own.count)
}

/// The finding whose case is `plan`, which gave `run`.
pub(super) fn describe_run(scenario: &Scenario, example: &Example, plan: &Plan, seeds: u64, run: &Run) -> Finding {
    let observation = Observation::new(plan, run, example.failure.invariant);
    Finding { account: Account::new(&run.judged), ..describe_plan(scenario, example, plan, seeds, &observation) }
}

fn describe_plan(
    scenario: &Scenario,
    example: &Example,
    plan: &Plan,
    seeds: u64,
    observation: &Observation,
) -> Finding {
    let (failure, Observation { message, digest, injected_steps, broken_assumptions }) =
        (&example.failure, observation);
    let found = Found {
        invariant: failure.invariant,
        cause: failure.cause.clone(),
        by: Some(format!("seed {} of {}", example.seed, scenario.name)),
    };
    let case = Scenario::case(&scenario.name, message, plan).saved_for(found, seeds, injected_steps);
    Finding {
        invariant: failure.invariant,
        cause: failure.cause.clone(),
        scenario: scenario.name.clone(),
        subject: get_main_subject(plan).to_owned(),
        seed: example.seed,
        runs: example.runs,
        expected: example.expected,
        case: case_path(&scenario.name, example),
        reproduce: String::new(),
        message: message.to_owned(),
        steps: plan.steps.iter().map(scenario::in_brief).collect(),
        outside_assumptions: broken_assumptions.clone(),
        with_feed: plan.feed,
        partial: false,
        standing: standing(plan, failure),
        digest: *digest,
        account: Account::default(),
        source: case.source(),
    }
}

fn case_path(scenario: &str, example: &Example) -> String {
    let prefix = if scenario == scenario::DEFAULT { String::new() } else { format!("{}-", scenario::slug(scenario)) };
    format!("{}/{prefix}{}-{}.toml", Finding::DIRECTORY, example.failure.invariant, example.seed)
}

/// A case that needs more `seeds` to fail at all gets more here too.
fn fails_with_feed(
    plan: &Plan,
    seeds: u64,
    failure: &Failure,
    subjects: &Subjects,
    options: Options,
    stop: &AtomicBool,
) -> Result<bool, SetupError> {
    let seed_count = seeds.saturating_mul(4).clamp(FEED_CHANCES.0, FEED_CHANCES.1);
    for seed in (plan.seed..plan.seed + seed_count).take_while(|_| !stop.load(Relaxed)) {
        let run = world::run(&Plan { seed, feed: true, ..plan.clone() }, subjects, options)?;
        if run.judged.verdicts.violation(failure.invariant).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn standing(plan: &Plan, failure: &Failure) -> Option<Standing> {
    let on_model = plan.nodes.iter().any(|node| plan.subject_of(node).parse::<Version>().is_ok());
    on_model.then(|| failure.flaw.map_or(Standing::ModelOnly, |flaw| Standing::Confirmed(flaw.to_owned())))
}
