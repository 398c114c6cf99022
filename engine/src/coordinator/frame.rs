//! What members publish to each other.

use baton_consensus::{MessageBody, NodeId, Term};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::state_machine::{Command, Snapshot};
use crate::cluster::ClusterId;
use crate::log::Count;
use crate::subject::Outcome;
use crate::time::Monotonic;

pub(super) const PURPOSE: &[u8] = b"baton.frame";

/// It comes first, so that a node can discard a broadcast that is not for it without decoding the rest.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FrameHeader {
    pub process_id: u64,
    pub recipients: Vec<NodeId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Frame {
    pub header: FrameHeader,
    pub cluster: ClusterId,
    pub sender: NodeId,
    pub status: PeerStatus,
    pub body: FrameBody,
}

/// What every frame says about its sender.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct PeerStatus {
    /// How many states its directory has synced. A lower value from a new process shows a reverted directory.
    pub save_count: u64,
    pub stored_count: Count,
    /// How many messages a majority of the listed nodes has stored.
    pub majority_count: Count,
    pub readiness: Readiness,
    pub is_active: bool,
}

/// How suitable a node is as the leader, in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Readiness {
    Unfit,
    /// It has recently been unfit, so it replaces only a leader that is unfit now.
    Probation,
    Ready,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum FrameBody {
    Raft(Term, MessageBody<Command>),
    /// A node sends it to itself, with no recipients and no signature.
    Probe {
        sent_at: Monotonic,
    },
    SnapshotRequest,
    Snapshot(Box<Snapshot>),
    /// Asks the leader to send its commit index now.
    HeartbeatRequest,
    /// A submission. `serial` rises, so that a repeated frame has no effect.
    Relay {
        term: Term,
        serial: u64,
        payload: Bytes,
    },
    RelayResponse {
        process_id: u64,
        serial: u64,
        outcome: Outcome,
    },
    /// The directory of this process has lost synced state.
    Reverted {
        process_id: u64,
    },
}
