//! Which Redis is in use, what it last showed, and the switch to `new-redis-url`.

use std::sync::Arc;
use std::time::Duration;

use futures::future::AbortHandle;
use xxhash_rust::xxh3::xxh3_64;

use super::Driver;
use crate::cluster::{Lock, Presence, Reading, Record};
use crate::config::redact_url;
use crate::coordinator::probes;
use crate::coordinator::reason::Reason;
use crate::coordinator::shared::Route;
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;
use crate::probe::Probe;
use crate::time::Monotonic;

const ERROR_LIFETIME: Duration = Duration::from_secs(2);
/// An error that persists is logged again after this long.
const ERROR_LOG_INTERVAL: Duration = Duration::from_secs(60);
const MAX_LOGGED_ERRORS: usize = 8;
/// Without a leader for this long, a node reconnects in case its server is no longer the primary. It adds this many
/// round trips, so as not to interrupt an election on a slow link.
const RECONNECT_TIMEOUT: (Duration, u32) = (Duration::from_secs(5), 20);

pub(in crate::coordinator) struct RedisView {
    pub reading: Option<Arc<Reading>>,
    /// When `reading` arrived.
    pub read_at: Monotonic,
    pub last_error: Option<(Arc<str>, Monotonic)>,
    /// The errors that were logged within [`ERROR_LOG_INTERVAL`], and when.
    logged_errors: Vec<(Arc<str>, Monotonic)>,
    pub(super) scout: Option<AbortHandle>,
    /// When a leader was last known, or the connections were last replaced.
    confirmed_at: Monotonic,
}

impl RedisView {
    pub fn new(now: Monotonic) -> Self {
        Self {
            reading: None,
            read_at: now,
            last_error: None,
            logged_errors: Vec::new(),
            scout: None,
            confirmed_at: now,
        }
    }

    /// Returns what is wrong with Redis, for a node that has no leader.
    pub fn find_failure(&self, now: Monotonic) -> Option<Reason> {
        match (&self.last_error, self.reading.as_deref()) {
            (Some((error, at)), _) if now - *at < ERROR_LIFETIME => Some(Reason::Failure(error.clone())),
            (Some((error, _)), None) => Some(Reason::Failure(error.clone())),
            (None, None) => Some(Reason::Starting),
            (_, Some(Reading { record: Record::NewerFormat, .. })) => Some(Reason::NewerRecord),
            (_, Some(Reading { lock: Lock::Switched, .. })) => Some(Reason::NowhereToSwitch),
            _ => None,
        }
    }
}

impl<E: Environment, H: Host, P: Peers> Driver<E, H, P> {
    /// Identifies the pair of servers, whatever their passwords. `None` without a second server.
    fn compute_switch_id(&self) -> Option<u64> {
        let (old, new) = (&self.context.config.redis_url, &self.context.config.new_redis_url);
        (!new.is_empty() && new != old).then(|| xxh3_64(format!("{} {}", redact_url(old), redact_url(new)).as_bytes()))
    }

    pub(super) fn can_switch_redis(&self) -> bool {
        self.compute_switch_id().is_some_and(|id| self.storage.saved.redis_switch != Some(id))
    }

    pub(super) fn select_endpoint(&mut self) {
        let (config, saved, shared) = (&self.context.config, &self.storage.saved, &self.context.shared);
        let is_switched = saved.redis_switch.is_some() && saved.redis_switch == self.compute_switch_id();
        let mut endpoint = shared.endpoint.lock_value().clone();
        endpoint.url = if is_switched { &*config.new_redis_url } else { &*config.redis_url }.into();
        endpoint.node_id = saved.node_id.0;
        shared.endpoint.set_value(endpoint);
    }

    pub(super) fn record_reading(&mut self, redis_url: &Arc<str>, reading: Arc<Reading>) {
        if *redis_url == self.context.shared.endpoint.lock_value().url {
            (self.redis.reading, self.redis.read_at) = (Some(reading), self.now);
        }
    }

    /// Logs `error` if there is a leader, since the status then omits it: commits continue while Redis refuses writes.
    pub(super) fn record_redis_error(&mut self, error: Arc<str>) {
        let (logged, now) = (&mut self.redis.logged_errors, self.now);
        logged.retain(|(_, at)| now - *at < ERROR_LOG_INTERVAL);
        let is_new = logged.len() < MAX_LOGGED_ERRORS && logged.iter().all(|(text, _)| *text != error);
        if is_new && self.route != Route::Nobody {
            tracing::warn!("{error}");
            logged.push((error.clone(), now));
        }
        self.redis.last_error = Some((error, now));
    }

    pub fn obey_switch_order(&mut self) {
        if self.redis.reading.as_ref().is_some_and(|reading| reading.lock == Lock::Switched) {
            self.switch_redis(&probes::SWITCHED);
        }
    }

    pub(super) fn follow_to_new_redis(&mut self, presence: &Presence) {
        let is_own_cluster = match (self.storage.saved.get_identity(), presence.get_joined()) {
            (Some(own), Some(other)) => other.identity.includes(own.id),
            (Some(_), None) => false,
            (None, _) => self
                .redis
                .reading
                .as_ref()
                .is_none_or(|reading| reading.list.0.is_empty() || reading.list.get_rank(&presence.url).is_some()),
        };
        if is_own_cluster {
            self.switch_redis(&probes::SWITCH_SCOUTED);
        }
    }

    fn switch_redis(&mut self, probe: &'static Probe) {
        let Some(scout) = self.redis.scout.take() else { return };
        scout.abort();
        self.context.env.probe(probe);
        tracing::info!("moving to the Redis at {}", redact_url(&self.context.config.new_redis_url));
        self.storage.modify_state().redis_switch = self.compute_switch_id();
        self.redis = RedisView::new(self.now);
        self.discovery.is_announcement_requested = true;
        self.select_endpoint();
        self.context.shared.keys_order.wake_reader();
    }

    pub fn reconnect_if_leaderless(&mut self) {
        let timeout = RECONNECT_TIMEOUT.0 + self.context.shared.get_round_trip_time() * RECONNECT_TIMEOUT.1;
        let has_leader = match self.get_route() {
            Route::Local => self.context.shared.is_chosen(self.now),
            route => *route != Route::Nobody,
        };
        if has_leader {
            self.redis.confirmed_at = self.now;
        } else if self.now - self.redis.confirmed_at >= timeout {
            self.redis.confirmed_at = self.now;
            self.context.shared.reconnect_all();
        }
    }
}
