//! A hash of a whole history that does not depend on word size or byte order.

use std::hash::Hasher;

/// Folds integers by value, one multiplication each. It tells histories apart; it does not resist an attacker.
#[derive(Clone, Debug, Default)]
pub(super) struct Digest(u64);

/// The odd number nearest to 2^64 over the golden ratio.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

impl Hasher for Digest {
    /// Each step is a bijection of the state, so no later event can erase an earlier difference by itself.
    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_add(1).wrapping_mul(SPREAD).rotate_left(29);
    }

    #[inline]
    fn write_u8(&mut self, word: u8) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u16(&mut self, word: u16) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(xxhash_rust::xxh3::xxh3_64(bytes));
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes())
    }
}
