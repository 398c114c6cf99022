//! One scenario's results as they come in, in any order and on any thread.

use std::collections::BTreeMap;

use super::explain::{Example, Observation};
use super::tally::increase;
use super::{Cause, Counted, Digest, IncompleteRuns, Sample, ScenarioResult, Seeds};
use crate::plan::{Action, ActionKind, Plan};
use crate::scenario::Scenario;
use crate::shrink::Failure;
use crate::world::{Run, SetupError, Subjects};

/// How many runs' digests a summary keeps for each scenario.
const SAMPLES: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Gathered {
    pub result: ScenarioResult,
    /// The simulated work of its runs, as the shrinker measures it.
    pub work: u64,
    examples: BTreeMap<Failure, (Merit, Observation)>,
}

/// How good an example a run makes. The least is best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// Another invariant broke first.
    is_echo: bool,
    faults: usize,
    nodes: usize,
    seed: u64,
}

/// An order of seeds that has nothing to do with their own.
pub(super) fn scramble(seed: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes())
}

/// The subject of each node, and of each `replace` step whose index satisfies `took_effect`. It has duplicates.
pub(super) fn list_subjects(plan: &Plan, took_effect: impl Fn(usize) -> bool) -> impl Iterator<Item = &str> {
    let replacements = plan.steps.iter().enumerate().filter_map(move |(index, step)| match &step.action {
        Action::Replace { subject, .. } if took_effect(index) => Some(subject.as_str()),
        _ => None,
    });
    plan.nodes.iter().map(|node| plan.subject_of(node)).chain(replacements)
}

/// The plan's default subject or, if every node overrides that, the first node's.
pub(super) fn get_main_subject(plan: &Plan) -> &str {
    let subjects = || list_subjects(plan, |_| false);
    subjects().find(|&subject| subject == plan.subject).or_else(|| subjects().next()).unwrap_or(&plan.subject)
}

/// Whether some step does more than add load.
pub(super) fn has_fault(plan: &Plan) -> bool {
    let is_load = |kind| matches!(kind, ActionKind::Submit | ActionKind::Delayed | ActionKind::Finalize);
    plan.steps.iter().any(|step| !is_load(step.action.kind()))
}

impl Gathered {
    /// With a zero for every fault and probe that the scenario could reach. `plan` is any of its plans.
    pub fn blank(scenario: &Scenario, plan: &Plan, subjects: &Subjects) -> Self {
        let mut result = ScenarioResult {
            name: scenario.name.clone(),
            about: scenario.about().to_owned(),
            subject: get_main_subject(plan).to_owned(),
            source: scenario.source(),
            ..ScenarioResult::default()
        };
        result.tally.faults.extend(scenario.fault_kinds().iter().map(|kind| (kind.to_string(), Default::default())));
        let profiles = list_subjects(plan, |_| true).filter_map(|name| subjects.get(name));
        let probes = profiles.flat_map(|profile| profile.probes);
        result.tally.probes.extend(probes.chain(scenario.application_probes()).map(|probe| (probe.name.to_owned(), 0)));
        Self { result, ..Self::default() }
    }

    /// Like [`Gathered::add`], but also counts a plan that the simulator refused.
    pub fn add_result(
        &mut self,
        scenario: &Scenario,
        seed: u64,
        plan: &Plan,
        result: &Result<Run, SetupError>,
    ) -> bool {
        match result {
            Ok(run) => self.add(scenario, seed, plan, run),
            Err(error) => {
                self.result.not_started.add_run(seed, error.to_string());
                false
            }
        }
    }

    /// Whether the run showed something that the scenario does not expect.
    pub fn add(&mut self, scenario: &Scenario, seed: u64, plan: &Plan, run: &Run) -> bool {
        let (result, judged) = (&mut self.result, &run.judged);
        result.tally.add(seed, judged);
        result
            .steps_reached
            .extend(scenario.required_steps().map(|(place, _)| place).filter(|&place| run.struck[place].is_some()));
        let all_took_effect = run.struck.iter().all(Option::is_some);
        result.fully_struck += u64::from(all_took_effect);
        result.effective_runs += u64::from(all_took_effect && has_fault(plan) && judged.measures.acknowledged > 0);
        for subject in list_subjects(plan, |index| run.struck[index].is_some()) {
            if !result.subjects.contains(subject) {
                result.subjects.insert(subject.to_owned());
            }
        }
        result.add_samples([Sample { seed, digest: Digest(judged.digest) }]);
        if let Some(reason) = &run.cut_short {
            result.cut_short.add_run(seed, reason.clone());
        }
        let (violations, mut unexpected) = (judged.verdicts.violations(), false);
        for (place, violation) in violations.iter().enumerate() {
            let failure = Failure::of(plan, judged, violation);
            let expected = scenario.tolerates_failure(&plan.subject, &failure);
            self.result.add_cause(&Cause {
                invariant: failure.invariant,
                cause: failure.cause.clone(),
                flaw: failure.flaw.map(str::to_owned),
                expected,
                seen: Counted::once(seed),
            });
            let faults = run.struck.iter().flatten().count();
            let merit = Merit { is_echo: place > 0, faults, nodes: plan.nodes.len(), seed };
            self.add_example(failure, merit, Observation::new(plan, run, violation.invariant));
            unexpected |= !expected;
        }
        unexpected
    }

    pub fn add_repeat(&mut self, seed: u64, same: bool) {
        self.result.repeated += 1;
        if !same {
            self.result.unrepeatable.merge(Counted::once(seed));
        }
    }

    fn add_example(&mut self, failure: Failure, merit: Merit, observation: Observation) {
        if self.examples.get(&failure).is_none_or(|(best, _)| merit < *best) {
            self.examples.insert(failure, (merit, observation));
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.result.merge(&other.result);
        increase(&mut self.work, other.work);
        other
            .examples
            .into_iter()
            .for_each(|(failure, (merit, observation))| self.add_example(failure, merit, observation));
    }

    /// One run for each origin of failures, and more where an invariant would otherwise have no finding. A failure that
    /// only ever followed another is no origin, unless it is a known flaw.
    pub fn select_examples(&self) -> Vec<(Example, &Observation)> {
        let mut ranked: Vec<_> = self.examples.iter().zip(&self.result.causes).collect();
        ranked.sort_by_key(|((_, (merit, _)), cause)| (merit.is_echo, std::cmp::Reverse(cause.seen.runs)));
        let mut chosen: Vec<(Example, _)> = Vec::new();
        for ((failure, (merit, observation)), cause) in ranked {
            let alike =
                || chosen.iter().filter(|(other, _)| other.expected == cause.expected).map(|(other, _)| &other.failure);
            let is_origin = !merit.is_echo || failure.flaw.is_some();
            let new_origin = is_origin && alike().all(|other| other.origin() != failure.origin());
            if new_origin || alike().all(|other| other.invariant != failure.invariant) {
                let (seed, runs) = (merit.seed, cause.seen.runs);
                chosen.push((Example { failure: failure.clone(), seed, runs, expected: cause.expected }, observation));
            }
        }
        chosen
    }
}

impl ScenarioResult {
    /// Takes in the results of other seeds.
    pub(super) fn merge(&mut self, other: &Self) {
        self.tally.merge(&other.tally);
        other.causes.iter().for_each(|cause| self.add_cause(cause));
        self.steps_reached.extend(&other.steps_reached);
        increase(&mut self.fully_struck, other.fully_struck);
        increase(&mut self.effective_runs, other.effective_runs);
        self.subjects.extend(other.subjects.iter().cloned());
        self.cut_short.merge(&other.cut_short);
        self.not_started.merge(&other.not_started);
        increase(&mut self.repeated, other.repeated);
        self.unrepeatable.merge(other.unrepeatable);
        self.add_samples(other.samples.iter().copied());
        self.seeds.extend(&other.seeds);
        self.seeds.retain(|seeds| seeds.count > 0);
        self.seeds.sort();
        if let Some(whole) = Seeds::joined(&self.seeds) {
            self.seeds = vec![whole];
        }
    }

    /// Keeps them in the order of [`Failure`].
    fn add_cause(&mut self, new: &Cause) {
        fn key(cause: &Cause) -> impl Ord {
            (cause.invariant, &cause.cause, &cause.flaw)
        }
        match self.causes.binary_search_by(|cause| key(cause).cmp(&key(new))) {
            Ok(place) => self.causes[place].seen.merge(new.seen),
            Err(place) => self.causes.insert(place, new.clone()),
        }
    }

    fn add_samples(&mut self, samples: impl IntoIterator<Item = Sample>) {
        for sample in samples {
            let place = self.samples.partition_point(|kept| scramble(kept.seed) < scramble(sample.seed));
            self.samples.insert(place, sample);
            self.samples.truncate(SAMPLES);
        }
    }
}

impl Counted {
    fn once(seed: u64) -> Self {
        Self { runs: 1, first_seed: Some(seed) }
    }

    fn merge(&mut self, other: Self) {
        increase(&mut self.runs, other.runs);
        self.first_seed = self.first_seed.into_iter().chain(other.first_seed).min();
    }
}

impl IncompleteRuns {
    fn add_run(&mut self, seed: u64, reason: String) {
        self.merge(&Self { runs: 1, first_seed: Some(seed), reason: Some(reason) });
    }

    fn merge(&mut self, other: &Self) {
        increase(&mut self.runs, other.runs);
        if other.first_seed.is_some_and(|seed| self.first_seed.is_none_or(|first_seed| seed < first_seed)) {
            (self.first_seed, self.reason) = (other.first_seed, other.reason.clone());
        }
    }
}
