//! The leader's view of one peer, with flow control.

use std::collections::VecDeque;
use std::time::Duration;

use crate::log::Log;
use crate::log_terms::LogTerms;
use crate::{AppendResult, Config, Entry, Heartbeat, LogIndex, Monotonic, Payload};

/// The loss of fewer bytes than this is not put down to their size.
const MIN_WINDOW_BYTES: usize = 2_048;
/// The congestion window grows by this fraction of the acknowledged bytes.
const WINDOW_GROWTH_DIVISOR: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Progress {
    /// The peer's disk equals the leader's log through this index.
    pub match_index: LogIndex,
    /// The next message continues after this index.
    pub sent_index: LogIndex,
    mode: Mode,
    /// Limits the bytes in flight after a loss, since the transport may drop whatever exceeds a limit of its own.
    congestion_window: Option<usize>,
    /// The send time of the latest heartbeat that the peer answered.
    pub heartbeat_sent_at: Option<Monotonic>,
    /// The time that the peer took to answer that heartbeat.
    pub round_trip_time: Option<Duration>,
    /// The end of the lease that this peer supports.
    pub lease_deadline: Option<Monotonic>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Mode {
    /// Searches for the last common entry with empty messages. Heartbeats repeat a lost probe.
    Probe { is_probe_due: bool, is_base_missing: bool },
    /// Sends entries without waiting. `batches` has the last index and byte count of each unacknowledged message.
    Replicate { batches: VecDeque<(LogIndex, usize)> },
}

impl Progress {
    pub fn new(sent_index: LogIndex) -> Self {
        Self {
            match_index: LogIndex(0),
            sent_index,
            mode: Mode::Replicate { batches: VecDeque::new() },
            congestion_window: None,
            heartbeat_sent_at: None,
            round_trip_time: None,
            lease_deadline: None,
        }
    }

    pub fn record_heartbeat(&mut self, now: Monotonic, heartbeat: Heartbeat, config: &Config) {
        let deadline = heartbeat.sent_at + config.compute_lease_duration(heartbeat.timeout);
        self.lease_deadline = self.lease_deadline.max(Some(deadline));
        if Some(heartbeat.sent_at) > self.heartbeat_sent_at {
            self.heartbeat_sent_at = Some(heartbeat.sent_at);
            self.round_trip_time = Some(now - heartbeat.sent_at);
        }
    }

    pub fn record_result(&mut self, result: AppendResult, terms: &LogTerms) {
        match result {
            AppendResult::Accepted { received_index, durable_index } => {
                if received_index > terms.get_last().index || durable_index > received_index {
                    return;
                }
                self.match_index = self.match_index.max(durable_index);
                match &mut self.mode {
                    Mode::Replicate { batches } => {
                        while let Some((_, byte_count)) = batches.pop_front_if(|(last, _)| *last <= durable_index) {
                            let grow = |window: usize| window.saturating_add(byte_count / WINDOW_GROWTH_DIVISOR);
                            self.congestion_window = self.congestion_window.map(grow);
                        }
                    }
                    Mode::Probe { .. } if received_index < self.sent_index => {}
                    Mode::Probe { .. } => self.mode = Mode::Replicate { batches: VecDeque::new() },
                }
                self.sent_index = self.sent_index.max(received_index);
            }
            AppendResult::Rejected { previous_index, hint } => {
                if matches!(self.mode, Mode::Probe { .. }) && previous_index != self.sent_index {
                    return;
                }
                if let Mode::Replicate { batches } = &self.mode
                    && let lost_bytes @ MIN_WINDOW_BYTES.. = batches.iter().map(|(_, byte_count)| byte_count).sum()
                {
                    self.congestion_window = Some(lost_bytes / 2);
                }
                // While the peer lacks the base, only heartbeats probe again.
                let is_base_missing = hint < terms.get_base();
                self.mode = Mode::Probe { is_probe_due: !(is_base_missing && self.is_base_missing()), is_base_missing };
                self.sent_index = terms.find_possible_match(hint).index;
                // A peer that copied the witness's log may have replaced uncommitted entries that it acknowledged.
                self.match_index = self.match_index.min(hint.index);
            }
        }
    }

    /// Continues after `index` if the entries through it are not to be sent.
    pub fn skip_to(&mut self, index: LogIndex) {
        if self.sent_index < index {
            self.sent_index = index;
            self.mode = Mode::Probe { is_probe_due: true, is_base_missing: false };
        }
    }

    /// Returns whether the peer lacks entries that the leader has compacted.
    pub fn is_base_missing(&self) -> bool {
        matches!(self.mode, Mode::Probe { is_base_missing: true, .. })
    }

    /// Returns the entries of the next message, which are none for a probe, or `None` if no message is due.
    pub fn take_batch<P: Payload>(&mut self, log: &Log<P>, config: &Config) -> Option<Vec<Entry<P>>> {
        let batches = match &mut self.mode {
            Mode::Probe { is_probe_due, .. } => return std::mem::take(is_probe_due).then(Vec::new),
            Mode::Replicate { batches } => batches,
        };
        let in_flight_count = if batches.is_empty() { 0 } else { self.sent_index.count_since(self.match_index) };
        let max_count = config.max_in_flight_entries.saturating_sub(in_flight_count).min(config.max_batch_entries);
        let in_flight_bytes: usize = batches.iter().map(|(_, byte_count)| byte_count).sum();
        let max_bytes = self.congestion_window.unwrap_or(usize::MAX).min(config.max_in_flight_bytes);
        let mut entries = Vec::new();
        let mut byte_count = 0;
        for entry in log.iter_after(self.sent_index).take(max_count) {
            if in_flight_bytes + byte_count >= max_bytes {
                break;
            }
            byte_count += entry.get_byte_count();
            entries.push(entry.clone());
        }
        self.sent_index = entries.last()?.position.index;
        batches.push_back((self.sent_index, byte_count));
        Some(entries)
    }
}
