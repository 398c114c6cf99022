//! Accumulates the time in which a subject could have corrected one symptom, such as a stall, and has not.
//!
//! The first major disruption from each source restarts the timer, and the first minor one pauses it. A repetition
//! pauses it only for its own shorter allowance. The owner of the timer clears the sources when the symptom is absent.

use std::time::Duration;

use crate::check::Facts;
use crate::check::availability::{Disruption, DisruptionSource, MINOR_ALLOWANCE, Severity};
use crate::history::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Allowance {
    /// The subject gets a whole progress bound.
    Restart,
    /// This much time after the disruption does not count.
    Pause(Duration),
}

#[derive(Default)]
pub(super) struct ProgressTimer {
    start: Time,
    paused_until: Time,
    /// The length of the union of all pauses since `start`.
    paused_total: Duration,
    sources: Vec<DisruptionSource>,
}

impl ProgressTimer {
    pub fn get_start(&self) -> Time {
        self.start
    }

    /// When a whole progress bound has accumulated, if there is no further disruption.
    #[inline]
    pub fn get_deadline(&self, facts: &Facts) -> Time {
        self.start + facts.get_progress_bound() + self.paused_total
    }

    #[inline]
    pub fn restart(&mut self, at: Time) {
        (self.start, self.paused_until, self.paused_total) = (at, at, Duration::ZERO);
    }

    /// Makes the next disruption from each source count as its first.
    #[inline]
    pub fn clear_sources(&mut self) {
        self.sources.clear();
    }

    /// Records the source of `disruption` and returns its allowance, without applying it.
    pub fn record_source(&mut self, disruption: &Disruption) -> Allowance {
        if self.sources.contains(&disruption.source) {
            return Allowance::Pause(disruption.repeat_allowance);
        }
        self.sources.push(disruption.source);
        match disruption.severity {
            Severity::Major => Allowance::Restart,
            Severity::Minor => Allowance::Pause(MINOR_ALLOWANCE),
        }
    }

    /// Restarts or pauses the timer for `disruption`, and returns which.
    pub fn apply_disruption(&mut self, disruption: &Disruption) -> Allowance {
        let allowance = self.record_source(disruption);
        let Allowance::Pause(duration) = allowance else {
            self.restart(disruption.end);
            return allowance;
        };
        let pause_end = disruption.end + duration;
        let pause_start = self.paused_until.max(disruption.start);
        self.paused_total += pause_end - pause_start;
        self.paused_until = self.paused_until.max(pause_end);
        if disruption.severity == Severity::Major {
            // A repetition never moves the deadline further than a restart would.
            let excess = (self.start + self.paused_total) - disruption.end;
            self.end_pause(disruption.end + (self.paused_until - disruption.end).saturating_sub(excess));
        }
        allowance
    }

    /// Ends the current pause at `at`, if it would last longer.
    #[inline]
    pub fn end_pause(&mut self, at: Time) {
        self.paused_total = self.paused_total.saturating_sub(self.paused_until - at);
        self.paused_until = self.paused_until.min(at);
    }
}
