//! Timelines and charts for a fixed-width font.

use std::fmt::Write;

use super::{share, ticks};
use crate::history::Time;
use crate::report::document::{Chart, number};
use crate::story::{Lane, SpanKind, Timeline};

const COLUMNS: usize = 60;
const LONGEST_BAR: u128 = 40;
const KEY: &str =
    "# chosen   . down or paused   letter: holds the lock   ~ fault   + acknowledged   x refused or unknown";

pub fn timeline(timeline: &Timeline) -> String {
    let mut rows = Vec::new();
    for lane in timeline.faults.iter().chain(&timeline.nodes).chain(&timeline.servers) {
        let about = lane.spans.iter().find(|span| span.kind == SpanKind::Fault).map_or("", |span| &span.label);
        rows.push((lane.name.as_str(), format!("|{}| {about}", cells(timeline, lane))));
    }
    rows.push(("clients", format!("|{}|", answers(timeline))));
    let axis =
        ticks(timeline).fold(String::new(), |axis, (at, label)| format!("{axis:0$}{label}", 1 + column(timeline, at)));
    rows.push(("", axis));
    for mark in &timeline.marks {
        rows.push(("", format!("{:1$}^ {2} breaks", "", 1 + column(timeline, mark.at_ns), mark.label)));
    }
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for (name, row) in rows {
        let _ = writeln!(text, "{name:>width$} {}", row.trim_end());
    }
    text + "\n" + KEY
}

fn column(timeline: &Timeline, at: Time) -> usize {
    ((share(timeline, at) * COLUMNS as f64) as usize).min(COLUMNS - 1)
}

fn cells(timeline: &Timeline, lane: &Lane) -> String {
    let mut cells = [' '; COLUMNS];
    for span in &lane.spans {
        let initial = span.node.and_then(|node| timeline.nodes.get(node)?.name.chars().last());
        let letter = match span.kind {
            SpanKind::Chosen => '#',
            SpanKind::Absent => '.',
            SpanKind::Lock => initial.unwrap_or('?'),
            SpanKind::Fault => '~',
        };
        let first = column(timeline, span.from_ns);
        cells[first..=column(timeline, span.to_ns).max(first)].fill(letter);
    }
    cells.iter().collect()
}

fn answers(timeline: &Timeline) -> String {
    let mut cells = [' '; COLUMNS];
    for (counts, letter) in [(&timeline.answers.failed, 'x'), (&timeline.answers.acknowledged, '+')] {
        for (place, _) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            cells[place * COLUMNS / counts.len()] = letter;
        }
    }
    cells.iter().collect()
}

pub fn chart(chart: &Chart) -> String {
    let most = chart.bars.iter().map(|(_, count)| *count).max().unwrap_or(0).max(1);
    let label_width = chart.bars.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let count_width = number(most).len();
    chart.bars.iter().fold(String::new(), |mut text, (label, count)| {
        let bar = "#".repeat((u128::from(*count) * LONGEST_BAR).div_ceil(most.into()) as usize);
        let row = format!("{label:>label_width$}  {:>count_width$}  {bar}", number(*count));
        let _ = writeln!(text, "{}", row.trim_end());
        text
    })
}
