//! Spans of time, counted in a bounded number of buckets.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Milliseconds, each rounded up to three figures. Merging in any order gives the same result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Distribution {
    buckets: BTreeMap<u64, u64>,
    max: u64,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    p50: u64,
    p99: u64,
    max: u64,
    /// Each bucket's upper end, and how many spans it holds.
    buckets: Vec<(u64, u64)>,
}

impl Distribution {
    pub fn add(&mut self, span: Duration) {
        let millis = span.as_nanos().div_ceil(1_000_000) as u64;
        let width = 10u64.pow(millis.max(1).ilog10().saturating_sub(2));
        *self.buckets.entry(millis.next_multiple_of(width)).or_default() += 1;
        self.max = self.max.max(millis);
    }

    pub fn merge(&mut self, other: &Self) {
        for (millis, count) in other.buckets() {
            super::tally::increase(self.buckets.entry(millis).or_default(), count);
        }
        self.max = self.max.max(other.max);
    }

    pub fn count(&self) -> u64 {
        self.buckets.values().fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// Each bucket's upper end in milliseconds and its count, shortest first.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        self.buckets.iter().map(|(&millis, &count)| (millis, count))
    }

    /// The milliseconds that `percent` of the spans do not exceed. Zero if there are none.
    pub fn percentile(&self, percent: u64) -> u64 {
        let mut rank = self.count().saturating_mul(percent).div_ceil(100);
        let reached = self.buckets().find(|&(_, count)| {
            rank = rank.saturating_sub(count);
            rank == 0
        });
        reached.map_or(0, |(millis, _)| millis.min(self.max))
    }

    pub fn max(&self) -> u64 {
        self.max
    }
}

impl From<Stored> for Distribution {
    fn from(stored: Stored) -> Self {
        Self { buckets: stored.buckets.into_iter().collect(), max: stored.max }
    }
}

impl From<Distribution> for Stored {
    fn from(spans: Distribution) -> Self {
        Self {
            p50: spans.percentile(50),
            p99: spans.percentile(99),
            max: spans.max,
            buckets: spans.buckets().collect(),
        }
    }
}
