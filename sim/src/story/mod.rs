//! A run as people read it: a story in a screenful, the full trace, the state at one moment, and a timeline.

mod describe;
mod narrator;
mod spans;
mod timeline;
mod trace;

use std::cmp::Reverse;
use std::fmt::Write;
use std::time::Duration;

use baton_engine::config::duration;
use serde::{Deserialize, Serialize};

pub use narrator::{Line, Weight};
pub use timeline::{Answers, Lane, Mark, Span, SpanKind, Timeline};
pub use trace::{Filter, TraceError, TraceFormat, TraceSpool, trace};

use crate::check::{Invariant, Outage};
use crate::history::Judged;
use crate::plan::Plan;

/// The story's lines that fit on a screen beside its heading and verdicts.
const SCREENFUL: usize = 36;
const MAX_LISTED_OUTAGES: usize = 5;

/// What a report keeps of one run. Its size does not grow with the run's length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub story: Vec<Line>,
    pub timeline: Timeline,
}

impl Account {
    /// Needs a run whose events were kept.
    pub fn new(run: &Judged) -> Self {
        Self { story: narrator::abridge(narrator::narrate(run), SCREENFUL), timeline: Timeline::new(run) }
    }
}

/// The seed and options, what happened, and the verdicts. Needs a run whose events were kept.
pub fn tell(scenario: &str, plan: &Plan, run: &Judged) -> String {
    let lines = narrator::abridge(narrator::narrate(run), SCREENFUL);
    let mut text = format!("{}\n{}\n\n{}\n{}\n", title(scenario, plan), options(plan), table(&lines), tally(run));
    text += &list_outages(run);
    for violation in run.verdicts.violations() {
        let (invariant, cause) = (violation.invariant, &violation.cause);
        let _ = writeln!(text, "VIOLATED {invariant} at {} ({cause}): {}", violation.at, violation.message);
    }
    let unbroken = Invariant::ALL.iter().filter(|&&invariant| run.verdicts.violation(invariant).is_none());
    let (held, idle): (Vec<_>, Vec<_>) = unbroken.partition(|&&invariant| run.verdicts.exercised(invariant) > 0);
    for (verdict, invariants) in [("Held", held), ("Not exercised", idle)] {
        if !invariants.is_empty() {
            let names: Vec<_> = invariants.into_iter().map(|invariant: &Invariant| invariant.name()).collect();
            let _ = writeln!(text, "{verdict}: {}", names.join(", "));
        }
    }
    for group in run.verdicts.suspensions().chunk_by(|one, next| (one.at, &one.reason) == (next.at, &next.reason)) {
        let names: Vec<_> = group.iter().map(|suspension| suspension.invariant.name()).collect();
        let _ =
            writeln!(text, "Not checked from {} on, because {}: {}", group[0].at, group[0].reason, names.join(", "));
    }
    text
}

/// A line for each of the longest outages, in order of time.
pub fn list_outages(run: &Judged) -> String {
    let mut outages: Vec<_> = run.measures.outages.iter().collect();
    outages.sort_by_key(|outage| Reverse(outage.duration));
    let omitted_count = outages.split_off(outages.len().min(MAX_LISTED_OUTAGES)).len();
    outages.sort_by_key(|outage| outage.start);
    let mut text = String::new();
    for Outage { start, duration, cause, .. } in outages {
        let requirement = if cause.is_progress_required() { "required" } else { "not required" };
        let (duration, cause) = (rounded(*duration), cause.describe());
        let _ = writeln!(text, "Outage of {duration} from {start}, with progress {requirement}: {cause}.");
    }
    if omitted_count > 0 {
        let _ = writeln!(text, "Shorter outages: {omitted_count}.");
    }
    text
}

/// Lines in aligned columns.
pub fn table(lines: &[Line]) -> String {
    let width = lines.iter().map(|line| line.who.chars().count()).max().unwrap_or(0);
    lines.iter().fold(String::new(), |mut text, line| {
        let flag = match line.weight {
            Weight::Violation => "!!",
            Weight::Fault => " *",
            Weight::Change | Weight::Traffic => "  ",
        };
        let _ = writeln!(text, "{:>9} {flag} {:width$}  {}", line.at, line.who, line.text);
        text
    })
}

pub fn title(scenario: &str, plan: &Plan) -> String {
    format!("Scenario {scenario}, seed {}, subject {}", plan.seed, plan.subject)
}

/// The cluster, its load and its settings.
pub fn options(plan: &Plan) -> String {
    let names: Vec<_> = plan.nodes.iter().map(|node| node.name.as_str()).collect();
    let mut text = format!(
        "Nodes {}; {} submissions a second; links {} to {}; feed {}; heals at {}",
        names.join(", "),
        plan.load.rate,
        duration::format(plan.latency.min),
        duration::format(plan.latency.max),
        if plan.feed { "on" } else { "off" },
        duration::format(plan.duration),
    );
    let settings: Vec<_> = plan.config.iter().map(|(option, value)| format!("{option}={}", setting(value))).collect();
    if !settings.is_empty() {
        let _ = write!(text, "\nOptions {}", settings.join(" "));
    }
    text
}

/// An option's value without JSON's quotes.
pub fn setting(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// What clients got out of the run.
pub fn tally(run: &Judged) -> String {
    let measures = &run.measures;
    format!(
        "{} submitted: {} acknowledged, {} refused, {} unknown, {} lost. Longest outage {}. Digest {:016x}.",
        measures.submitted,
        measures.acknowledged,
        measures.refused,
        measures.unknown,
        measures.lost,
        rounded(measures.outage),
        run.digest
    )
}

/// A span to about three figures.
pub fn rounded(span: Duration) -> String {
    match span.as_millis() {
        millis @ 0..1_000 => format!("{millis} ms"),
        1_000..100_000 => format!("{:.1} s", span.as_secs_f64()),
        _ => format!("{:.0} s", span.as_secs_f64()),
    }
}
