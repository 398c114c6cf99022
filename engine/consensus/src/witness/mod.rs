//! The passive third voter of a two-member cluster: a pure function over state that the caller stores.

mod message;

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::message::{WitnessRequest, WitnessRequestBody, WitnessResponse, WitnessResponseBody};
use crate::log_terms::LogTerms;
use crate::types::is_contiguous;
use crate::{Append, AppendResponse, AppendResult, Entry, Heartbeat, LogIndex, LogPosition, Monotonic, NodeId, Term};

/// A hash of the identity of the server that stores the witness. It must change whenever the server may have
/// reverted to older data, as after a restart or a failover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ServerId(pub u128);

/// The witness's record of heartbeats. No value recurs, so equal stamps prove that no lease was extended in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HeartbeatStamp {
    term: Term,
    sent_at: Monotonic,
    /// How long a candidate must observe this stamp.
    pub(crate) timeout: Duration,
}

impl HeartbeatStamp {
    fn record_heartbeat(&mut self, term: Term, heartbeat: Heartbeat) {
        if term > self.term {
            *self = Self { term, ..Self::default() };
        }
        // A heartbeat with a lower timeout must not shorten the refusal that an earlier one started.
        let deadline = (self.sent_at + self.timeout).max(heartbeat.sent_at + heartbeat.timeout);
        self.sent_at = self.sent_at.max(heartbeat.sent_at);
        self.timeout = deadline - self.sent_at;
    }
}

/// The witness's state apart from the retained entries, which the caller stores beside it by index.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WitnessState {
    id: NodeId,
    server_id: ServerId,
    term: Term,
    voted_for: Option<NodeId>,
    stamp: HeartbeatStamp,
    terms: LogTerms,
}

/// What the caller read from the server, in the transaction that will store the output.
#[derive(Clone, Debug)]
pub struct WitnessInput<P> {
    /// The stored state, or `None` if it is missing or damaged.
    pub state: Option<WitnessState>,
    /// The number of stored entries.
    pub entry_count: usize,
    /// The stored entries in [`WitnessState::get_read_range`], without those that are missing or damaged.
    pub entries: Vec<Entry<P>>,
    /// The server's current identity.
    pub server_id: ServerId,
    /// A new random id for each call. It names the next witness if the stored one is void.
    pub fresh_id: NodeId,
}

/// What the caller stores in one transaction, and the response that is valid once the transaction has succeeded.
#[derive(Clone, Debug)]
pub struct WitnessOutput<P> {
    /// The new state. Stored entries outside its [`WitnessState::get_retained_range`] are deleted.
    pub state: WitnessState,
    /// Whether the stored witness was void. All of its entries are then deleted.
    pub is_replaced: bool,
    /// The entries to store, each replacing any entry at its index.
    pub entries: Vec<Entry<P>>,
    /// The content of [`Event::WitnessResponse`](crate::Event::WitnessResponse).
    pub response: WitnessResponse<P>,
}

/// Applies `request` to the witness. A void witness is first replaced by an empty one with a new id, whose vote
/// counts only after a membership change.
pub fn apply_witness_request<P>(mut input: WitnessInput<P>, request: WitnessRequest<P>) -> WitnessOutput<P> {
    let valid_state = input.state.take().filter(|state| state.is_valid(&input, &request));
    let is_replaced = valid_state.is_none();
    let mut state = valid_state.unwrap_or_else(|| {
        input.entries.clear();
        WitnessState::new(input.fresh_id, input.server_id)
    });
    let mut new_entries = Vec::new();
    let body = match request.body {
        WitnessRequestBody::ReadStamp => WitnessResponseBody::Stamp,
        WitnessRequestBody::ReadLog { after, .. } => WitnessResponseBody::Log {
            last: state.terms.get_last(),
            previous: state.terms.find_possible_match(after),
            entries: input.entries,
        },
        _ if request.term < state.term => WitnessResponseBody::Stamp,
        WitnessRequestBody::Append { append, .. } => state.apply_append(request.term, append, &mut new_entries),
        WitnessRequestBody::Vote { last, expired_stamp } if expired_stamp == state.stamp => {
            state.apply_vote_request(request.from, request.term, last)
        }
        WitnessRequestBody::Vote { .. } => WitnessResponseBody::Stamp,
    };
    let response = WitnessResponse { from: state.id, term: state.term, stamp: state.stamp, body };
    WitnessOutput { state, is_replaced, entries: new_entries, response }
}

impl WitnessState {
    fn new(id: NodeId, server_id: ServerId) -> Self {
        let (stamp, terms) = Default::default();
        Self { id, server_id, term: Term(0), voted_for: None, stamp, terms }
    }

    /// Returns the id under which this witness votes.
    pub fn get_id(&self) -> NodeId {
        self.id
    }

    /// Returns the indexes of the entries that the server must hold.
    pub fn get_retained_range(&self) -> Range<LogIndex> {
        self.terms.get_base().index + 1..self.terms.get_last().index + 1
    }

    /// Returns the indexes of the entries to read for `request`. The range is empty except during an election.
    pub fn get_read_range<P>(&self, request: &WitnessRequest<P>) -> Range<LogIndex> {
        let end = self.get_retained_range().end;
        let WitnessRequestBody::ReadLog { after, max_entry_count } = request.body else { return end..end };
        let start = self.terms.find_possible_match(after).index + 1;
        start..end.min(start + max_entry_count)
    }

    fn is_valid<P>(&self, input: &WitnessInput<P>, request: &WitnessRequest<P>) -> bool {
        let (retained, read) = (self.get_retained_range(), self.get_read_range(request));
        let has_entries = input.entry_count == retained.end.count_since(retained.start)
            && input.entries.len() == read.end.count_since(read.start)
            && input.entries.iter().all(|entry| self.terms.contains(entry.position))
            && self.terms.get_position(read.start.get_previous()).is_some_and(|at| is_contiguous(at, &input.entries));
        let is_rolled_back = match request.body {
            WitnessRequestBody::Append { acknowledged: Some((id, position)), .. } => {
                id == self.id && (self.term, self.terms.get_last()) < (request.term, position)
            }
            _ => false,
        };
        self.server_id == input.server_id && has_entries && !is_rolled_back
    }

    fn advance_term(&mut self, term: Term) {
        if term > self.term {
            (self.term, self.voted_for) = (term, None);
        }
    }

    fn apply_vote_request<P>(&mut self, candidate: NodeId, term: Term, last: LogPosition) -> WitnessResponseBody<P> {
        self.advance_term(term);
        if self.voted_for.is_some_and(|id| id != candidate) || last < self.terms.get_last() {
            return WitnessResponseBody::Stamp;
        }
        self.voted_for = Some(candidate);
        WitnessResponseBody::VoteGranted
    }

    fn apply_append<P>(&mut self, term: Term, append: Append<P>, stored: &mut Vec<Entry<P>>) -> WitnessResponseBody<P> {
        let Append { previous, entries, base, heartbeat, .. } = append;
        self.advance_term(term);
        if let Some(heartbeat) = heartbeat {
            self.stamp.record_heartbeat(term, heartbeat);
        }
        self.terms.advance_base(base);
        let result = if self.terms.contains(previous) {
            let last_index = previous.index + entries.len();
            let Some(entries) = self.terms.select_new_entries(previous, entries, term, self.terms.get_base().index)
            else {
                return WitnessResponseBody::Stamp;
            };
            entries.iter().for_each(|entry| self.terms.put(entry.position));
            *stored = entries;
            AppendResult::Accepted { received_index: last_index, durable_index: last_index }
        } else {
            self.terms.build_rejection(previous)
        };
        WitnessResponseBody::AppendResponse(AppendResponse { result, heartbeat })
    }
}
