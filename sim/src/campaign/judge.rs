//! Whether results amount to a pass, a failure, or neither.

use std::cmp::Reverse;

use super::{Build, Finding, IncompleteRuns, Outcome, Part, ScenarioResult, Setup, Summary, Tally};
use crate::check::Invariant;
use crate::plan::{ActionKind, Budget, Plan};
use crate::scenario::{self, Scenario};

impl Summary {
    pub(super) fn new(
        build: Build,
        setup: Setup,
        parts: Vec<Part>,
        scenarios: Vec<ScenarioResult>,
        mut findings: Vec<Finding>,
    ) -> Self {
        let mut total = Tally::default();
        scenarios.iter().for_each(|result| total.merge(&result.tally));
        findings.sort_by_cached_key(|finding| {
            (finding.expected, finding.standing.clone(), Reverse(finding.runs), finding.case.clone())
        });
        let (doubts, regressions) = (Vec::new(), Vec::new());
        let mut summary = Self {
            format: Self::FORMAT,
            outcome: Outcome::Passed,
            total,
            findings,
            doubts,
            regressions,
            baselines: Vec::new(),
            not_covered: Vec::new(),
            build,
            setup,
            resolved_config: Default::default(),
            parts,
            merged: false,
            scenarios,
            probe_meanings: Default::default(),
            checksum: Default::default(),
        };
        summary.judge();
        summary
    }

    /// Works out the scope, the doubts and the outcome.
    pub(crate) fn judge(&mut self) {
        self.state_scope();
        self.doubts.clear();
        for part in self.parts.iter().filter(|part| part.interrupted) {
            let shard = if part.shard.of() > 1 { format!("Shard {}", part.shard) } else { "The campaign".to_owned() };
            self.doubts.push(format!("{shard} was interrupted."));
        }
        if self.total.runs == 0 {
            self.doubts.push("No run took place.".to_owned());
        }
        for comparison in self.baselines.iter().filter(|comparison| comparison.scenarios.is_empty()) {
            self.doubts.push(format!(
                "Nothing was compared: no scenario has runs both here and in the baseline, which is {}.",
                comparison.describe_baseline()
            ));
        }
        let missing = self.missing_shards();
        // What one shard did not reach, another may. So a lone shard passes, and the merge is judged in full.
        if self.merged {
            self.doubts.extend(missing.iter().map(|shards| format!("Shards are missing: {shards}.")));
        }
        let failed = self.scenarios.iter().any(ScenarioResult::failed);
        for result in &self.scenarios {
            let incomplete = [(&result.cut_short, "cut short"), (&result.not_started, "not started")];
            let mut doubts: Vec<_> = incomplete.iter().filter_map(|(runs, state)| runs.describe(state)).collect();
            if missing.is_empty() && !result.failed() {
                doubts.extend(list_unreached(result, &self.setup));
            }
            self.doubts.extend(doubts.iter().map(|doubt| format!("{}: {doubt}.", result.name)));
        }
        self.outcome = match (failed || !self.regressions.is_empty(), self.doubts.is_empty()) {
            (true, _) => Outcome::Failed,
            (false, false) => Outcome::Inconclusive,
            (false, true) => Outcome::Passed,
        };
    }

    /// For each campaign that is not complete, the shards that it lacks, such as `2/4, 3/4`.
    pub fn missing_shards(&self) -> Vec<String> {
        let firsts = self
            .parts
            .iter()
            .enumerate()
            .filter(|(place, part)| !self.parts[..*place].iter().any(|earlier| earlier.is_sibling(part)));
        let lacking = firsts.map(|(_, first)| {
            let present: std::collections::BTreeSet<_> =
                self.parts.iter().filter(|part| part.is_sibling(first)).map(|part| part.shard.index()).collect();
            let absent = (1..=first.shard.of()).filter(|index| !present.contains(index));
            absent.map(|index| format!("{index}/{}", first.shard.of())).collect::<Vec<_>>().join(", ")
        });
        lacking.filter(|shards| !shards.is_empty()).collect()
    }
}

impl Part {
    /// Whether the two are shards of one campaign.
    pub(super) fn is_sibling(&self, other: &Self) -> bool {
        (&self.scenarios, self.first_seed, self.extent, self.shard.of())
            == (&other.scenarios, other.first_seed, other.extent, other.shard.of())
    }
}

impl ScenarioResult {
    /// Whether it broke an invariant unexpectedly, or a seed gave two histories.
    pub fn failed(&self) -> bool {
        self.unrepeatable.runs > 0 || self.causes.iter().any(|cause| !cause.expected)
    }
}

impl IncompleteRuns {
    fn describe(&self, state: &str) -> Option<String> {
        let (seed, verb) = (self.first_seed?, if self.runs == 1 { "was" } else { "were" });
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        Some(format!("{} {verb} {state}, the first on seed {seed}{reason}", super::counted(self.runs, "run")))
    }
}

/// What the scenario says it tests, and no run reached.
fn list_unreached(result: &ScenarioResult, setup: &Setup) -> Vec<String> {
    let scenario = match Scenario::parse(&result.name, &result.source) {
        Ok(_) if result.tally.runs == 0 => return vec!["it did not run".to_owned()],
        Ok(scenario) => scenario,
        Err(error) => return vec![format!("its text cannot be read ({error})")],
    };
    let (reach, tally, mut doubts) = (scenario.reach(), &result.tally, Vec::new());
    for (place, step) in scenario.required_steps().filter(|(place, _)| !result.steps_reached.contains(place)) {
        doubts.push(format!("step {} never took effect ({})", place + 1, scenario::in_brief(step)));
    }
    let occurred = |pattern: &scenario::Pattern| {
        result.causes.iter().any(|cause| pattern.matches_failure(cause.invariant, &cause.cause, cause.flaw.as_deref()))
    };
    let Plan { subject, budget, .. } = scenario.plan(0, &setup.overrides);
    if budget != Budget::default() && tally.tested(Invariant::Budget).exercised == 0 {
        doubts.push(
            "its budget was never put to the test, because no client submitted anything before healing".to_owned(),
        );
    }
    let absent = scenario.expected_of(&subject).iter().filter(|pattern| !occurred(pattern));
    doubts.extend(absent.map(|pattern| format!("it expects {subject} to violate {pattern}, which no run did")));
    let took_effect = |kind: &ActionKind| tally.faults.get(<&str>::from(kind)).is_some_and(|count| count.total > 0);
    doubts.extend(reach.faults.iter().filter(|kind| !took_effect(kind)).map(|kind| format!("no {kind} took effect")));
    let drawn_kinds = scenario.list_drawn_kinds();
    if !drawn_kinds.is_empty() && !drawn_kinds.iter().any(took_effect) {
        doubts.push("no fault from [random] took effect".to_owned());
    }
    if result.sweep.as_ref().is_some_and(|sweep| sweep.cases == 0 || result.fully_struck == 0) {
        doubts.push("no case of the sweep took effect".to_owned());
    }
    if tally.failed_runs == 0 && tally.submissions.acknowledged == 0 {
        let cause =
            result.list_outages().first().map(|row| format!(": {} ({})", row.cause.describe(), row.describe_longest()));
        doubts.push(format!("no submission was acknowledged in any run{}", cause.unwrap_or_default()));
    }
    let quiet =
        reach.phases.iter().filter(|phase| tally.faults.values().all(|struck| !struck.phases.contains_key(phase)));
    doubts.extend(quiet.map(|phase| format!("no fault struck during a {phase}")));
    let cold = reach.probes.iter().filter(|&probe| tally.probes.get(probe) == Some(&0));
    doubts.extend(cold.map(|probe| format!("the probe {probe} was never hit")));
    let untested = reach.invariants.iter().filter(|&&invariant| tally.tested(invariant).exercised == 0);
    doubts.extend(untested.map(|invariant| format!("{invariant} was never put to the test")));
    doubts
}
