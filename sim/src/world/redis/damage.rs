//! The ways in which the primary in use loses or garbles data. Each says whether it found anything to harm.

use std::time::Duration;

use baton_engine::log::Count;
use baton_engine::time::Monotonic;
use baton_engine::wire::{keys, message};

use crate::history::Actor;
use crate::plan::{Eviction, Keep, KeyClass};
use crate::redis;
use crate::world::clock::nanos;
use crate::world::snapshot::escaped;
use crate::world::state::World;

pub(super) const RECORD: &[u8] = b"baton.record";
const EXTRA_PREFIX: &[u8] = b"baton.";

fn numbered(prefix: &[u8], number: u64) -> Vec<u8> {
    [prefix, itoa::Buffer::new().format(number).as_bytes()].concat()
}

/// Of the keys in a class, those with the highest rank are the ones to harm. `None` for a key of another class.
fn rank(class: KeyClass, key: &[u8]) -> Option<u64> {
    let index_after = |prefix| str::from_utf8(key.strip_prefix(prefix)?).ok()?.parse().ok();
    let belongs = match class {
        KeyClass::Message => return index_after(keys::MESSAGE_PREFIX),
        KeyClass::Signature => return index_after(keys::SIGNATURE_PREFIX),
        KeyClass::Count => key == keys::MESSAGE_COUNT,
        KeyClass::FinalizedCount => key == keys::FINALIZED_COUNT,
        KeyClass::Chosen => key == keys::CHOSEN,
        KeyClass::Priorities => key == keys::PRIORITIES,
        KeyClass::Liveliness => key.starts_with(keys::LIVELINESS_PREFIX),
        KeyClass::Record => key == RECORD,
        KeyClass::Extra => key.starts_with(EXTRA_PREFIX) && key != RECORD,
    };
    belongs.then_some(0)
}

impl From<Eviction> for redis::Eviction {
    fn from(policy: Eviction) -> Self {
        match policy {
            Eviction::VolatileLru => Self::VolatileLru,
            Eviction::VolatileTtl => Self::VolatileTtl,
            Eviction::AllkeysRandom => Self::AllkeysRandom,
        }
    }
}

impl World {
    pub(super) fn as_of(&self, lag: Duration) -> redis::Keep {
        match self.now().0.checked_sub(nanos(lag)) {
            _ if lag.is_zero() => redis::Keep::All,
            Some(moment) => redis::Keep::AsOf(Monotonic(moment)),
            None => redis::Keep::Nothing,
        }
    }

    pub fn restart_redis(&mut self, keep: Keep, lag: Duration) {
        let server = self.redis.primary();
        self.for_real(|outside| outside.redis().restart(server, keep));
        let keep = match keep {
            Keep::All => redis::Keep::All,
            Keep::Snapshot => self.as_of(lag),
            Keep::None => redis::Keep::Nothing,
        };
        self.drop_redis_clients(|_, _, used| used == server);
        self.redis.host_mut(server).server.restart(keep);
        self.reloaded(server);
    }

    /// The restored kernel's TCP state no longer matches that of the clients, so every connection is reset.
    pub fn roll_back_redis(&mut self, lag: Duration) {
        let (server, keep) = (self.redis.primary(), self.as_of(lag));
        self.drop_redis_clients(|_, _, used| used == server);
        self.redis.host_mut(server).server.roll_back(keep);
        self.reloaded(server);
    }

    pub fn flush_redis(&mut self) {
        let server = self.redis.primary();
        self.operate(server, Actor::Damage, |server, time, _| server.flush(time, &mut ()));
        self.reloaded(server);
    }

    /// `percent` of the memory that the primary's unexpired keys use.
    pub fn compute_memory_limit(&mut self, percent: u32, policy: Option<Eviction>) -> redis::MemoryLimit {
        self.expire(self.redis.primary());
        let used_bytes = self.redis.host(self.redis.primary()).server.get_used_memory();
        redis::MemoryLimit { bytes: used_bytes.saturating_mul(percent as usize) / 100, policy: policy.map(Into::into) }
    }

    /// How many keys went.
    pub fn evict(&mut self, policy: Eviction, percent: u8) -> usize {
        let policy = redis::Eviction::from(policy);
        self.harm(|server, time, observer| {
            let any_key = policy == redis::Eviction::AllkeysRandom;
            let evictable = server.keys().filter(|stored| any_key || stored.expires.is_some()).count();
            let count = (evictable * usize::from(percent) / 100).max(1).min(evictable);
            server.evict(policy, count, time, observer);
            count
        })
    }

    /// The key that was damaged.
    pub fn corrupt(&mut self, class: KeyClass) -> Option<String> {
        let key = self.pick_key(class)?;
        let (place, bit) = (self.chance.faults.word(), self.chance.faults.below(8));
        let flip = |value: &mut Vec<u8>| match place.checked_rem(value.len() as u64) {
            Some(place) => value[place as usize] ^= 1 << bit,
            None => value.push(1 << bit),
        };
        self.harm(|server, time, observer| server.corrupt(&key, flip, time, observer)).then(|| escaped(&key))
    }

    /// The key that was deleted.
    pub fn delete_key(&mut self, class: KeyClass) -> Option<String> {
        let (key, record) = (self.pick_key(class)?, self.record_value());
        self.command(self.redis.primary(), Actor::Damage, &[b"DEL", &key]);
        self.notice_harm_to(record);
        Some(escaped(&key))
    }

    /// Redis's count of messages, whoever signed it.
    pub fn redis_count(&self) -> Option<Count> {
        self.peek(keys::MESSAGE_COUNT)?.last_chunk().map(|count| Count(u64::from_be_bytes(*count)))
    }

    /// The index of the forged message.
    pub fn forge_message(&mut self) -> Option<u64> {
        let (index, server) = (self.redis_count()?.0, self.redis.primary());
        let last = self.node(self.longest_log().0).disk.log().last()?;
        let wall = self.redis.host(server).clocks.wall(self.now());
        let forged = message::sequenced(b"forged", message::delayed_read(&last.entry.json)?, wall);
        let count = index.checked_add(1)?.to_be_bytes();
        self.command(server, Actor::Damage, &[b"SET", &numbered(keys::MESSAGE_PREFIX, index), &forged.json]);
        self.command(server, Actor::Damage, &[b"SET", &numbered(keys::SIGNATURE_PREFIX, index), b""]);
        self.command(server, Actor::Damage, &[b"SET", keys::MESSAGE_COUNT, &count]);
        Some(index)
    }

    fn pick_key(&mut self, class: KeyClass) -> Option<Vec<u8>> {
        self.expire(self.redis.primary());
        let server = &self.redis.hosts[self.redis.primary().place()].server;
        let highest = server.keys().filter_map(|stored| rank(class, stored.key)).max()?;
        let keys: Vec<_> = server.keys().filter(|stored| rank(class, stored.key) == Some(highest)).collect();
        Some(keys[self.chance.faults.place(keys.len())].key.to_vec())
    }

    fn harm<T>(&mut self, work: impl FnOnce(&mut redis::Server, redis::Time, &mut dyn redis::Observer) -> T) -> T {
        self.expire(self.redis.primary());
        let record = self.record_value();
        let result = self.operate(self.redis.primary(), Actor::Damage, work);
        self.notice_harm_to(record);
        result
    }

    fn record_value(&self) -> Option<Vec<u8>> {
        self.peek(RECORD).map(<[u8]>::to_vec)
    }

    fn notice_harm_to(&mut self, record: Option<Vec<u8>>) {
        if self.record_value() != record {
            self.phases.begin_recovery();
        }
    }
}
