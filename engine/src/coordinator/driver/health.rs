//! Whether this node's disk, execution and link to Redis are good enough for a leader.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::Driver;
use crate::coordinator::frame::Readiness;
use crate::coordinator::reason::Reason;
use crate::coordinator::shared::RunState;
use crate::env::Environment;
use crate::host::Host;
use crate::log::Count;
use crate::peers::Peers;
use crate::time::Monotonic;

const SLOW_WRITE: Duration = Duration::from_secs(2);
const FAST_WRITE: Duration = Duration::from_millis(500);
/// How often an idle node checks whether its disk has recovered.
const DISK_TEST_INTERVAL: Duration = Duration::from_secs(1);
/// A node is unfit from the first of these lags until its lag is below the second.
const UNFIT_LAG: Duration = Duration::from_secs(2);
const RECOVERED_LAG: Duration = Duration::from_secs(1);
const EXECUTION_PROBATION: Duration = Duration::from_secs(5);
const LAG_RESOLUTION: Duration = Duration::from_millis(50);
const MAX_LAG_SAMPLES: usize = 256;
/// Above this, a commit through this node would outlast a forwarded submission's deadline.
const SLOW_ROUND_TRIP: Duration = Duration::from_millis(2500);
/// A stall of Redis makes every round trip slow only for an instant.
const SLOW_LINK_DURATION: Duration = Duration::from_secs(4);
/// A leader is unfit while its lease has lapsed this often within [`LAPSE_WINDOW`], as on a saturated link.
const MAX_LEASE_LAPSES: usize = 3;
const LAPSE_WINDOW: Duration = Duration::from_secs(30);
/// The probation after the first, the second and any later loss of leadership. A fault that shows only under a
/// leader's load would otherwise make leadership change back and forth.
const DEMOTION_PROBATIONS: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(60), Duration::from_secs(600)];
/// Earlier losses of leadership are forgotten this long after the last probation.
const DEMOTION_EXPIRY: Duration = Duration::from_secs(120);
/// A change of leader costs nothing once the log has not grown for this long.
const IDLE_DURATION: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(in crate::coordinator) struct Health {
    pub disk: DiskMonitor,
    /// When the log reached each count that is not executed yet.
    lag_samples: VecDeque<(Monotonic, Count)>,
    is_lagging: bool,
    slow_link_since: Option<Monotonic>,
    /// When the last lapses of the lease ended.
    lease_lapses: VecDeque<Monotonic>,
    lagged_at: Option<Monotonic>,
    /// The stored count, and when it last changed.
    growth: (Count, Monotonic),
    /// How many losses of leadership came in a row, and when the probation for the last ends.
    demotions: Option<(usize, Monotonic)>,
}

#[derive(Default)]
pub(in crate::coordinator) struct DiskMonitor {
    save_started_at: Option<Monotonic>,
    append_started_at: Option<Monotonic>,
    /// When the last write finished, if that was slow.
    slow_write_at: Option<Monotonic>,
    error: Option<Arc<str>>,
}

impl DiskMonitor {
    pub fn start_save(&mut self, now: Monotonic) {
        self.save_started_at = Some(now);
    }

    pub fn start_append(&mut self, now: Monotonic) {
        self.append_started_at = Some(now);
    }

    pub fn finish_save(&mut self, now: Monotonic) {
        let started_at = self.save_started_at.take();
        self.record_write(started_at, now);
    }

    pub fn finish_append(&mut self, now: Monotonic) {
        let started_at = self.append_started_at.take();
        self.record_write(started_at, now);
    }

    pub fn record_error(&mut self, error: String) {
        self.error = Some(error.into());
    }

    pub fn is_test_due(&self, now: Monotonic) -> bool {
        self.slow_write_at.is_some_and(|at| now - at >= DISK_TEST_INTERVAL)
    }

    fn record_write(&mut self, started_at: Option<Monotonic>, now: Monotonic) {
        let limit = if self.slow_write_at.is_some() { FAST_WRITE } else { SLOW_WRITE };
        self.slow_write_at = started_at.filter(|&at| now - at >= limit).map(|_| now);
        self.error = None;
    }

    pub fn find_failure(&self, now: Monotonic) -> Option<Reason> {
        let is_overdue =
            [self.save_started_at, self.append_started_at].iter().flatten().any(|&at| now - at >= SLOW_WRITE);
        let slowness = || (is_overdue || self.slow_write_at.is_some()).then(|| "its disk syncs too slowly".into());
        self.error.clone().or_else(slowness).map(Reason::Failure)
    }
}

impl Health {
    /// Returns how long the oldest message that is not executed has been stored.
    pub fn get_execution_lag(&self, now: Monotonic) -> Duration {
        self.lag_samples.front().map_or(Duration::ZERO, |&(at, _)| now - at)
    }

    fn record_execution(&mut self, now: Monotonic, stored_count: Count, executed_count: Count) {
        if self.growth.0 != stored_count {
            self.growth = (stored_count, now);
        }
        while self.lag_samples.pop_front_if(|(_, count)| *count <= executed_count).is_some() {}
        let is_due =
            self.lag_samples.back().is_none_or(|&(at, count)| count < stored_count && now - at >= LAG_RESOLUTION);
        if is_due && executed_count < stored_count && self.lag_samples.len() < MAX_LAG_SAMPLES {
            self.lag_samples.push_back((now, stored_count));
        }
        self.is_lagging = self.get_execution_lag(now) >= if self.is_lagging { RECOVERED_LAG } else { UNFIT_LAG };
        if self.is_lagging {
            self.lagged_at = Some(now);
        }
    }

    /// Records a loss of leadership that no operator asked for.
    pub fn record_demotion(&mut self, now: Monotonic) {
        // The probation takes over from the lapses, so that the node can still be elected.
        self.lease_lapses.clear();
        let count = self.demotions.filter(|&(_, end)| now < end + DEMOTION_EXPIRY).map_or(0, |(count, _)| count);
        self.demotions = Some((count + 1, now + DEMOTION_PROBATIONS[count.min(DEMOTION_PROBATIONS.len() - 1)]));
    }

    pub fn record_lease_lapse(&mut self, now: Monotonic) {
        self.lease_lapses.push_front(now);
        self.lease_lapses.truncate(MAX_LEASE_LAPSES);
    }

    pub fn is_lease_unstable(&self, now: Monotonic) -> bool {
        self.lease_lapses.get(MAX_LEASE_LAPSES - 1).is_some_and(|&at| now - at < LAPSE_WINDOW)
    }

    pub fn clear_demotions(&mut self) {
        self.demotions = None;
    }

    fn is_on_probation(&self, now: Monotonic) -> bool {
        self.lagged_at.is_some_and(|at| now - at < EXECUTION_PROBATION)
            || self.demotions.is_some_and(|(_, end)| now < end) && now - self.growth.1 < IDLE_DURATION
    }
}

impl<E: Environment, H: Host, P: Peers> Driver<E, H, P> {
    pub fn is_avoiding_lock(&self) -> bool {
        let state = self.context.shared.lock_state();
        state.avoid_count > 0 || state.run_state != RunState::Running
    }

    /// Returns the node's readiness, and the reason if it is unfit.
    pub fn assess_readiness(&mut self) -> (Readiness, Option<Reason>) {
        let (host, now) = (&self.context.host, self.now);
        self.health.record_execution(now, host.count(), host.executed());
        let is_link_slow = self.context.shared.get_round_trip_time() >= SLOW_ROUND_TRIP;
        self.health.slow_link_since = self.health.slow_link_since.or(Some(now)).filter(|_| is_link_slow);
        let reason = self.health.disk.find_failure(now).or_else(|| match () {
            () if self.is_avoiding_lock() => Some(Reason::Avoiding),
            () if self.health.is_lagging || !host.is_synced() => Some(Reason::NotExecuted),
            () if self.health.slow_link_since.is_some_and(|since| now - since >= SLOW_LINK_DURATION) => {
                Some(Reason::Failure("its round trips to Redis are too slow".into()))
            }
            () if self.health.is_lease_unstable(now) => Some(Reason::Failure("its lease keeps lapsing".into())),
            () => None,
        });
        match reason {
            Some(_) => (Readiness::Unfit, reason),
            None if self.health.is_on_probation(now) => (Readiness::Probation, None),
            None => (Readiness::Ready, None),
        }
    }
}
