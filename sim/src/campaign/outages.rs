//! The outages of many runs, by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::tally::increase;
use super::{ScenarioResult, Summary, counted};
use crate::check::{Outage, OutageCause};
use crate::story::rounded;

/// Every outage of a second or more. Adding runs or merging in any order gives the same result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Outages(pub BTreeMap<OutageCause, OutageGroup>);

/// The outages that have one cause.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutageGroup {
    pub count: u64,
    pub total_ms: u64,
    pub longest: OutageExample,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutageExample {
    pub duration_ms: u64,
    pub seed: u64,
    pub start_ms: u64,
    /// The last faults up to its start.
    pub faults: String,
}

impl Outages {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, seed: u64, outage: &Outage) {
        let (duration_ms, start_ms) = (outage.duration.as_millis() as u64, outage.start.0 / 1_000_000);
        let longest = OutageExample { duration_ms, seed, start_ms, faults: outage.faults.clone() };
        self.merge_group(outage.cause, &OutageGroup { count: 1, total_ms: duration_ms, longest });
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&cause, group)| self.merge_group(cause, group));
    }

    fn merge_group(&mut self, cause: OutageCause, other: &OutageGroup) {
        let group = self.0.entry(cause).or_default();
        increase(&mut group.count, other.count);
        increase(&mut group.total_ms, other.total_ms);
        if other.longest.get_rank() > group.longest.get_rank() {
            group.longest = other.longest.clone();
        }
    }
}

impl OutageExample {
    /// A total order, so that the example does not depend on the order of the runs.
    fn get_rank(&self) -> impl Ord {
        (self.duration_ms, Reverse(self.seed), Reverse(self.start_ms), &self.faults)
    }
}

/// The outages of one cause, with the scenario that had the longest.
pub struct OutageRow<'a> {
    pub cause: OutageCause,
    pub group: &'a OutageGroup,
    pub scenario: &'a str,
}

impl OutageRow<'_> {
    pub fn describe_requirement(&self) -> &'static str {
        if self.cause.is_progress_required() { "required" } else { "not required" }
    }

    pub fn describe_longest(&self) -> String {
        let OutageExample { duration_ms, seed, start_ms, ref faults } = self.group.longest;
        let [duration, start] = [duration_ms, start_ms].map(|millis| rounded(Duration::from_millis(millis)));
        let faults = if faults.is_empty() { String::new() } else { format!(", after: {faults}") };
        format!("{duration} from {start} in seed {seed} of {}{faults}", self.scenario)
    }
}

impl fmt::Display for OutageRow<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, requirement) = (counted(self.group.count, "outage"), self.describe_requirement());
        let (cause, longest) = (self.cause.describe(), self.describe_longest());
        write!(formatter, "{count} with progress {requirement}: {cause}. The longest is {longest}")
    }
}

fn sort_rows(mut rows: Vec<OutageRow<'_>>) -> Vec<OutageRow<'_>> {
    rows.sort_by_key(|row| Reverse(row.group.longest.duration_ms));
    rows
}

impl ScenarioResult {
    /// Longest first.
    pub fn list_outages(&self) -> Vec<OutageRow<'_>> {
        let groups = self.tally.outages.0.iter();
        sort_rows(groups.map(|(&cause, group)| OutageRow { cause, group, scenario: &self.name }).collect())
    }
}

impl Summary {
    /// Over every scenario, longest first.
    pub fn list_outages(&self) -> Vec<OutageRow<'_>> {
        let create_row = |(&cause, group): (_, _)| {
            let has_longest = |result: &&ScenarioResult| {
                result
                    .tally
                    .outages
                    .0
                    .get(&cause)
                    .is_some_and(|own| own.longest == self.total.outages.0[&cause].longest)
            };
            OutageRow {
                cause,
                group,
                scenario: self.scenarios.iter().find(has_longest).map_or("", |result| &result.name),
            }
        };
        sort_rows(self.total.outages.0.iter().map(create_row).collect())
    }
}
