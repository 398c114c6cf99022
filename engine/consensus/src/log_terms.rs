//! The terms of a log's entries, without their content. Members and the witness share this logic.

use serde::{Deserialize, Serialize};

use crate::types::is_contiguous;
use crate::{AppendResult, Entry, LogIndex, LogPosition, Term};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LogTerms {
    base: LogPosition,
    /// The last position of each term after `base`, in ascending order.
    term_ends: Vec<LogPosition>,
}

impl LogTerms {
    pub fn new(base: LogPosition) -> Self {
        Self { base, term_ends: Vec::new() }
    }

    pub fn get_base(&self) -> LogPosition {
        self.base
    }

    pub fn get_last(&self) -> LogPosition {
        self.term_ends.last().copied().unwrap_or(self.base)
    }

    /// Returns `None` if `index` is before the base or after the last entry.
    pub fn get_position(&self, index: LogIndex) -> Option<LogPosition> {
        if index <= self.base.index {
            return (index == self.base.index).then_some(self.base);
        }
        self.term_ends.iter().find(|end| end.index >= index).map(|end| LogPosition { term: end.term, index })
    }

    /// Positions before the base count as contained, because only committed entries are compacted.
    pub fn contains(&self, position: LogPosition) -> bool {
        position.index < self.base.index || self.get_position(position.index) == Some(position)
    }

    /// Returns the last position that this log can share with a log that contains `other`, and at least the base.
    pub fn find_possible_match(&self, other: LogPosition) -> LogPosition {
        let end = self.term_ends.iter().rfind(|end| end.term <= other.term).unwrap_or(&self.base);
        self.get_position(end.index.min(other.index)).unwrap_or(self.base)
    }

    pub fn build_rejection(&self, previous: LogPosition) -> AppendResult {
        AppendResult::Rejected { previous_index: previous.index, hint: self.find_possible_match(previous) }
    }

    /// Removes from `entries` those that the log contains. Returns `None` if they do not follow `previous`, exceed
    /// `max_term` or would replace an entry through `commit_index`.
    pub fn select_new_entries<P>(
        &self,
        previous: LogPosition,
        mut entries: Vec<Entry<P>>,
        max_term: Term,
        commit_index: LogIndex,
    ) -> Option<Vec<Entry<P>>> {
        if !is_contiguous(previous, &entries) || entries.last().is_some_and(|entry| entry.position.term > max_term) {
            return None;
        }
        let contained_count = entries.iter().take_while(|entry| self.contains(entry.position)).count();
        entries.drain(..contained_count);
        entries.first().is_none_or(|entry| entry.position.index > commit_index).then_some(entries)
    }

    /// Appends `position`, after removing any entries at or after its index.
    pub fn put(&mut self, position: LogPosition) {
        let previous = self.get_position(position.index.get_previous()).expect("position follows an entry or the base");
        self.term_ends.retain(|end| end.index < previous.index);
        if previous.index > self.base.index && previous.term != position.term {
            self.term_ends.push(previous);
        }
        self.term_ends.push(position);
    }

    /// Advances the base. Later entries are kept only if the log contains `base`.
    pub fn advance_base(&mut self, base: LogPosition) {
        if base.index > self.base.index {
            let is_contained = self.contains(base);
            self.term_ends.retain(|end| is_contained && end.index > base.index);
            self.base = base;
        }
    }
}
