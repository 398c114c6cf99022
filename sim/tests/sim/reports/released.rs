//! A result that version 0.1.0 wrote, in format 1, still opens.

use baton_sim::campaign::Summary;

use super::Desk;
use crate::command::{assert_has, in_project};

const CASE: &str = "cases/twins-single-chosen-0.toml";

/// The directory holds the result as `released`, and its scenario as `twins.toml`.
fn copy_released_result() -> Desk {
    let desk = Desk::new();
    for name in [Summary::FILE, CASE] {
        let content = std::fs::read(in_project("sim/tests/data/format-1-result").join(name)).unwrap();
        desk.write(&format!("released/{name}"), content);
    }
    desk.write("twins.toml", desk.read_json("released/summary.json")["scenarios"][0]["source"].as_str().unwrap());
    desk
}

#[test]
fn report_keeps_figures_findings_and_cases() {
    let desk = copy_released_result();
    assert_has(&desk.baton(1, "report released --out merged"), "FAILED: 3 runs of nitro");
    let [released, merged] = ["released", "merged"].map(|name| desk.read_json(&format!("{name}/summary.json")));
    for pointer in [
        "/digest",
        "/submissions",
        "/outage_ms",
        "/faults",
        "/costs",
        "/build",
        "/parts",
        "/invariants/single-chosen",
        "/scenarios/0/causes",
        "/scenarios/0/samples",
        "/findings/0/message",
        "/findings/0/account/story",
    ] {
        assert_eq!(merged.pointer(pointer).unwrap(), released.pointer(pointer).unwrap(), "{pointer}");
    }
    assert_eq!(merged["scenarios"][0]["effective_runs"], 3);
    assert_eq!(merged["scenarios"][0]["subjects"], serde_json::json!(["nitro"]));
    assert_eq!(desk.read(&format!("merged/{CASE}")), desk.read(&format!("released/{CASE}")));
    desk.baton(1, "report merged --out merged-again");
}

#[test]
fn released_result_is_usable_as_baseline() {
    let desk = copy_released_result();
    let summary = desk.json(1, "baton run twins.toml --subject nitro --seeds 3 --no-shrink --baseline released");
    assert_eq!(summary["baselines"][0]["scenarios"]["twins"]["baseline_runs"], 3);
}

#[test]
fn released_case_reproduces() {
    let replayed = copy_released_result().json(1, &format!("baton replay released/{CASE}"));
    assert_eq!(replayed["reproduces"], true);
}

#[test]
fn checksum_ignores_layout_but_not_edits() {
    let desk = copy_released_result();
    let original = desk.read("released/summary.json");
    desk.write("released/summary.json", format!("\u{feff}{}", original.replace('\n', "\r\n\t")));
    desk.baton(1, "report released");
    for (from, to) in [("\"interrupted\": false", "\"interrupted\": true"), ("\"excused_waits\": 0,", "")] {
        assert_has(&original, from);
        desk.write("released/summary.json", original.replace(from, to));
        desk.exits(2, "baton report released");
    }
}
