//! What the other tasks and the handles report to the driver.

use std::sync::Arc;

use baton_consensus::{NodeId, WitnessResponse};
use bytes::Bytes;
use futures::channel::oneshot;

use super::frame::{Frame, FrameBody};
use super::state_machine::Command;
use crate::cluster::{Checkpoint, ClusterId, OperatorRequest, Presence, Reading};
use crate::log::{Count, Index};
use crate::subject::Outcome;
use crate::time::Monotonic;

pub(super) enum Input {
    /// The shared state has changed.
    Wake,
    Frame(Box<Frame>),
    RoundTrip {
        sent_at: Monotonic,
    },
    Presence(Arc<Presence>),
    /// A node has announced itself on `new-redis-url`.
    PresenceOnNewRedis(Arc<Presence>),
    Request(OperatorRequest),
    /// A frame or an announcement was not signed with an accepted key.
    BadSignature,
    Reading {
        redis_url: Arc<str>,
        reading: Arc<Reading>,
    },
    RedisError(String),
    Witness(ClusterId, Box<WitnessResponse<Command>>),
    Saved,
    Appended(Count),
    DiskError(String),
    /// The stored log has this checkpoint.
    Verified(Checkpoint),
    /// The message that the copier cannot obtain, or `None` once it has made progress.
    CopyStalled(Option<Index>),
    /// The stored log differs from the cluster's at or before this index.
    Diverged(Index),
    /// A submission to forward through Redis.
    Relay {
        payload: Bytes,
        answer: oneshot::Sender<Outcome>,
    },
    /// A frame that another task wants to send.
    Send {
        recipient: NodeId,
        body: Box<FrameBody>,
    },
    /// A reader waits for a committed message.
    CommitAwaited,
    KeysReleased,
}
