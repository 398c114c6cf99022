//! A connection to Redis that reconnects after an error, and the limits that adapt to its link.

use std::sync::Arc;
use std::time::Duration;

use crate::env::Environment;
use crate::redis::{Connection, Pipeline, RedisError, Replies};

/// It covers a link with a second of latency each way.
const MIN_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_TIMEOUT: Duration = Duration::from_secs(9);

/// A timeout that grows while it keeps expiring, so that a slow link still works.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AdaptiveTimeout(pub Duration);

impl Default for AdaptiveTimeout {
    fn default() -> Self {
        Self(MIN_TIMEOUT)
    }
}

impl AdaptiveTimeout {
    pub fn record_error(&mut self, error: &RedisError) {
        if matches!(error, RedisError::TimedOut) {
            self.0 = MAX_TIMEOUT.min(self.0 + MIN_TIMEOUT / 2);
        }
    }

    pub fn record_round_trip(&mut self, duration: Duration) {
        if duration < MIN_TIMEOUT / 6 {
            self.0 = MIN_TIMEOUT;
        }
    }
}

/// A batch size that shrinks after a failure, because Redis disconnects a client whose reply exceeds its limit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AdaptiveLimit {
    pub current: usize,
    max: usize,
}

impl AdaptiveLimit {
    pub fn new(max: usize) -> Self {
        Self { current: max, max }
    }

    pub fn record_result(&mut self, batch_size: usize, is_success: bool) {
        if !is_success && batch_size > 1 {
            self.current = batch_size / 2;
        } else if is_success && batch_size >= self.current {
            self.current = self.max.min(self.current + self.current.div_ceil(4));
        }
    }
}

pub(crate) struct Link<E: Environment> {
    env: E,
    url: Arc<str>,
    connection: Option<Connection<E::Stream>>,
    timeout: AdaptiveTimeout,
    pub pipeline: Pipeline,
}

impl<E: Environment> Link<E> {
    pub fn new(env: E, url: Arc<str>) -> Self {
        Self { env, url, connection: None, timeout: AdaptiveTimeout::default(), pipeline: Pipeline::default() }
    }

    pub fn get_url(&self) -> &Arc<str> {
        &self.url
    }

    /// A `WATCH` lasts only as long as its connection.
    pub fn is_connected(&self) -> bool {
        self.connection.is_some()
    }

    /// Sends the pipeline, clears it, and passes its replies to `parse`. Any error closes the connection.
    pub async fn send_pipeline<T>(
        &mut self,
        parse: impl FnOnce(&mut Replies<'_>) -> Result<T, RedisError>,
    ) -> Result<T, RedisError> {
        let sent_at = self.env.now();
        let result = self.run_round_trip().await.and_then(|mut replies| parse(&mut replies));
        self.pipeline.clear();
        match &result {
            Ok(_) => self.timeout.record_round_trip(self.env.now() - sent_at),
            Err(error) => {
                self.timeout.record_error(error);
                self.connection = None;
            }
        }
        result
    }

    /// Sends commands whose replies only say whether they failed.
    pub async fn send_commands(&mut self) -> Result<(), RedisError> {
        let command_count = self.pipeline.commands();
        self.send_pipeline(|replies| replies.skip(command_count)).await
    }

    async fn run_round_trip(&mut self) -> Result<Replies<'_>, RedisError> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            closed => closed.insert(Connection::open(&self.env, &self.url, self.timeout.0).await?),
        };
        connection.round_trip(&self.env, &self.pipeline, self.timeout.0).await
    }
}

/// Reads the replies to `command_count` commands, of which the last is `EXEC`. Returns false if a watched key had changed.
///
/// `MULTI` belongs at the end of the previous round trip, because the commands after a refused one run unconditionally.
pub(crate) fn read_transaction(replies: &mut Replies<'_>, command_count: usize) -> Result<bool, RedisError> {
    replies.skip(command_count - 1)?;
    match replies.array()? {
        Some(result_count) => replies.skip(result_count).map(|()| true),
        None => Ok(false),
    }
}
