//! A run as lanes of spans, ready to be drawn or stored in a summary.

use std::time::Duration;

use baton_engine::subject::Outcome;
use serde::{Deserialize, Serialize};

use super::describe;
use super::spans::{self, Stretch};
use crate::history::{Event, Holder, Judged, NodeId, Process, ServerId, Time};

/// How many equal slices answers are counted in.
const SLICES: usize = 120;
/// The most spans that a lane keeps, so that a flapping run cannot swell a report.
const MAX_SPANS: usize = 200;
/// The most faults that get a lane.
const MAX_FAULTS: usize = 24;
/// The least that is shown after a violation.
const AFTERMATH: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeline {
    /// It shows the time from the start of the run to this.
    pub end_ns: Time,
    pub nodes: Vec<Lane>,
    pub servers: Vec<Lane>,
    pub faults: Vec<Lane>,
    pub answers: Answers,
    pub marks: Vec<Mark>,
    /// How many spans and faults did not fit.
    pub left_out: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane {
    pub name: String,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub from_ns: Time,
    pub to_ns: Time,
    pub kind: SpanKind,
    pub label: String,
    /// The place in [`Timeline::nodes`] of the node that is chosen or holds the lock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SpanKind {
    Chosen,
    Absent,
    Lock,
    Fault,
}

/// How many submissions ended in each slice of the timeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answers {
    pub acknowledged: Vec<u32>,
    pub failed: Vec<u32>,
}

/// The moment at which an invariant broke.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub at_ns: Time,
    pub label: String,
}

impl Timeline {
    /// Shows the whole of a clean run, and of a failed one up to twice the time of its first violation.
    pub fn new(run: &Judged) -> Self {
        let first = run.verdicts.violations().first().map(|first| first.at + (first.at - Time::ZERO).max(AFTERMATH));
        let end = first.unwrap_or(run.ended).min(run.ended).max(Time(1));
        let marks = run.verdicts.violations().iter().filter(|violation| violation.at <= end);
        let mut timeline = Self {
            end_ns: end,
            nodes: run.cast.node_ids().map(|node| node_lane(run, node)).collect(),
            servers: describe::servers(&run.cast).map(|server| server_lane(run, server)).collect(),
            faults: fault_lanes(run),
            answers: answers(run, end),
            marks: marks
                .map(|violation| Mark { at_ns: violation.at, label: violation.invariant.to_string() })
                .collect(),
            left_out: 0,
        };
        timeline.trim();
        timeline
    }

    fn trim(&mut self) {
        for lane in self.nodes.iter_mut().chain(&mut self.servers).chain(&mut self.faults) {
            lane.spans.retain(|span| span.from_ns <= self.end_ns);
            lane.spans.iter_mut().for_each(|span| span.to_ns = span.to_ns.min(self.end_ns));
            self.left_out += lane.spans.len().saturating_sub(MAX_SPANS);
            lane.spans.truncate(MAX_SPANS);
        }
        let mut first = true;
        self.servers.retain(|lane| std::mem::take(&mut first) || !lane.spans.is_empty());
        self.faults.retain(|lane| !lane.spans.is_empty());
        self.left_out += self.faults.len().saturating_sub(MAX_FAULTS);
        self.faults.truncate(MAX_FAULTS);
    }
}

fn span<T>(stretch: &Stretch<T>, kind: SpanKind, label: &str, node: Option<NodeId>) -> Span {
    Span { from_ns: stretch.from, to_ns: stretch.to, kind, label: label.to_owned(), node: node.map(NodeId::place) }
}

fn node_lane(run: &Judged, node: NodeId) -> Lane {
    let claims = spans::claims(run, node).into_iter().map(|claim| span(&claim, SpanKind::Chosen, "chosen", Some(node)));
    let absences = spans::absences(run, node).into_iter().map(|absence| {
        span(&absence, SpanKind::Absent, if absence.what == Process::Paused { "paused" } else { "down" }, None)
    });
    Lane { name: run.cast.name(node).to_owned(), spans: claims.chain(absences).collect() }
}

fn server_lane(run: &Judged, server: ServerId) -> Lane {
    let locks = spans::locks(run, server).into_iter().map(|lock| match lock.what {
        Holder::Node(node) => span(&lock, SpanKind::Lock, &format!("lock: {}", run.cast.name(node)), Some(node)),
        Holder::Switched => span(&lock, SpanKind::Lock, "switched", None),
        Holder::Stranger | Holder::Nobody => span(&lock, SpanKind::Lock, "lock: unknown", None),
    });
    Lane { name: run.cast.server_name(server).to_owned(), spans: locks.collect() }
}

fn fault_lanes(run: &Judged) -> Vec<Lane> {
    let lane = |fault: Stretch<&crate::history::Fault>| Lane {
        name: fault.what.kind.to_owned(),
        spans: vec![span(&fault, SpanKind::Fault, &fault.what.about.0, None)],
    };
    spans::faults(run).into_iter().map(lane).collect()
}

fn answers(run: &Judged, end: Time) -> Answers {
    let mut answers = Answers { acknowledged: vec![0; SLICES], failed: vec![0; SLICES] };
    for (at, event) in run.events.iter().take_while(|(at, _)| *at <= end) {
        if let Event::Answered { outcome, .. } = event {
            let slice = (u128::from(at.0) * SLICES as u128 / (u128::from(end.0) + 1)) as usize;
            let counts =
                if let Outcome::Accepted(_) = outcome { &mut answers.acknowledged } else { &mut answers.failed };
            counts[slice] += 1;
        }
    }
    answers
}
