//! What some runs showed, in a size that does not grow with their number.

use std::collections::BTreeMap;
use std::fmt;
use std::num::ParseIntError;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Distribution, Outages, Sums};
use crate::check::{Cost, Invariant};
use crate::history::Judged;
use crate::plan::Phase;

/// Adding runs or merging tallies in any order gives the same result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub runs: u64,
    /// Runs that broke an invariant, whether or not that was expected.
    pub failed_runs: u64,
    #[serde(rename = "simulated_seconds", with = "seconds")]
    pub simulated: Duration,
    pub digest: Digest,
    pub invariants: BTreeMap<Invariant, Tested>,
    /// Over each run's longest wait for an acknowledgement.
    pub outage_ms: Distribution,
    /// Over every planned handoff, from the last acknowledgement before it to the first after.
    pub handoff_ms: Distribution,
    pub submissions: Submissions,
    #[serde(default, skip_serializing_if = "Outages::is_empty")]
    pub outages: Outages,
    /// How many outages came while progress was not required.
    pub excused_waits: u64,
    /// By a step's verb. One that could have been drawn but never took effect counts zero.
    pub faults: BTreeMap<String, Struck>,
    /// For every probe of the subjects, how many runs hit it.
    pub probes: BTreeMap<String, u64>,
    /// How often a run hit each probe. This and the next leave out what no run had.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub probe_hits: BTreeMap<String, Sums>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub costs: BTreeMap<Cost, Sums>,
}

/// The sum of a hash of each run, so that it depends on no order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Digest(pub u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tested {
    pub verdict: Verdict,
    pub exercised: u64,
    pub violated_runs: u64,
    /// Runs in which its checker stopped before the end. A replay says when and why.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub suspended_runs: u64,
}

/// A later one outweighs an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    #[default]
    NotExercised,
    Held,
    Violated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submissions {
    pub submitted: u64,
    pub acknowledged: u64,
    pub refused: u64,
    pub unknown: u64,
    pub lost: u64,
}

/// How often one kind of step took effect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Struck {
    pub total: u64,
    /// The rest struck a cluster that was in the middle of nothing.
    pub phases: BTreeMap<Phase, u64>,
}

impl Tally {
    /// `seed` and the run's history make its part of the digest.
    pub fn add(&mut self, seed: u64, run: &Judged) {
        let (verdicts, measures) = (&run.verdicts, &run.measures);
        self.runs += 1;
        self.failed_runs += u64::from(!verdicts.violations().is_empty());
        self.simulated += Duration::from_millis(run.ended.0 / 1_000_000);
        self.digest.add(Digest(xxhash_rust::xxh3::xxh3_64_with_seed(&run.digest.to_le_bytes(), seed)));
        for &invariant in Invariant::ALL {
            let tested = Tested::once(verdicts.exercised(invariant), verdicts.violation(invariant).is_some());
            let is_suspended = verdicts.suspensions().iter().any(|suspension| suspension.invariant == invariant);
            self.invariants
                .entry(invariant)
                .or_default()
                .merge(Tested { suspended_runs: is_suspended.into(), ..tested });
        }
        self.outage_ms.add(measures.outage);
        for outage in &measures.outages {
            self.outages.add(seed, outage);
            self.excused_waits += u64::from(!outage.cause.is_progress_required());
        }
        measures.handoff_gaps.iter().for_each(|&gap| self.handoff_ms.add(gap));
        self.submissions.merge(Submissions {
            submitted: measures.submitted,
            acknowledged: measures.acknowledged,
            refused: measures.refused,
            unknown: measures.unknown,
            lost: measures.lost,
        });
        for (&(kind, phase), &count) in &measures.faults {
            let struck = self.faults.entry(kind.to_owned()).or_default();
            struck.total += count;
            phase.into_iter().for_each(|phase| *struck.phases.entry(phase).or_default() += count);
        }
        for (&name, &hits) in &measures.probes {
            *self.probes.entry(name.to_owned()).or_default() += 1;
            self.probe_hits.entry(name.to_owned()).or_default().add(hits);
        }
        for &cost in Cost::VARIANTS.iter().filter(|&&cost| measures.costs[cost] > 0) {
            self.costs.entry(cost).or_default().add(measures.costs[cost]);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        increase(&mut self.runs, other.runs);
        increase(&mut self.failed_runs, other.failed_runs);
        self.simulated = self.simulated.saturating_add(other.simulated);
        self.digest.add(other.digest);
        for (&invariant, &tested) in &other.invariants {
            self.invariants.entry(invariant).or_default().merge(tested);
        }
        self.outage_ms.merge(&other.outage_ms);
        self.handoff_ms.merge(&other.handoff_ms);
        self.submissions.merge(other.submissions);
        self.outages.merge(&other.outages);
        increase(&mut self.excused_waits, other.excused_waits);
        for (kind, theirs) in &other.faults {
            let ours = self.faults.entry(kind.clone()).or_default();
            increase(&mut ours.total, theirs.total);
            add_counts(&mut ours.phases, &theirs.phases);
        }
        add_counts(&mut self.probes, &other.probes);
        add_sums(&mut self.probe_hits, &other.probe_hits);
        add_sums(&mut self.costs, &other.costs);
    }

    pub fn tested(&self, invariant: Invariant) -> Tested {
        self.invariants.get(&invariant).copied().unwrap_or_default()
    }
}

/// Counts may come from a file, so they saturate.
pub(super) fn increase(count: &mut u64, by: u64) {
    *count = count.saturating_add(by);
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

fn add_counts<K: Clone + Ord>(ours: &mut BTreeMap<K, u64>, theirs: &BTreeMap<K, u64>) {
    theirs.iter().for_each(|(key, &count)| increase(ours.entry(key.clone()).or_default(), count));
}

fn add_sums<K: Clone + Ord>(ours: &mut BTreeMap<K, Sums>, theirs: &BTreeMap<K, Sums>) {
    theirs.iter().for_each(|(key, &sums)| ours.entry(key.clone()).or_default().merge(sums));
}

impl Tested {
    fn once(exercised: u64, violated: bool) -> Self {
        let verdict = match (violated, exercised) {
            (true, _) => Verdict::Violated,
            (false, 0) => Verdict::NotExercised,
            (false, _) => Verdict::Held,
        };
        Self { verdict, exercised, violated_runs: violated.into(), suspended_runs: 0 }
    }

    fn merge(&mut self, other: Self) {
        self.verdict = self.verdict.max(other.verdict);
        increase(&mut self.exercised, other.exercised);
        increase(&mut self.violated_runs, other.violated_runs);
        increase(&mut self.suspended_runs, other.suspended_runs);
    }
}

impl Submissions {
    /// Such as "81.1% of 925 submissions (162 refused, 13 unknown, 0 lost)". The share is rounded down.
    pub fn describe_acknowledged(self) -> String {
        let permille = u128::from(self.acknowledged) * 1_000 / u128::from(self.submitted.max(1));
        let [refused, unknown, lost] = [self.refused, self.unknown, self.lost].map(indicatif::HumanCount);
        let submitted = super::counted(self.submitted, "submission");
        format!(
            "{}.{}% of {submitted} ({refused} refused, {unknown} unknown, {lost} lost)",
            permille / 10,
            permille % 10
        )
    }

    fn merge(&mut self, other: Self) {
        increase(&mut self.submitted, other.submitted);
        increase(&mut self.acknowledged, other.acknowledged);
        increase(&mut self.refused, other.refused);
        increase(&mut self.unknown, other.unknown);
        increase(&mut self.lost, other.lost);
    }
}

impl Digest {
    fn add(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl TryFrom<String> for Digest {
    type Error = ParseIntError;

    fn try_from(text: String) -> Result<Self, ParseIntError> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

/// A span as a number of seconds, exact to the millisecond.
pub(super) mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(span: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(span.as_millis() as f64 / 1e3)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        Ok(Duration::from_millis((f64::deserialize(deserializer)? * 1e3).round() as u64))
    }
}
