//! Measures every interval in which clients tried and nothing was acknowledged, and says why.

use std::time::Duration;

use baton_engine::subject::Outcome;
use serde::{Deserialize, Serialize};

use super::{Facts, Submission};
use crate::history::{Event, Time, Words};

/// A shorter wait is not listed as an outage, although it counts towards the longest wait.
pub const MIN_OUTAGE: Duration = Duration::from_secs(1);
/// After this long without a submission, no client is taken to be waiting any more.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);
const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
const MAX_NAMED_FAULTS: usize = 3;

/// Why nothing was acknowledged. The first seven exempt the subject from `progress`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum OutageCause {
    RedisUnavailable,
    NoMajority,
    NoMemberCanLead,
    FirstBootIncomplete,
    ListMissing,
    NoListedNode,
    NoNodeUpToDate,
    ChosenButFailing,
    BrokenLeaderStays,
    LockHeldUnused,
    LockNotTaken,
}

impl OutageCause {
    /// Whether the subject was required to make progress.
    pub fn is_progress_required(self) -> bool {
        self >= Self::ChosenButFailing
    }

    /// A clause for reports.
    pub fn describe(self) -> &'static str {
        match self {
            Self::RedisUnavailable => "Redis does not serve",
            Self::NoMajority => "the majority of the members is gone, or cannot use its links or disks",
            Self::NoMemberCanLead => "every member of the majority is in maintenance or executes too slowly to lead",
            Self::FirstBootIncomplete => "the first boot lacks a node that the priority list names",
            Self::ListMissing => "Redis has lost the priority list",
            Self::NoListedNode => "the priority list names no healthy node",
            Self::NoNodeUpToDate => "no healthy listed node has the whole log executed",
            Self::ChosenButFailing => "a healthy node is chosen but acknowledges nothing",
            Self::BrokenLeaderStays => "an unhealthy node stays chosen",
            Self::LockHeldUnused => "the holder of the lock is not chosen",
            Self::LockNotTaken => "nobody takes the lock",
        }
    }

    /// The cause that an outage would have at `at`.
    pub(super) fn diagnose(at: Time, facts: &Facts) -> Self {
        let chosen = facts.chosen(at);
        match facts.availability.candidates {
            Err(exemption) => exemption,
            Ok(_) if !chosen.intersection(facts.well).is_empty() => Self::ChosenButFailing,
            Ok(_) if !chosen.is_empty() => Self::BrokenLeaderStays,
            Ok(_) if facts.servers.lock_holder(at).is_some() => Self::LockHeldUnused,
            Ok(_) => Self::LockNotTaken,
        }
    }
}

/// An interval of at least [`MIN_OUTAGE`] in which clients waited and nothing was acknowledged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outage {
    pub start: Time,
    pub duration: Duration,
    /// The cause that applied for the longest part of it.
    pub cause: OutageCause,
    /// The last faults up to its start, as clauses. Empty if there were none.
    pub faults: String,
}

#[derive(Default)]
pub(super) struct OutageMeter {
    pub outages: Vec<Outage>,
    /// The start and the length of the longest wait.
    pub longest: (Time, Duration),
    last_acknowledged: Option<Time>,
    /// How many submissions had been made by then.
    submission_count: usize,
    /// From when clients have been failing with no acknowledgement, and their latest failure.
    failing: Option<(Time, Time)>,
    /// Each cause since the last acknowledgement, with the time up to which it applied.
    causes: Vec<(Time, OutageCause)>,
    next_sample: Time,
    faults: Vec<(Time, Words)>,
}

#[inline]
fn is_waiting(submission: &&Submission) -> bool {
    submission.outcome.is_none() && !submission.is_isolated
}

impl OutageMeter {
    #[inline]
    pub fn observe(&mut self, at: Time, event: &Event, facts: &Facts) {
        if at >= self.next_sample || event.changes_faults() {
            self.sample_cause(at, facts);
        }
        match *event {
            Event::Answered { id, outcome } => {
                let Some(&Submission { at: submitted, is_isolated, .. }) = facts.submission(id) else { return };
                if let Outcome::Accepted(_) = outcome {
                    self.end_wait(at, if is_isolated { at } else { submitted }, facts);
                } else if !is_isolated {
                    self.end_wait_if_recovered(submitted);
                    self.failing = Some((self.failing.map_or(submitted, |(start, _)| start.min(submitted)), at));
                }
            }
            Event::FaultBegan { ref fault, .. } => self.faults.push((at, fault.about.clone())),
            _ => {}
        }
    }

    pub fn finish(&mut self, at: Time, facts: &Facts) {
        self.sample_cause(at, facts);
        let unanswered = facts.submissions().iter().find(is_waiting);
        match (unanswered.map(|submission| submission.at), self.failing.take()) {
            (Some(submitted), failing) => self.record(failing.map_or(submitted, |(start, _)| start.min(submitted)), at),
            (None, Some((start, end))) => self.record(start, end),
            (None, None) => {}
        }
    }

    fn sample_cause(&mut self, at: Time, facts: &Facts) {
        self.next_sample = at + SAMPLE_INTERVAL;
        let cause = OutageCause::diagnose(at, facts);
        match self.causes.last_mut() {
            Some((until, last)) if *last == cause => *until = at,
            _ => self.causes.push((at, cause)),
        }
    }

    /// Ends the current wait if a healthy leader came while no client was waiting, before the submission at `submitted`.
    fn end_wait_if_recovered(&mut self, submitted: Time) {
        let Some((first, latest)) = self.failing.filter(|&(_, latest)| submitted > latest + IDLE_TIMEOUT) else {
            return;
        };
        let has_leader = |&(_, cause): &(Time, _)| cause == OutageCause::ChosenButFailing;
        // Each entry holds up to its time, so these are the causes from the latest failure until the submission.
        let [start_index, end_index] =
            [latest, submitted].map(|time| self.causes.partition_point(|&(until, _)| until < time));
        if let Some([at_failure, since @ ..]) = self.causes.get(start_index..self.causes.len().min(end_index + 1))
            && !has_leader(at_failure)
            && since.iter().any(has_leader)
        {
            self.record(first, latest);
            self.failing = None;
        }
    }

    #[inline]
    fn end_wait(&mut self, at: Time, submitted: Time, facts: &Facts) {
        // The first submission to be answered need not be the one that has waited longest.
        let first_index = std::mem::replace(&mut self.submission_count, facts.submissions().len());
        let oldest = facts.submissions()[first_index..].iter().find(is_waiting);
        let mut start = oldest.map_or(submitted, |oldest| oldest.at.min(submitted));
        // A first boot that no fault disturbs is start-up time. `progress` still bounds it.
        let is_plain_boot = self.last_acknowledged.is_none() && self.faults.is_empty();
        match self.failing.take() {
            Some((first, latest)) if start <= latest + IDLE_TIMEOUT => start = start.min(first),
            Some((first, latest)) if !is_plain_boot => self.record(first, latest),
            _ => {}
        }
        if !is_plain_boot || at - start >= facts.get_progress_bound() {
            self.record(start, at);
        }
        self.last_acknowledged = Some(at);
        self.causes.clear();
    }

    #[inline]
    fn record(&mut self, start: Time, end: Time) {
        let start = start.max(self.last_acknowledged.unwrap_or_default());
        let duration = end - start;
        if duration > self.longest.1 {
            self.longest = (start, duration);
        }
        if duration >= MIN_OUTAGE {
            let (cause, faults) = (self.find_main_cause(start, end), self.describe_faults(start, end));
            self.outages.push(Outage { start, duration, cause, faults });
        }
    }

    fn find_main_cause(&self, start: Time, end: Time) -> OutageCause {
        let (mut totals, mut from) = (std::collections::BTreeMap::<_, Duration>::new(), start);
        for &(until, cause) in &self.causes {
            *totals.entry(cause).or_default() += until.min(end) - from;
            from = from.max(until);
        }
        totals.into_iter().max_by_key(|&(_, total)| total).map_or(OutageCause::ChosenButFailing, |(cause, _)| cause)
    }

    fn describe_faults(&self, start: Time, end: Time) -> String {
        let earlier_count = self.faults.partition_point(|(began, _)| *began <= end.min(start + MIN_OUTAGE));
        let latest = &self.faults[earlier_count.saturating_sub(MAX_NAMED_FAULTS)..earlier_count];
        latest.iter().map(|(_, about)| &*about.0).collect::<Vec<_>>().join("; ")
    }
}
