//! The audit report, a section a file.

mod costs;
mod coverage;
mod findings;
mod identity;
mod outages;
mod scenarios;
mod sweeps;
mod verdicts;

use std::time::Duration;

pub(super) use verdicts::invariants;

use super::document::Document;
use crate::campaign::Summary;

pub(super) fn report(summary: &Summary) -> Document<'_> {
    let (tone, headline) = verdicts::headline(summary);
    let sections = [
        Some(identity::section(summary)),
        findings::section(summary),
        Some(scenarios::section(summary)),
        sweeps::section(summary),
        outages::section(summary),
        costs::section(summary),
        Some(coverage::section(summary)),
    ];
    Document {
        title: format!("Audit report: {}", summary.subjects().join(", ")),
        headline,
        tone,
        opening: verdicts::opening(summary),
        sections: sections.into_iter().flatten().collect(),
    }
}

fn millis(millis: u64) -> String {
    crate::story::rounded(Duration::from_millis(millis))
}
