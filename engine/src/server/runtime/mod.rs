//! The real [`Environment`]: tokio, the system's clocks, and sockets to Redis.

mod address;
mod quorum;
mod sentinel;
mod stream;
mod tls;

use std::io;
use std::sync::Arc;
use std::time::Duration;

pub use address::{RedisAddress, UrlError};
use rustix::time::{ClockId, Timespec, clock_gettime};
pub use stream::RedisStream;
pub(super) use tls::client_config;

use crate::env::Environment;
use crate::time::{Monotonic, Wall};

/// A lease must run out while the machine is suspended. Linux's `CLOCK_MONOTONIC` stands still then; macOS's does not.
#[cfg(target_os = "linux")]
const LEASE_CLOCK: ClockId = ClockId::Boottime;
#[cfg(not(target_os = "linux"))]
const LEASE_CLOCK: ClockId = ClockId::Monotonic;

/// Sleeps go from one shared tick to the next. That notices a suspend, which tokio's clock leaves out. It also means
/// that a new timeout is seldom the earliest, which would cost a system call on every commit.
const TICK_NANOS: u64 = 100_000_000;

/// Works on whichever tokio runtime it is used from.
#[derive(Clone, Default)]
pub struct TokioEnv {
    quorum: Arc<quorum::Barrier>,
}

impl Environment for TokioEnv {
    type Stream = RedisStream;

    fn now(&self) -> Monotonic {
        let Timespec { tv_sec, tv_nsec } = clock_gettime(LEASE_CLOCK);
        Monotonic::default() + Duration::new(tv_sec as u64, tv_nsec as u32)
    }

    fn wall(&self) -> Wall {
        let Timespec { tv_sec, tv_nsec } = clock_gettime(ClockId::Realtime);
        Wall(tv_sec * 1_000_000 + tv_nsec / 1_000)
    }

    async fn sleep_until(&self, deadline: Monotonic) {
        let mut now = self.now();
        if now >= deadline {
            tokio::task::yield_now().await;
        }
        while now < deadline {
            let tick = Monotonic((now.0 + 1).next_multiple_of(TICK_NANOS));
            tokio::time::sleep(deadline.min(tick) - now).await;
            now = self.now();
        }
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(task);
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        off_thread(work).await
    }

    async fn connect(&self, redis_url: &str) -> io::Result<RedisStream> {
        match redis_url.parse().map_err(|error: UrlError| io::Error::new(io::ErrorKind::InvalidInput, error))? {
            RedisAddress::Server(server) => RedisStream::open(self, server.addr(), server.redis_settings()).await,
            RedisAddress::Sentinel(group) => sentinel::connect(self, group).await,
        }
    }

    fn get_database_number(&self, redis_url: &str) -> i64 {
        match redis_url.parse() {
            Ok(RedisAddress::Server(server)) => server.redis_settings().db(),
            Ok(RedisAddress::Sentinel(group)) => group.login.db(),
            // `connect` reports the error.
            Err(_) => 0,
        }
    }

    fn random(&self) -> u64 {
        rand::random()
    }

    async fn replicated(&self, redis_url: &str, servers: u64) -> bool {
        self.quorum.reached(self, redis_url, servers).await
    }
}

pub(super) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
