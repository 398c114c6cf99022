//! What is left to the seed. Each kind of draw has its own stream, so removing a fault leaves the load as it was.

use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::plan::Between;

pub struct Chance {
    pub load: Dice,
    pub parent_chain: Dice,
    /// Links and disks.
    pub latency: Dice,
    pub faults: Dice,
    /// What subjects draw for themselves.
    pub subjects: Dice,
}

impl Chance {
    pub fn new(seed: u64) -> Self {
        let stream = |number: u64| {
            let mut generator = ChaCha8Rng::seed_from_u64(seed);
            // The low streams are for drawing the plan.
            generator.set_stream(1 << 32 | number);
            Dice(generator)
        };
        Self { load: stream(0), parent_chain: stream(1), latency: stream(2), faults: stream(3), subjects: stream(4) }
    }
}

pub struct Dice(ChaCha8Rng);

impl Dice {
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Zero if `bound` is. It always takes one draw, of 32 bits, which is fine enough for any span or list here.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.0.next_u32()) * u128::from(bound)) >> 32) as u64
    }

    #[inline]
    pub fn place(&mut self, length: usize) -> usize {
        self.below(length as u64) as usize
    }

    #[inline]
    pub fn between(&mut self, range: Between<u64>) -> u64 {
        range.min + self.below(range.max.saturating_sub(range.min) + 1)
    }

    /// The wait for the next of `rate` arrivals a second. It is even, because logarithms differ between platforms.
    #[inline]
    pub fn gap(&mut self, rate: f64) -> Duration {
        Duration::from_nanos(self.below((2e9 / rate) as u64).max(1))
    }
}
