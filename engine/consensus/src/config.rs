//! Timeouts and flow control limits.

use std::time::Duration;

use crate::ConfigError;

/// The settings of one node. Safety does not depend on the members having equal settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    /// The interval between heartbeats, and between retransmissions of vote requests. Default: 100 ms.
    pub heartbeat_interval: Duration,
    /// The election timeout on fast links. Default: 1.5 s.
    ///
    /// Zero, with all other durations zero, disables leases and makes every timeout expire at once. The model check
    /// uses that to explore elections without a clock.
    pub min_election_timeout: Duration,
    /// The upper bound of the election timeout on slow links. Default: 10 s.
    pub max_election_timeout: Duration,
    /// The election delay per priority rank, for up to three ranks. Default: 200 ms.
    pub priority_delay: Duration,
    /// The upper bound of the pseudorandom election delay, which separates equal ranks. After a split vote, the
    /// bound is `min_election_timeout` instead. Default: 100 ms.
    pub max_election_jitter: Duration,
    /// The maximum number of entries in one message. Default: 1,024.
    pub max_batch_entries: usize,
    /// The maximum number of entries sent to one peer and not yet durable there. Default: 8,192.
    pub max_in_flight_entries: usize,
    /// The same limit in payload bytes. The last entry sent may exceed it. Default: 2 MiB.
    pub max_in_flight_bytes: usize,
    #[cfg(test)]
    pub(crate) disabled_rule: Option<SafetyRule>,
}

/// A rule that a test disables to show that it detects the resulting violation.
#[cfg(test)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SafetyRule {
    VoteLogCheck,
    CurrentTermCommit,
    JointQuorum,
    LeaseClockMargin,
    RefusalAfterRestart,
    LeaseRevocationOnTransfer,
    WitnessHeartbeatWait,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            heartbeat_interval: Duration::from_millis(100),
            min_election_timeout: Duration::from_millis(1_500),
            max_election_timeout: Duration::from_secs(10),
            priority_delay: Duration::from_millis(200),
            max_election_jitter: Duration::from_millis(100),
            max_batch_entries: 1_024,
            max_in_flight_entries: 8_192,
            max_in_flight_bytes: 2 << 20,
            #[cfg(test)]
            disabled_rule: None,
        }
    }
}

impl Config {
    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        let Self { heartbeat_interval, min_election_timeout, max_election_timeout, .. } = *self;
        if heartbeat_interval > min_election_timeout / 4 {
            return Err(ConfigError::HeartbeatIntervalTooLong { heartbeat_interval, min_election_timeout });
        }
        if min_election_timeout > max_election_timeout {
            return Err(ConfigError::InvertedTimeouts { min_election_timeout, max_election_timeout });
        }
        let zero_checks = [
            ("heartbeat_interval", heartbeat_interval.is_zero() && !max_election_timeout.is_zero()),
            ("max_batch_entries", self.max_batch_entries == 0),
            ("max_in_flight_entries", self.max_in_flight_entries == 0),
            ("max_in_flight_bytes", self.max_in_flight_bytes == 0),
        ];
        match zero_checks.into_iter().find(|(_, is_zero)| *is_zero) {
            Some((field, _)) => Err(ConfigError::ZeroValue { field }),
            None => Ok(()),
        }
    }

    /// Returns the election timeout for a quorum that answers heartbeats in `round_trip_time`. It grows by doubling,
    /// because voters persist each new value.
    pub(crate) fn compute_election_timeout(&self, round_trip_time: Duration) -> Duration {
        let required = (round_trip_time + self.heartbeat_interval).saturating_mul(2).min(self.max_election_timeout);
        let mut timeout = self.min_election_timeout;
        while timeout < required && !timeout.is_zero() {
            timeout = timeout.saturating_mul(2);
        }
        timeout.min(self.max_election_timeout)
    }

    /// Returns the leader's lease for a refusal of `timeout`. With clocks off by 10%, the lease lasts at most
    /// 0.8 / 0.9 = 0.89 of `timeout` in real time, and the refusal at least 1 / 1.1 = 0.91.
    pub(crate) fn compute_lease_duration(&self, timeout: Duration) -> Duration {
        #[cfg(test)]
        if self.disabled_rule == Some(SafetyRule::LeaseClockMargin) {
            return timeout;
        }
        timeout / 5 * 4
    }
}
