//! The messages of the discovery channel: what nodes announce about themselves, and what operators request.

use std::sync::Arc;

use baton_consensus::{LogPosition, NodeId, Term};
use serde::{Deserialize, Serialize};

use super::{Checkpoint, ClusterId, ClusterIdentity, Member, Priorities, SignedValue, encode_signed};
use crate::log::{Count, Index};
use crate::signing::Signer;

const PURPOSE: &[u8] = b"baton.discovery";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum DiscoveryMessage {
    Presence(Arc<Presence>),
    /// Operators have no signing key, so access to Redis is what authorizes a request.
    Request(OperatorRequest),
}

impl DiscoveryMessage {
    pub fn encode(&self, signer: Option<&Signer>) -> Vec<u8> {
        encode_signed(signer, PURPOSE, self)
    }

    pub fn verify_signature(&self, value: SignedValue<'_>, signer: &Signer) -> bool {
        matches!(self, Self::Request(_)) || value.verify_signature(signer, PURPOSE)
    }
}

/// Each request is idempotent, because operators repeat it until they see its effect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum OperatorRequest {
    /// Every node announces itself.
    Announce,
    /// The leader commits a placeholder, if `index` is the next one.
    Invalidate { cluster: ClusterId, index: Index },
    /// The members of `previous` leave that cluster and found another. `source` first stores its uncommitted messages.
    Recover { previous: PreviousCluster, source: Option<NodeId> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Presence {
    pub id: NodeId,
    pub url: Arc<str>,
    pub stored_count: Count,
    pub wants_lock: bool,
    pub can_switch: bool,
    pub is_halted: bool,
    pub stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stage {
    Unfounded(Unfounded),
    Joined(Joined),
}

/// A node that belongs to no cluster yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unfounded {
    /// `None` while the log is growing.
    pub tail: Option<LogTail>,
    pub previous: Option<PreviousCluster>,
    /// The proposal that the node has synced.
    pub founding: Option<Founding>,
}

/// The end of a log. Its checkpoint covers only the last message, where a new cluster's hash chain starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LogTail {
    pub checkpoint: Checkpoint,
    pub delayed_read: u64,
}

/// A cluster that is to be continued, and the nodes that are needed for that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PreviousCluster {
    pub id: ClusterId,
    /// Orders the memberships that different nodes know of.
    pub version: [u64; 3],
    pub members: Vec<Member>,
}

/// A proposal for a new cluster. It is provisional until all of `members` have synced it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Founding {
    /// A later proposal has a higher ballot.
    pub ballot: u64,
    pub identity: ClusterIdentity,
    pub members: Vec<Member>,
    pub list: Priorities,
    pub tail: LogTail,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Joined {
    pub identity: ClusterIdentity,
    pub term: Term,
    pub voters: Vec<Member>,
    pub last_position: LogPosition,
    /// The message count including uncommitted entries.
    pub received_count: Count,
    pub leader: Option<LeaderInfo>,
}

/// What only a leader announces.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LeaderInfo {
    pub is_active: bool,
    /// The end of the leader's stored log.
    pub checkpoint: Checkpoint,
    pub majority_count: Count,
    pub last_invalidated: Option<Index>,
}

impl Presence {
    pub fn get_joined(&self) -> Option<&Joined> {
        if let Stage::Joined(joined) = &self.stage { Some(joined) } else { None }
    }

    pub fn get_unfounded(&self) -> Option<&Unfounded> {
        if let Stage::Unfounded(unfounded) = &self.stage { Some(unfounded) } else { None }
    }

    pub fn get_leader_info(&self) -> Option<(&Joined, &LeaderInfo)> {
        self.get_joined().and_then(|joined| Some((joined, joined.leader.as_ref()?)))
    }

    pub fn to_member(&self) -> Member {
        Member { id: self.id, url: self.url.clone() }
    }
}
