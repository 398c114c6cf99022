//! Where a campaign does worse than an earlier one: what it no longer reaches, what takes longer, and what costs more.
//!
//! Two campaigns are two samples, so a difference counts only if chance is unlikely to explain it.

use std::collections::{BTreeMap, BTreeSet};

use super::{ComparedScenario, Comparison, Distribution, Summary, Sums, Tally, three_figures};
use crate::check::Invariant;

/// A count that drops to zero is a loss if the baseline's rate predicts this many, or one in every other run.
const PREDICTED: f64 = 10.0;
/// A wait may get longer by one part in this many, and by a few milliseconds more.
const TOLERANCE_PARTS: u64 = 5;
const TOLERANCE_MILLIS: u64 = 10;
/// By what factor a mean cost may rise, and a probe's hits rise or fall.
const COST_RISE: f64 = 1.02;
const PROBE_RISE: f64 = 1.2;
const PROBE_FALL: f64 = 2.0;
/// A campaign has thousands of figures, so chance moves one this far in about one campaign in a hundred.
const STANDARD_ERRORS: f64 = 4.5;

impl Summary {
    /// Compares the scenarios that have runs in both, and records which those are. Regressions that are already
    /// recorded stay.
    pub fn compare(&mut self, baseline: &Self) {
        let with_runs = baseline.scenarios.iter().filter(|result| result.tally.runs > 0);
        let earlier: BTreeMap<_, _> = with_runs.map(|result| (&result.name, result)).collect();
        let (mut pairs, mut scenarios) = (Vec::new(), BTreeMap::new());
        for now in self.scenarios.iter().filter(|result| result.tally.runs > 0) {
            let Some(before) = earlier.get(&now.name) else { continue };
            let (baseline_runs, source_changed) = (before.tally.runs, before.source != now.source);
            scenarios.insert(now.name.clone(), ComparedScenario { baseline_runs, source_changed });
            pairs.push((now.name.as_str(), &before.tally, &now.tally));
        }
        let slower = pairs.iter().flat_map(|&(name, before, now)| {
            let waits =
                [("outage", &before.outage_ms, &now.outage_ms), ("handoff", &before.handoff_ms, &now.handoff_ms)];
            waits.into_iter().filter_map(move |(what, before, now)| {
                Some(format!("Slower failover in {name}: the {what} {}.", slowdown(before, now)?))
            })
        });
        let lost = if pairs.is_empty() { Vec::new() } else { lost_coverage(&baseline.total, &self.total) };
        let lost = lost.into_iter().map(|what| format!("Lost coverage: {what}."));
        let costlier = pairs.iter().flat_map(|&(name, before, now)| shifted_means(name, before, now));
        let regressions: Vec<_> = lost.chain(slower).chain(costlier).collect();
        self.add_regressions(regressions);
        self.add_comparison(Comparison {
            build: baseline.build.clone(),
            subjects: baseline.subjects().into_iter().map(str::to_owned).collect(),
            runs: baseline.total.runs,
            digest: baseline.total.digest,
            scenarios,
        });
        self.judge();
    }

    pub(super) fn add_regressions(&mut self, regressions: impl IntoIterator<Item = String>) {
        let mut known: BTreeSet<_> = self.regressions.iter().cloned().collect();
        self.regressions.extend(regressions.into_iter().filter(|regression| known.insert(regression.clone())));
    }
}

fn lost_coverage(before: &Tally, now: &Tally) -> Vec<String> {
    let is_lost = |count_before: u64, count_now: u64| {
        let rate = count_before as f64 / before.runs.max(1) as f64;
        count_now == 0 && (rate * now.runs as f64 >= PREDICTED || rate >= 0.5)
    };
    let mut lost = Vec::new();
    for &invariant in Invariant::ALL {
        if is_lost(before.tested(invariant).exercised, now.tested(invariant).exercised) {
            lost.push(format!("{invariant} is no longer put to the test"));
        }
    }
    for (kind, earlier) in &before.faults {
        let struck = now.faults.get(kind).cloned().unwrap_or_default();
        if is_lost(earlier.total, struck.total) {
            lost.push(format!("{kind} no longer takes effect"));
            continue;
        }
        let phases =
            earlier.phases.iter().filter(|&(phase, &count)| is_lost(count, struck.phases.contains_key(phase).into()));
        lost.extend(phases.map(|(phase, _)| format!("{kind} no longer strikes during a {phase}")));
    }
    // A probe that is no longer listed went away with its code.
    let cold =
        before.probes.iter().filter(|&(name, &runs)| now.probes.get(name).is_some_and(|&hits| is_lost(runs, hits)));
    lost.extend(cold.map(|(name, _)| format!("the probe {name} is no longer hit")));
    lost
}

/// A figure in one campaign, and its number of runs.
#[derive(Clone, Copy)]
struct Sample(Sums, u64);

impl Sample {
    fn of(sums: Option<&Sums>, tally: &Tally) -> Self {
        Self(sums.copied().unwrap_or_default(), tally.runs.max(1))
    }

    /// One for each span that is longer than `millis`, and zero for the rest.
    fn share_over(millis: u64, spans: &Distribution) -> Self {
        let longer = spans.buckets().filter(|&(end, _)| end > millis);
        let sum = longer.fold(0, |sum: u64, (_, count)| sum.saturating_add(count));
        Self(Sums { sum, squares: sum.into() }, spans.count().max(1))
    }

    fn mean(self) -> f64 {
        self.0.mean(self.1)
    }

    /// The error is the larger of two: the pooled one is right for counts of rare things and for samples that happen
    /// not to vary, and the separate ones for samples of unequal size.
    fn exceeds(self, other: Self, factor: f64) -> bool {
        let mut both = self.0;
        both.merge(other.0);
        let (ours, theirs) = (self.1 as f64, other.1 as f64);
        let pooled = both.variance(self.1.saturating_add(other.1)) * (1.0 / ours + 1.0 / theirs);
        let separate = self.0.variance(self.1) / ours + other.0.variance(other.1) / theirs;
        let error = pooled.max(separate).sqrt();
        self.mean() > other.mean() * factor && self.mean() - other.mean() > STANDARD_ERRORS * error
    }
}

fn shifted_means(scenario: &str, before: &Tally, now: &Tally) -> Vec<String> {
    if before.costs.is_empty() {
        return Vec::new();
    }
    let change = |old: Sample, new: Sample| {
        format!("went from {} to {} a run", three_figures(old.mean()), three_figures(new.mean()))
    };
    let costs = now.costs.iter().filter_map(|(cost, sums)| {
        let (old, new) = (Sample::of(before.costs.get(cost), before), Sample::of(Some(sums), now));
        new.exceeds(old, COST_RISE).then(|| format!("Higher cost in {scenario}: {cost} {}.", change(old, new)))
    });
    let probes = now.probes.keys().filter(|&name| before.probes.contains_key(name)).filter_map(|name| {
        let [old, new] = [before, now].map(|tally| Sample::of(tally.probe_hits.get(name), tally));
        let has_moved = new.exceeds(old, PROBE_RISE) || old.exceeds(new, PROBE_FALL);
        has_moved.then(|| format!("Other path in {scenario}: hits of the probe {name} {}.", change(old, new)))
    });
    costs.chain(probes).collect()
}

fn slowdown(before: &Distribution, now: &Distribution) -> Option<String> {
    [50, 99].into_iter().find_map(|percent| {
        let earlier = before.percentile(percent);
        let limit = earlier.saturating_add(earlier / TOLERANCE_PARTS + TOLERANCE_MILLIS);
        let [old, new] = [before, now].map(|spans| Sample::share_over(limit, spans));
        let later = now.percentile(percent);
        (before.count() > 0 && later > limit && new.exceeds(old, 1.0))
            .then(|| format!("at p{percent} rose from {earlier} ms to {later} ms"))
    })
}
