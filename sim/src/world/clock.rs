//! A host's two clocks, and the true time at which each will reach a reading.

use std::time::Duration;

use baton_engine::time::{Monotonic, Wall};

use crate::history::Time;

const MILLION: i128 = 1_000_000;
/// The drift of a clock that stands still.
pub const STOPPED: i64 = -1_000_000;
/// The wall time at which every run starts: 2026-01-01, in microseconds.
const EPOCH: i64 = 1_767_225_600_000_000;

pub fn nanos(span: Duration) -> u64 {
    (Time::ZERO + span).0
}

/// Counts nanoseconds at a rate that changes now and then.
#[derive(Clone, Copy, Debug, Default)]
struct Oscillator {
    since: Time,
    reading_then: u64,
    ppm: i64,
}

impl Oscillator {
    #[inline]
    fn read(&self, now: Time) -> u64 {
        let elapsed = now.0 - self.since.0;
        if self.ppm == 0 {
            return self.reading_then + elapsed;
        }
        self.reading_then + (i128::from(elapsed) * (MILLION + i128::from(self.ppm)) / MILLION) as u64
    }

    /// The first moment at which it reads at least `reading`, if its rate stays.
    #[inline]
    fn reaches(&self, reading: u64) -> Time {
        let ahead = reading.saturating_sub(self.reading_then);
        let wait = match self.ppm {
            _ if ahead == 0 => 0,
            0 => ahead,
            STOPPED => u64::MAX,
            ppm => {
                let wait = (u128::from(ahead) * MILLION as u128).div_ceil((MILLION + i128::from(ppm)) as u128);
                u64::try_from(wait).unwrap_or(u64::MAX)
            }
        };
        Time(self.since.0.saturating_add(wait))
    }

    fn retune(&mut self, now: Time, ppm: i64) {
        if ppm != self.ppm {
            *self = Self { since: now, reading_then: self.read(now), ppm: ppm.max(STOPPED) };
        }
    }
}

/// How far a host's clocks are from true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skew {
    pub step_micros: i64,
    pub wall_ppm: i64,
    pub monotonic_ppm: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Clocks {
    monotonic: Oscillator,
    wall: Oscillator,
    skew: Skew,
}

impl Clocks {
    #[inline]
    pub fn monotonic(&self, now: Time) -> Monotonic {
        Monotonic(self.monotonic.read(now))
    }

    #[inline]
    pub fn wall(&self, now: Time) -> Wall {
        Wall(EPOCH + self.skew.step_micros + (self.wall.read(now) / 1_000) as i64)
    }

    #[inline]
    pub fn when_monotonic(&self, deadline: Monotonic) -> Time {
        self.monotonic.reaches(deadline.0)
    }

    #[inline]
    pub fn when_wall(&self, deadline: Wall) -> Time {
        let micros = u64::try_from(deadline.0.saturating_sub(EPOCH + self.skew.step_micros)).unwrap_or(0);
        self.wall.reaches(micros.saturating_mul(1_000))
    }

    /// How many microseconds the wall clock is ahead of a true one.
    pub fn wall_error(&self, now: Time) -> i64 {
        self.wall(now).0 - Self::default().wall(now).0
    }

    pub fn skew(&self) -> Skew {
        self.skew
    }

    pub fn set_skew(&mut self, now: Time, skew: Skew) {
        self.skew = skew;
        self.wall.retune(now, skew.wall_ppm);
        self.monotonic.retune(now, skew.monotonic_ppm);
    }

    /// A new process's monotonic clock has nothing to do with the last one's.
    pub fn restart_monotonic(&mut self, now: Time, reading: Monotonic) {
        self.monotonic = Oscillator { since: now, reading_then: reading.0, ..self.monotonic };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_deadline_is_reached_at_exactly_the_stated_moment(
            ppm in prop_oneof![Just(0), -999_999..3_000_000i64],
            step_micros in -1i64 << 50..1 << 50,
            since in 0..1u64 << 40,
            ahead in 1_000..1u64 << 36,
        ) {
            let (mut clocks, since, ahead) = (Clocks::default(), Time(since), Duration::from_nanos(ahead));
            clocks.set_skew(since, Skew { step_micros, wall_ppm: ppm, monotonic_ppm: ppm });
            let (monotonic, wall) = (clocks.monotonic(since) + ahead, clocks.wall(since) + ahead);
            let due = clocks.when_monotonic(monotonic);
            prop_assert!(clocks.monotonic(Time(due.0 - 1)) < monotonic && monotonic <= clocks.monotonic(due));
            let due = clocks.when_wall(wall);
            prop_assert!(clocks.wall(Time(due.0 - 1)) < wall && wall <= clocks.wall(due));
        }
    }
}
