//! How far clocks may disagree before two nodes are chosen, found by bisection.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use serde::Serialize;

use super::lab::Lab;
use super::trials;
use crate::check::Invariant;
use crate::history::Judged;
use crate::story::rounded;
use crate::world::SetupError;

const MOST_TRIED: Duration = Duration::from_hours(24);
/// The search ends when it has the limit to within this part of itself, or to [`FINEST`].
const PRECISION: u32 = 200;
const FINEST: Duration = Duration::from_millis(20);
/// A run breaks only if the successor polls while the leader outlasts its lock. So a slow poll hides the limit, and
/// there is a further batch of runs for each of these in it.
const POLL_A_BATCH: Duration = Duration::from_millis(250);
const MAX_BATCHES: u64 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Skew {
    /// The largest skew at which no run had two chosen nodes.
    pub tolerated_ms: u64,
    /// The least at which one had, if there is any.
    pub breaks_at_ms: Option<u64>,
}

struct Search<'a> {
    lab: &'a Lab<'a>,
    subject: &'a str,
}

/// One of [`trials::skewed`], and a seed.
type Case = (usize, u64);

impl Skew {
    pub(super) fn measure(lab: &Lab, subject: &str) -> Result<Self, SetupError> {
        let (search, lockout, spare) = (Search { lab, subject }, lab.config.lockout_duration, lab.config.lockout_spare);
        // More skew need not be worse: past the lockout, Nitro's keys expire as they are written, and nobody takes over.
        for rung in [(spare + lockout) / 2, (spare + lockout * 7) / 8, lockout * 2, MOST_TRIED] {
            if let Some(case) = search.first_to_break(0..lab.seeds, rung)? {
                let Range { start, end } = search.narrow(search.bisect(case, rung)?)?;
                return Ok(Self { tolerated_ms: start.as_millis() as u64, breaks_at_ms: Some(end.as_millis() as u64) });
            }
        }
        Ok(Self { tolerated_ms: MOST_TRIED.as_millis() as u64, breaks_at_ms: None })
    }
}

impl Search<'_> {
    /// Lowers a limit until no case breaks at its start.
    fn narrow(&self, mut limit: Range<Duration>) -> Result<Range<Duration>, SetupError> {
        let (seeds, poll) = (self.lab.seeds, self.lab.config.update_interval);
        for batch in 0..(poll.div_duration_f64(POLL_A_BATCH) as u64).clamp(1, MAX_BATCHES) {
            while !limit.start.is_zero()
                && let Some(case) = self.first_to_break(batch * seeds..(batch + 1) * seeds, limit.start)?
            {
                limit = self.bisect(case, limit.start)?;
            }
        }
        Ok(limit)
    }

    /// From a skew that the case survives to one that it does not.
    fn bisect(&self, (trial, seed): Case, mut broken: Duration) -> Result<Range<Duration>, SetupError> {
        let mut safe = Duration::ZERO;
        while broken - safe > FINEST.max(safe / PRECISION) {
            let middle = (safe + broken) / 2;
            let run = self.lab.runs(self.subject, &trials::skewed(middle)[trial], seed..seed + 1, true)?;
            *(if run.iter().any(has_two_chosen) { &mut broken } else { &mut safe }) = middle;
        }
        Ok(safe..broken)
    }

    fn first_to_break(&self, seeds: Range<u64>, skew: Duration) -> Result<Option<Case>, SetupError> {
        for (place, trial) in trials::skewed(skew).iter().enumerate() {
            if let Some(broken) =
                self.lab.runs(self.subject, trial, seeds.clone(), true)?.iter().position(has_two_chosen)
            {
                return Ok(Some((place, seeds.start + broken as u64)));
            }
        }
        Ok(None)
    }
}

/// A race in a handoff needs no skew, so it says nothing about it.
fn has_two_chosen(run: &Judged) -> bool {
    run.verdicts.violation(Invariant::SingleChosen).is_some_and(|violation| violation.cause != "lock-released")
}

impl fmt::Display for Skew {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.breaks_at_ms {
            Some(_) => formatter.write_str(&rounded(Duration::from_millis(self.tolerated_ms))),
            None => write!(formatter, "all that was tried, up to {} h", self.tolerated_ms / 3_600_000),
        }
    }
}
