//! How long clients waited.

use super::millis;
use crate::campaign::{Distribution, OutageRow, Summary};
use crate::report::document::{Block, Chart, Section, Table, Text, counted, figures, number, words};

/// How many scenarios get a chart of their own. Those with the most runs do.
const MAX_SCENARIO_CHARTS: usize = 6;
const ENOUGH_FOR_A_CHART: u64 = 30;

pub(super) fn section(summary: &Summary) -> Option<Section<'_>> {
    let total = &summary.total;
    let mut blocks = vec![Block::paragraph(
        "A run's outage is its longest wait for an acknowledgement. It includes the time for which a fault left no way \
         to make progress, such as Redis being down. A handoff's gap is from the old leader's last acknowledgement to \
         the new one's first, so under a light load it includes the wait for the next submission.",
    )];
    if !total.outages.is_empty() {
        blocks.push(Block::paragraph(format!(
            "The table has every wait of a second or more, by cause. The faults alone decide whether progress was \
             required; in {} it was not. A replay lists the outages of one seed.",
            counted(total.excused_waits, "outage")
        )));
        blocks.push(create_table(&summary.list_outages()));
    }
    blocks.push(chart("Outage", "run", &total.outage_ms)?);
    blocks.extend(chart("Handoff gap", "handoff", &total.handoff_ms));
    let mut largest: Vec<_> =
        summary.scenarios.iter().filter(|each| (ENOUGH_FOR_A_CHART..total.runs).contains(&each.tally.runs)).collect();
    largest.sort_by_key(|scenario| std::cmp::Reverse(scenario.tally.runs));
    blocks.extend(
        largest
            .iter()
            .take(MAX_SCENARIO_CHARTS)
            .filter_map(|scenario| chart(&format!("Outage in {}", scenario.name), "run", &scenario.tally.outage_ms)),
    );
    Some(Section::new("Outages", blocks))
}

fn create_table<'a>(rows: &[OutageRow<'_>]) -> Block<'a> {
    let create_cells = |row: &OutageRow<'_>| -> Vec<Text> {
        let (count, total) = (number(row.group.count), millis(row.group.total_ms));
        vec![
            row.cause.describe().into(),
            row.describe_requirement().into(),
            count.into(),
            total.into(),
            row.describe_longest().into(),
        ]
    };
    let columns = [words("Cause"), words("Progress"), figures("Outages"), figures("In all"), words("The longest")];
    Table::block(columns, rows.iter().map(create_cells))
}

/// Bars that end at 10, 20 and 50 ms and so on by tens, from the first that holds anything.
fn chart<'a>(title: &str, noun: &str, spans: &Distribution) -> Option<Block<'a>> {
    let ends = (1..12).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    let (mut buckets, mut bars) = (spans.buckets().peekable(), Vec::new());
    for end in ends {
        let within = std::iter::from_fn(|| buckets.next_if(|&(millis, _)| millis <= end));
        let count = within.fold(0, |sum: u64, (_, count)| sum.saturating_add(count));
        if count > 0 || !bars.is_empty() && buckets.peek().is_some() {
            let label = if end < 1_000 { format!("to {end} ms") } else { format!("to {} s", end / 1_000) };
            bars.push((label, count));
        }
    }
    let [median, high, worst] = [spans.percentile(50), spans.percentile(99), spans.max()].map(millis);
    let caption = format!("{title}, {}: median {median}, p99 {high}, worst {worst}", counted(spans.count(), noun));
    (!bars.is_empty()).then_some(Block::Chart(Chart { caption, bars }))
}
