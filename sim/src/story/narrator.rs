//! Condenses a run into the moments at which something changed, and sums up the traffic between them.

use baton_engine::log::Index;
use baton_engine::subject::Outcome;
use serde::{Deserialize, Serialize};

use super::describe::{self, CLIENTS, CLUSTER};
use super::spans;
use crate::check::Invariant;
use crate::history::{Actor, Change, Event, Holder, Judged, NodeId, NodeSet, Process, ServerId, Time};

/// One line of a story.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    #[serde(rename = "at_ns")]
    pub at: Time,
    pub weight: Weight,
    pub who: String,
    pub text: String,
}

/// What kind of line it is. When a story must be cut, the lighter ones go first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Weight {
    Traffic,
    Change,
    Fault,
    Violation,
}

fn line(at: Time, weight: Weight, who: &str, text: impl Into<String>) -> Line {
    Line { at, weight, who: who.to_owned(), text: text.into() }
}

/// The whole story, in order of time.
pub(super) fn narrate(run: &Judged) -> Vec<Line> {
    let mut lines = faults(run);
    lines.extend(happenings(run));
    lines.extend(quote_statuses(run));
    lines.extend(describe::servers(&run.cast).flat_map(|server| lock_changes(run, server)));
    lines.extend(run.cast.node_ids().flat_map(|node| beliefs(run, node)));
    for violation in run.verdicts.violations() {
        let text = format!("{} breaks: {}", violation.invariant, violation.message);
        lines.push(line(violation.at, Weight::Violation, CLUSTER, text));
    }
    let mut breaks: Vec<_> = lines.iter().filter(|line| line.weight >= Weight::Fault).map(|line| line.at).collect();
    breaks.sort_unstable();
    lines.extend(writes(run, &breaks));
    lines.extend(answers(run, &breaks));
    lines.push(line(run.ended, Weight::Fault, CLUSTER, ending(run)));
    lines.sort_by_key(|line| (line.at, line.weight == Weight::Violation));
    lines
}

/// Keeps at most `limit` lines: the violations and faults, then whatever comes shortly before the first violation.
pub(super) fn abridge(lines: Vec<Line>, limit: usize) -> Vec<Line> {
    let focus = lines.iter().position(|line| line.weight == Weight::Violation).unwrap_or(0);
    let distance = |place: usize| if place <= focus { focus - place } else { (place - focus) * 4 };
    let mut ranked: Vec<_> = (0..lines.len()).collect();
    ranked.sort_by_key(|&place| match lines[place].weight {
        Weight::Violation => 0,
        Weight::Fault => distance(place).div_ceil(8),
        Weight::Change => distance(place),
        Weight::Traffic => distance(place) * 2,
    });
    let fitting = (0..=limit.min(lines.len())).rev().map(|keep| with_gaps(&lines, &ranked[..keep]));
    fitting.into_iter().find(|story| story.len() <= limit).unwrap_or_default()
}

/// The kept lines, with a note for each gap. A gap of one line is filled instead.
fn with_gaps(lines: &[Line], kept: &[usize]) -> Vec<Line> {
    let mut kept = kept.to_vec();
    kept.sort_unstable();
    let (mut story, mut next) = (Vec::new(), 0);
    for place in kept.into_iter().chain([lines.len()]) {
        match &lines[next..place] {
            [] => {}
            [only] => story.push(only.clone()),
            gap => story.push(line(gap[0].at, Weight::Traffic, "", format!("({} lines left out)", gap.len()))),
        }
        story.extend(lines.get(place).cloned());
        next = place + 1;
    }
    story
}

fn faults(run: &Judged) -> Vec<Line> {
    let healed = run.events.iter().find(|(_, event)| *event == Event::Healed).map(|(at, _)| *at);
    let mut lines = Vec::new();
    for fault in spans::faults(run) {
        let who = describe::host_name(&run.cast, fault.what.target);
        let during = fault.what.phase.map(|phase| format!(" (during a {phase})")).unwrap_or_default();
        lines.push(line(fault.from, Weight::Fault, who, format!("{}: {}{during}", fault.what.kind, fault.what.about)));
        if fault.from < fault.to && Some(fault.to) != healed {
            lines.push(line(fault.to, Weight::Fault, who, format!("{} ends", fault.what.kind)));
        }
    }
    lines
}

/// Single events that are worth a line.
fn happenings(run: &Judged) -> Vec<Line> {
    let mut lines = Vec::new();
    for (at, event) in &run.events {
        let who = describe::host(&run.cast, event);
        match event {
            Event::Healed => lines.push(line(*at, Weight::Fault, who, describe::clause(&run.cast, *at, event))),
            Event::Process { state: Process::Started | Process::Stopped, .. }
            | Event::Truncated { .. }
            | Event::Listed { .. }
            | Event::ListMissing
            | Event::Applied { change: Change::Invalidated(_), .. }
                if *at > Time::ZERO =>
            {
                lines.push(line(*at, Weight::Change, who, describe::clause(&run.cast, *at, event)));
            }
            Event::Sql { what, .. } if what.is_fault() => lines.push(line(*at, Weight::Change, who, what.to_string())),
            _ => {}
        }
    }
    lines
}

/// Quotes each wait and halt that a node reports, and the reason that it gives when `progress` is violated.
fn quote_statuses(run: &Judged) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut states = vec![(NodeSet::EMPTY, false); run.cast.nodes.len()];
    for (at, node, report) in &run.reports {
        let (name, state) = (run.cast.name(*node), (report.waiting_for, report.halted));
        if std::mem::replace(&mut states[node.place()], state) == state {
        } else if report.halted {
            lines.push(line(*at, Weight::Change, name, "says that it has halted"));
        } else if !report.waiting_for.is_empty() {
            let text = format!("says that it waits for {}", run.cast.names(report.waiting_for.iter()));
            lines.push(line(*at, Weight::Change, name, text));
        }
    }
    if let Some(violation) = run.verdicts.violation(Invariant::Progress) {
        let quote_reason = |node| {
            let (at, _, report) =
                run.reports.iter().rfind(|&&(at, speaker, _)| speaker == node && at <= violation.at)?;
            Some(line(*at, Weight::Change, run.cast.name(node), format!("says: {}", report.reason.as_ref()?)))
        };
        lines.extend(run.cast.node_ids().filter_map(quote_reason));
    }
    lines
}

fn beliefs(run: &Judged, node: NodeId) -> Vec<Line> {
    let (name, mut lines) = (run.cast.name(node), Vec::new());
    for claim in spans::claims(run, node) {
        lines.push(line(claim.from, Weight::Change, name, "says that it is chosen"));
        if claim.to < run.ended {
            let text = if claim.cut { "is no longer chosen" } else { "is no longer chosen: its lease has run out" };
            lines.push(line(claim.to, Weight::Change, name, text));
        }
    }
    lines
}

fn lock_changes(run: &Judged, server: ServerId) -> Vec<Line> {
    let (name, mut lines) = (run.cast.server_name(server), Vec::new());
    let locks = spans::locks(run, server);
    for (place, lock) in locks.iter().enumerate() {
        lines.push(line(lock.from, Weight::Change, name, describe::lock(&run.cast, lock.what)));
        let replaced = locks.get(place + 1).is_some_and(|next| next.from == lock.to);
        if let Holder::Node(holder) = lock.what
            && lock.to < run.ended
            && !replaced
        {
            let fate = if lock.cut { "is gone" } else { "expires" };
            lines.push(line(lock.to, Weight::Change, name, format!("the lock of {} {fate}", run.cast.name(holder))));
        }
    }
    lines
}

/// Which of the stretches between faults and violations a moment lies in.
fn chapter(breaks: &[Time], at: Time) -> usize {
    breaks.partition_point(|&moment| moment < at)
}

fn indexes(first: Index, last: Index) -> String {
    if first == last { first.to_string() } else { format!("{first} to {last}") }
}

/// A line for each unbroken series of messages from one writer, at its start.
fn writes(run: &Judged, breaks: &[Time]) -> Vec<Line> {
    let written = run.events.iter().filter_map(|(at, event)| match *event {
        Event::Applied { server, by: by @ (Actor::Node(_) | Actor::Operator), change: Change::Message(index) } => {
            Some((*at, (chapter(breaks, *at), server, by), index))
        }
        _ => None,
    });
    let written: Vec<_> = written.collect();
    let series = written.chunk_by(|one, next| one.1 == next.1 && one.2 + 1 == next.2);
    series
        .map(|series| {
            let ((at, (_, server, by), first), (.., last)) = (series[0], series[series.len() - 1]);
            let (noun, verb) = if first == last { ("message", "is") } else { ("messages", "are") };
            let text = format!("{noun} {} {verb} written {}", indexes(first, last), describe::actor(&run.cast, by));
            line(at, Weight::Traffic, run.cast.server_name(server), text)
        })
        .collect()
}

/// For each stretch between faults, a line for its acknowledgements and one for its failures, at the first of each.
fn answers(run: &Judged, breaks: &[Time]) -> Vec<Line> {
    let answered = run.events.iter().filter_map(|(at, event)| match *event {
        Event::Answered { outcome, .. } => Some((*at, outcome)),
        _ => None,
    });
    let (answered, mut lines): (Vec<_>, _) = (answered.collect(), Vec::new());
    for answers in answered.chunk_by(|one, next| chapter(breaks, one.0) == chapter(breaks, next.0)) {
        let accepted = answers.iter().filter_map(|&(at, outcome)| match outcome {
            Outcome::Accepted(index) => Some((at, index)),
            _ => None,
        });
        let mut places: Vec<_> = accepted.clone().map(|(_, index)| index).collect();
        places.sort_unstable();
        if let (Some((at, _)), Some(&first), Some(&last)) = (accepted.clone().next(), places.first(), places.last()) {
            let text = format!("{} acknowledged, at index {}", places.len(), indexes(first, last));
            lines.push(line(at, Weight::Traffic, CLIENTS, text));
        }
        let failed: Vec<_> = answers.iter().filter(|(_, outcome)| !matches!(outcome, Outcome::Accepted(_))).collect();
        if let (Some((at, _)), Some((until, _))) = (failed.first(), failed.last()) {
            let unknown = failed.iter().filter(|(_, outcome)| *outcome == Outcome::Unknown).count();
            let counts = [(failed.len() - unknown, "refused"), (unknown, "left unknown")];
            let counts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
            let until = if at == until { String::new() } else { format!(", the last at {until}") };
            lines.push(line(*at, Weight::Traffic, CLIENTS, counts.join(" and ") + &until));
        }
    }
    lines
}

fn ending(run: &Judged) -> String {
    let mut counts = vec![None; run.cast.nodes.len()];
    for (_, event) in &run.events {
        match *event {
            Event::Process { node, .. } => counts[node.place()] = counts[node.place()].or(Some(0)),
            Event::Stored { node, index, .. } => counts[node.place()] = Some(index.0 + 1),
            Event::Truncated { node, count } => counts[node.place()] = Some(count.0),
            _ => {}
        }
    }
    let logs =
        run.cast.node_ids().filter_map(|node| Some(format!("{} {}", run.cast.name(node), counts[node.place()]?)));
    format!("the run ends; log lengths: {}", logs.collect::<Vec<_>>().join(", "))
}
