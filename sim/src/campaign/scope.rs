//! What a result supports, and what it says nothing about.

use std::collections::BTreeSet;

use baton_engine::probe::Probe;
use strum::VariantArray;

use super::assumptions::OfNitro;
use super::{ScenarioResult, Summary, Tally, Verdict};
use crate::check::Invariant;
use crate::nitro::Version;
use crate::plan::{ActionKind, Assumption};

/// Fewer effective runs than this bound nothing worth stating.
const ENOUGH_FOR_A_BOUND: u64 = 100;

impl Summary {
    /// The subjects that ran, sorted by name. If nothing ran, those that would have.
    pub fn subjects(&self) -> Vec<&str> {
        let mut names: BTreeSet<_> = self.scenarios.iter().flat_map(|result| &result.subjects).collect();
        if names.is_empty() {
            names.extend(self.scenarios.iter().map(|result| &result.subject));
        }
        names.into_iter().map(String::as_str).collect()
    }

    /// Notes what each of its probes marks.
    pub fn explain_probes<'a>(&mut self, known: impl Iterator<Item = &'a Probe>) {
        let ours = known.filter(|probe| self.total.probes.contains_key(probe.name));
        self.probe_meanings = ours.map(|probe| (probe.name.to_owned(), probe.about.to_owned())).collect();
    }

    /// Works out the resolved config, `not_covered` and each scenario's bound from the rest.
    pub(super) fn state_scope(&mut self) {
        self.resolved_config = self.setup.overrides.resolved_config();
        self.scenarios.iter_mut().for_each(|scenario| scenario.fails_at_most_one_in = scenario.bound());
        self.not_covered = [self.beyond_the_method(), self.total.gaps()].concat();
    }

    fn beyond_the_method(&self) -> Vec<String> {
        if let Some(live) = self.live() {
            let rest = "Separate machines, faults of clocks and disks, the feed, the parent chain, and other timings.";
            return vec![format!("Short overlaps. {live}"), rest.to_owned()];
        }
        let modelled = self.subjects().iter().any(|subject| subject.parse::<Version>().is_ok());
        let assumed: Vec<_> = if modelled {
            OfNitro::VARIANTS.iter().map(ToString::to_string).collect()
        } else {
            Assumption::VARIANTS.iter().map(ToString::to_string).collect()
        };
        let whose =
            if modelled { "Nitro's assumptions, as inferred from its design" } else { "the engine's assumptions" };
        let assumed = format!("Any promise outside {whose}: {}.", assumed.join("; "));
        let sentences = [
            Some(
                "Real machines. Redis, the network, clocks and disks are models. HTTP, TLS and Sentinel do not run, and \
                 the on-disk store runs only where a scenario asks for it.",
            ),
            modelled
                .then_some("Nitro's Go code. The subject is a model of its coordinator, without the rest of the node."),
            Some("Schedules that were not tried, and nodes or a Redis that lie. This is testing, not proof."),
            Some(&assumed),
        ];
        sentences.into_iter().flatten().map(str::to_owned).collect()
    }
}

impl ScenarioResult {
    /// The rule of three: N clean effective runs put their rate of failure below 3 in N, with 95% confidence. A sweep's
    /// runs are not independent draws, and a run without a verdict is not clean.
    fn bound(&self) -> Option<u64> {
        let clean = self.tally.failed_runs == 0
            && self.cut_short.is_empty()
            && self.not_started.is_empty()
            && self.unrepeatable.runs == 0;
        (clean && self.sweep.is_none() && self.effective_runs >= ENOUGH_FOR_A_BOUND).then_some(self.effective_runs / 3)
    }
}

impl Tally {
    /// The kinds of step that never took effect.
    pub fn unstruck(&self) -> impl Iterator<Item = &'static str> {
        let kinds = ActionKind::VARIANTS.iter().map(<&str>::from);
        kinds.filter(|&kind| self.faults.get(kind).is_none_or(|struck| struck.total == 0))
    }

    fn gaps(&self) -> Vec<String> {
        let untested = Invariant::ALL.iter().filter(|&&each| self.tested(each).verdict == Verdict::NotExercised);
        let unhit = self.probes.iter().filter(|(_, hits)| **hits == 0);
        let gaps = [
            gap("Invariants that were never put to the test", untested.map(|each| each.name()), Invariant::ALL.len()),
            gap("Kinds of fault that never took effect", self.unstruck(), ActionKind::VARIANTS.len()),
            gap("Rare branches that were never reached", unhit.map(|(name, _)| name.as_str()), self.probes.len()),
        ];
        gaps.into_iter().flatten().collect()
    }
}

/// Names what is missing, if that is little enough for a line.
fn gap<'a>(what: &str, missing: impl Iterator<Item = &'a str>, of: usize) -> Option<String> {
    let missing: Vec<_> = missing.collect();
    match missing.len() {
        0 => None,
        1..=6 => Some(format!("{what}: {}.", missing.join(", "))),
        many => Some(format!("{what}: {many} of {of}.")),
    }
}
