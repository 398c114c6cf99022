//! `junit.xml`: a suite for each scenario, and in it a test for each invariant.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Finding, ScenarioResult, Summary, Verdict, escape_text};
use crate::check::Invariant;

pub(super) fn render(summary: &Summary) -> String {
    let mut report = Report::new("baton");
    report.set_time(
        summary
            .parts
            .iter()
            .fold(Default::default(), |sum: std::time::Duration, part| sum.saturating_add(part.elapsed)),
    );
    let mut findings: BTreeMap<_, Vec<_>> = BTreeMap::new();
    summary.findings.iter().for_each(|finding| findings.entry(&finding.scenario).or_default().push(finding));
    let get_findings = |result: &ScenarioResult| findings.get(&result.name).cloned().unwrap_or_default();
    report.add_test_suites(summary.scenarios.iter().map(|result| suite(result, &get_findings(result))));
    let mut overall = TestSuite::new("campaign");
    overall.add_test_case(case("campaign", "conclusive", status(NonSuccessKind::Error, &summary.doubts)));
    let comparisons = summary.describe_comparisons();
    if !summary.regressions.is_empty() || !comparisons.is_empty() {
        let mut test = case("campaign", "baseline", status(NonSuccessKind::Failure, &summary.regressions));
        test.set_system_out(comparisons.join("\n"));
        overall.add_test_case(test);
    }
    report.add_test_suite(overall);
    let xml = report.to_string().expect("a report can be written to memory");
    // quick-junit always writes `skipped` on the root element, where Jenkins's junit-10.xsd does not allow it.
    escape_text(&xml.replacen(&format!(" skipped=\"{}\"", report.skipped), "", 1)).into_owned()
}

fn suite(result: &ScenarioResult, findings: &[&Finding]) -> TestSuite {
    let mut suite = TestSuite::new(result.name.as_str());
    for &invariant in Invariant::ALL {
        let own = findings.iter().copied().filter(|finding| finding.invariant == invariant);
        let (expected, unexpected): (Vec<_>, Vec<_>) = own.partition(|finding| finding.expected);
        let lines = |findings: Vec<&Finding>| findings.into_iter().map(describe).collect::<Vec<_>>();
        let mut verdict = status(NonSuccessKind::Failure, &lines(unexpected));
        if result.tally.tested(invariant).verdict == Verdict::NotExercised {
            verdict = make_skipped_status();
        }
        let mut test = case(&result.name, invariant.name(), verdict);
        if !expected.is_empty() {
            test.set_system_out(format!("Violated as expected:\n{}", lines(expected).join("\n")));
        }
        suite.add_test_case(test);
    }
    let determinism = match result.repeated {
        0 => make_skipped_status(),
        _ => status(NonSuccessKind::Failure, result.nondeterminism().as_slice()),
    };
    suite.add_test_case(case(&result.name, "deterministic", determinism));
    suite
}

fn make_skipped_status() -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message("not exercised");
    status
}

fn describe(finding: &Finding) -> String {
    format!("{} ({}, seed {})\n{}", finding.message, finding.cause, finding.seed, finding.reproduce)
}

fn case(suite: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(name, status);
    case.set_classname(suite);
    case
}

/// A success unless there are complaints.
fn status(kind: NonSuccessKind, complaints: &[String]) -> TestCaseStatus {
    let Some(first) = complaints.first() else { return TestCaseStatus::success() };
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(first.lines().next().unwrap_or_default()).set_description(complaints.join("\n\n"));
    status
}
