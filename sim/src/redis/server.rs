//! A server: bytes in, bytes out, and the ways in which it can go wrong.

use std::time::Duration;

use baton_engine::redis::resp::Malformed;
use baton_engine::time::{Monotonic, Wall};

use super::commands::{Command, CommandSet, Context};
use super::condition::{Condition, Conditions};
use super::frame::{Framer, Words};
use super::identity::{Identity, Role};
use super::memory::{EVICTION_SAMPLES, Eviction, MemoryLimit};
use super::observer::{Cause, Observer};
use super::pubsub::{Publication, SubscriberCounts, write_message};
use super::reply::Reply;
use super::session::{Client, Session};
use super::store::{Slot, Store, Stored, View};

/// Redis's `client-query-buffer-limit`.
const MAX_UNREAD_BYTES: usize = 1 << 30;

/// The server's clocks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Time {
    /// Keys expire by this one.
    pub wall: Wall,
    /// True time, by which lag is measured.
    pub elapsed: Monotonic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Open,
    /// Send the replies, then hang up.
    Closed,
}

/// What a new process starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// No persistence.
    Nothing,
    /// The keys as they were then: a snapshot, an append-only file with a slow sync, or a lagging replica. It
    /// reaches no further back than [`Server::remember`] allows.
    AsOf(Monotonic),
    /// An append-only file.
    All,
}

/// How a server is set up, and what state it is in.
#[derive(Clone, Debug)]
pub struct Settings {
    pub identity: Identity,
    pub conditions: Conditions,
    pub password: Option<Vec<u8>>,
    pub denied_commands: CommandSet,
    pub memory_limit: Option<MemoryLimit>,
}

impl Settings {
    /// Whether a connection that is new or reset must log in.
    pub fn requires_password(&self) -> bool {
        self.password.is_some() || self.conditions.has(Condition::NoAuth)
    }
}

#[derive(Debug)]
pub struct Server {
    store: Store,
    subscriber_counts: SubscriberCounts,
    settings: Settings,
    boot: u64,
}

impl Server {
    /// An empty primary. Servers with different seeds have different ids.
    pub fn new(seed: u64) -> Self {
        let settings = Settings {
            identity: Identity::new(seed),
            conditions: Conditions::default(),
            password: None,
            denied_commands: CommandSet::default(),
            memory_limit: None,
        };
        Self { store: Store::default(), subscriber_counts: SubscriberCounts::default(), settings, boot: 0 }
    }

    /// Opens a connection. Observers know it by `label`.
    pub fn accept(&self, label: u64) -> Session {
        let authenticated = !self.settings.requires_password();
        Session { boot: self.boot, client: Client { label, authenticated, ..Client::default() }, ..Session::default() }
    }

    /// Ends a connection, dropping its unfinished transaction and its subscriptions.
    pub fn close(&mut self, mut session: Session) {
        if session.boot == self.boot {
            session.client.watches.clear(&mut self.store);
            session.client.subscriptions.remove_all_channels(&mut self.subscriber_counts);
        }
    }

    /// Runs every command that `bytes` completes, and appends the replies to `out`. A session from before a restart
    /// is closed.
    pub fn receive(
        &mut self,
        session: &mut Session,
        bytes: &[u8],
        time: Time,
        out: &mut Vec<u8>,
        observer: &mut dyn Observer,
    ) -> Flow {
        let Session { boot, framer, unread, client, .. } = session;
        if *boot != self.boot {
            return Flow::Closed;
        }
        let mut keys = View::new(&mut self.store, observer, Cause::Client(client.label), time);
        keys.database = client.database;
        keys.sweep_if_due();
        let reply = Reply { out, resp3: client.resp3 };
        let mut context =
            Context { keys, reply, client, settings: &self.settings, subscriber_counts: &mut self.subscriber_counts };
        if unread.is_empty() {
            let used = run_commands(&mut context, framer, bytes);
            unread.extend_from_slice(&bytes[used..]);
        } else {
            unread.extend_from_slice(bytes);
            let used = run_commands(&mut context, framer, unread);
            unread.drain(..used);
        }
        client.closing |= unread.len() > MAX_UNREAD_BYTES;
        if client.closing { Flow::Closed } else { Flow::Open }
    }

    /// Appends `publication` to `out` if `session` subscribes to its channel, and returns whether it does. Before the
    /// next request, call this for every session but the publisher's, on this server and on its replicas.
    pub fn deliver_message(&self, session: &Session, publication: &Publication, out: &mut Vec<u8>) -> bool {
        let (Publication { channel, payload }, client) = (publication, &session.client);
        let is_subscribed = session.boot == self.boot && !client.closing && client.subscriptions.has_channel(channel);
        if is_subscribed {
            write_message(&mut Reply { out, resp3: client.resp3 }, channel, payload);
        }
        is_subscribed
    }

    /// Removes the keys that are past their time. Commands do so by themselves; call this before the clock steps
    /// back, or before listing keys.
    pub fn expire(&mut self, time: Time, observer: &mut dyn Observer) {
        View::new(&mut self.store, observer, Cause::Expiry, time).sweep();
    }

    /// Every key, in an order that is the same in every run.
    pub fn keys(&self) -> impl Iterator<Item = Stored<'_>> {
        self.store.keys()
    }

    /// A value of database 0.
    pub fn get(&self, key: &[u8], wall: Wall) -> Option<&[u8]> {
        let slot = &self.store.slots[self.store.find(0, key)?];
        (slot.present && wall.unix_millis() <= slot.deadline).then_some(&slot.value[..])
    }

    /// About how much memory its keys have ever needed at once.
    pub fn bytes(&self) -> usize {
        self.store.bytes
    }

    /// The memory that counts towards [`MemoryLimit`]: that of the keys, without the process's own.
    pub fn get_used_memory(&self) -> usize {
        self.store.usage.total
    }

    /// Sets or clears `maxmemory`, and returns the previous limit. As in Redis, keys are evicted before each command.
    pub fn limit_memory(&mut self, limit: Option<MemoryLimit>) -> Option<MemoryLimit> {
        std::mem::replace(&mut self.settings.memory_limit, limit)
    }

    /// Whether the memory limit is exceeded by keys that cannot be evicted, so that writes get `OOM`.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.settings.memory_limit.is_some_and(|limit| self.store.usage.count_unevictable(limit.policy) > limit.bytes)
    }

    /// Adds `command` to the user's ACL or removes it. EXEC checks the ACL again for each queued command.
    pub fn set_permission(&mut self, command: Command, is_allowed: bool) {
        self.settings.denied_commands.set(command, !is_allowed);
    }

    pub fn role(&self) -> Role {
        self.settings.identity.role
    }

    /// New connections must log in with this.
    pub fn require_password(&mut self, password: Option<&[u8]>) {
        self.settings.password = password.map(<[u8]>::to_vec);
    }

    /// Starts or ends an error state. Several may hold at once.
    pub fn set_condition(&mut self, condition: Condition, on: bool) {
        self.settings.conditions = self.settings.conditions.with(condition, on);
    }

    /// From now on, keeps what [`Keep::AsOf`] needs to go `span` back. Each write then costs one more copy.
    pub fn remember(&mut self, span: Duration) {
        self.store.memory = span;
    }

    /// Replaces the process, which changes both ids and ends every session. Expiries keep running.
    pub fn restart(&mut self, keep: Keep) {
        self.roll_back(keep);
        self.settings.identity.restart();
    }

    /// Restores a snapshot of the machine, which keeps both ids and ends every session.
    pub fn roll_back(&mut self, keep: Keep) {
        match keep {
            Keep::Nothing => self.store = self.store.emptied(),
            Keep::AsOf(moment) => self.store.rewind(moment),
            Keep::All => {}
        }
        self.store.forget_watches();
        self.subscriber_counts = SubscriberCounts::default();
        self.boot += 1;
    }

    /// A replica of this server that has received what `keep` says. Later writes do not reach it.
    pub fn replica(&self, seed: u64, keep: Keep) -> Self {
        let mut replica = Self::new(seed);
        replica.store.clone_from(&self.store);
        replica.settings.password.clone_from(&self.settings.password);
        replica.restart(keep);
        replica.settings.identity.follow(&self.settings.identity);
        replica
    }

    /// Counts one more replica for INFO and WAIT. The first changes `master_replid`.
    pub fn attach_replica(&mut self) {
        let identity = &mut self.settings.identity;
        if identity.replicas == 0 {
            identity.begin_history();
        }
        identity.replicas += 1;
    }

    /// Drops every replica and the replication backlog, so that the next replica is a first one.
    pub fn detach_replicas(&mut self) {
        self.settings.identity.replicas = 0;
    }

    /// Makes a replica a primary, with the same `run_id` and a new `master_replid`.
    pub fn promote(&mut self) {
        self.settings.identity.promote();
    }

    /// Makes this a replica of `primary`, with its keys and its `master_replid`. Sessions stay open.
    pub fn demote(&mut self, primary: &Self, time: Time) {
        self.flush(time, &mut ());
        self.replicate(primary, time);
    }

    /// Catches up with `primary`. A watch on a key that does not differ stays intact.
    pub fn replicate(&mut self, primary: &Self, time: Time) {
        let (source, unobserved) = (&primary.store, &mut ());
        let mut keys = View::new(&mut self.store, unobserved, Cause::Fault, time);
        let now_millis = keys.now_millis;
        let is_live = |slot: &Slot| slot.present && now_millis <= slot.deadline;
        keys.remove_all(|own| source.find(own.database, &own.key).is_none_or(|slot| !is_live(&source.slots[slot])));
        for slot in source.slots.iter().filter(|slot| is_live(slot)) {
            let own = keys.store.find(slot.database, &slot.key).map(|own| &keys.store.slots[own]);
            if !own.is_some_and(|own| own.present && own.deadline == slot.deadline && own.value == slot.value) {
                keys.database = slot.database;
                keys.set(&slot.key, &slot.value, slot.deadline);
            }
        }
        self.settings.identity.follow(&primary.settings.identity);
    }

    /// Deletes every key, as FLUSHALL does.
    pub fn flush(&mut self, time: Time, observer: &mut dyn Observer) {
        View::new(&mut self.store, observer, Cause::Fault, time).remove_all(|_| true);
    }

    /// Evicts up to `count` keys. As in Redis, each is the best of a small sample, so they go out of order.
    pub fn evict(&mut self, policy: Eviction, count: usize, time: Time, observer: &mut dyn Observer) {
        let mut keys = View::new(&mut self.store, observer, Cause::Eviction, time);
        keys.sweep();
        let evictable = keys.store.slots.iter().enumerate().filter(|(_, slot)| policy.can_evict(slot));
        let mut candidates: Vec<_> = evictable.map(|(index, slot)| (index, policy.rank_slot(slot))).collect();
        for _ in 0..count.min(candidates.len()) {
            let sample =
                (0..EVICTION_SAMPLES).map(|_| (self.settings.identity.draw() % candidates.len() as u64) as usize);
            let worst = sample.min_by_key(|&candidate| candidates[candidate].1).unwrap_or_default();
            keys.remove(candidates.swap_remove(worst).0);
        }
    }

    /// Rewrites a value of database 0 and keeps its expiry. False if the key is missing.
    pub fn corrupt(
        &mut self,
        key: &[u8],
        damage: impl FnOnce(&mut Vec<u8>),
        time: Time,
        observer: &mut dyn Observer,
    ) -> bool {
        let mut keys = View::new(&mut self.store, observer, Cause::Fault, time);
        let Some(slot) = keys.find(key) else { return false };
        let (mut value, deadline) = (keys.store.slots[slot].value.clone(), keys.store.slots[slot].deadline);
        damage(&mut value);
        keys.set(key, &value, deadline);
        true
    }
}

/// Returns how many bytes were used up.
fn run_commands(context: &mut Context<'_>, framer: &mut Framer, bytes: &[u8]) -> usize {
    let mut used = 0;
    while used < bytes.len() && !context.client.closing {
        match framer.next(&bytes[used..]) {
            Ok(Some(length)) => {
                context.dispatch(Words { buffer: &bytes[used..used + length], spans: &framer.spans });
                used += length;
                if context.client.exceeds_output_limit(context.reply.out.len()) {
                    context.reply.out.clear();
                    context.client.closing = true;
                }
            }
            Ok(None) => break,
            Err(Malformed) => {
                context.reply.error(&[b"ERR Protocol error: expected an array of bulk strings"]);
                context.client.closing = true;
            }
        }
    }
    used
}
