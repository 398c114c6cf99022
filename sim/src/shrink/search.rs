//! The greedy search: try each candidate in turn, and continue from the first that is accepted.

use std::collections::BTreeSet;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_128;

use super::{Constraints, Edit, Failure, Shrunk, measure_work};
use crate::check::{Invariant, OutageCause};
use crate::history::Time;
use crate::plan::{Phase, Plan};
use crate::scenario::is_valid_case;
use crate::world::{self, Options, Run, SetupError, Subjects};

/// How many seeds a plan's stability is measured on.
const STABILITY_SEED_COUNT: u64 = 8;
/// How many seeds a candidate gets to show the failure at all.
const MAX_ATTEMPTS: u64 = 3;
/// How many seeds a case gets for each that it takes, on average, to fail.
const SEED_MARGIN: u64 = 8;

/// A failing plan, and what its run showed.
pub(super) struct Counterexample {
    pub plan: Plan,
    pub violation_time: Duration,
    /// The cause of the longest outage, if the failure is of `budget`, whose own cause only names the limit.
    outage_cause: Option<OutageCause>,
    /// When each step took effect.
    pub injection_times: Vec<Option<Duration>>,
    /// The phases in which faults of each kind took effect.
    pub phases: Vec<(&'static str, Phase)>,
}

/// Lists edits of the counterexample's plan, the largest first.
pub(super) type Pass = fn(&Counterexample) -> Vec<Edit>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AcceptanceRule {
    /// The candidate fails on some seed.
    Fails,
    /// It fails on more of the stability seeds than the best plan.
    MoreStable,
    /// It fails on no fewer.
    AsStable,
}

pub(super) struct Search<'a> {
    failure: &'a Failure,
    subjects: &'a Subjects,
    options: Options,
    constraints: Constraints<'a>,
    /// The assumptions that the original plan breaks.
    broken_assumptions: Vec<String>,
    /// False if the original plan is itself past a scenario's limits, so that its candidates may be too.
    requires_valid_case: bool,
    best: Counterexample,
    first_stability_seed: u64,
    /// On how many stability seeds the best plan fails, once that has been measured.
    stability: Option<u64>,
    /// Hashes of this stage's candidates. Stability never falls, so a rejected candidate would be rejected again.
    visited: BTreeSet<u128>,
    remaining_work: u64,
    run_count: u32,
}

impl<'a> Search<'a> {
    /// `None` if `plan` does not show `failure`.
    pub fn start(
        plan: &Plan,
        failure: &'a Failure,
        subjects: &'a Subjects,
        options: Options,
        constraints: Constraints<'a>,
    ) -> Result<Option<Self>, SetupError> {
        let run = world::run(plan, subjects, options)?;
        let best = find_counterexample(failure, plan.clone(), &run);
        let max_first_seed = crate::campaign::Seeds::MAX - STABILITY_SEED_COUNT * (SEED_MARGIN + 1);
        Ok(best.map(|best| Self {
            failure,
            subjects,
            options,
            constraints,
            broken_assumptions: (constraints.list_broken_assumptions)(plan, &run.judged.measures),
            requires_valid_case: is_valid_case(plan),
            best,
            first_stability_seed: plan.seed.min(max_first_seed),
            stability: None,
            visited: BTreeSet::new(),
            remaining_work: 0,
            run_count: 1,
        }))
    }

    /// Repeats `passes` until none improves the plan, or `max_work` is spent.
    pub fn run_stage(&mut self, rule: AcceptanceRule, passes: &[Pass], max_work: u64) {
        self.remaining_work = max_work;
        self.visited.clear();
        if rule != AcceptanceRule::Fails && self.stability.is_none() {
            self.measure_stability();
        }
        let mut unproductive_count = 0;
        for &pass in passes.iter().cycle() {
            if unproductive_count == passes.len() || self.should_stop() {
                break;
            }
            unproductive_count = if self.run_pass(rule, pass) { 0 } else { unproductive_count + 1 };
        }
    }

    /// Leaves the stability unknown if the stage ends first.
    fn measure_stability(&mut self) {
        let (plan, first_seed, earlier_run_count) = (self.best.plan.clone(), self.first_stability_seed, self.run_count);
        let seeds = first_seed..first_seed + STABILITY_SEED_COUNT;
        let failure_count = seeds.filter(|&seed| self.run_candidate(&plan, seed).is_some()).count() as u64;
        let is_complete = u64::from(self.run_count - earlier_run_count) == STABILITY_SEED_COUNT;
        self.stability = is_complete.then_some(failure_count);
    }

    /// Returns whether a candidate was accepted. It then continues at the same index of the new edits, since the
    /// earlier ones have just been rejected.
    fn run_pass(&mut self, rule: AcceptanceRule, pass: Pass) -> bool {
        let (mut edits, mut index, mut has_improved) = (pass(&self.best), 0, false);
        while index < edits.len() && !self.should_stop() {
            let mut candidate = self.best.plan.clone();
            edits[index](&mut candidate);
            if self.admit_candidate(&candidate) && self.try_candidate(rule, &candidate) {
                (edits, has_improved) = (pass(&self.best), true);
            } else {
                index += 1;
            }
        }
        has_improved
    }

    /// Whether `candidate` is new and can be saved as a case.
    fn admit_candidate(&mut self, candidate: &Plan) -> bool {
        if *candidate == self.best.plan {
            return false;
        }
        let is_admitted = self.visited.insert(xxh3_128(format!("{candidate:?}").as_bytes()))
            && (!self.requires_valid_case || is_valid_case(candidate));
        if !is_admitted {
            // These checks are linear in the step count, so they must count towards the limit too.
            self.remaining_work = self.remaining_work.saturating_sub(candidate.steps.len() as u64);
        }
        is_admitted
    }

    fn try_candidate(&mut self, rule: AcceptanceRule, candidate: &Plan) -> bool {
        let found = match (rule, self.stability.unwrap_or(0)) {
            (AcceptanceRule::Fails, _) => {
                let other_seeds = (self.first_stability_seed..).filter(|&seed| seed != candidate.seed);
                let mut seeds = std::iter::once(candidate.seed).chain(other_seeds).take(MAX_ATTEMPTS as usize);
                seeds.find_map(|seed| self.run_candidate(candidate, seed))
            }
            (AcceptanceRule::MoreStable, stability) => self.run_stability_seeds(candidate, stability + 1),
            (AcceptanceRule::AsStable, 0) => self.run_candidate(candidate, candidate.seed),
            (AcceptanceRule::AsStable, stability) => self.run_stability_seeds(candidate, stability),
        };
        found.map(|found| self.best = found).is_some()
    }

    /// The first failure on the stability seeds, if there are at least `min_failures`.
    fn run_stability_seeds(&mut self, candidate: &Plan, min_failures: u64) -> Option<Counterexample> {
        let (mut first, mut failure_count) = (None, 0);
        for tried_count in 0..STABILITY_SEED_COUNT {
            let is_unlikely = failure_count == 0 && tried_count == MAX_ATTEMPTS && min_failures > 1;
            if failure_count + (STABILITY_SEED_COUNT - tried_count) < min_failures || is_unlikely {
                return None;
            }
            if let Some(found) = self.run_candidate(candidate, self.first_stability_seed + tried_count) {
                first.get_or_insert(found);
                failure_count += 1;
            }
        }
        (failure_count >= min_failures).then(|| self.stability = Some(failure_count)).and(first)
    }

    /// `None` also if the stage is over, or if `candidate` cannot start because its options no longer fit together.
    fn run_candidate(&mut self, candidate: &Plan, seed: u64) -> Option<Counterexample> {
        if self.should_stop() {
            return None;
        }
        let plan = Plan { seed, ..candidate.clone() };
        let run = world::run(&plan, self.subjects, self.options).ok()?;
        self.remaining_work = self.remaining_work.saturating_sub(measure_work(&plan, &run, self.options.backend));
        self.run_count += 1;
        let keeps_assumptions = |found: &Counterexample| {
            let broken = (self.constraints.list_broken_assumptions)(&found.plan, &run.judged.measures);
            broken.iter().all(|name| self.broken_assumptions.contains(name))
        };
        find_counterexample(self.failure, plan, &run)
            .filter(|found| found.outage_cause == self.best.outage_cause)
            .filter(keeps_assumptions)
    }

    fn should_stop(&self) -> bool {
        self.remaining_work == 0 || (self.constraints.is_cancelled)()
    }

    pub fn into_result(self) -> Shrunk {
        let partial_stability = self.stability.filter(|&stability| stability < STABILITY_SEED_COUNT);
        let seeds = partial_stability.map_or(1, |stability| SEED_MARGIN * STABILITY_SEED_COUNT / stability.max(1));
        Shrunk { plan: self.best.plan, seeds, runs: self.run_count }
    }
}

fn find_counterexample(failure: &Failure, plan: Plan, run: &Run) -> Option<Counterexample> {
    let violation_time = failure.shown_by(&plan, &run.judged)?.at - Time::ZERO;
    let injection_times = run.struck.iter().map(|at| at.map(|at| at - Time::ZERO)).collect();
    let phases = run.judged.measures.faults.keys().filter_map(|&(kind, phase)| Some((kind, phase?))).collect();
    let longest_outage = run.judged.measures.outages.iter().max_by_key(|outage| outage.duration);
    let outage_cause = longest_outage.filter(|_| failure.invariant == Invariant::Budget).map(|outage| outage.cause);
    Some(Counterexample { plan, violation_time, outage_cause, injection_times, phases })
}
