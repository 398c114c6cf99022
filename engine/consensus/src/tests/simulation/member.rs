//! One simulated host.

use std::time::Duration;

use crate::tests::from_millis;
use crate::tests::model::Value;
use crate::{Monotonic, Node, PersistentState};

pub struct Member {
    /// `None` while the member is stopped.
    pub node: Option<Node<Value>>,
    pub disk: PersistentState<Value>,
    /// The clock's rate, in percent of real time. It must not change while the member runs.
    pub clock_percent: u64,
    /// The one-way latency to the server.
    pub latency: Duration,
    pub sync_time: Duration,
    pub paused_until: Duration,
    /// The clock restarts from zero with the member.
    pub(super) started_at: Duration,
    pub(super) lease_deadline: Option<Monotonic>,
}

impl Member {
    pub(super) fn new(disk: PersistentState<Value>) -> Self {
        Self {
            node: None,
            disk,
            clock_percent: 100,
            latency: from_millis(1),
            sync_time: from_millis(2),
            paused_until: Duration::ZERO,
            started_at: Duration::ZERO,
            lease_deadline: None,
        }
    }

    pub(super) fn read_clock(&self, now: Duration) -> Monotonic {
        Monotonic((now - self.started_at).as_nanos() as u64 * self.clock_percent / 100)
    }

    /// Returns the first real time at which the clock reads at least `time`.
    pub(super) fn convert_to_real_time(&self, time: Monotonic) -> Duration {
        self.started_at + Duration::from_nanos((time.0 * 100).div_ceil(self.clock_percent))
    }

    /// A paused member keeps its lease, because another thread may answer for it.
    pub fn has_lease(&self, now: Duration) -> bool {
        self.lease_deadline.is_some_and(|deadline| self.read_clock(now) < deadline)
    }
}
