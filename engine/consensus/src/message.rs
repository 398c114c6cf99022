//! The messages between members.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Entry, LogIndex, LogPosition, Monotonic, NodeId, Term};

/// A message from one member to another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message<P> {
    /// The sender.
    pub from: NodeId,
    /// The recipient. Other nodes ignore the message.
    pub to: NodeId,
    /// The sender's current term, also in a pre-vote.
    pub term: Term,
    /// The content.
    pub body: MessageBody<P>,
}

/// The content of a [`Message`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MessageBody<P> {
    /// Raft's `AppendEntries`.
    Append(Append<P>),
    /// The response to `Append`.
    AppendResponse(AppendResponse),
    /// Raft's `RequestVote`. A denial has no response.
    VoteRequest {
        /// The kind of election.
        kind: VoteKind,
        /// The candidate's last entry.
        last: LogPosition,
    },
    /// The sender would vote for the recipient in the term after `request_term`.
    PreVoteGranted {
        /// The term of the request.
        request_term: Term,
    },
    /// The sender has durably voted for the recipient.
    VoteGranted,
    /// The leader tells the recipient to start an election at once.
    TimeoutNow,
    /// The recipient sent a request in a term lower than the sender's.
    StaleTerm,
}

/// The kind of a vote request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VoteKind {
    /// Changes no state at the voter.
    PreVote,
    /// Follows a successful pre-vote.
    Election,
    /// Bypasses refusals, because the leader of the previous term has revoked its lease.
    Transfer,
}

/// Entries, a heartbeat, or only a consistency check.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Append<P> {
    /// The entry before `entries`, which the recipient must have.
    pub previous: LogPosition,
    /// The entries, possibly none.
    pub entries: Vec<Entry<P>>,
    /// The leader's commit index.
    pub commit_index: LogIndex,
    /// A committed position through which the leader sends no entries. A member that lacks it catches up in bulk,
    /// and the witness discards its entries through it.
    pub base: LogPosition,
    /// Present once per heartbeat interval.
    pub heartbeat: Option<Heartbeat>,
}

/// A request to refuse candidates, or in a response the promise to do so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Heartbeat {
    /// The send time on the leader's clock.
    pub sent_at: Monotonic,
    /// The election timeout. In a response, it is limited to the value that the voter has persisted.
    pub timeout: Duration,
}

/// The response to an [`Append`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AppendResponse {
    /// The state of the recipient's log.
    pub result: AppendResult,
    /// Present if the request had a heartbeat.
    pub heartbeat: Option<Heartbeat>,
}

/// The result of the consistency check of an [`Append`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AppendResult {
    /// The log contains `previous`.
    Accepted {
        /// The log equals the leader's through this index, possibly only in memory.
        received_index: LogIndex,
        /// The log equals the leader's through this index on disk. Only this value counts towards a commit.
        durable_index: LogIndex,
    },
    /// The log does not contain `previous`.
    Rejected {
        /// The index of `previous`.
        previous_index: LogIndex,
        /// The last entry that may equal the leader's.
        hint: LogPosition,
    },
}
