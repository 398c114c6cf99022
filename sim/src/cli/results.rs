//! Saving a campaign's results, and showing them in a screenful.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use indicatif::HumanCount;

use super::print;
use crate::campaign::{CommandInputs, Distribution, Outcome, OutputDirectory, Summary, Verdict, counted, escape_line};
use crate::report;
use crate::story::rounded;

/// The most steps of a finding, or names of what was never reached, that are shown.
const MAX_LISTED: usize = 8;

#[derive(Args)]
pub(super) struct Output {
    /// The directory for the reports, summary.json, junit.xml and the cases
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    pub out: PathBuf,
    /// Print summary.json instead of the table
    #[arg(long)]
    pub json: bool,
}

impl Output {
    /// Locks the directory and removes its earlier result. Call it before any run starts.
    pub fn prepare(&self, inputs: &CommandInputs<'_>) -> anyhow::Result<OutputDirectory> {
        prepare_directory(&self.out, inputs)
    }

    /// Saves the results and prints them.
    pub fn publish(&self, directory: &OutputDirectory, mut summary: Summary) -> anyhow::Result<Outcome> {
        let saved = directory.save(&mut summary, report::files);
        let location = match saved {
            Ok(()) => format!("Results are in {}\n", escape_line(&self.out.to_string_lossy())),
            Err(_) => "The results were not saved.\n".to_owned(),
        };
        print(&if self.json { summary.to_json() } else { table(&summary) + &location })?;
        Ok(saved.map(|()| summary.outcome)?)
    }
}

fn prepare_directory(path: &Path, inputs: &CommandInputs<'_>) -> anyhow::Result<OutputDirectory> {
    let directory = OutputDirectory::lock(path)?;
    directory.remove_earlier_result(&[report::HTML_FILE, report::MARKDOWN_FILE], inputs)?;
    Ok(directory)
}

/// Replaces the result in the directory at `path`.
pub(super) fn save(summary: &mut Summary, path: &Path) -> anyhow::Result<()> {
    let scenario_sources = summary.scenarios.iter().map(|result| result.source.clone()).collect();
    let directory = prepare_directory(path, &CommandInputs { scenario_sources, ..CommandInputs::default() })?;
    Ok(directory.save(summary, report::files)?)
}

fn table(summary: &Summary) -> String {
    let mut text = format!("\n{:<18}{:<15}{:>15}\n", "Invariant", "Verdict", "Put to the test");
    for (invariant, tested) in &summary.total.invariants {
        let verdict =
            if tested.verdict == Verdict::Violated { "VIOLATED".to_owned() } else { tested.verdict.to_string() };
        let mut failures = if tested.violated_runs > 0 {
            format!("; broken in {}", counted(tested.violated_runs, "run"))
        } else {
            String::new()
        };
        if tested.suspended_runs > 0 {
            failures += &format!("; stopped early in {}", counted(tested.suspended_runs, "run"));
        }
        let exercised = HumanCount(tested.exercised).to_string();
        let _ =
            writeln!(text, "{:<18}{verdict:<15}{exercised:>15} {}{failures}", invariant.name(), invariant.tested_by());
    }
    text += &format!("\n{}", figures(summary));
    for finding in &summary.findings {
        let _ = writeln!(text, "\n{}\n  {}\n  {}", finding.title(), finding.message, finding.circumstances());
        text.extend(finding.steps.iter().take(MAX_LISTED).map(|step| format!("    {step}\n")));
        if finding.steps.len() > MAX_LISTED {
            let _ = writeln!(text, "    and {} more", finding.steps.len() - MAX_LISTED);
        }
        let _ = writeln!(text, "  $ {}", finding.reproduce);
    }
    text.push('\n');
    text.extend(summary.describe_comparisons().into_iter().chain(summary.complaints()).map(|line| line + "\n"));
    let outcome = summary.outcome.to_string().to_uppercase();
    let _ = writeln!(text, "{outcome}: {}", summary.headline());
    text
}

fn figures(summary: &Summary) -> String {
    let total = &summary.total;
    let mut text = format!("{:<9}{}\n", "Acked", total.submissions.describe_acknowledged());
    text += &waits("Outage", &total.outage_ms);
    text.extend(summary.list_outages().iter().map(|row| format!("  {}\n", escape_line(&row.to_string()))));
    text += &waits("Handoff", &total.handoff_ms);
    text += &reached("Faults", "kinds took effect", total.faults.iter().map(|(kind, struck)| (kind, struck.total)));
    text += &reached("Probes", "were hit", total.probes.iter().map(|(name, &runs)| (name, runs)));
    if let Some(live) = summary.live() {
        return format!("{text}\n{live}\n");
    }
    let cpu: f64 = summary.parts.iter().map(|part| part.cpu.as_secs_f64()).sum();
    let elapsed = summary.parts.iter().map(|part| part.elapsed).max().unwrap_or_default();
    let speed = HumanCount((total.simulated.as_secs_f64() / cpu.max(0.001)) as u64);
    let _ = writeln!(text, "{:<9}{}; {speed} simulated seconds per CPU second", "Took", rounded(elapsed));
    text
}

fn waits(label: &str, spans: &Distribution) -> String {
    let [p50, p99, max] =
        [spans.percentile(50), spans.percentile(99), spans.max()].map(|millis| rounded(Duration::from_millis(millis)));
    if spans.count() == 0 { String::new() } else { format!("{label:<9}p50 {p50}, p99 {p99}, longest {max}\n") }
}

fn reached<'a>(label: &str, what: &str, counts: impl ExactSizeIterator<Item = (&'a String, u64)>) -> String {
    let all = counts.len();
    let never: Vec<_> = counts.filter(|&(_, count)| count == 0).map(|(name, _)| name.as_str()).collect();
    let names =
        if (1..=MAX_LISTED).contains(&never.len()) { format!("; not {}", never.join(", ")) } else { String::new() };
    if all == 0 { String::new() } else { format!("{label:<9}{} of {all} {what}{names}\n", all - never.len()) }
}
