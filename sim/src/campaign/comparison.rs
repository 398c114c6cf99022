//! The record of what a campaign was compared with.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Build, Digest, Summary, counted};

/// With fewer runs on either side, no change in a mean is significant.
const MIN_SIGNIFICANT_RUNS: u64 = 11;
/// The most scenario names in one sentence.
const MAX_LISTED_NAMES: usize = 8;

/// One baseline, and which scenarios had runs in both it and the campaign.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    pub build: Build,
    pub subjects: Vec<String>,
    pub runs: u64,
    pub digest: Digest,
    /// By name. If it is empty, the result is inconclusive.
    pub scenarios: BTreeMap<String, ComparedScenario>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ComparedScenario {
    pub baseline_runs: u64,
    /// Whether the scenario's file differs from the baseline's.
    pub source_changed: bool,
}

impl Comparison {
    pub(super) fn describe_baseline(&self) -> String {
        let (runs, subjects) = (counted(self.runs, "run"), self.subjects.join(", "));
        format!("{runs} of {subjects} by baton {}, digest {}", self.build, self.digest)
    }
}

impl Summary {
    /// Shards that were compared with the same baseline share one record.
    pub(super) fn add_comparison(&mut self, new: Comparison) {
        let is_same = |known: &&mut Comparison| (&known.build, known.digest) == (&new.build, new.digest);
        match self.baselines.iter_mut().find(is_same) {
            Some(known) => known.scenarios.extend(new.scenarios),
            None => self.baselines.push(new),
        }
    }

    /// For each baseline that matched a scenario, a paragraph on what was and was not compared.
    pub fn describe_comparisons(&self) -> Vec<String> {
        let matched = self.baselines.iter().filter(|comparison| !comparison.scenarios.is_empty());
        matched.map(|comparison| self.describe_comparison(comparison)).collect()
    }

    fn describe_comparison(&self, comparison: &Comparison) -> String {
        let format_names = |label: &str, is_listed: fn(u64, Option<&ComparedScenario>) -> bool| {
            let listed =
                self.scenarios.iter().filter(|now| is_listed(now.tally.runs, comparison.scenarios.get(&now.name)));
            let names: Vec<_> = listed.map(|result| result.name.as_str()).collect();
            let (shown, omitted) = names.split_at(names.len().min(MAX_LISTED_NAMES));
            let suffix = if omitted.is_empty() { String::new() } else { format!(" and {} more", omitted.len()) };
            if shown.is_empty() { String::new() } else { format!(" {label}: {}{suffix}.", shown.join(", ")) }
        };
        [
            format!("The baseline is {}.", comparison.describe_baseline()),
            format_names("Compared", |_, compared| compared.is_some()),
            format_names("Not compared", |_, compared| compared.is_none()),
            format_names("Edited since the baseline", |_, compared| compared.is_some_and(|each| each.source_changed)),
            format_names("Too few runs to compare means", |runs, compared| {
                compared.is_some_and(|each| runs.min(each.baseline_runs) < MIN_SIGNIFICANT_RUNS)
            }),
        ]
        .concat()
    }
}
