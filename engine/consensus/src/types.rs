//! Identifiers and log entries.

use std::ops::Add;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Membership;

/// Identifies one data directory or one incarnation of the witness. An id is never reused after its state is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u64);

/// A Raft term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term(pub u64);

impl Add<u64> for Term {
    type Output = Self;

    fn add(self, term_count: u64) -> Self {
        Self(self.0.saturating_add(term_count))
    }
}

/// An index in the Raft log. The first entry has index 1. No-ops and membership entries have indexes too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LogIndex(pub u64);

impl LogIndex {
    /// Returns the number of entries after `earlier` up to and including `self`, or zero if `earlier` is later.
    pub fn count_since(self, earlier: Self) -> usize {
        usize::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(usize::MAX)
    }

    pub(crate) fn get_previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }
}

impl Add<usize> for LogIndex {
    type Output = Self;

    fn add(self, entry_count: usize) -> Self {
        Self(self.0.saturating_add(entry_count as u64))
    }
}

/// The term and index of an entry. Of two logs, the one with the greater last position is more up to date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LogPosition {
    /// The term of the leader that created the entry.
    pub term: Term,
    /// The index of the entry.
    pub index: LogIndex,
}

/// What the application replicates. It is cloned for each recipient, so cloning should be cheap.
pub trait Payload: Clone {
    /// Returns the approximate encoded size, for flow control.
    fn get_byte_count(&self) -> usize;
}

/// One entry of the Raft log.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry<P> {
    /// The term and index.
    pub position: LogPosition,
    /// The content.
    pub data: EntryData<P>,
}

/// The content of an [`Entry`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EntryData<P> {
    /// The first entry of a leader's term.
    NoOp,
    /// A membership, which applies as soon as it is in a node's log.
    Membership(Arc<Membership>),
    /// A proposal of the application.
    Payload(P),
}

impl<P: Payload> Entry<P> {
    pub(crate) fn get_byte_count(&self) -> usize {
        match &self.data {
            EntryData::Payload(payload) => payload.get_byte_count(),
            EntryData::NoOp | EntryData::Membership(_) => 0,
        }
    }
}

/// Returns whether `entries` directly follow `previous`, with consecutive indexes and non-decreasing terms.
pub(crate) fn is_contiguous<P>(mut previous: LogPosition, entries: &[Entry<P>]) -> bool {
    entries.iter().all(|entry| {
        let is_next = entry.position.index == previous.index + 1 && entry.position.term >= previous.term;
        previous = entry.position;
        is_next
    })
}
