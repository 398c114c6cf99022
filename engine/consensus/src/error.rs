//! Errors.

use std::time::Duration;

use crate::{LogPosition, NodeId, Term};

/// Why [`Node::new`](crate::Node::new) rejected its configuration or persistent state.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages document the variants")]
pub enum ConfigError {
    #[error(
        "heartbeat_interval {heartbeat_interval:?} exceeds a quarter of min_election_timeout {min_election_timeout:?}"
    )]
    HeartbeatIntervalTooLong { heartbeat_interval: Duration, min_election_timeout: Duration },
    #[error("min_election_timeout {min_election_timeout:?} exceeds max_election_timeout {max_election_timeout:?}")]
    InvertedTimeouts { min_election_timeout: Duration, max_election_timeout: Duration },
    #[error("{field} must be greater than zero")]
    ZeroValue { field: &'static str },
    #[error("the stored entries are not contiguous from the log base {base:?}")]
    NonContiguousLog { base: LogPosition },
    #[error("the stored term {term:?} is lower than that of the last entry {last:?}")]
    TermBehindLog { term: Term, last: LogPosition },
}

/// Why a node rejected a proposal, a membership change or a transfer. The request had no effect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages document the variants")]
pub enum RequestError {
    #[error("this node is not the leader; the known leader is {leader:?}")]
    NotLeader { leader: Option<NodeId> },
    #[error("leadership is being transferred to {target:?}")]
    TransferInProgress { target: NodeId },
    #[error("the previous membership change or the leader's no-op is not committed yet")]
    MembershipChangeInProgress,
    #[error("a membership needs at least one voter")]
    NoVoters,
    #[error("{id:?} has more than one of the roles voter, learner and witness")]
    ConflictingRoles { id: NodeId },
    #[error("{id:?} cannot become a voter: it is not a learner that has caught up")]
    LearnerNotReady { id: NodeId },
    #[error("{target:?} cannot receive leadership: it is not another voting member")]
    InvalidTransferTarget { target: NodeId },
}
