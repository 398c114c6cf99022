//! `client-output-buffer-limit pubsub 32mb 8mb 60`, which is Redis's default.

use std::time::Duration;

use baton_engine::time::Monotonic;

use super::session::MIN_OUTPUT_LIMIT;

const HARD_LIMIT_BYTES: usize = 32 << 20;
const SOFT_LIMIT_BYTES: usize = 8 << 20;
const SOFT_LIMIT_DURATION: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStatus {
    Allowed,
    /// The output has just reached the soft limit. It must be checked again at `deadline`.
    SoftLimitReached {
        deadline: Monotonic,
    },
    /// The connection must be closed, and its pending output discarded.
    Exceeded,
}

/// The limits on one subscriber's pending output.
#[derive(Debug, Default)]
pub struct SubscriberLimit {
    soft_deadline: Option<Monotonic>,
}

impl SubscriberLimit {
    /// Due whenever `added_bytes` join the `pending_bytes` of earlier output. `max_bytes` lowers the hard limit.
    pub fn check_output(
        &mut self,
        pending_bytes: usize,
        added_bytes: usize,
        max_bytes: Option<usize>,
        now: Monotonic,
    ) -> OutputStatus {
        if pending_bytes < SOFT_LIMIT_BYTES {
            self.soft_deadline = None;
        }
        let total_bytes = pending_bytes + added_bytes;
        let hard_limit = max_bytes.map_or(HARD_LIMIT_BYTES, |bytes| bytes.clamp(MIN_OUTPUT_LIMIT, HARD_LIMIT_BYTES));
        if total_bytes > hard_limit || self.soft_deadline.is_some_and(|deadline| deadline <= now) {
            OutputStatus::Exceeded
        } else if total_bytes >= SOFT_LIMIT_BYTES && self.soft_deadline.is_none() {
            OutputStatus::SoftLimitReached { deadline: *self.soft_deadline.insert(now + SOFT_LIMIT_DURATION) }
        } else {
            OutputStatus::Allowed
        }
    }
}
