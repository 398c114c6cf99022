//! A member's log in memory, from its base.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::log_terms::LogTerms;
use crate::{Entry, EntryData, LogBase, LogIndex, LogPosition, Membership};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Log<P> {
    terms: LogTerms,
    entries: VecDeque<Entry<P>>,
    base_membership: Arc<Membership>,
    /// The membership entries after the base, in ascending order.
    memberships: Vec<(LogIndex, Arc<Membership>)>,
}

impl<P> Log<P> {
    pub fn new(base: LogBase) -> Self {
        let terms = LogTerms::new(base.position);
        Self { terms, entries: VecDeque::new(), base_membership: base.membership, memberships: Vec::new() }
    }

    pub fn get_terms(&self) -> &LogTerms {
        &self.terms
    }

    pub fn get_last(&self) -> LogPosition {
        self.terms.get_last()
    }

    /// Iterates over the retained entries after `index`.
    pub fn iter_after(&self, index: LogIndex) -> impl DoubleEndedIterator<Item = &Entry<P>> {
        self.entries.range(index.count_since(self.terms.get_base().index).min(self.entries.len())..)
    }

    pub fn get_membership(&self) -> &Arc<Membership> {
        self.get_membership_at(self.get_last().index)
    }

    pub fn get_membership_at(&self, index: LogIndex) -> &Arc<Membership> {
        let latest = self.memberships.iter().rfind(|(entry_index, _)| *entry_index <= index);
        latest.map_or(&self.base_membership, |(_, membership)| membership)
    }

    /// Returns the index of the latest membership entry, or the base index if that entry is compacted.
    pub fn get_membership_index(&self) -> LogIndex {
        self.memberships.last().map_or(self.terms.get_base().index, |(index, _)| *index)
    }

    pub fn build_base_at(&self, index: LogIndex) -> Option<LogBase> {
        Some(LogBase { position: self.terms.get_position(index)?, membership: self.get_membership_at(index).clone() })
    }

    /// Appends `entry`, after removing any entries at or after its index.
    pub fn put(&mut self, entry: Entry<P>) {
        let index = entry.position.index;
        self.terms.put(entry.position);
        self.entries.truncate(index.get_previous().count_since(self.terms.get_base().index));
        self.memberships.retain(|(entry_index, _)| *entry_index < index);
        if let EntryData::Membership(membership) = &entry.data {
            self.memberships.push((index, membership.clone()));
        }
        self.entries.push_back(entry);
    }

    /// Advances the base, which must be after the current one. Later entries are kept only if the log contains it.
    pub fn advance_base(&mut self, base: LogBase) {
        if !self.terms.contains(base.position) {
            *self = Self::new(base);
            return;
        }
        self.entries.drain(..base.position.index.count_since(self.terms.get_base().index));
        self.memberships.retain(|(index, _)| *index > base.position.index);
        self.terms.advance_base(base.position);
        self.base_membership = base.membership;
    }
}
