//! Values that a scenario gives as `[least, most]`, and that each seed draws.
//!
//! A [`File`] holds the minimum of each range in the typed field, and the range in [`File::ranges`]. Values are replaced
//! through the file's serialized form, so any time or number can be a range without code of its own.

use baton_engine::config::duration;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::error::Complaint;
use super::file::File;

/// The bounds of a [`Kind::Decimal`] count in this fraction of 1.
pub(super) const DECIMAL_SCALE: f64 = 1e9;
/// The coarsest resolution of a time or a decimal: 1 ms, or 0.001.
const MAX_RESOLUTION: u64 = 1_000_000;
/// A narrower range gets a finer resolution, so that it has at least this many values.
const MIN_VALUE_COUNT: u64 = 1_000;
/// Keeps these streams apart from the numbered ones, from which `[random]` and a run draw.
const STREAM_FLAG: u64 = 1 << 63;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Range {
    /// The keys and indexes that lead to the value in a serialized [`File`].
    pub path: Vec<String>,
    pub kind: Kind,
    pub min: i64,
    pub max: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Integer,
    Decimal,
    /// In nanoseconds.
    Time,
    /// A time in a config, which allows no value between 0 and 1 ms.
    ConfigTime,
}

impl Range {
    fn get_key(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// Each range has its own stream, so changing one leaves the draws of the others as they were.
    fn draw_value(&self, seed: u64) -> i64 {
        let width = self.max.abs_diff(self.min);
        let resolution = match self.kind {
            Kind::Integer => 1,
            Kind::ConfigTime => MAX_RESOLUTION,
            Kind::Decimal | Kind::Time => 10u64.pow((width / MIN_VALUE_COUNT).clamp(1, MAX_RESOLUTION).ilog10()),
        };
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(STREAM_FLAG | xxh3_64(self.path.join(".").as_bytes()));
        self.min.saturating_add_unsigned(rng.random_range(0..=width / resolution) * resolution)
    }

    /// `value`, which is in the unit of the bounds, as a scenario writes it.
    pub fn format_value<T: From<i64> + From<f64> + From<String>>(&self, value: i64) -> T {
        match self.kind {
            Kind::Integer => value.into(),
            Kind::Decimal => (value as f64 / DECIMAL_SCALE).into(),
            Kind::Time | Kind::ConfigTime => duration::format_signed(value).into(),
        }
    }
}

impl File {
    /// A copy in which each range is replaced by the value that `seed` draws.
    pub fn draw_ranges(&self, seed: u64) -> Self {
        self.replace_ranges(|range| range.draw_value(seed)).expect("validation covers every value of a range")
    }

    /// Runs `check` on copies of the file that have each range at one of its ends.
    ///
    /// Every constraint on a scenario is monotonic in each value. So it is enough to try all ranges at one end with the
    /// ranges of any one key at the other, which covers each pair of keys, and the combination with the most steps and
    /// messages.
    pub fn check_range_ends(&self, check: impl Fn(&mut Self) -> Result<(), Complaint>) -> Result<(), Complaint> {
        if self.ranges.is_empty() {
            return Ok(());
        }
        let check_ends = |is_max: &dyn Fn(&str) -> bool| {
            let file = self.replace_ranges(|range| if is_max(range.get_key()) { range.max } else { range.min });
            check(&mut file.map_err(|error| Complaint::about("", error.to_string()))?)
        };
        check_ends(&|_| true)?;
        check_ends(&|key| !matches!(key, "at" | "every"))?;
        let keys: std::collections::BTreeSet<_> = self.ranges.iter().map(Range::get_key).collect();
        keys.into_iter().try_for_each(|opposite| {
            check_ends(&|key| key == opposite)?;
            check_ends(&|key| key != opposite)
        })
    }

    fn replace_ranges(&self, choose_value: impl Fn(&Range) -> i64) -> Result<Self, serde_json::Error> {
        let mut root = serde_json::to_value(self)?;
        for range in &self.ranges {
            let field = range.path.iter().fold(&mut root, |parent: &mut Value, key| match key.parse::<usize>() {
                Ok(index) if parent.is_array() => &mut parent[index],
                _ => &mut parent[key],
            });
            *field = range.format_value(choose_value(range));
        }
        serde_json::from_value(root)
    }
}
