//! Draws in whole numbers alone, so that a seed means the same on every platform.

use std::time::Duration;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Keeps these streams apart from those that a run draws from.
const FIRST_STREAM: u64 = 1 << 40;

pub(super) struct Dice(pub ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(FIRST_STREAM + stream);
        Self(generator)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.0.random_ratio(chance, 100)
    }

    /// Evenly, both ends included.
    pub fn between(&mut self, least: u64, most: u64) -> u64 {
        self.0.random_range(least..=most.max(least))
    }

    /// Each doubling from `least` to `most` is as likely as the next.
    pub fn scaled(&mut self, least: u64, most: u64) -> u64 {
        let (least, most) = (least.max(1), most.max(least).max(1));
        let low = least << self.between(0, ((most - 1) / least).max(1).ilog2().into());
        self.between(low, low.saturating_mul(2).min(most))
    }

    /// As [`Dice::scaled`], in milliseconds.
    pub fn millis(&mut self, least: u64, most: u64) -> Duration {
        Duration::from_millis(self.scaled(least, most))
    }

    pub fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).expect("there is a choice").clone()
    }

    /// Each choice comes with its weight.
    pub fn weighted<T: Clone>(&mut self, choices: &[(u32, T)]) -> T {
        choices.choose_weighted(&mut self.0, |choice| choice.0).expect("a choice has weight").1.clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}
