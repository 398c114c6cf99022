//! Measures silence only over time in which the transport is known to work.

use std::time::Duration;

use crate::{Monotonic, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SilenceTimer {
    started_at: Monotonic,
    counted_until: Monotonic,
    elapsed: Duration,
}

impl SilenceTimer {
    pub fn new(now: Monotonic) -> Self {
        Self { started_at: now, counted_until: now, elapsed: Duration::ZERO }
    }

    /// Counts a round trip and returns the total silence.
    ///
    /// Overlapping round trips count once, and each counts for at most a quarter of `timeout`. A stall of any length,
    /// after which all queued probes return together, therefore cannot exhaust `timeout`.
    pub fn record_round_trip(&mut self, now: Monotonic, sent_at: Monotonic, timeout: Duration) -> Duration {
        if sent_at >= self.counted_until {
            self.elapsed += (now - self.counted_until).min(timeout / 4);
            self.counted_until = now;
        }
        self.elapsed
    }

    /// Returns a pseudorandom duration below `limit` that is constant until the timer restarts.
    pub fn compute_jitter(&self, id: NodeId, limit: Duration) -> Duration {
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mixed = id.0.wrapping_mul(MULTIPLIER) ^ self.started_at.0;
        let hash = (mixed ^ (mixed >> 32)).wrapping_mul(MULTIPLIER);
        limit / 1_024 * (hash >> 54) as u32
    }
}
