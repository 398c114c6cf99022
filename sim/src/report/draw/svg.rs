//! A timeline as SVG. Times are percentages of the width, so it fits any screen while its text keeps its size.

use maud::{Html, html};

use super::{overlaps, share, ticks};
use crate::history::Time;
use crate::story::{Lane, Span, SpanKind, Timeline};

pub const STYLE: &str = include_str!("timeline.css");

const ROW: usize = 26;
const BAR: usize = 18;
/// The height of a line of labels, above the lanes for each broken invariant and below them for the axis.
const CAPTION: usize = 16;
/// The room for lanes' names. The style sheet leaves the same.
const GUTTER: usize = 96;
const MAX_NAME_LETTERS: usize = 14;
/// The width of a picture that stands alone.
const WIDTH: usize = 880;
/// How many colours the style sheet has for nodes.
const COLOURS: usize = 6;

const KEY: [(&str, &str); 7] = [
    ("n0", "says that it is chosen"),
    ("n0 lock", "holds the lock"),
    ("absent", "down or paused"),
    ("fault", "fault"),
    ("acknowledged", "acknowledged"),
    ("failed", "refused or unknown"),
    ("overlap", "two chosen"),
];

/// The timeline for a page, with its key.
pub fn figure(timeline: &Timeline) -> Html {
    html! {
        figure.timeline {
            .plot { svg width="100%" height=(height(timeline)) role="img" aria-label="Timeline" { (plot(timeline)) } }
            figcaption {
                @for (class, meaning) in KEY { span { svg width="12" height="12" { (swatch(class, 0, 0)) } (meaning) } }
                @if timeline.left_out > 0 { span { (timeline.left_out) " later spans are left out" } }
            }
        }
    }
}

/// The timeline as a file of its own.
pub fn picture(title: &str, timeline: &Timeline) -> String {
    let (top, margin) = (2 * ROW - BAR / 2, BAR);
    let key_top = top + height(timeline) + BAR / 2;
    let key = KEY.iter().scan(margin, |left, &(class, meaning)| {
        Some((std::mem::replace(left, *left + 30 + 13 * meaning.len() / 2), class, meaning))
    });
    let picture = html! {
        svg.timeline xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(key_top + ROW)
            viewBox=(format!("0 0 {WIDTH} {}", key_top + ROW)) role="img" {
            title { (title) }
            style { (Html::from_already_escaped_const(STYLE)) }
            rect width="100%" height="100%" rx="6" fill="#fff" {}
            text.title x=(margin) y=(ROW) { (title) }
            svg x=(GUTTER + margin) y=(top) width=(WIDTH - GUTTER - 2 * margin - BAR / 2) overflow="visible" {
                (plot(timeline))
            }
            @for (left, class, meaning) in key {
                (swatch(class, left, key_top))
                text x=(left + 16) y=(key_top + 10) { (meaning) }
            }
        }
    };
    picture.into_string() + "\n"
}

fn swatch(class: &str, x: usize, y: usize) -> Html {
    html! { rect class=(class) x=(x) y=(y) width="12" height="12" {} }
}

fn lanes(timeline: &Timeline) -> impl Iterator<Item = &Lane> {
    timeline.faults.iter().chain(&timeline.nodes).chain(&timeline.servers)
}

fn height(timeline: &Timeline) -> usize {
    (timeline.marks.len() + 1) * CAPTION + (lanes(timeline).count() + 1) * ROW + 4
}

fn percent(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

/// Where a stretch starts and how wide it is. However short, it can be seen.
fn extent(timeline: &Timeline, from: Time, to: Time) -> (String, String) {
    let (from, to) = (share(timeline, from), share(timeline, to));
    (percent(from), percent((to - from).max(0.004)))
}

fn plot(timeline: &Timeline) -> Html {
    let top = timeline.marks.len() * CAPTION;
    let clients = top + lanes(timeline).count() * ROW;
    let bottom = clients + ROW;
    let lane = |place: usize, lane: &Lane| {
        html! {
            (name(&lane.name, top + place * ROW))
            @for each in &lane.spans { (span(timeline, each, top + place * ROW)) }
        }
    };
    html! {
        @for (at, label) in ticks(timeline) {
            @let x = percent(share(timeline, at));
            line.grid x1=(x) x2=(x) y1=(top) y2=(bottom + 3) {}
            text.tick x=(x) y=(bottom + CAPTION) { (label) }
        }
        @for (from, to) in overlaps(timeline) {
            @let (x, width) = extent(timeline, from, to);
            rect.overlap x=(x) width=(width) y=(top + timeline.faults.len() * ROW) height=(timeline.nodes.len() * ROW) {}
        }
        @for (place, each) in lanes(timeline).enumerate().skip(timeline.faults.len()) { (lane(place, each)) }
        (name("clients", clients))
        (answers(timeline, clients))
        @for (place, mark) in timeline.marks.iter().enumerate() {
            @let along = share(timeline, mark.at_ns);
            line.mark x1=(percent(along)) x2=(percent(along)) y1=(place * CAPTION + 2) y2=(bottom) {}
            text.mark.leftward[along > 0.45] x=(percent(along)) dx=(if along > 0.45 { -4 } else { 4 })
                y=(place * CAPTION + 11) { (mark.label) " breaks" }
        }
        // Last, so that no mark runs through their labels.
        @for (place, each) in timeline.faults.iter().enumerate() { (lane(place, each)) }
    }
}

fn name(name: &str, top: usize) -> Html {
    let short: String = name.chars().take(MAX_NAME_LETTERS).collect();
    html! {
        line.grid x1="0" x2="100%" y1=(top + ROW) y2=(top + ROW) {}
        text.leftward x="-8" y=(top + 17) { (short) }
    }
}

fn span(timeline: &Timeline, span: &Span, top: usize) -> Html {
    let (x, width) = extent(timeline, span.from_ns, span.to_ns);
    let tip = html! { title { (span.label) ", " (span.from_ns) " to " (span.to_ns) } };
    let colour = span.node.map_or("absent".to_owned(), |node| format!("n{}", node % COLOURS));
    let (from, to) = (share(timeline, span.from_ns), share(timeline, span.to_ns));
    // An inner `svg` clips its label.
    match span.kind {
        SpanKind::Fault => html! {
            svg y=(top) height=(ROW) {
                (tip)
                rect.fault x=(x) width=(width) y=(BAR - 1) height="6" {}
                text.cause.leftward[from > 0.5] x=(percent(if from > 0.5 { to } else { from })) y="13" { (span.label) }
            }
        },
        SpanKind::Chosen | SpanKind::Absent | SpanKind::Lock => html! {
            svg x=(x) width=(width) y=(top + (ROW - BAR) / 2) height=(BAR) {
                (tip)
                rect.(colour).lock[span.kind == SpanKind::Lock] width="100%" height=(BAR) {}
                @if to - from > 0.06 { text.light[span.kind == SpanKind::Chosen] x="4" y="13" { (span.label) } }
            }
        },
    }
}

/// Failures stand on acknowledgements. Heights follow the square root, so that a burst does not flatten the rest.
fn answers(timeline: &Timeline, top: usize) -> Html {
    let slices = || {
        timeline
            .answers
            .acknowledged
            .iter()
            .zip(&timeline.answers.failed)
            .map(|(&good, &bad)| (f64::from(good), f64::from(bad)))
    };
    let most = slices().map(|(good, bad)| good + bad).fold(1.0, f64::max);
    let (mut acknowledged, mut failed) = (String::new(), String::new());
    for (place, (good, bad)) in slices().enumerate().filter(|(_, (good, bad))| good + bad > 0.0) {
        let whole = (100.0 * ((good + bad) / most).sqrt()).ceil();
        let lower = (whole * good / (good + bad)).round();
        for (path, base, rise) in [(&mut acknowledged, 100.0, lower), (&mut failed, 100.0 - lower, whole - lower)] {
            if rise > 0.0 {
                *path += &format!("M{place} {base}v-{rise}h1v{rise}z");
            }
        }
    }
    html! {
        svg y=(top + 3) width="100%" height=(ROW - 3) viewBox=(format!("0 0 {} 100", slices().count().max(1)))
            preserveAspectRatio="none" {
            path.acknowledged d=(acknowledged) {}
            path.failed d=(failed) {}
        }
    }
}
