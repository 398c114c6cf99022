//! Each way in which the subject failed, shown by its smallest case.

use crate::campaign::{Finding, Summary};
use crate::report::document::{Block, Section, Table, Text, Tone, badge, code, counted, figures, link, number, words};

pub(super) fn section(summary: &Summary) -> Option<Section<'_>> {
    if summary.findings.is_empty() {
        return None;
    }
    let numbered = || (1..).zip(&summary.findings);
    let row = |(place, finding): (usize, &Finding)| {
        vec![
            link(title(place, finding), title(place, finding)),
            if finding.outside_assumptions.is_empty() {
                badge(Tone::Bad, "inside")
            } else {
                badge(Tone::Open, "outside")
            },
            code(&finding.scenario),
            finding.standing.as_ref().map(|standing| standing.to_string().into()).unwrap_or_default(),
            number(finding.runs).into(),
        ]
    };
    let columns = ["Finding", "Assumptions", "Scenario", "Standing"].map(words).into_iter().chain([figures("Runs")]);
    let mut blocks = vec![
        Block::paragraph(
            "Failed runs are grouped by scenario and cause, and each group is shown by one case that fails by itself. A \
             finding inside the subject's assumptions is a defect. One outside them shows what an assumption protects.",
        ),
        Table::block(columns, numbered().map(row)),
    ];
    blocks.extend(numbered().map(|(place, finding)| Block::Section(details(place, finding))));
    Some(Section::new("Findings", blocks))
}

fn title(place: usize, finding: &Finding) -> String {
    format!("{place}. {}: {}", finding.invariant, finding.cause.replace('-', " "))
}

/// In the words of the timeline, if that shows every step.
fn needs(finding: &Finding) -> Text {
    let struck: Vec<_> = finding.account.timeline.faults.iter().flat_map(|lane| &lane.spans).collect();
    match finding.steps.as_slice() {
        [] => "No fault at all".into(),
        steps if steps.len() == struck.len() => struck
            .iter()
            .map(|span| format!("At {}, {}.", span.from_ns, span.label))
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
        steps => Text::joined(steps.iter().map(code)),
    }
}

fn details(place: usize, finding: &Finding) -> Section<'_> {
    let assumptions = match finding.outside_assumptions.as_slice() {
        [] => badge(Tone::Bad, "inside") + " The subject is meant to survive these faults.",
        broken => badge(Tone::Open, "outside") + format!(" The subject assumes that {}.", broken.join(", and that ")),
    };
    let feed = if finding.with_feed { "This case fails too" } else { "This case passes" };
    let expected = if finding.expected { ", which expects it" } else { "" };
    let seen = Text::from(format!("{} of ", counted(finding.runs, "run")))
        + code(&finding.scenario)
        + format!("{expected}, such as seed {}, on ", finding.seed)
        + code(&finding.subject);
    let mut facts = vec![("Needs", needs(finding)), ("Assumptions", assumptions)];
    facts.extend(finding.was_tried_with_feed().then(|| ("With the feed on", feed.into())));
    facts.extend(finding.standing.as_ref().map(|standing| ("Standing", standing.to_string().into())));
    facts.extend([("Seen in", seen), ("Reproduce", code(&finding.reproduce))]);
    let mut blocks = vec![Block::paragraph(&finding.message), Block::Facts(facts)];
    if finding.partial {
        blocks.push(Block::paragraph("The campaign stopped before this case was fully shrunk."));
    }
    if finding.has_account() {
        let story = Section::new("What happened, step by step", vec![Block::Story(&finding.account.story)]);
        blocks.extend([Block::Timeline(&finding.account.timeline), Block::Folded(story)]);
    }
    let listing = Block::Listing(finding.source.clone());
    blocks.push(Block::Folded(Section::new(format!("The case, {}", finding.case), vec![listing])));
    Section::new(title(place, finding), blocks)
}
