//! Decides which final messages to delete from Redis. It waits a little, so that a follower that is one poll behind
//! still finds them.

use std::ops::Range;
use std::time::Duration;

use crate::log::Count;
use crate::time::Monotonic;

const DELAY: Duration = Duration::from_secs(2);
/// More than a transaction writes, so that pruning keeps up.
const MAX_BATCH_MESSAGES: u64 = 8192;

#[derive(Debug, Default)]
pub(super) struct Pruner {
    target: Count,
    /// The next target, and when it was final.
    next_target: Option<(Count, Monotonic)>,
}

impl Pruner {
    pub fn record_finalized(&mut self, finalized_count: Count, now: Monotonic) {
        match self.next_target {
            Some((_, at)) if now - at < DELAY => return,
            Some((count, _)) => self.target = self.target.max(count),
            None => {}
        }
        self.next_target = Some((finalized_count, now));
    }

    /// Returns the indexes to delete next, after `pruned_count` and before `end`.
    pub fn select_batch(&self, pruned_count: Count, end: Count) -> Range<u64> {
        pruned_count.0..self.target.min(end).min(pruned_count + MAX_BATCH_MESSAGES).max(pruned_count).0
    }
}
