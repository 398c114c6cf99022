//! The seam to clocks, tasks, Redis connections and randomness.

use std::io;
use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};

use crate::probe::Probe;
use crate::time::{Monotonic, Wall};

/// What a process gets from its runtime: tokio for real, or the simulator.
pub trait Environment: Clone + Send + Sync + 'static {
    type Stream: Stream;

    fn now(&self) -> Monotonic;

    fn wall(&self) -> Wall;

    /// Most sleeps are timeouts that are dropped early, so dropping one must be cheap.
    fn sleep_until(&self, deadline: Monotonic) -> impl Future<Output = ()> + Send;

    /// Runs a task until it ends or the process does.
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static);

    /// Runs work that blocks, such as SQLite, without holding up other tasks.
    fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> impl Future<Output = T> + Send;

    /// Opens a stream to the primary that a Redis URL names, logged in and with its database selected. The stream
    /// never reconnects by itself, because a WATCH belongs to one connection. Errors must not quote the URL.
    fn connect(&self, redis_url: &str) -> impl Future<Output = io::Result<Self::Stream>> + Send;

    /// The number of the database that a Redis URL selects. Channel names include it, because pub/sub ignores it.
    fn get_database_number(&self, _redis_url: &str) -> i64 {
        0
    }

    fn random(&self) -> u64;

    /// Whether `servers` Redis servers now hold all that was read from `redis_url` before the call. It answers within
    /// a few seconds. This is `redis-quorum-size`, which only a Sentinel group has.
    fn replicated(&self, _redis_url: &str, _servers: u64) -> impl Future<Output = bool> + Send {
        async { true }
    }

    /// Notes that a rare branch was reached.
    fn probe(&self, _probe: &'static Probe) {}

    fn sleep(&self, span: Duration) -> impl Future<Output = ()> + Send {
        self.sleep_until(self.now() + span)
    }
}

/// A reliable, ordered byte stream. Dropping it closes it; bytes already sent may still arrive.
pub trait Stream: Send + 'static {
    fn send(&mut self, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send;

    /// Appends what has arrived, waiting for at least one byte, and returns how many. Zero means closed. Dropping
    /// the future loses nothing.
    fn receive(&mut self, into: &mut Vec<u8>) -> impl Future<Output = io::Result<usize>> + Send;
}

/// The result of `work`, or `None` if the deadline comes first. Work that is ready wins a tie.
pub async fn before<T>(env: &impl Environment, deadline: Monotonic, work: impl Future<Output = T>) -> Option<T> {
    let timer = async { env.sleep_until(deadline).await };
    match select(pin!(work), pin!(timer)).await {
        Either::Left((result, _)) => Some(result),
        Either::Right(_) => None,
    }
}
