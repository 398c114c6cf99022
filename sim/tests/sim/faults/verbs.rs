//! The verbs in scenario files and in the manual.

use baton_sim::plan::ActionKind;
use baton_sim::scenario::{Overrides, Scenario};
use strum::VariantArray;

use super::harness::{assert_contains, parse_plan};

const MANUAL: &str = include_str!("../../../../docs/faults.md");

#[test]
fn out_of_range_amounts_are_rejected_with_their_location() {
    let cases = [
        (r#"do = "segment", node = "a", bytes = 0"#, "the minimum is 1"),
        (r#"do = "bandwidth", node = "a", bytes-per-second = 0"#, "the minimum is 1"),
        (r#"do = "redis-output-limit", bytes = 0"#, "the minimum is 1"),
        (r#"do = "redis-maxmemory", percent = 0"#, "the minimum is 1"),
        (r#"do = "redis-error", error = "BUSY", percent = 0"#, "percent 0 is out of range"),
        (r#"do = "redis-error", error = "BUSY", percent = 300"#, "percent 300 is out of range"),
        (r#"do = "redis-rollback""#, "`lag` is missing"),
    ];
    for (step, expected) in cases {
        let text = format!("format = 1\n\nstep = [{{ at = \"1s\", {step} }}]");
        let error = Scenario::parse("test", &text).err().expect("the step is rejected").to_string();
        assert_contains(&error, "test:3:");
        assert_contains(&error, expected);
    }
}

#[test]
fn saved_case_preserves_each_verb() {
    let plan = parse_plan(
        r#"{ at = "1s", do = "segment", node = "redis", bytes = 7, for = "1s" },
        { at = "1s", do = "bandwidth", node = "leader", bytes-per-second = 1000 },
        { at = "1s", do = "redis-error", error = "UNKNOWN-COMMAND", command = "GET", percent = 30 },
        { at = "1s", do = "redis-rollback", lag = "0s" },
        { at = "1s", do = "redis-demote", lag = "1s", for = "1s" },
        { at = "1s", do = "redis-attach-replica" },
        { at = "1s", do = "redis-maxmemory", percent = 150 },
        { at = "1s", do = "redis-maxmemory", percent = 50, policy = "volatile-lru" },
        { at = "1s", do = "redis-output-limit", bytes = 2048 },
        { at = "1s", do = "new-redis-outage", for = "1s" }"#,
    );
    let saved = Scenario::parse("case", &Scenario::case("case", "", &plan).source()).unwrap();
    assert_eq!(saved.plan(0, &Overrides::default()).steps, plan.steps);
}

#[test]
fn manual_lists_every_verb_and_marks_those_that_last() {
    for kind in ActionKind::VARIANTS {
        assert_contains(MANUAL, &format!("`{kind}`"));
        assert_eq!(MANUAL.contains(&format!("`{kind}`\\*")), kind.can_last(), "{kind}");
    }
    for block in MANUAL.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()) {
        Scenario::parse("example", block).unwrap();
    }
}
