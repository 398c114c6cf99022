//! The keys. Each lives in a slot whose buffers are reused, so a steady load allocates nothing.

use std::collections::VecDeque;
use std::hash::Hasher;
use std::time::Duration;

use baton_engine::time::{Monotonic, Wall};
use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::memory::MemoryUsage;
use super::observer::{Cause, Change, Effect, Observer};
use super::server::Time;

/// A deadline that never comes. Deadlines are Unix times in milliseconds.
pub const NEVER: i64 = i64::MAX;
/// Redis looks for expired keys ten times a second.
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);
/// It looks at only a few each time. The model looks at all, and so does it less often the more there are.
const SWEEP_INTERVAL_PER_KEY: Duration = Duration::from_micros(500);

/// A key that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stored<'a> {
    pub database: u8,
    pub key: &'a [u8],
    pub value: &'a [u8],
    pub expires: Option<Wall>,
}

/// A missing key keeps its slot only while it is watched.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub database: u8,
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    pub deadline: i64,
    pub present: bool,
    /// Rises with every change, which is how a watch notices one.
    pub version: u64,
    pub last_used: Monotonic,
    watchers: u32,
}

impl Slot {
    pub fn expires(&self) -> Option<Wall> {
        (self.deadline != NEVER).then(|| Wall(self.deadline.saturating_mul(1_000)))
    }
}

/// What a key held before a change.
#[derive(Clone, Debug, Default)]
struct Undo {
    at: Monotonic,
    before: Slot,
}

#[derive(Clone, Debug, Default)]
pub struct Store {
    pub slots: Vec<Slot>,
    index: HashTable<usize>,
    free: Vec<usize>,
    /// No key expires before this.
    earliest_deadline: i64,
    next_sweep: Monotonic,
    /// How far back [`Store::rewind`] can go.
    pub memory: Duration,
    journal: VecDeque<Undo>,
    /// About what the slots have allocated.
    pub bytes: usize,
    pub usage: MemoryUsage,
    /// Seeds the next sample for eviction.
    pub sample_count: u64,
}

#[inline]
fn hash(key: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(key);
    hasher.finish()
}

impl Store {
    #[inline]
    pub fn find(&self, database: u8, key: &[u8]) -> Option<usize> {
        self.index
            .find(hash(key), |&slot| self.slots[slot].key == key && self.slots[slot].database == database)
            .copied()
    }

    #[inline]
    fn find_or_add(&mut self, database: u8, key: &[u8]) -> usize {
        self.find(database, key).unwrap_or_else(|| self.add(database, key))
    }

    fn add(&mut self, database: u8, key: &[u8]) -> usize {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.bytes += size_of::<Slot>() + key.len();
            self.slots.push(Slot::default());
            self.slots.len() - 1
        });
        self.slots[slot].database = database;
        key.clone_into(&mut self.slots[slot].key);
        self.index.insert_unique(hash(key), slot, |&slot| hash(&self.slots[slot].key));
        slot
    }

    fn free_if_unused(&mut self, slot: usize) {
        let Slot { key, present: false, watchers: 0, .. } = &self.slots[slot] else { return };
        if let Ok(entry) = self.index.find_entry(hash(key), |&found| found == slot) {
            entry.remove();
            self.free.push(slot);
        }
    }

    pub fn unwatch(&mut self, slot: usize) {
        self.slots[slot].watchers -= 1;
        self.free_if_unused(slot);
    }

    /// In the order of their slots, which is the same in every run.
    pub fn keys(&self) -> impl Iterator<Item = Stored<'_>> {
        self.slots.iter().filter(|slot| slot.present).map(|slot| Stored {
            database: slot.database,
            key: &slot.key,
            value: &slot.value,
            expires: slot.expires(),
        })
    }

    /// Undoes every change made after `moment`. A transaction's changes share one moment, so it goes whole.
    pub fn rewind(&mut self, moment: Monotonic) {
        while let Some(Undo { before, .. }) = self.journal.pop_back_if(|undo| undo.at > moment) {
            let slot = self.find_or_add(before.database, &before.key);
            self.earliest_deadline = self.earliest_deadline.min(before.deadline);
            self.usage.remove_slot(&self.slots[slot]);
            self.usage.add_slot(&before);
            self.slots[slot] = Slot { watchers: self.slots[slot].watchers, ..before };
            self.free_if_unused(slot);
        }
    }

    /// For a new process, which has none of the old one's connections.
    pub fn forget_watches(&mut self) {
        for slot in 0..self.slots.len() {
            if std::mem::take(&mut self.slots[slot].watchers) > 0 {
                self.free_if_unused(slot);
            }
        }
    }

    pub fn emptied(&self) -> Self {
        Self { memory: self.memory, ..Self::default() }
    }

    #[inline]
    fn before_change(&mut self, slot: usize, now: Monotonic) {
        self.slots[slot].version += 1;
        self.usage.remove_slot(&self.slots[slot]);
        if !self.memory.is_zero() {
            self.remember(slot, now);
        }
    }

    fn remember(&mut self, slot: usize, now: Monotonic) {
        let mut undo = self.journal.pop_front_if(|undo| now - undo.at > self.memory).unwrap_or_default();
        let (old, before) = (&self.slots[slot], &mut undo.before);
        (before.database, before.deadline, before.present) = (old.database, old.deadline, old.present);
        before.key.clone_from(&old.key);
        before.value.clone_from(&old.value);
        undo.at = now;
        self.journal.push_back(undo);
    }
}

/// One database of a store at one instant, with expired keys hidden and changes reported.
pub struct View<'a> {
    pub store: &'a mut Store,
    pub observer: &'a mut dyn Observer,
    pub cause: Cause,
    pub database: u8,
    pub now_millis: i64,
    now: Monotonic,
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(store: &'a mut Store, observer: &'a mut dyn Observer, cause: Cause, time: Time) -> Self {
        Self { store, observer, cause, database: 0, now_millis: time.wall.unix_millis(), now: time.elapsed }
    }

    /// The slot of a key that exists.
    #[inline]
    pub fn find(&mut self, key: &[u8]) -> Option<usize> {
        let slot = self.store.find(self.database, key)?;
        self.expire(slot);
        let found = &mut self.store.slots[slot];
        found.last_used = self.now;
        found.present.then_some(slot)
    }

    #[inline]
    pub fn get(&mut self, key: &[u8]) -> Option<&[u8]> {
        self.find(key).map(|slot| &self.store.slots[slot].value[..])
    }

    /// Pins a key's slot until [`Store::unwatch`].
    pub fn watch(&mut self, key: &[u8]) -> usize {
        let slot = self.store.find_or_add(self.database, key);
        self.store.slots[slot].watchers += 1;
        self.expire(slot);
        slot
    }

    #[inline]
    pub fn set(&mut self, key: &[u8], value: &[u8], deadline: i64) {
        let slot = self.store.find_or_add(self.database, key);
        self.store.before_change(slot, self.now);
        self.store.earliest_deadline = self.store.earliest_deadline.min(deadline);
        let stored = &mut self.store.slots[slot];
        self.store.bytes += value.len().saturating_sub(stored.value.capacity());
        value.clone_into(&mut stored.value);
        (stored.present, stored.deadline, stored.last_used) = (true, deadline, self.now);
        let effect = Effect::Set { value, expires: stored.expires() };
        self.report(slot, self.cause, effect);
    }

    pub fn retime(&mut self, slot: usize, deadline: i64) {
        self.store.before_change(slot, self.now);
        self.store.earliest_deadline = self.store.earliest_deadline.min(deadline);
        self.store.slots[slot].deadline = deadline;
        self.report(slot, self.cause, Effect::Retimed { expires: self.store.slots[slot].expires() });
    }

    pub fn remove(&mut self, slot: usize) {
        self.remove_for(slot, self.cause);
    }

    pub fn remove_all(&mut self, doomed: impl Fn(&Slot) -> bool) {
        for slot in 0..self.store.slots.len() {
            if self.store.slots[slot].present && doomed(&self.store.slots[slot]) {
                self.remove(slot);
            }
        }
    }

    #[inline]
    pub fn expire(&mut self, slot: usize) {
        let stored = &self.store.slots[slot];
        if self.now_millis > stored.deadline && stored.present {
            self.remove_for(slot, Cause::Expiry);
        }
    }

    #[inline]
    pub fn sweep_if_due(&mut self) {
        if self.now >= self.store.next_sweep {
            self.sweep();
        }
    }

    /// Removes every expired key.
    #[inline]
    pub fn sweep(&mut self) {
        if self.now_millis <= self.store.earliest_deadline {
            return;
        }
        (0..self.store.slots.len()).for_each(|slot| self.expire(slot));
        let deadlines = self.store.slots.iter().filter(|slot| slot.present).map(|slot| slot.deadline);
        self.store.earliest_deadline = deadlines.min().unwrap_or(NEVER);
        let keys = u32::try_from(self.store.slots.len()).unwrap_or(u32::MAX);
        self.store.next_sweep = self.now + SWEEP_INTERVAL.max(SWEEP_INTERVAL_PER_KEY * keys);
    }

    pub fn remove_for(&mut self, slot: usize, cause: Cause) {
        self.store.before_change(slot, self.now);
        self.store.slots[slot].present = false;
        self.store.slots[slot].value.clear();
        self.report(slot, cause, Effect::Removed);
        self.store.free_if_unused(slot);
    }

    /// Completes a change that began with `before_change`.
    #[inline]
    fn report(&mut self, slot: usize, cause: Cause, effect: Effect<'_>) {
        self.store.usage.add_slot(&self.store.slots[slot]);
        let Slot { database, key, .. } = &self.store.slots[slot];
        self.observer.applied(Change { cause, database: *database, key, effect });
    }
}
