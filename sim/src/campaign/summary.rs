//! What a campaign found: the content of `summary.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::tally::seconds;
use super::{Comparison, Digest, Extent, Finding, Seeds, Shard, Tally};
use crate::backend::BackendKind;
use crate::check::Invariant;
use crate::plan::Settings;
use crate::scenario::Overrides;
use crate::sweep::Coverage;
use crate::world::Options;

/// It holds all that is needed to run the campaign again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub format: u32,
    pub outcome: Outcome,
    /// Over every scenario.
    #[serde(flatten)]
    pub total: Tally,
    pub findings: Vec<Finding>,
    /// Why the result is inconclusive, a sentence each.
    pub doubts: Vec<String>,
    /// Where it does worse than a baseline, a sentence each.
    pub regressions: Vec<String>,
    /// The baselines that it was compared with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub baselines: Vec<Comparison>,
    /// What the result says nothing about, a sentence each.
    pub not_covered: Vec<String>,
    pub build: Build,
    pub setup: Setup,
    /// The timings of `setup`, with the defaults filled in.
    pub resolved_config: Settings,
    /// The campaigns and shards that were merged into this.
    pub parts: Vec<Part>,
    /// Whether it is the result of a merge, and so is meant to have every shard.
    pub merged: bool,
    pub scenarios: Vec<ScenarioResult>,
    /// What each probe marks.
    pub probe_meanings: BTreeMap<String, String>,
    /// A hash of all the rest, as it was written.
    pub checksum: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    /// Every violation was expected, and every expected one occurred.
    Passed,
    Failed,
    Inconclusive,
}

/// Which program ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    pub version: String,
    /// After a `+` comes a hash of the changes that were not committed.
    pub commit: String,
}

/// What applies to every scenario of a campaign.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    #[serde(flatten)]
    pub overrides: Overrides,
    pub backend: BackendKind,
}

/// One call of `baton run`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub scenarios: Vec<String>,
    pub first_seed: u64,
    pub extent: Extent,
    pub shard: Shard,
    /// Whether it was stopped from outside before it had run every seed.
    pub interrupted: bool,
    /// If it was a call of `baton live`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<super::Sampling>,
    /// The command that runs the same seeds again.
    pub command: String,
    pub jobs: usize,
    #[serde(rename = "elapsed_seconds", with = "seconds")]
    pub elapsed: Duration,
    #[serde(rename = "cpu_seconds", with = "seconds")]
    pub cpu: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScenarioResult {
    pub name: String,
    pub about: String,
    /// The scenario's default subject or, if every node overrides that, the first node's.
    pub subject: String,
    /// Every subject that some node ran.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub subjects: BTreeSet<String>,
    /// Each is one of `runs`, or of `not_started`.
    pub seeds: Vec<Seeds>,
    #[serde(flatten)]
    pub tally: Tally,
    pub causes: Vec<Cause>,
    /// The places, from 0, of the scripted steps that took effect in some run.
    pub steps_reached: BTreeSet<usize>,
    /// The runs in which every step took effect.
    pub fully_struck: u64,
    /// Those of `fully_struck` that had a fault and an acknowledged submission.
    #[serde(default)]
    pub effective_runs: u64,
    /// With 95% confidence, fewer than one in this many runs like `effective_runs` fail. Only if all runs were clean.
    pub fails_at_most_one_in: Option<u64>,
    /// If it is a sweep, whose seeds are the numbers of its cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep: Option<Coverage>,
    /// Runs that met a limit of the simulator before they had settled.
    pub cut_short: IncompleteRuns,
    /// Seeds whose plans the simulator refused.
    #[serde(default, skip_serializing_if = "IncompleteRuns::is_empty")]
    pub not_started: IncompleteRuns,
    /// How many runs were repeated to check that a seed names one history.
    pub repeated: u64,
    /// The repeated runs that differed.
    pub unrepeatable: Counted,
    /// A few runs, picked by a hash of their seeds.
    pub samples: Vec<Sample>,
    /// The content of the scenario's file.
    pub source: String,
}

/// The runs that broke one invariant for one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    pub invariant: Invariant,
    pub cause: String,
    /// The known flaw that they are instances of.
    pub flaw: Option<String>,
    /// Whether the scenario expects or allows it.
    pub expected: bool,
    #[serde(flatten)]
    pub seen: Counted,
}

/// How many runs did something, and the lowest seed among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counted {
    pub runs: u64,
    pub first_seed: Option<u64>,
}

/// Runs that gave no verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IncompleteRuns {
    pub runs: u64,
    pub first_seed: Option<u64>,
    /// Why the run of `first_seed` gave none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub seed: u64,
    /// Of that run's history.
    pub digest: Digest,
}

impl Summary {
    pub const FORMAT: u32 = 1;
    pub const FILE: &str = "summary.json";
}

impl ScenarioResult {
    pub fn count_seeds(&self) -> u64 {
        self.seeds.iter().map(|seeds| seeds.count).fold(0, u64::saturating_add)
    }
}

impl IncompleteRuns {
    pub fn is_empty(&self) -> bool {
        self.runs == 0
    }
}

impl Build {
    pub fn this() -> Self {
        Self { version: env!("CARGO_PKG_VERSION").to_owned(), commit: env!("BATON_COMMIT").to_owned() }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.version, self.commit)
    }
}

impl Setup {
    /// For a run that keeps nothing.
    pub fn options(&self) -> Options {
        Options { backend: self.backend, ..Options::default() }
    }
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Inconclusive => 3,
        }
    }
}
