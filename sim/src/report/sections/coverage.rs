//! Which faults took effect and which rare branches were reached, the gaps first.

use strum::VariantArray;

use crate::campaign::{Summary, Tally};
use crate::plan::Phase;
use crate::report::document::{Block, Section, Table, Text, Tone, badge, code, figures, number, words};

pub(super) fn section(summary: &Summary) -> Section<'_> {
    let blocks = [Some(faults(&summary.total)), probes(summary)];
    Section::new("Coverage", blocks.into_iter().flatten().map(Block::Section).collect())
}

fn faults<'a>(total: &Tally) -> Section<'a> {
    let mut blocks = vec![Block::paragraph(
        "How often each kind of fault or operator's action took effect, and what the cluster was in the middle of. One \
         that was planned but found nothing to strike is not counted.",
    )];
    let unstruck: Vec<_> = total.unstruck().map(code).collect();
    if !unstruck.is_empty() {
        blocks.push(Block::Paragraph(badge(Tone::Open, "never took effect") + " " + Text::joined(unstruck)));
    }
    let phases = Phase::VARIANTS.iter().map(|phase| figures(format!("In a {phase}")));
    let rows = total.faults.iter().filter(|(_, struck)| struck.total > 0).map(|(kind, struck)| {
        let counts = Phase::VARIANTS.iter().map(|phase| struck.phases.get(phase).copied().unwrap_or(0));
        let counts = [struck.total]
            .into_iter()
            .chain(counts)
            .map(|count| if count == 0 { badge(Tone::Open, 0) } else { number(count).into() });
        [code(kind)].into_iter().chain(counts).collect::<Vec<_>>()
    });
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        blocks.push(Table::block([words("Fault"), figures("In all")].into_iter().chain(phases), rows));
    }
    Section::new("Faults", blocks)
}

fn probes(summary: &Summary) -> Option<Section<'_>> {
    let mut probes: Vec<_> = summary.total.probes.iter().collect();
    probes.sort_by_key(|&(_, hits)| hits);
    let row = |&(name, &hits): &(&String, &u64)| {
        let hits = if hits == 0 { badge(Tone::Open, "never") } else { number(hits).into() };
        vec![code(name), hits, summary.probe_meanings.get(name).map(Text::from).unwrap_or_default()]
    };
    let blocks = vec![
        Block::paragraph("A probe marks a rare branch in the subject's code. The rarest come first."),
        Table::block([words("Probe"), figures("Runs"), words("Meaning")], probes.iter().map(row)),
    ];
    (!probes.is_empty()).then(|| Section::new("Probes", blocks))
}
