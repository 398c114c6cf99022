//! Pictures: timelines as SVG, and timelines and charts in characters.

pub mod characters;
pub mod svg;

use crate::history::Time;
use crate::story::{SpanKind, Timeline};

/// The most steps that an axis is divided into.
const MAX_TICKS: u64 = 6;

/// How far along the timeline a moment lies, from 0 to 1.
fn share(timeline: &Timeline, at: Time) -> f64 {
    (at.0 as f64 / timeline.end_ns.0.max(1) as f64).min(1.0)
}

/// Round moments to label the axis with.
fn ticks(timeline: &Timeline) -> impl Iterator<Item = (Time, String)> {
    let end = timeline.end_ns.0;
    let round_steps = (6..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    let step = round_steps.into_iter().find(|step| end / step <= MAX_TICKS).unwrap_or(u64::MAX);
    (0..=end / step).map(move |place| Time(place * step)).map(|at| (at, format!("{} s", at.seconds())))
}

/// The stretches in which two nodes are chosen and neither is absent.
fn overlaps(timeline: &Timeline) -> Vec<(Time, Time)> {
    let mut edges: Vec<(Time, usize, SpanKind, i32)> = Vec::new();
    for (node, lane) in timeline.nodes.iter().enumerate() {
        edges.extend(
            lane.spans.iter().flat_map(|span| {
                [(span.from_ns, 1), (span.to_ns, -1)].map(|(at, change)| (at, node, span.kind, change))
            }),
        );
    }
    edges.sort_by_key(|edge| edge.0);
    let (mut states, mut stretches) = (vec![(0, 0); timeline.nodes.len()], Vec::new());
    for (&(at, node, kind, change), next) in edges.iter().zip(edges.iter().skip(1)) {
        let (chosen, absent) = &mut states[node];
        *(if kind == SpanKind::Chosen { chosen } else { absent }) += change;
        if at < next.0 && states.iter().filter(|&&(chosen, absent)| chosen > 0 && absent == 0).count() > 1 {
            stretches.push((at, next.0));
        }
    }
    stretches
}
