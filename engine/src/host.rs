//! The seam to the node around the coordinator: its disk, its execution and the parent chain.

use std::sync::Arc;

use bytes::Bytes;

use crate::log::{Count, Entry, Index};
use crate::time::Wall;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostError {
    #[error("storage failed: {0}")]
    Storage(String),
    #[error("the log already holds a different message at index {0}")]
    Conflict(Index),
}

/// What the node's own sequencer should be doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Duty {
    Paused,
    Active,
    ForwardTo(Arc<str>),
}

/// The node that a coordinator serves.
///
/// The log only grows. It may also grow by other routes, such as a feed, provided that they carry only messages
/// that another node has stored.
pub trait Host: Clone + Send + Sync + 'static {
    /// The index after the last synced message, or the first index while the log holds no message.
    fn count(&self) -> Count;

    /// The index at which the log starts. It is above 0 if the chain's earlier messages were pruned before a takeover.
    fn get_first_index(&self) -> Index {
        Index(0)
    }

    /// Makes the log start at `index`, and returns once that is synced. [`Host::count`] then equals `index`.
    ///
    /// It fails if the log holds a message, or if `index` is below the current first index.
    fn set_first_index(&self, index: Index) -> impl Future<Output = Result<(), HostError>> + Send {
        std::future::ready(Err(HostError::Storage(format!("this host's log cannot start at index {index}"))))
    }

    /// Waits until [`Host::count`] exceeds `count`.
    fn grown_past(&self, count: Count) -> impl Future<Output = ()> + Send;

    /// Up to `limit` synced messages. It may stop early to bound memory, but returns one if `from` is stored.
    /// It returns none if `from` is below the first index.
    fn read(&self, from: Index, limit: usize) -> impl Future<Output = Result<Vec<Entry>, HostError>> + Send;

    /// Stores messages from `at`, which is never past the end, and returns once they are synced. Those already
    /// stored are skipped if their JSON is equal, and are a [`HostError::Conflict`] otherwise. Those below the first
    /// index are skipped.
    ///
    /// After an error or a crash any prefix may turn out to be stored, but none may surface later than the next
    /// successful [`Host::save_state`].
    fn append(&self, at: Index, entries: Vec<Entry>) -> impl Future<Output = Result<(), HostError>> + Send;

    /// The coordinator's own small state, as last saved in this data directory.
    fn load_state(&self) -> impl Future<Output = Result<Option<Bytes>, HostError>> + Send;

    /// Replaces the state atomically, and returns once it is synced.
    fn save_state(&self, state: Bytes) -> impl Future<Output = Result<(), HostError>> + Send;

    /// Makes a submission into a message that has read `delayed_read` delayed messages.
    fn compose(&self, payload: &[u8], delayed_read: u64, now: Wall) -> Entry;

    /// How many messages have been executed.
    fn executed(&self) -> Count {
        self.count()
    }

    /// False while the node is too far behind its other sources to lead.
    fn is_synced(&self) -> bool {
        true
    }

    /// Up to `limit` delayed messages, in order, after the first `read`.
    fn delayed(&self, _read: u64, _limit: usize) -> Vec<Entry> {
        Vec::new()
    }

    /// How many messages are final, given how many a majority of the listed nodes has on disk.
    fn finalized(&self, stored_by_majority: Count) -> Count {
        stored_by_majority
    }

    fn set_duty(&self, _duty: Duty) {}

    /// Called on taking over, after the delayed messages and before [`Duty::Active`].
    fn populate_feed_backlog(&self) {}
}
