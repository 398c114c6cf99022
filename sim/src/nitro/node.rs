//! What a node's tasks share.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use baton_engine::config::{Config, INVALID_URL};
use baton_engine::env::Environment;
use baton_engine::host::{Duty, Host};
use baton_engine::log::Count;
use baton_engine::redis::RedisError;
use baton_engine::signing::Signer;
use baton_engine::subject::{Claim, Status};
use baton_engine::time::Wall;
use tokio::sync::{Mutex as TaskMutex, Notify};

use super::Version;
use super::client::{Client, Session};
use super::key::Key;
use super::lock::Wish;
use super::poll::Poller;
use super::sequencer::Tail;

const NO_LEASE: i64 = i64::MIN;

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Why a step of the protocol failed.
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error(transparent)]
    Redis(#[from] RedisError),
    #[error("a transaction was sent, but not confirmed: {0}")]
    Unconfirmed(RedisError),
    #[error("the lock is not its own")]
    Contended,
    #[error("Redis counts more messages than it has")]
    Behind,
    #[error("Redis has no priority list")]
    NoPriorities,
    #[error("a count in Redis is not properly signed")]
    BadCount,
    #[error("the next message is missing from Redis")]
    MissingMessage,
    #[error("the next message is damaged or not properly signed")]
    BadMessage,
    #[error("its disk fails")]
    Disk,
}

/// What the last poll saw, for [`Node::status`].
#[derive(Default)]
pub struct Seen {
    pub count: Option<Count>,
    pub finalized: Count,
    pub trouble: Option<Trouble>,
}

pub struct Node<E: Environment, H> {
    pub env: E,
    pub host: H,
    pub config: Arc<Config>,
    pub signer: Signer,
    /// Whether the signer has a key.
    pub signs: bool,
    pub version: Version,

    pub first_redis: Client<E>,
    pub new_redis: Option<Client<E>>,
    pub switched: AtomicBool,

    /// Held while the lock is taken or renewed and while the liveliness key is written, but not during a release.
    pub wish: TaskMutex<Wish>,
    /// Held by whoever adds to the log, from before the write to Redis.
    pub tail: TaskMutex<Tail>,
    /// Held for the length of a poll.
    pub poller: TaskMutex<Poller>,

    /// The Unix time in milliseconds until which the node says that it is chosen.
    lease: AtomicI64,
    /// How many releases have begun. Only probes read it.
    pub releases: AtomicU64,
    /// The count after the last message whose commit was not confirmed. Only probes read it.
    pub unconfirmed: AtomicU64,
    duty: Mutex<Duty>,
    pub duty_changed: Notify,
    /// The count that makes the node synced. Zero makes it unsynced.
    pub sync_target: AtomicU64,
    pub stopped: AtomicBool,
    pub seen: Mutex<Seen>,
}

impl<E: Environment, H: Host> Node<E, H> {
    pub fn new(env: E, host: H, config: Arc<Config>, signer: Signer, version: Version) -> Self {
        Self {
            first_redis: Client::new(env.clone(), &config.redis_url),
            new_redis: (!config.new_redis_url.is_empty()).then(|| Client::new(env.clone(), &config.new_redis_url)),
            switched: AtomicBool::new(false),
            wish: TaskMutex::default(),
            tail: TaskMutex::default(),
            poller: TaskMutex::default(),
            lease: AtomicI64::new(NO_LEASE),
            releases: AtomicU64::new(0),
            unconfirmed: AtomicU64::new(0),
            duty: Mutex::new(Duty::Paused),
            duty_changed: Notify::new(),
            sync_target: AtomicU64::new(0),
            stopped: AtomicBool::new(false),
            seen: Mutex::default(),
            signs: !signer.sign(&[]).is_empty(),
            env,
            host,
            config,
            signer,
            version,
        }
    }

    pub fn url(&self) -> &str {
        self.config.url().unwrap_or(INVALID_URL)
    }

    /// The server in use.
    pub fn redis(&self) -> &Client<E> {
        self.new_redis.as_ref().filter(|_| self.switched.load(SeqCst)).unwrap_or(&self.first_redis)
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(SeqCst)
    }

    pub fn claim(&self) -> Claim {
        match self.lease.load(SeqCst) {
            NO_LEASE => Claim::None,
            millis => Claim::UntilWall(Wall(millis * 1_000)),
        }
    }

    pub fn set_lease(&self, until: Option<Wall>) {
        self.lease.store(until.map_or(NO_LEASE, Wall::unix_millis), SeqCst);
    }

    pub fn is_chosen_at(&self, wall: Wall) -> bool {
        wall.unix_millis() < self.lease.load(SeqCst)
    }

    pub fn is_chosen(&self) -> bool {
        self.is_chosen_at(self.env.wall())
    }

    pub fn duty(&self) -> Duty {
        locked(&self.duty).clone()
    }

    pub fn set_duty(&self, duty: Duty) {
        if std::mem::replace(&mut *locked(&self.duty), duty.clone()) != duty {
            self.host.set_duty(duty);
            self.duty_changed.notify_waiters();
        }
    }

    /// A signed count, or `None` if its key is missing.
    pub async fn read_signed(&self, redis: &mut Session<'_, E>, key: Key<'_>) -> Result<Option<Count>, Trouble> {
        let value = redis.get(key, |value| self.signer.verify_count(value)).await?;
        value.map(|count| count.ok_or(Trouble::BadCount)).transpose()
    }

    /// A missing count is zero.
    pub async fn read_count(&self, redis: &mut Session<'_, E>) -> Result<Count, Trouble> {
        Ok(self.read_signed(redis, Key::Count).await?.unwrap_or_default())
    }

    pub fn status(&self) -> Status {
        let leader = match self.duty() {
            Duty::Paused => None,
            Duty::Active => Some(self.url().to_owned()),
            Duty::ForwardTo(url) => Some(url.to_string()),
        };
        let (seen, chosen) = (locked(&self.seen), self.is_chosen());
        let unsynced = || (!chosen && !self.is_synced()).then(|| "it is not synced".to_owned());
        Status {
            chosen,
            message_count: self.host.count(),
            cluster_count: seen.count,
            finalized_count: seen.finalized,
            leader,
            member: self.config.url().is_some(),
            reason: seen.trouble.as_ref().map(Trouble::to_string).or_else(unsynced),
            ..Status::default()
        }
    }
}
