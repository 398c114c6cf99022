//! Which seeds a campaign runs, and how shards divide them.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::plan::span;

/// How many seeds of each scenario to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extent {
    /// As many as the scenario asks for.
    #[default]
    Usual,
    Seeds(u64),
    /// As many as start within this much real time.
    For(#[serde(with = "span")] Duration),
}

impl Extent {
    pub fn get_time_limit(self) -> Option<Duration> {
        if let Self::For(limit) = self { Some(limit) } else { None }
    }
}

/// One of several equal parts of a campaign. It takes every `of`th seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    of: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("write a shard as I/N, such as 2/4, with I from 1 to N and N at most {}", Shard::MAX)]
pub struct ShardError;

impl Shard {
    pub const WHOLE: Self = Self { index: 1, of: 1 };
    pub const MAX: u32 = 10_000;

    /// Counts from 1.
    pub fn index(self) -> u32 {
        self.index
    }

    pub fn of(self) -> u32 {
        self.of
    }

    /// This shard's part of the `count` seeds from `first` on.
    pub fn share(self, first: u64, count: u64) -> Seeds {
        let (skipped, step) = (u64::from(self.index - 1), u64::from(self.of));
        Seeds { first: first + skipped, count: count.saturating_sub(skipped).div_ceil(step), step }
    }
}

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        let (index, of) = text.split_once('/').ok_or(ShardError)?;
        match (index.trim().parse(), of.trim().parse()) {
            (Ok(index), Ok(of)) if (1..=of).contains(&index) && of <= Self::MAX => Ok(Self { index, of }),
            _ => Err(ShardError),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = ShardError;

    fn try_from(text: String) -> Result<Self, ShardError> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.of)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// `count` seeds, `step` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Seeds {
    pub first: u64,
    pub count: u64,
    pub step: u64,
}

impl Seeds {
    /// The largest seed. JSON readers keep whole numbers up to here exact.
    pub const MAX: u64 = (1 << 53) - 1;

    pub fn nth(self, place: u64) -> Option<u64> {
        (place < self.count).then(|| self.first.saturating_add(place.saturating_mul(self.step)))
    }

    pub fn last(self) -> Option<u64> {
        self.nth(self.count.checked_sub(1)?)
    }

    pub fn iter(self) -> impl Iterator<Item = u64> {
        (0..).map_while(move |place| self.nth(place))
    }

    pub fn contains(self, seed: u64) -> bool {
        let place = seed.checked_sub(self.first).and_then(|offset| offset.checked_div(self.step));
        place.and_then(|place| self.nth(place)) == Some(seed)
    }

    /// The lowest seed that is in both.
    pub fn shared_with(self, other: Self) -> Option<u64> {
        self.intersect(other).map(|common| common.first)
    }

    /// How many seeds are in both.
    pub fn count_common(self, other: Self) -> u64 {
        self.intersect(other).map_or(0, |common| common.count)
    }

    fn intersect(self, other: Self) -> Option<Self> {
        let (sparse, dense) = if self.step >= other.step { (self, other) } else { (other, self) };
        let last = sparse.last()?.min(dense.last()?);
        let start_index = dense.first.saturating_sub(sparse.first).div_ceil(sparse.step.max(1));
        // Remainders modulo `dense.step` repeat, so the first two common seeds lie within two periods.
        let period = if sparse.step == dense.step { 1 } else { dense.step.min(Shard::MAX.into()) };
        let candidates = (0..2 * period).map_while(|offset| sparse.nth(start_index.checked_add(offset)?));
        let mut common = candidates.filter(|&seed| dense.contains(seed));
        let first = common.next()?;
        Some(match common.next().filter(|&second| second > first) {
            Some(second) => Self { first, count: (last - first) / (second - first) + 1, step: second - first },
            None => Self { first, count: 1, step: 1 },
        })
    }

    /// The ranges that remain when `excluded`, a subset of these seeds, is removed. There is at least one.
    pub(super) fn split_around(self, excluded: &BTreeSet<u64>) -> Vec<Self> {
        let (mut ranges, mut rest) = (Vec::new(), self);
        for &seed in excluded {
            let count = (seed - rest.first) / self.step;
            ranges.push(Self { count, ..rest });
            rest = Self { first: seed + self.step, count: rest.count - count - 1, ..self };
        }
        ranges.push(rest);
        ranges.retain(|range| range.count > 0);
        if ranges.is_empty() { vec![Self { count: 0, ..self }] } else { ranges }
    }

    /// The same seeds as one range, if they leave no gap. The parts must not overlap.
    pub fn joined(parts: &[Self]) -> Option<Self> {
        let first = parts.iter().filter_map(|part| part.nth(0)).min()?;
        let last = parts.iter().filter_map(|part| part.last()).max()?;
        let count = parts.iter().try_fold(0u64, |sum, part| sum.checked_add(part.count))?;
        (last - first == count - 1).then_some(Self { first, count, step: 1 })
    }
}

impl fmt::Display for Seeds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.last(), self.step) {
            (None, _) => formatter.write_str("none"),
            (Some(last), _) if last == self.first => write!(formatter, "{last}"),
            (Some(last), 1) => write!(formatter, "{} to {last}", self.first),
            (Some(last), step) => write!(formatter, "{} to {last} in steps of {step}", self.first),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_small_ranges() -> impl Iterator<Item = Seeds> {
        (0..5).flat_map(|first| (0..9).flat_map(move |count| (1..5).map(move |step| Seeds { first, count, step })))
    }

    #[test]
    fn intersection_matches_enumeration() {
        for (left, right) in list_small_ranges().flat_map(|left| list_small_ranges().map(move |right| (left, right))) {
            let expected: Vec<_> = left.iter().filter(|&seed| right.contains(seed)).collect();
            let actual: Vec<_> = left.intersect(right).into_iter().flat_map(Seeds::iter).collect();
            assert_eq!(actual, expected, "{left:?} and {right:?}");
        }
    }

    #[test]
    fn split_removes_exactly_the_excluded_seeds() {
        for seeds in list_small_ranges() {
            let (excluded, expected): (BTreeSet<_>, _) = seeds.iter().partition(|seed| seed % 3 == 0);
            assert!(seeds.split_around(&excluded).into_iter().flat_map(Seeds::iter).eq(expected), "{seeds:?}");
        }
    }
}
