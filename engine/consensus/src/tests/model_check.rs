//! The quick model check, and the proof that it detects the removal of a rule.

use super::model::{Scenario, build_scenarios};
use crate::config::SafetyRule;

const MAX_TRANSITION_COUNT: usize = 3_000_000;

fn select_scenarios(prefix: &str) -> Vec<Scenario> {
    let scenarios: Vec<_> =
        build_scenarios().into_iter().filter(|scenario| scenario.name.starts_with(prefix)).collect();
    assert!(!scenarios.is_empty(), "no scenario name starts with {prefix:?}");
    scenarios
}

fn assert_properties_hold(prefix: &str) {
    let reports = select_scenarios(prefix).into_iter().map(|scenario| scenario.check_model(MAX_TRANSITION_COUNT));
    let failure_count = reports.inspect(|report| println!("{report}")).filter(|report| !report.is_success()).count();
    assert_eq!(failure_count, 0, "see the reports in the test's output");
}

fn assert_leader_completeness_fails(name: &str, rule: SafetyRule) {
    for mut scenario in select_scenarios(name) {
        scenario.config.disabled_rule = Some(rule);
        let report = scenario.check_model(MAX_TRANSITION_COUNT);
        println!("{report}");
        assert!(report.violations.iter().any(|(property, _)| *property == "leader completeness"));
    }
}

#[test]
fn three_members_satisfy_all_properties() {
    assert_properties_hold("three-members-");
}

#[test]
fn two_members_with_witness_satisfy_all_properties() {
    assert_properties_hold("witness-");
}

#[test]
fn membership_changes_satisfy_all_properties() {
    assert_properties_hold("change-");
}

#[test]
fn model_detects_missing_vote_log_check() {
    assert_leader_completeness_fails("three-members-failover", SafetyRule::VoteLogCheck);
}

#[test]
fn model_detects_commit_of_earlier_term_by_counting() {
    assert_leader_completeness_fails("three-members-divergent-logs", SafetyRule::CurrentTermCommit);
}

#[test]
fn model_detects_missing_joint_quorum() {
    assert_leader_completeness_fails("change-three-to-one", SafetyRule::JointQuorum);
}
