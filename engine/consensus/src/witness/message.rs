//! Requests to the witness and their responses. They never leave the member that makes the request.

use crate::{Append, AppendResponse, Entry, HeartbeatStamp, LogPosition, NodeId, Term};

/// A request to whichever witness the server currently stores.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WitnessRequest<P> {
    /// The calling member.
    pub from: NodeId,
    /// Its current term.
    pub term: Term,
    /// The content.
    pub body: WitnessRequestBody<P>,
}

/// The content of a [`WitnessRequest`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WitnessRequestBody<P> {
    /// Reads the heartbeat stamp.
    ReadStamp,
    /// Reads the entries that a pre-candidate lacks. It also serves as the pre-vote.
    ReadLog {
        /// The caller's last entry that the witness may share.
        after: LogPosition,
        /// The maximum number of entries to return. The caller may lower it, down to 1, to bound the reply.
        max_entry_count: usize,
    },
    /// Stores entries or a heartbeat.
    Append {
        /// The same content that a member receives.
        append: Append<P>,
        /// A witness and an entry that it acknowledged in this term. If it no longer has that entry, it is void.
        acknowledged: Option<(NodeId, LogPosition)>,
    },
    /// Requests the vote.
    Vote {
        /// The candidate's last entry.
        last: LogPosition,
        /// The stamp that the candidate has observed for its whole timeout.
        expired_stamp: HeartbeatStamp,
    },
}

/// The result of a [`WitnessRequest`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WitnessResponse<P> {
    /// The witness's id.
    pub from: NodeId,
    /// Its term after the request.
    pub term: Term,
    /// Its heartbeat stamp after the request.
    pub stamp: HeartbeatStamp,
    /// The content.
    pub body: WitnessResponseBody<P>,
}

/// The content of a [`WitnessResponse`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WitnessResponseBody<P> {
    /// The response to `ReadStamp` and to a denied request.
    Stamp,
    /// The response to `ReadLog`.
    Log {
        /// The witness's last entry.
        last: LogPosition,
        /// The entry before `entries`.
        previous: LogPosition,
        /// The entries.
        entries: Vec<Entry<P>>,
    },
    /// The response to `Append`.
    AppendResponse(AppendResponse),
    /// The witness voted for the caller.
    VoteGranted,
}
