//! The state that exists only in one role.

use std::collections::{BTreeMap, BTreeSet};

use crate::progress::Progress;
use crate::{Heartbeat, LogIndex, LogPosition, Monotonic, NodeId, RoleKind, VoteKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Follower(Follower),
    PreCandidate(PreCandidate),
    Candidate(Candidate),
    Leader(Leader),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Follower {
    pub leader: Option<NodeId>,
    /// The log in memory equals that of `leader` through this index.
    pub received_index: LogIndex,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct PreCandidate {
    pub votes: BTreeSet<NodeId>,
    pub retry_deadline: Monotonic,
    /// The next read of the witness's log continues after this position.
    pub witness_cursor: LogPosition,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Candidate {
    pub kind: VoteKind,
    pub votes: BTreeSet<NodeId>,
    /// `None` until the candidate's own vote is durable.
    pub retry_deadline: Option<Monotonic>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Leader {
    /// The other members, the witnesses in the membership, and `active_witness`.
    pub peers: BTreeMap<NodeId, Progress>,
    /// The witness that answered last. It is replicated to like a learner until it is in the membership.
    pub active_witness: Option<NodeId>,
    pub no_op_index: LogIndex,
    /// The latest heartbeat.
    pub heartbeat: Heartbeat,
    /// How often the timeout in the heartbeat has risen, and when the links last required its current value.
    pub rise_count: u32,
    pub timeout_required_at: Monotonic,
    pub is_heartbeat_due: bool,
    pub heartbeat_deadline: Monotonic,
    /// The send time of the latest heartbeat that a quorum answered.
    pub quorum_heartbeat_sent_at: Option<Monotonic>,
    pub transfer: Option<Transfer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Transfer {
    pub target: NodeId,
    pub deadline: Monotonic,
    /// Once set, the leader has no lease, and the transfer ends only with the term.
    pub is_timeout_now_sent: bool,
}

impl Role {
    pub fn get_kind(&self) -> RoleKind {
        match self {
            Self::Follower(_) => RoleKind::Follower,
            Self::PreCandidate(_) => RoleKind::PreCandidate,
            Self::Candidate(_) => RoleKind::Candidate,
            Self::Leader(_) => RoleKind::Leader,
        }
    }

    /// A follower has no deadline, because only round trips advance its election timer.
    pub fn get_deadline(&self) -> Option<Monotonic> {
        match self {
            Self::Follower(_) => None,
            Self::PreCandidate(pre_candidate) => Some(pre_candidate.retry_deadline),
            Self::Candidate(candidate) => candidate.retry_deadline,
            Self::Leader(leader) => Some(leader.heartbeat_deadline),
        }
    }
}
