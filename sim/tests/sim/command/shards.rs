//! One campaign on many machines.

use baton_sim::campaign::Summary;

use super::{Desk, assert_has};

const CAMPAIGN: &str = "baton run random lost-reply --subject nitro --seed 40 --seeds 20 --no-shrink";

#[test]
fn three_merged_shards_equal_the_whole_campaign() {
    let desk = Desk::new();
    let whole = desk.json(1, CAMPAIGN);
    for shard in 1..=3 {
        desk.shell(&format!("{CAMPAIGN} --shard {shard}/3 --out shard-{shard}")).output().unwrap();
    }
    let merged = desk.json(1, "baton report shard-3 shard-1 shard-2 --out merged");
    for field in ["digest", "runs", "failed_runs", "simulated_seconds", "invariants", "outage_ms", "faults", "probes"] {
        assert_eq!(merged[field], whole[field], "{field}");
    }
    assert_eq!(merged["scenarios"][0]["causes"], whole["scenarios"][0]["causes"]);
    desk.exits(0, "rm -r shard-*");
    desk.exits(1, merged["findings"][0]["reproduce"].as_str().unwrap());
}

#[test]
fn missing_shards_are_named() {
    let desk = Desk::new();
    desk.exits(0, "baton run hiccup --seeds 4 --shard 2/4 --out second");
    assert_has(&desk.prints(3, "baton report second --out merged"), "Shards are missing: 1/4, 3/4, 4/4.");
}

#[test]
fn results_that_do_not_belong_together_are_refused() {
    let desk = Desk::new();
    desk.write("config.json", r#"{"node": {"seq-coordinator": {"lockout-duration": "2m"}}}"#);
    desk.exits(0, "baton run hiccup --seeds 4 --shard 1/2 --out first");
    for (flags, complaint) in [
        ("--seeds 4 --shard 1/2", "they overlap"),
        ("--seeds 4", "they overlap"),
        ("--seeds 4 --shard 2/2 --subject nitro", "--subject"),
        ("--seeds 4 --shard 2/2 --config config.json", "--config"),
        ("--seeds 4 --shard 2/2 --max-outage 1h", "--max-outage"),
        ("--seeds 4 --shard 2/2 --seed 100", "different settings"),
    ] {
        desk.exits(0, &format!("baton run hiccup {flags} --out other"));
        desk.refuses("baton report first other --out merged", complaint);
    }
    desk.exits(0, "baton run hiccup --seeds 4 --shard 2/2 --out other");
    desk.exits(0, "baton report first other --out merged");
    let mut second = Summary::read(&desk.path("other")).unwrap();
    second.build.commit = "0123456789ab".to_owned();
    second.write(&desk.path("other")).unwrap();
    desk.refuses("baton report first other --out merged", "different builds");
    desk.write("other/summary.json", r#"{"format": 2}"#);
    desk.refuses("baton report first other --out merged", "format 2 is newer");
}
