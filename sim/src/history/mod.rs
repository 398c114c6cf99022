//! What an outsider could see of a run, in true time, and the sink that checks it as it happens.
//!
//! Make a [`History`] from the run's [`Cast`] and [`History::record`] each [`Event`] in order of time. After
//! [`Event::Healed`], keep some load on until [`History::resumed`], then stop it and wait for [`History::settled`].
//! Give each of the two waits a little more than [`Cast::progress_bound`]. [`History::finish`] gives the verdicts.

mod cast;
mod change;
mod digest;
mod event;
mod ids;
mod inspection;
mod retention;
pub mod sql;
mod status;

use std::hash::{Hash, Hasher};

pub use cast::{Cast, CastNode, Finality};
pub use change::{Change, Holder};
pub(crate) use change::{count_in, index_in};
pub use event::{Actor, Duty, Event, Fault, Message, Origin, Process, Target, Words};
pub use ids::{FaultId, NodeId, NodeSet, ServerId, SubmissionId, Time};
pub use inspection::Inspection;
pub use retention::TraceSink;
pub use status::{Report, ReportedCounts};

use crate::check::{Checker, Checks, Cost, Facts, Measures, Verdicts};
use crate::plan::Phase;
use digest::Digest;
use retention::Retention;

/// How much of a history is kept once it has been checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    #[default]
    Nothing,
    /// Enough for a story and a timeline.
    Events,
    /// Round trips and remarks too, for a full trace.
    Everything,
}

/// The sink for one run's events.
pub struct History {
    checks: Checks,
    digest: Digest,
    keep: Keep,
    reports: Vec<(Time, NodeId, Report)>,
    retention: Retention,
}

/// A finished run.
#[derive(Clone, Debug)]
pub struct Judged {
    pub cast: Cast,
    pub ended: Time,
    /// The same for the same events, whatever was kept, on every build and platform.
    pub digest: u64,
    pub verdicts: Verdicts,
    pub measures: Measures,
    /// Empty under [`Keep::Nothing`]. A run with millions of events lacks some, first those that no story reads.
    pub events: Vec<(Time, Event)>,
    /// Each change in what a node said about itself, for stories to quote. Empty under [`Keep::Nothing`].
    pub reports: Vec<(Time, NodeId, Report)>,
    /// How many events that a story could have shown are missing from `events`.
    pub omitted_event_count: u64,
}

impl History {
    pub fn new(cast: Cast, keep: Keep) -> Self {
        Self {
            checks: Checks::new(cast),
            digest: Digest::default(),
            keep,
            reports: Vec::new(),
            retention: Retention::default(),
        }
    }

    /// Adds a checker to those of the coordinator's invariants.
    pub fn add_checker(&mut self, checker: Box<dyn Checker>) {
        self.checks.add(checker);
    }

    pub fn cast(&self) -> &Cast {
        &self.checks.facts().cast
    }

    /// What the events so far add up to.
    pub fn facts(&self) -> &Facts {
        self.checks.facts()
    }

    /// Names a node that has yet to start, such as a twin of whoever leads.
    pub fn recast(&mut self, node: NodeId, role: CastNode) {
        self.checks.cast_mut().nodes[node.place()] = role;
    }

    #[inline]
    pub fn record(&mut self, at: Time, event: Event) {
        (at, &event).hash(&mut self.digest);
        self.checks.observe(at, &event);
        if self.keep > Keep::Nothing {
            self.retain_event(at, event);
        }
    }

    /// Passes a node's changed status to `true-status` and to the story. Due about once a second, and at the end.
    pub fn record_report(&mut self, at: Time, node: NodeId, report: Report) {
        (at, node, &report).hash(&mut self.digest);
        if self.keep > Keep::Nothing {
            let text = report.describe(self.cast()).into();
            self.retain_event(at, Event::Remark { host: Target::Node(node), text });
            self.reports.push((at, node, report.clone()));
        }
        self.checks.record_report(node, report);
    }

    /// Passes the counts in the nodes' statuses to `true-status`. Due before each [`Event::Inspected`].
    pub fn record_counts(&mut self, counts: Vec<ReportedCounts>) {
        counts.hash(&mut self.digest);
        self.checks.record_counts(counts);
    }

    /// Adds a line to the full trace. `text` runs only under [`Keep::Everything`], and the digest never sees it.
    #[inline]
    pub fn remark(&mut self, at: Time, host: Target, text: impl FnOnce() -> String) {
        if self.keep == Keep::Everything && self.retention.accepts_time(at) {
            self.retain_event(at, Event::Remark { host, text: text().into() });
        }
    }

    /// Notes a request to Redis, which a sweep aims at. It is kept like a remark.
    #[inline]
    pub fn round_trip(&mut self, at: Time, node: NodeId, phase: Option<Phase>, commands: impl FnOnce() -> String) {
        if self.keep == Keep::Everything && self.retention.accepts_time(at) {
            self.retain_event(at, Event::RoundTrip { node, phase, commands: commands().into() });
        }
    }

    /// Counts what no event shows. The digest never sees it.
    #[inline]
    pub fn spend(&mut self, cost: Cost, amount: u64) {
        self.checks.spend(cost, amount);
    }

    /// The verdicts so far.
    pub fn verdicts(&self) -> &Verdicts {
        self.checks.verdicts()
    }

    /// Whether a submission made since healing has been acknowledged.
    pub fn resumed(&self) -> bool {
        self.checks.resumed()
    }

    /// Whether the top node leads and the logs of all healthy nodes are equally long and hold all that they must.
    pub fn settled(&self, now: Time) -> bool {
        self.checks.settled(now)
    }

    /// Whether the last [`Event::Inspected`] found everything as it should be.
    pub fn is_at_rest(&self) -> bool {
        self.checks.is_at_rest()
    }

    /// Ends the run. Convergence is demanded only if it was healed.
    pub fn finish(self, at: Time) -> Judged {
        let (cast, verdicts, measures) = self.checks.finish(at);
        Judged {
            cast,
            ended: at,
            digest: self.digest.finish(),
            verdicts,
            measures,
            events: self.retention.events,
            omitted_event_count: self.retention.omitted_count,
            reports: self.reports,
        }
    }
}
