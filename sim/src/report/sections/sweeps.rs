//! What was tried exhaustively.

use crate::campaign::{ScenarioResult, Summary};
use crate::report::document::{Block, Section, Table, Text, Tone, badge, code, figures, number, words};
use crate::sweep::Coverage;

pub(super) fn section(summary: &Summary) -> Option<Section<'_>> {
    let sweeps: Vec<_> = summary.scenarios.iter().filter_map(|result| Some((result, result.sweep.as_ref()?))).collect();
    if sweeps.is_empty() {
        return None;
    }
    let columns = [
        words("Sweep"),
        words("Extent"),
        figures("Round trips"),
        figures("Faults"),
        figures("Cases"),
        figures("Took effect"),
        figures("Failed"),
    ];
    let mut blocks = vec![
        Block::paragraph(
            "A sweep does not sample. It takes one undisturbed run, lists the Redis round trips of one phase, and runs \
             it again for each fault at each round trip, just before Redis applies it and just after. A sweep of pairs \
             tries every two faults, with one form of each kind and one moment of each round trip, and takes a repeated \
             poll only once. What is exhausted is that list, for that run's latencies and load. A case does not take \
             effect if a fault finds nothing to strike, as when the first has stopped the second's round trip.",
        ),
        Table::block(columns, sweeps.iter().map(|&(result, sweep)| row(result, sweep))),
    ];
    blocks.extend(sweeps.iter().map(|&(result, sweep)| {
        let trips: Vec<_> = (1..).zip(&sweep.round_trips).map(|(place, trip)| format!("{place:>3}  {trip}")).collect();
        Block::Folded(Section::new(
            format!("The round trips of {}", result.name),
            vec![Block::Listing(trips.join("\n"))],
        ))
    }));
    let mut lists: Vec<(Vec<&str>, _)> = Vec::new();
    for (result, sweep) in sweeps {
        match lists.iter_mut().find(|(_, faults)| *faults == &sweep.faults) {
            Some((names, _)) => names.push(&result.name),
            None => lists.push((vec![&result.name], &sweep.faults)),
        }
    }
    blocks.extend(lists.into_iter().map(|(names, faults)| {
        let title = format!("The faults of {}", names.join(", "));
        Block::Folded(Section::new(title, vec![Block::Listing(faults.join("\n"))]))
    }));
    Some(Section::new("Sweeps", blocks))
}

fn row(result: &ScenarioResult, sweep: &Coverage) -> Vec<Text> {
    let finished = result.tally.runs.saturating_sub(result.cut_short.runs);
    let extent = match sweep.cases {
        0 => badge(Tone::Open, "phase never reached"),
        _ if result.fully_struck == 0 => badge(Tone::Open, "no case took effect"),
        cases if finished >= cases => badge(Tone::Good, "exhausted"),
        _ => badge(Tone::Open, format!("only {} run", number(finished))),
    };
    let counts = [
        sweep.round_trips.len() as u64,
        sweep.faults.len() as u64,
        sweep.cases,
        result.fully_struck,
        result.tally.failed_runs,
    ];
    [code(&result.name), extent].into_iter().chain(counts.map(|count| number(count).into())).collect()
}
