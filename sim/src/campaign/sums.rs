//! A figure that each run has, kept so that two campaigns' means can be compared.

use serde::{Deserialize, Serialize};

/// Whole numbers, so that merging in any order gives the same result. A run that is left out counts zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sums {
    pub sum: u64,
    #[serde(with = "digits")]
    pub squares: u128,
}

impl Sums {
    pub fn add(&mut self, figure: u64) {
        self.merge(Self { sum: figure, squares: u128::from(figure).pow(2) });
    }

    pub fn merge(&mut self, other: Self) {
        self.sum = self.sum.saturating_add(other.sum);
        self.squares = self.squares.saturating_add(other.squares);
    }

    pub fn mean(self, runs: u64) -> f64 {
        self.sum as f64 / runs.max(1) as f64
    }

    pub fn variance(self, runs: u64) -> f64 {
        (self.squares as f64 - self.sum as f64 * self.mean(runs)).max(0.0) / (runs.max(2) - 1) as f64
    }
}

/// Text, since few readers of JSON take a number this large.
mod digits {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(number: &u128, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u128, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
