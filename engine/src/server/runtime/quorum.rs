//! `redis-quorum-size`: finding out that what was read is on enough servers.

use std::time::Duration;

use tokio::sync::Mutex;

use super::{RedisAddress, RedisStream, TokioEnv};
use crate::redis::{Connection, Pipeline, RedisError};

const MARKER: &[u8] = b"baton.quorum";
const WAIT_MILLIS: u64 = 250;
const PATIENCE: Duration = Duration::from_secs(1);

/// Replication keeps order, so a replica that confirms a fresh write holds all that the primary held before it.
/// That costs one round trip for a batch of any size.
#[derive(Default)]
pub(super) struct Barrier {
    idle: Mutex<Option<(String, Connection<RedisStream>)>>,
}

impl Barrier {
    /// As in Nitro, the primary counts as one server, and only a Sentinel URL has a quorum.
    pub async fn reached(&self, env: &TokioEnv, url: &str, servers: u64) -> bool {
        if !matches!(url.parse(), Ok(RedisAddress::Sentinel(_))) {
            return true;
        }
        let replicas = servers.saturating_sub(1);
        self.confirming(env, url, replicas).await.is_ok_and(|confirmed| confirmed >= replicas)
    }

    async fn confirming(&self, env: &TokioEnv, url: &str, replicas: u64) -> Result<u64, RedisError> {
        let mut idle = self.idle.lock().await;
        let (url, mut connection) = match idle.take().filter(|(open, _)| open == url) {
            Some(open) => open,
            None => (url.to_owned(), Connection::open(env, url, PATIENCE).await?),
        };
        let mut pipeline = Pipeline::default();
        pipeline.set_expiring(&[MARKER], &[], PATIENCE);
        pipeline.begin(3).word(b"WAIT").numbered(b"", replicas).numbered(b"", WAIT_MILLIS);
        let mut replies = connection.round_trip(env, &pipeline, PATIENCE).await?;
        replies.skip(1)?;
        let confirmed = u64::try_from(replies.integer()?).unwrap_or(0);
        *idle = Some((url, connection));
        Ok(confirmed)
    }
}
