//! The first screen: what held, how hard it was tried, and what the result leaves open.

use std::time::Duration;

use crate::campaign::{Outcome, Summary, Tally, Verdict};
use crate::check::Invariant;
use crate::report::document::{Block, Section, Table, Text, Tone, badge, code, counted, number, words};
use crate::story::rounded;

pub(super) fn headline(summary: &Summary) -> (Tone, Text) {
    let total = &summary.total;
    let count = |verdict| Invariant::ALL.iter().filter(|&&each| total.tested(each).verdict == verdict).count();
    let (all, runs) = (Invariant::ALL.len(), counted(total.runs, "run"));
    let mut sentences = vec![match count(Verdict::Violated) {
        0 => format!("No invariant broke in {runs}, or {}.", length(total.simulated)),
        broken => format!("{broken} of {all} invariants broke, in {} of {runs}.", number(total.failed_runs)),
    }];
    let (tone, outcome) = match (summary.outcome, total.failed_runs) {
        (Outcome::Passed, 0) => (Tone::Good, None),
        (Outcome::Passed, _) => (Tone::Bad, Some("The scenarios expect each of these violations.")),
        (Outcome::Inconclusive, 0) => (Tone::Open, Some("The result is inconclusive.")),
        (Outcome::Failed, 0) => (Tone::Bad, Some("The campaign failed all the same, for the reasons below.")),
        (Outcome::Inconclusive | Outcome::Failed, _) => (Tone::Bad, None),
    };
    sentences.extend(outcome.map(str::to_owned));
    sentences.push(format!("The cluster acknowledged {}.", total.submissions.describe_acknowledged()));
    sentences.extend(summary.list_outages().first().map(|longest| {
        let duration = rounded(Duration::from_millis(longest.group.longest.duration_ms));
        format!("The longest outage lasted {duration}, during which {}.", longest.cause.describe())
    }));
    let untested = count(Verdict::NotExercised);
    sentences.extend((untested > 0).then(|| {
        format!("{untested} of the {all} {} never put to the test.", if untested == 1 { "was" } else { "were" })
    }));
    (tone, sentences.join(" ").into())
}

fn length(span: Duration) -> String {
    match span.as_secs() {
        seconds @ 0..7_200 => counted(seconds, "second"),
        seconds @ 7_200..172_800 => counted(seconds / 3_600, "hour"),
        seconds => counted(seconds / 86_400, "day"),
    }
    .to_owned()
        + " of cluster time"
}

pub(super) fn opening(summary: &Summary) -> Vec<Block<'_>> {
    let list = |title: &str, sentences: &[String]| {
        let items: Vec<_> = sentences.iter().map(Text::from).collect();
        (!items.is_empty()).then(|| Block::Section(Section::new(title, vec![Block::List(items)])))
    };
    let blocks = [
        Some(invariants(&summary.total)),
        list("Why this result does not pass", &summary.complaints().collect::<Vec<_>>()),
        list("What it was compared with", &summary.describe_comparisons()),
        list("What this result does not cover", &summary.not_covered),
    ];
    blocks.into_iter().flatten().collect()
}

pub(in crate::report) fn invariants<'a>(tally: &Tally) -> Block<'a> {
    let row = |&invariant: &Invariant| {
        let tested = tally.tested(invariant);
        let verdict = match tested.verdict {
            Verdict::Held => badge(Tone::Good, "held"),
            Verdict::Violated => badge(Tone::Bad, format!("broke in {}", counted(tested.violated_runs, "run"))),
            Verdict::NotExercised => badge(Tone::Open, "not exercised"),
        };
        let mut evidence = format!("{} {}", number(tested.exercised), invariant.tested_by());
        if tested.suspended_runs > 0 {
            evidence += &format!("; checking stopped early in {}", counted(tested.suspended_runs, "run"));
        }
        vec![code(invariant), verdict, invariant.promise().into(), evidence.into()]
    };
    Table::block(["Invariant", "Verdict", "Promise", "Put to the test by"].map(words), Invariant::ALL.iter().map(row))
}
