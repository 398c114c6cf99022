//! The two kinds of time. Leases rest on [`Monotonic`] alone; [`Wall`] may step by any amount.

use std::ops::{Add, Sub};
use std::time::Duration;

pub use baton_consensus::Monotonic;

/// Microseconds since the Unix epoch on one host's wall clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wall(pub i64);

impl Wall {
    #[inline]
    pub fn unix_millis(self) -> i64 {
        self.0.div_euclid(1_000)
    }

    /// Zero for times before 1970.
    #[inline]
    pub fn unix_seconds(self) -> u64 {
        u64::try_from(self.0 / 1_000_000).unwrap_or(0)
    }
}

impl Add<Duration> for Wall {
    type Output = Self;

    #[inline]
    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(i64::try_from(span.as_micros()).unwrap_or(i64::MAX)))
    }
}

impl Sub<Duration> for Wall {
    type Output = Self;

    #[inline]
    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(i64::try_from(span.as_micros()).unwrap_or(i64::MAX)))
    }
}
