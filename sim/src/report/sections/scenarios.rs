//! Which runs were made, and the bound that the clean ones support.

use std::collections::BTreeSet;

use super::millis;
use crate::campaign::{ScenarioResult, Seeds, Summary};
use crate::report::document::{Block, Section, Table, Text, Tone, badge, code, counted, figures, number, words};

pub(super) const TITLE: &str = "Scenarios";

pub(super) fn section(summary: &Summary) -> Section<'_> {
    let columns = ["Scenario", "Result", "About"].map(words).into_iter();
    let columns = columns.chain(["Seeds", "Runs", "With all faults", "Fails less than", "Worst outage"].map(figures));
    let mut blocks: Vec<_> = bound(summary).into_iter().collect();
    // A doubt about a scenario starts with its name.
    let doubts: BTreeSet<_> = summary.doubts.iter().collect();
    let is_inconclusive = |scenario: &ScenarioResult| {
        let prefix = format!("{}: ", scenario.name);
        doubts.range::<&String, _>(&prefix..).next().is_some_and(|doubt| doubt.starts_with(&prefix))
    };
    blocks.push(Table::block(columns, summary.scenarios.iter().map(|each| row(each, is_inconclusive(each)))));
    Section::new(TITLE, blocks)
}

fn row(scenario: &ScenarioResult, is_inconclusive: bool) -> Vec<Text> {
    let tally = &scenario.tally;
    let result = match tally.failed_runs {
        0 if tally.runs == 0 => badge(Tone::Open, "not run"),
        0 if scenario.cut_short.runs > 0 => badge(Tone::Open, format!("{} cut short", number(scenario.cut_short.runs))),
        0 if is_inconclusive => badge(Tone::Open, "inconclusive"),
        0 => badge(Tone::Good, "held"),
        failed => badge(Tone::Bad, format!("{} failed", number(failed))),
    };
    let seeds = match Seeds::joined(&scenario.seeds) {
        Some(seeds) => seeds.to_string(),
        None => match scenario.seeds.as_slice() {
            [] => String::new(),
            [seeds] => seeds.to_string(),
            [first, rest @ ..] => format!("{first}, and {} more", counted(rest.len() as u64, "range")),
        },
    };
    let (runs, outage) = (number(tally.runs), millis(tally.outage_ms.max()));
    let bound = scenario.fails_at_most_one_in.map(|one_in| format!("1 in {}", number(one_in))).unwrap_or_default();
    let cells = [scenario.about.trim().to_owned(), seeds, runs, number(scenario.effective_runs), bound, outage];
    [code(&scenario.name), result].into_iter().chain(cells.map(Text::from)).collect()
}

/// The strongest bound in words, which also explain the others.
fn bound(summary: &Summary) -> Option<Block<'_>> {
    let best = summary.scenarios.iter().max_by_key(|scenario| scenario.fails_at_most_one_in)?;
    let (runs, one_in) = (number(best.effective_runs), number(best.fails_at_most_one_in?));
    Some(Block::Paragraph(
        code(&best.name)
            + format!(
                " had {runs} clean runs in which every fault took effect, so with 95% confidence fewer than 1 run in \
                 {one_in} fails. Each bound is for such runs, drawn as its scenario draws them: the same cluster sizes, \
                 loads and mix of faults, on this model. It is not a rate of failure in production, and says nothing of \
                 faults that are never drawn."
            ),
    ))
}
