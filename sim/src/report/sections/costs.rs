//! What the runs cost, on average.

use crate::campaign::{Summary, Sums, three_figures};
use crate::check::Cost;
use crate::report::document::{Block, Section, Table, code, figures, words};

pub(super) fn section(summary: &Summary) -> Option<Section<'_>> {
    let total = &summary.total;
    let row = |(cost, sums): (&Cost, &Sums)| {
        vec![code(cost), three_figures(sums.mean(total.runs)).into(), cost.about().into()]
    };
    let blocks = vec![
        Block::paragraph("Means over all runs, faults included. A cost that no run had is left out."),
        Table::block([words("Cost"), figures("A run"), words("Meaning")], total.costs.iter().map(row)),
    ];
    (!total.costs.is_empty()).then(|| Section::new("Costs", blocks))
}
