//! The task that reads the cluster's keys, keeps this node's liveliness key, and runs the leader's projection.

mod projection;
mod prune;

use std::sync::Arc;
use std::time::Duration;

use baton_consensus::NodeId;

pub(super) use self::projection::ProjectionOrder;
use self::projection::Projector;
use super::input::Input;
use super::transport::EndpointLink;
use super::{Context, probes};
use crate::cluster::{ClusterId, ClusterIdentity, ListHistory, Lock, Reading, keys, read_transaction};
use crate::env::{Environment, before};
use crate::host::Host;
use crate::peers::Peers;
use crate::redis::{Pipeline, RedisError, Replies};
use crate::time::Monotonic;
use crate::wire::keys::{CHOSEN, LIVELINESS_PREFIX, PRIORITIES, WANTS_LOCK};

/// Commits that come faster than this share a transaction.
const MIN_CYCLE_INTERVAL: Duration = Duration::from_millis(20);
const MIN_RECONNECT_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct KeysOrder {
    pub identity: Option<ClusterIdentity>,
    /// `None` for a node that is not a member, because another process may have its URL.
    pub wants_lock: Option<bool>,
    /// A member that hears its leader needs the keys only seldom.
    pub is_polling: bool,
    /// The list to write if Redis has none.
    pub backup_list: Option<ListHistory>,
    pub projection: Option<ProjectionOrder>,
    pub is_stopping: bool,
}

struct KeysClient<E: Environment, H, P> {
    context: Arc<Context<E, H, P>>,
    redis: EndpointLink<E>,
    /// The last reading, if the connection watches its keys and has opened a transaction.
    watched: Option<Arc<Reading>>,
    /// What the liveliness key was last set to, and when.
    liveliness: Option<(bool, Monotonic)>,
    reconnected_at: Option<Monotonic>,
    projector: Projector,
}

pub(super) async fn run_keys<E: Environment, H: Host, P: Peers>(context: Arc<Context<E, H, P>>) {
    let (redis, projector) = (EndpointLink::new(&context), Projector::default());
    let mut client = KeysClient {
        context: context.clone(),
        redis,
        watched: None,
        liveliness: None,
        reconnected_at: None,
        projector,
    };
    let (env, timing, mut failure_count) = (&context.env, &context.timing, 0);
    while let order = context.shared.keys_order.read_value()
        && !order.is_stopping
    {
        let started_at = env.now();
        let result = client.run_cycle(&order).await;
        let is_urgent = order.projection.as_ref().is_some_and(|projection| !client.projector.has_written(projection));
        match result {
            Ok(has_work) => {
                if !has_work {
                    failure_count = 0;
                    let interval = if order.is_polling { timing.poll_interval } else { timing.refresh_interval };
                    before(env, started_at + interval, client.wait_for_work(order.wants_lock)).await;
                }
                if !is_urgent && order.projection.is_some() && env.now() < started_at + MIN_CYCLE_INTERVAL {
                    env.sleep_until(started_at + MIN_CYCLE_INTERVAL).await;
                }
            }
            Err(error) => {
                client.report_error(&error);
                failure_count += 1;
                env.sleep(timing.compute_backoff(failure_count)).await;
            }
        }
    }
    client.release_keys().await;
    context.shared.send_input(Input::KeysReleased);
}

fn queue_list(pipeline: &mut Pipeline, history: &ListHistory, cluster: Option<ClusterId>, reading: &Reading) {
    if reading.list != history.list {
        pipeline.command(&[b"SET", PRIORITIES, history.list.join_urls().as_bytes()]);
    }
    pipeline.command(&[b"SET", keys::LIST_MARKER, &history.encode_marker(cluster)]);
}

impl<E: Environment, H: Host, P: Peers> KeysClient<E, H, P> {
    /// Sends a transaction that depends on the previous reading, and the next reading, in one round trip. Returns
    /// whether that reading calls for another transaction.
    async fn run_cycle(&mut self, order: &KeysOrder) -> Result<bool, RedisError> {
        self.redis.follow_endpoint(&self.context);
        let watched = self.watched.take().filter(|_| self.redis.link.is_connected());
        let has_transaction = watched.as_ref().is_some_and(|reading| self.has_work(order, reading));
        match &watched {
            Some(reading) if has_transaction => self.queue_transaction(order, reading).await,
            Some(_) => _ = self.redis.link.pipeline.command(&[b"DISCARD"]),
            None => {}
        }
        let should_watch = order.projection.is_some() || order.backup_list.is_some();
        let result = self.send_with_read(has_transaction, should_watch, order.wants_lock).await;
        if has_transaction {
            self.projector.record_result(result.as_ref().map(|(is_applied, _)| *is_applied).ok());
        }
        if let Err(RedisError::Reply(text)) = &result
            && text.starts_with("OOM")
        {
            self.projector.prune_without_transaction(&mut self.redis.link).await?;
        }
        let (_, reading) = result?;
        self.projector.record_reading(&self.context, order.projection.as_ref(), &reading);
        // If the transaction changed nothing, as when the log is unreadable, the same work waits for the next poll.
        let is_repeat = has_transaction && watched.as_ref() == Some(&reading);
        Ok(should_watch && !is_repeat && self.has_work(order, &reading))
    }

    /// Waits for an order that the last reading does not already satisfy.
    async fn wait_for_work(&mut self, wants_lock: Option<bool>) {
        loop {
            self.context.shared.keys_order.wait_for_change().await;
            let order = self.context.shared.keys_order.read_value();
            let has_work = self.watched.as_ref().is_none_or(|reading| self.has_work(&order, reading));
            if has_work || order.is_stopping || order.wants_lock != wants_lock {
                return;
            }
        }
    }

    fn has_work(&self, order: &KeysOrder, reading: &Reading) -> bool {
        let is_own_redis = order.identity.is_none_or(|identity| reading.record.is_replaceable(&identity));
        match &order.projection {
            _ if !is_own_redis || reading.lock == Lock::Switched => false,
            Some(projection) => self.projector.has_work(&self.context, projection, reading),
            None => order.backup_list.is_some() && reading.list.0.is_empty(),
        }
    }

    async fn queue_transaction(&mut self, order: &KeysOrder, reading: &Reading) {
        let pipeline = &mut self.redis.link.pipeline;
        if let Some(projection) = &order.projection {
            self.projector.queue_writes(&self.context, pipeline, projection, reading).await;
        } else if let Some(history) = &order.backup_list {
            self.context.env.probe(&probes::LIST_RESTORED);
            queue_list(pipeline, history, order.identity.map(|identity| identity.id), reading);
        }
        pipeline.command(&[b"EXEC"]);
    }

    /// Returns whether the queued transaction was applied, and the reading after it.
    async fn send_with_read(
        &mut self,
        has_transaction: bool,
        should_watch: bool,
        wants_lock: Option<bool>,
    ) -> Result<(bool, Arc<Reading>), RedisError> {
        let command_count = self.redis.link.pipeline.commands();
        if should_watch {
            Reading::queue_watch(&mut self.redis.link.pipeline);
        }
        Reading::queue_read(&mut self.redis.link.pipeline);
        let liveliness = self.queue_liveliness(wants_lock);
        if should_watch {
            self.redis.link.pipeline.command(&[b"MULTI"]);
        }
        let parse = |replies: &mut Replies<'_>| {
            let is_applied = has_transaction && read_transaction(replies, command_count)?;
            replies.skip(if has_transaction { 0 } else { command_count } + usize::from(should_watch))?;
            let reading = Arc::new(Reading::parse_reply(replies)?);
            // A Redis that refuses writes must still be read.
            let liveliness_result = replies.skip(liveliness.iter().count());
            replies.skip(usize::from(should_watch)).map(|()| (is_applied, reading, liveliness_result))
        };
        let (is_applied, reading, liveliness_result) = self.redis.link.send_pipeline(parse).await?;
        let redis_url = self.redis.link.get_url().clone();
        self.context.shared.send_input(Input::Reading { redis_url, reading: reading.clone() });
        match liveliness_result {
            Ok(()) => self.liveliness = liveliness.or(self.liveliness),
            Err(error) => self.report_error(&error),
        }
        self.watched = should_watch.then(|| reading.clone());
        Ok((is_applied, reading))
    }

    /// A member writes or deletes its key at every refresh, which also detects a server that has become a replica.
    fn queue_liveliness(&mut self, wants_lock: Option<bool>) -> Option<(bool, Monotonic)> {
        let (now, key) = (self.context.env.now(), [LIVELINESS_PREFIX, self.context.config.url()?.as_bytes()]);
        let wants_lock = match (wants_lock, self.liveliness) {
            (None, Some((true, _))) => false,
            (Some(new), Some((old, at))) if new == old && now - at < self.context.timing.refresh_interval / 2 => {
                return None;
            }
            (wants_lock, _) => wants_lock?,
        };
        match wants_lock {
            true => self.redis.link.pipeline.set_expiring(&key, &[WANTS_LOCK], self.context.config.lockout_duration),
            false => self.redis.link.pipeline.begin(2).word(b"DEL").joined(&key),
        };
        Some((wants_lock, now))
    }

    /// After a demotion, all members move to the new primary within a poll, before an election is due.
    fn report_error(&mut self, error: &RedisError) {
        let (now, shared) = (self.context.env.now(), &self.context.shared);
        shared.send_input(Input::RedisError(error.to_string()));
        if error.is_read_only() && self.reconnected_at.is_none_or(|at| now - at >= MIN_RECONNECT_INTERVAL) {
            self.reconnected_at = Some(now);
            shared.reconnect_all();
        }
    }

    /// Gives up the lock and the liveliness key, trying as often as `release-retries` allows.
    async fn release_keys(&mut self) {
        if self.context.shared.keys_order.read_value().wants_lock.is_none() {
            return;
        }
        let max_retries = u32::try_from(self.context.config.release_retries).unwrap_or(u32::MAX);
        for retry_count in 0..=max_retries {
            if retry_count > 0 {
                self.context.env.probe(&probes::RELEASE_RETRIED);
                self.context.env.sleep(self.context.timing.compute_backoff(retry_count)).await;
            }
            if self.try_release_keys().await.is_ok_and(|is_released| is_released) {
                return;
            }
        }
        tracing::warn!("could not delete its keys in Redis; they expire after lockout-duration");
    }

    async fn try_release_keys(&mut self) -> Result<bool, RedisError> {
        self.redis.follow_endpoint(&self.context);
        self.liveliness = None;
        if self.watched.take().is_some() && self.redis.link.is_connected() {
            self.redis.link.pipeline.command(&[b"DISCARD"]);
        }
        let (_, reading) = self.send_with_read(false, true, Some(false)).await?;
        let node_id = NodeId(self.context.shared.endpoint.lock_value().node_id);
        let is_holder = reading.lock.get_holder().map(|url| &**url) == self.context.config.url()
            && reading.record.get_projection().is_some_and(|record| record.leader == node_id);
        if is_holder {
            self.redis.link.pipeline.command(&[b"DEL", CHOSEN]).command(&[b"EXEC"]);
            if !self.send_with_read(true, false, None).await?.0 {
                return Ok(false);
            }
        }
        Ok(self.liveliness.is_some())
    }
}
