//! Finding the primary through Sentinel, and noticing when it changes.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::future::select_ok;
use redis::sentinel::{Sentinel, SentinelNodeConnectionInfo};
use redis::{ConnectionAddr, ErrorKind, RedisError, RedisResult};

use super::address::SentinelGroup;
use super::{RedisStream, TokioEnv};

const RECHECK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) async fn connect(env: &TokioEnv, group: SentinelGroup) -> io::Result<RedisStream> {
    let mut finder = Finder::new(&group).map_err(discovery_error)?;
    let primary = finder.primary().await.map_err(discovery_error)?;
    let stream = RedisStream::open(env, &primary, &group.login).await?;
    tokio::spawn(finder.watch(primary, Arc::downgrade(&stream.deposed)));
    Ok(stream)
}

struct Finder {
    /// One each, so that they can be asked at once and a silent one costs no time.
    sentinels: Vec<Sentinel>,
    master: String,
    login: SentinelNodeConnectionInfo,
}

impl Finder {
    fn new(group: &SentinelGroup) -> RedisResult<Self> {
        let sentinels = group.sentinels.iter().map(|sentinel| Sentinel::build(vec![sentinel.clone()]));
        Ok(Self {
            sentinels: sentinels.collect::<Result<_, _>>()?,
            master: group.master.clone(),
            login: SentinelNodeConnectionInfo::default().set_redis_connection_info(group.login.clone()),
        })
    }

    async fn primary(&mut self) -> RedisResult<ConnectionAddr> {
        let mut lookups = Vec::new();
        for sentinel in &mut self.sentinels {
            lookups.push(Box::pin(sentinel.async_master_for(&self.master, Some(&self.login))));
        }
        let (client, _) = select_ok(lookups).await?;
        Ok(client.get_connection_info().addr().clone())
    }

    /// A deposed primary goes on answering until Sentinel reaches it, which may be never. Ends with the stream.
    async fn watch(mut self, connected: ConnectionAddr, deposed: Weak<AtomicBool>) {
        while deposed.strong_count() > 0 {
            tokio::time::sleep(RECHECK_INTERVAL).await;
            if self.primary().await.is_ok_and(|primary| primary != connected) {
                deposed.upgrade().inspect(|deposed| deposed.store(true, Ordering::Relaxed));
                return;
            }
        }
    }
}

fn discovery_error(error: RedisError) -> io::Error {
    if error.kind() == ErrorKind::AuthenticationFailed || error.code() == Some("NOAUTH") {
        let problem = "a password is wrong or missing: Sentinel's goes before the @, and the servers' in ?password=";
        return io::Error::new(io::ErrorKind::PermissionDenied, problem);
    }
    io::Error::other(format!("no Sentinel named a working primary: {error}"))
}
