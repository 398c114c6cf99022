//! The handle of a running coordinator. The server and the simulator know a coordinator by this alone.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::log::{Count, Index};
use crate::time::{Monotonic, Wall};

/// The largest payload that a submission may carry.
pub const MAX_PAYLOAD_BYTES: usize = 256 * 1024;

/// How a submission ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It is at this index for good.
    Accepted(Index),
    /// It is not in the log and never will be.
    Refused(Refusal),
    /// It may be in the log, now or later, at most once.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    #[error("no chosen node could be reached")]
    NotChosen,
    #[error("too many submissions are waiting")]
    Busy,
    #[error("the payload is larger than {MAX_PAYLOAD_BYTES} bytes")]
    TooLarge,
    #[error("the node has stopped")]
    Stopped,
}

/// Until when, and on which clock, a node answers "chosen".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    None,
    UntilMonotonic(Monotonic),
    UntilWall(Wall),
}

impl Claim {
    pub fn holds(self, now: Monotonic, wall: Wall) -> bool {
        match self {
            Self::None => false,
            Self::UntilMonotonic(deadline) => now < deadline,
            Self::UntilWall(deadline) => wall < deadline,
        }
    }
}

/// What a node says about itself, as served by `GET /status`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub chosen: bool,
    pub message_count: Count,
    /// The cluster's count when last read, or `None` before the first reading.
    pub cluster_count: Option<Count>,
    pub finalized_count: Count,
    /// The URL that submissions go to.
    pub leader: Option<String>,
    /// Whether the node is allowed to lead at all.
    pub member: bool,
    /// The URLs of the nodes that a first boot or a recovery waits for.
    pub waiting_for: Vec<String>,
    /// Whether the node has stopped for good because its log differs from the cluster's.
    pub halted: bool,
    /// Why the node is not leading, in words.
    pub reason: Option<String>,
}

/// A running coordinator.
pub trait Subject: Clone + Send + Sync + 'static {
    /// The answer to "am I chosen". It must be cheap, and must not wait for the coordinator's tasks.
    fn claim(&self) -> Claim;

    fn status(&self) -> Status;

    /// Sequences a client's payload, forwarding it if another node leads. It ends within a bounded time.
    fn submit(&self, payload: Bytes) -> impl Future<Output = Outcome> + Send;

    /// Sequences a payload that a peer forwarded. It is not forwarded again.
    fn submit_forwarded(&self, payload: Bytes) -> impl Future<Output = Outcome> + Send;

    /// Up to `limit` stored messages for a peer that cannot get them from Redis, in the subject's own encoding.
    fn serve_backfill(&self, _from: Index, _limit: u32) -> impl Future<Output = Option<Bytes>> + Send {
        async { None }
    }

    /// Says that someone waits for a message that the leader has accepted, so that a follower need not wait for its
    /// next poll.
    fn poll_soon(&self) {}

    /// Stops wanting the lock. Calls nest: each is undone by one [`Subject::seek_lock`].
    fn avoid_lock(&self) -> impl Future<Output = ()> + Send {
        async {}
    }

    fn seek_lock(&self) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// After [`Subject::avoid_lock`], waits up to `handoff-timeout` for another node to lead. False on timeout.
    fn hand_off(&self) -> impl Future<Output = bool> + Send {
        async { false }
    }

    /// Hands off, waits out `safe-shutdown-delay`, gives up its keys and stops.
    fn shutdown(&self) -> impl Future<Output = ()> + Send {
        async {}
    }
}
