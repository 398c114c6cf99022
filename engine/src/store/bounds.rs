//! The range of indexes that a log holds, and the rules for changing it.

use std::sync::atomic::{AtomicU64, Ordering};

use event_listener::Event;

use crate::host::HostError;
use crate::log::{Count, Entry, Index};

/// Leaves room for appends, so that no index overflows.
const MAX_FIRST_INDEX: Index = Index(u64::MAX / 2);

/// A log holds the messages from `first_index` up to, but not including, `count`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub first_index: Index,
    pub count: Count,
}

/// The entries of an append, without those below the log's first index.
pub(crate) struct SplitAppend<'a> {
    /// The index of the first of `overlapping`.
    pub overlap_index: Index,
    pub overlapping: &'a [Entry],
    pub new: &'a [Entry],
}

impl Bounds {
    /// Returns how many messages a read at `from` may return.
    pub fn clamp_read_limit(self, from: Index, limit: usize) -> usize {
        let available = if from < self.first_index { 0 } else { self.count.beyond(from.preceding()) };
        limit.min(usize::try_from(available).unwrap_or(usize::MAX))
    }

    pub fn split_append(self, at: Index, entries: &[Entry]) -> Result<SplitAppend<'_>, HostError> {
        if at > self.count.next_index() {
            let count = self.count;
            return Err(HostError::Storage(format!("cannot append at index {at}: the message count is {count}")));
        }
        let get_offset = |end: Count| end.beyond(at.preceding()).min(entries.len() as u64) as usize;
        let (start, end) = (get_offset(self.first_index.preceding()), get_offset(self.count));
        Ok(SplitAppend { overlap_index: at + start as u64, overlapping: &entries[start..end], new: &entries[end..] })
    }

    /// Returns the bounds of this log once it starts at `index`. The current first index is valid, for retries.
    pub fn with_first_index(self, index: Index) -> Result<Self, HostError> {
        let reason = if self.count.contains(self.first_index) {
            format!("it holds messages from index {}", self.first_index)
        } else if index < self.first_index {
            format!("it already starts at index {}", self.first_index)
        } else if index > MAX_FIRST_INDEX {
            format!("the maximum is {MAX_FIRST_INDEX}")
        } else {
            return Ok(Self { first_index: index, count: index.preceding() });
        };
        Err(HostError::Storage(format!("the log cannot start at index {index}: {reason}")))
    }
}

/// A log's [`Bounds`], which can be read and awaited without locking the log.
#[derive(Default)]
pub(crate) struct SharedBounds {
    first_index: AtomicU64,
    count: AtomicU64,
    changed: Event,
}

impl SharedBounds {
    /// The count is stored last and loaded first, so the result never includes an index that the log lacks.
    pub fn get(&self) -> Bounds {
        let count = Count(self.count.load(Ordering::Acquire));
        Bounds { first_index: Index(self.first_index.load(Ordering::Acquire)), count }
    }

    pub fn set(&self, bounds: Bounds) {
        self.first_index.store(bounds.first_index.0, Ordering::Release);
        if self.count.swap(bounds.count.0, Ordering::AcqRel) != bounds.count.0 {
            self.changed.notify(usize::MAX);
        }
    }

    pub async fn wait_for_count_above(&self, count: Count) {
        while self.get().count <= count {
            let change = self.changed.listen();
            if self.get().count <= count {
                change.await;
            }
        }
    }
}
