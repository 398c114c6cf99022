//! Memory accounting, `maxmemory` and eviction.

use xxhash_rust::xxh3::xxh3_64;

use super::observer::Cause;
use super::store::{NEVER, Slot, View};

/// Redis's `maxmemory-samples`.
pub const EVICTION_SAMPLES: usize = 5;
/// Approximates a key's dictionary entry, object header and string headers.
const KEY_OVERHEAD_BYTES: usize = 64;

/// Which keys go first when memory is short, as in `maxmemory-policy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Eviction {
    VolatileLru,
    VolatileTtl,
    VolatileRandom,
    AllkeysLru,
    AllkeysRandom,
}

impl Eviction {
    fn includes_persistent_keys(self) -> bool {
        matches!(self, Self::AllkeysLru | Self::AllkeysRandom)
    }

    pub(super) fn can_evict(self, slot: &Slot) -> bool {
        slot.present && (self.includes_persistent_keys() || slot.deadline != NEVER)
    }

    /// Of a sample, the key with the lowest rank is evicted.
    pub(super) fn rank_slot(self, slot: &Slot) -> i128 {
        match self {
            Self::VolatileLru | Self::AllkeysLru => slot.last_used.0.into(),
            Self::VolatileTtl => slot.deadline.into(),
            Self::VolatileRandom | Self::AllkeysRandom => 0,
        }
    }
}

/// Redis's `maxmemory` and `maxmemory-policy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryLimit {
    pub bytes: usize,
    /// `None` is `noeviction`.
    pub policy: Option<Eviction>,
}

/// The bytes that the existing keys occupy.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryUsage {
    pub total: usize,
    /// Of the keys without an expiry.
    persistent: usize,
}

impl MemoryUsage {
    #[inline]
    fn measure_slot(slot: &Slot) -> Self {
        let total = if slot.present { KEY_OVERHEAD_BYTES + slot.key.len() + slot.value.len() } else { 0 };
        Self { total, persistent: if slot.deadline == NEVER { total } else { 0 } }
    }

    #[inline]
    pub fn add_slot(&mut self, slot: &Slot) {
        let usage = Self::measure_slot(slot);
        self.total += usage.total;
        self.persistent += usage.persistent;
    }

    #[inline]
    pub fn remove_slot(&mut self, slot: &Slot) {
        let usage = Self::measure_slot(slot);
        self.total -= usage.total;
        self.persistent -= usage.persistent;
    }

    /// The bytes that `policy` cannot free.
    pub fn count_unevictable(self, policy: Option<Eviction>) -> usize {
        policy.map_or(self.total, |policy| if policy.includes_persistent_keys() { 0 } else { self.persistent })
    }
}

impl View<'_> {
    /// Evicts keys until the usage is within `limit`. False if the policy cannot free enough.
    #[cold]
    pub fn evict_to_limit(&mut self, limit: MemoryLimit) -> bool {
        if let Some(policy) = limit.policy {
            while self.store.usage.total > limit.bytes.max(self.store.usage.count_unevictable(limit.policy)) {
                let samples = [(); EVICTION_SAMPLES].map(|()| self.sample_slot(policy));
                let victim =
                    samples.into_iter().flatten().min_by_key(|&slot| policy.rank_slot(&self.store.slots[slot]));
                self.remove_for(victim.expect("evictable bytes belong to an evictable key"), Cause::Eviction);
            }
        }
        self.store.usage.total <= limit.bytes
    }

    /// The first evictable slot from a pseudorandom index on, as Redis scans from a random hash bucket.
    fn sample_slot(&mut self, policy: Eviction) -> Option<usize> {
        self.store.sample_count += 1;
        let slots = &self.store.slots;
        let start = (xxh3_64(&self.store.sample_count.to_le_bytes()) % slots.len() as u64) as usize;
        (start..slots.len()).chain(0..start).find(|&slot| policy.can_evict(&slots[slot]))
    }
}
