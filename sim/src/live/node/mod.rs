//! The subject that speaks for a real process.

mod setup;
mod watch;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use baton_engine::log::Index;
use baton_engine::subject::{Claim, Outcome, Refusal, Status, Subject};
use bytes::Bytes;
use tokio::sync::Semaphore;

pub use self::setup::Machine;
use super::adapter::{Answer, Caller};
use super::process::Process;
use crate::world::outside::sleep;

/// After this long, a submission's outcome is unknown.
const SUBMIT_PATIENCE: Duration = Duration::from_secs(60);
/// Further submissions wait their turn.
const SUBMISSIONS_AT_ONCE: usize = 256;
const EXIT_LOOK_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub struct Remote(pub Arc<Node>);

pub struct Node {
    pub process: Process,
    caller: Caller,
    turns: Semaphore,
    /// If the health check gives one, as `baton-node`'s does.
    status: Mutex<Status>,
    /// A log is read again at the start, since a crash may have cost it messages, and at the end, in case one was
    /// replaced after it had been read.
    rechecks_wanted: AtomicU32,
    misread: Arc<Misread>,
}

/// The first answer to a submission that the adapter could not make sense of.
pub type Misread = OnceLock<String>;

impl Node {
    pub fn new(process: Process, caller: Caller, misread: Arc<Misread>) -> Self {
        let turns = Semaphore::new(SUBMISSIONS_AT_ONCE);
        Self { process, caller, turns, status: Mutex::default(), rechecks_wanted: 1.into(), misread }
    }

    pub fn recheck(&self) {
        self.rechecks_wanted.fetch_add(1, Relaxed);
    }

    pub fn is_rechecking(&self) -> bool {
        self.rechecks_wanted.load(Relaxed) > 0
    }
}

impl Subject for Remote {
    /// Samples stand in for it.
    fn claim(&self) -> Claim {
        Claim::None
    }

    fn status(&self) -> Status {
        self.0.status.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn submit(&self, payload: Bytes) -> Outcome {
        let Node { caller, turns, misread, .. } = &*self.0;
        let (_turn, call) = (turns.acquire().await, &caller.adapter.submit);
        match caller.ask(call, &const_hex::encode(&payload), payload, SUBMIT_PATIENCE).await {
            Answer::Yes(answer) => match call.pick(&answer).and_then(|index| parse_index(&index)) {
                Some(index) => Outcome::Accepted(index),
                None => {
                    misread.get_or_init(|| String::from_utf8_lossy(&answer[..answer.len().min(200)]).into_owned());
                    Outcome::Unknown
                }
            },
            Answer::No => Outcome::Refused(Refusal::NotChosen),
            Answer::Unsent => Outcome::Refused(Refusal::Stopped),
            Answer::Unclear(_) => Outcome::Unknown,
        }
    }

    async fn submit_forwarded(&self, _: Bytes) -> Outcome {
        unreachable!("real nodes call each other through their proxies")
    }

    async fn shutdown(&self) {
        self.0.process.terminate();
        while self.0.process.exit().is_none() {
            sleep(EXIT_LOOK_INTERVAL).await;
        }
    }
}

/// Decimal, or hex after `0x` as in Ethereum's JSON-RPC.
fn parse_index(text: &[u8]) -> Option<Index> {
    let text = str::from_utf8(text).ok()?.trim();
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16)).ok().map(Index)
}
