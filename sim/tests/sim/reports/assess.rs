//! `baton assess` measures what a config's timings predict.

use serde_json::{Value, json};

use super::Desk;

fn desk_with(options: Value) -> Desk {
    let desk = Desk::new();
    desk.write("nitro.json", json!({ "node": { "seq-coordinator": options } }).to_string());
    desk
}

fn assess(options: Value) -> (Value, String) {
    let desk = desk_with(options);
    let text = desk.baton(0, "assess nitro.json --runs 3 --out out");
    (desk.read_json("out/assessment.json"), text)
}

#[track_caller]
fn assert_near(millis: &Value, expected: u64, within: u64) {
    assert!(millis.as_u64().unwrap().abs_diff(expected) <= within, "{millis} ms is not near {expected} ms");
}

fn row<'a>(rows: &'a Value, fault: &str) -> &'a Value {
    rows.as_array().unwrap().iter().find(|row| row["fault"] == fault).unwrap()
}

#[test]
fn nitros_defaults_tolerate_their_spare_and_wait_out_their_lockout() {
    let (assessment, text) = assess(json!({}));
    assert_near(&assessment["skew"]["nitro"]["tolerated_ms"], 30_000, 1_000);
    assert_eq!(assessment["skew"]["baton"]["breaks_at_ms"], Value::Null);
    let crash = row(&assessment["outages"], "The leader crashes");
    assert_near(&crash["nitro"]["median_outage_ms"], 60_000, 1_500);
    assert_near(&crash["baton"]["median_outage_ms"], 1_700, 300);
    let failovers = assessment["failovers"].as_array().unwrap();
    assert!(failovers.iter().any(|row| row["nitro"]["lost"].as_u64() > Some(0)));
    assert!(failovers.iter().all(|row| row["baton"]["lost"] == 0 && row["baton"]["broken"] == json!({})));
    assert_eq!(assessment["advice"][0]["set"], json!({ "lockout-spare": "45s" }));
    assert_near(&assessment["advice"][0]["figures"]["nitro"]["skew"]["tolerated_ms"], 45_000, 1_000);
    assert!(text.contains("accept-missing=false"), "{text}");
}

#[test]
fn a_thin_spare_tolerates_little_and_more_is_advised() {
    let (assessment, text) =
        assess(json!({ "lockout-duration": "30s", "lockout-spare": "1s", "update-interval": "3s" }));
    assert_near(&assessment["skew"]["nitro"]["tolerated_ms"], 1_000, 300);
    let advice =
        assessment["advice"].as_array().unwrap().iter().find(|each| each["set"] == json!({ "lockout-spare": "15s" }));
    assert_near(&advice.expect("it is advised")["figures"]["nitro"]["skew"]["tolerated_ms"], 15_000, 500);
    assert!(text.contains("Set lockout-spare=15s"), "{text}");
}

#[test]
fn what_cannot_be_assessed_is_refused_with_its_cause() {
    for (options, flags, cause) in [
        (json!({ "lockout-duration": "20h" }), "", "too long to assess"),
        (json!({ "lockout-spare": "soon" }), "", "lockout-spare"),
        (json!({}), "--rate NaN", "give a number from 1 to"),
        (json!({}), "--lag 1h", "the limit is"),
    ] {
        assert!(desk_with(options).baton(2, &format!("assess nitro.json {flags}")).contains(cause));
    }
}
