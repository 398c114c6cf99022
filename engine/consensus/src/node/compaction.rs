//! Advances the log base, after local compaction or a bulk catch-up.

use super::Node;
use super::role::Role;
use crate::{LogBase, LogIndex, Payload};

impl<P: Payload> Node<P> {
    /// Returns the base that another member passes to [`Event::CaughtUp`](crate::Event::CaughtUp) after it has
    /// copied the entries through `index`. Returns `None` if `index` is uncommitted or before this node's base.
    pub fn build_log_base(&self, index: LogIndex) -> Option<LogBase> {
        self.log.build_base_at(index).filter(|_| index <= self.commit_index)
    }

    pub(super) fn compact_log(&mut self, index: LogIndex) {
        let index = index.min(self.commit_index);
        if index > self.log.get_terms().get_base().index
            && let Some(base) = self.log.build_base_at(index)
        {
            self.log.advance_base(base);
        }
    }

    pub(super) fn install_base(&mut self, base: LogBase) {
        let position = base.position;
        if position.index <= self.commit_index {
            return;
        }
        self.advance_term(position.term);
        if !self.log.get_terms().contains(position) {
            self.writes.invalidate_after(self.commit_index);
            // Any other role rests on the discarded log.
            match &mut self.role {
                Role::Follower(follower) => follower.received_index = follower.received_index.min(self.commit_index),
                role => *role = Role::Follower(Default::default()),
            }
        }
        self.log.advance_base(base);
        self.commit_index = position.index;
    }
}
