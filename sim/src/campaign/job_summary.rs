//! `job-summary.md`: the results in a screenful of Markdown, for a CI job's page.

use std::fmt::Write;

use super::{Summary, markdown_text as text};

/// The most findings or complaints that are listed. GitHub refuses a summary of more than 1 MiB.
const MAX_ITEMS: usize = 50;

pub(super) fn render(summary: &Summary) -> String {
    let mut page = format!("## Baton: {}\n\n{}\n\n", summary.outcome, text(&summary.headline()));
    page.push_str("| Invariant | Verdict | Put to the test | Failing runs |\n| --- | --- | ---: | ---: |\n");
    for (invariant, tested) in &summary.total.invariants {
        let _ =
            writeln!(page, "| {invariant} | {} | {} | {} |", tested.verdict, tested.exercised, tested.violated_runs);
    }
    let _ = writeln!(page, "\nAcknowledged: {}.\n", text(&summary.total.submissions.describe_acknowledged()));
    page.extend(summary.list_outages().iter().map(|row| format!("- {}.\n", text(&row.to_string()))));
    page.extend(summary.describe_comparisons().iter().map(|comparison| format!("\n{}\n", text(comparison))));
    let complaints: Vec<_> = summary.complaints().collect();
    if !complaints.is_empty() {
        page.push('\n');
        page.extend(complaints.iter().take(MAX_ITEMS).map(|complaint| format!("- {}\n", text(complaint))));
    }
    for finding in summary.findings.iter().take(MAX_ITEMS) {
        let _ = write!(page, "\n### {}\n\n{}\n\n", text(&finding.title()), text(&finding.message));
        page.extend(finding.steps.iter().take(MAX_ITEMS).map(|step| format!("1. {}\n", text(step))));
        let _ = write!(
            page,
            "\n{}\n\n    {}\n",
            text(&finding.circumstances()),
            finding.reproduce.replace(['\n', '\r'], " ")
        );
    }
    if summary.findings.len().max(complaints.len()) > MAX_ITEMS {
        page.push_str("\nThe rest are in `summary.json`.\n");
    }
    page
}
