//! The intervals that follow from Nitro's options. Safety depends on none of them.

use std::time::Duration;

use crate::config::Config;

const MAX_HEARTBEAT_INTERVAL: Duration = Duration::from_millis(200);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(250);
const MAX_REFRESH_INTERVAL: Duration = Duration::from_secs(1);
const MIN_INTERVAL: Duration = Duration::from_millis(1);
/// With the election timeout and the jitter, it keeps a failover to the second candidate under two seconds.
const PRIORITY_DELAY: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// A node never promises to be chosen for longer than this.
    pub max_lease: Duration,
    pub heartbeat_interval: Duration,
    /// How often the keys are read by a node that acts on them.
    pub poll_interval: Duration,
    /// How often Nitro's expiring keys are renewed.
    pub refresh_interval: Duration,
    retry_interval: Duration,
}

impl Timing {
    pub fn new(config: &Config) -> Self {
        let max_lease = config.lockout_duration.saturating_sub(config.lockout_spare);
        let poll_interval = config.update_interval.min(max_lease / 4).clamp(MIN_INTERVAL, MAX_POLL_INTERVAL);
        Self {
            max_lease,
            heartbeat_interval: poll_interval.min(MAX_HEARTBEAT_INTERVAL),
            poll_interval,
            refresh_interval: (config.lockout_duration / 4).clamp(MIN_INTERVAL, MAX_REFRESH_INTERVAL),
            retry_interval: config.retry_interval,
        }
    }

    pub fn compute_backoff(&self, failure_count: u32) -> Duration {
        self.retry_interval.saturating_mul(failure_count).min(MAX_POLL_INTERVAL)
    }

    pub fn build_raft_config(&self) -> baton_consensus::Config {
        let mut config = baton_consensus::Config::default();
        (config.heartbeat_interval, config.priority_delay) = (self.heartbeat_interval, PRIORITY_DELAY);
        config
    }
}
