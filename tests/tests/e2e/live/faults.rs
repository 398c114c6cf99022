//! Each kind of fault really happens, on `baton-node` and on the `nitro` subject.

use baton_sim::campaign::Standing;
use baton_sim::check::Cost;
use baton_sim::check::Invariant::{Agreement, NoLostMessage, Progress, SafePruning, SingleChosen, SingleWriter};
use baton_tests::{baton, finish};

use super::{Folder, NITRO_ADAPTER, Playing, assert_held, causes};

const SIGNALS_AND_LINKS: &str = r#"
duration = "40s"
cluster = { signing = "ecdsa", config = { safe-shutdown-delay = "100ms" } }
step = [
    { at = "0s", on = { phase = "commit", command = "EXEC" }, do = "lose-reply", node = "trigger" },
    { at = "9s", do = "reset", node = "all" },
    { at = "10s", do = "crash", node = "a", for = "10s" },
    { at = "25s", do = "pause", node = "a", for = "7s" },
    { at = "36s", do = "stop", node = "a", for = "1s" },
]"#;

const REDIS_FORGETS: &str = r#"
duration = "40s"
step = [
    { at = "8s", do = "redis-error", error = "OOM", for = "5s" },
    { at = "17s", do = "redis-restart", keep = "none", for = "1s" },
    { at = "26s", do = "redis-failover", lag = "2s", stale = ["a"], for = "3s" },
    { at = "36s", do = "redis-corrupt", key = "record", optional = true },
]"#;

const REDIS_IDENTITY_AND_LIMITS: &str = r#"
duration = "36s"
step = [
    { at = "6s", do = "segment", node = "all", bytes = 200, for = "4s" },
    { at = "6s", do = "bandwidth", node = "a", bytes-per-second = 200000, for = "4s" },
    { at = "6s", do = "redis-output-limit", bytes = 65536 },
    { at = "11s", do = "redis-error", error = "BUSY", percent = 50, for = "2s" },
    { at = "17s", do = "redis-demote", for = "3s" },
    { at = "25s", do = "redis-attach-replica" },
    { at = "31s", do = "redis-rollback", lag = "1s" },
]"#;

/// Only what b forwards to the leader is held up.
const ONE_CALLER_CUT_OFF: &str = r#"
duration = "22s"
load = { rate = 0 }
step = [
    { at = "12s", do = "partition", node = "a", from = "b" },
    { at = "13s", do = "submit", node = "b", count = 3 },
    { at = "13s", do = "submit", node = "c", count = 5 },
]"#;

/// With more members, the others refuse the clone's pre-vote while they hear the leader.
const CLONED: &str = r#"
duration = "30s"
cluster = { nodes = ["a"] }
step = [{ at = "12s", do = "twin", node = "a", data = "cloned" }]"#;

/// Nitro's flaws do not depend on its timings, but how long they take to show does.
const SHORT_LOCKOUT: &str = r#"{"node": {"seq-coordinator": {"lockout-duration": "10s", "lockout-spare": "1s"}}}"#;

fn on_nitro(scenario: &str) -> Playing {
    let folder = Folder::with(&[("nitro.toml", NITRO_ADAPTER), ("nitro.json", SHORT_LOCKOUT)]);
    folder.play(&[scenario, "--adapter", "nitro.toml", "--config", "nitro.json"])
}

#[test]
#[ignore = "needs redis-server"]
fn baton_node_holds_within_its_assumptions_and_only_there() {
    let [mut signals, mut forgets, mut cut, mut cloned] =
        [SIGNALS_AND_LINKS, REDIS_FORGETS, ONE_CALLER_CUT_OFF, CLONED].map(Playing::scenario);

    let summary = signals.summary(0);
    assert_held(&summary, &[SingleChosen, NoLostMessage, Agreement, SingleWriter, SafePruning, Progress]);
    assert!(summary.total.outage_ms.max() > 1_200, "a successor waits out the lease");
    assert!(signals.folder.read("out/logs/node-a.log").matches("listening on").count() >= 2);
    let resolution = format!("less than {} ms", summary.live().unwrap().resolution_ms());
    finish(baton().arg("verify").arg(signals.folder.path("out"))).failed_with("cannot be repeated");
    assert!(signals.baton.log().contains(&resolution) && signals.folder.read("out/report.md").contains(&resolution));

    assert_held(&forgets.summary(0), &[NoLostMessage, Agreement, Progress]);
    assert!(forgets.folder.read("out/logs/node-a.log").contains("OOM"));
    assert!(forgets.folder.read("out/logs/redis.log").contains("MASTER MODE enabled"));

    let summary = cut.summary(0);
    let answers = &summary.total.submissions;
    assert!(answers.acknowledged >= 5, "{answers:?}");
    assert!(summary.total.costs[&Cost::WaitUs].sum > 1_000_000, "the submissions at b wait for healing");

    assert!(causes(&cloned.summary(1)).contains(&"single-chosen/same-url".to_owned()));
}

#[test]
#[ignore = "needs redis-server"]
fn replication_faults_and_limits_reach_a_real_server() {
    let mut run = Playing::scenario(REDIS_IDENTITY_AND_LIMITS);
    assert_held(&run.summary(0), &[NoLostMessage, Agreement]);
    let node_logs = ["a", "b", "c"].map(|name| run.folder.read(&format!("out/logs/node-{name}.log"))).concat();
    assert!(node_logs.contains("BUSY"));
    assert!(node_logs.contains("READONLY") || node_logs.contains("is a replica"));
    // The demotion and the new replication id each promote a server.
    assert_eq!(run.folder.read("out/logs/redis.log").matches("MASTER MODE enabled").count(), 2);
}

#[test]
#[ignore = "needs redis-server"]
fn nitro_shows_its_flaws_through_an_adapter() {
    let [mut lost_reply, mut rollback] = ["lost-reply", "redis-rollback"].map(on_nitro);

    let summary = lost_reply.summary(0);
    assert_eq!(causes(&summary), ["progress/chosen-but-failing"]);
    let finding = &summary.findings[0];
    assert_eq!(finding.standing, Some(Standing::Live));
    assert!(finding.reproduce.starts_with(&format!("baton live out/{} --adapter nitro.toml", finding.case)));

    let causes = causes(&rollback.summary(0));
    for expected in ["agreement/fork-after-redis-loss", "no-lost-message/replaced-after-redis-loss"] {
        assert!(causes.iter().any(|cause| cause == expected), "{causes:?}");
    }
}
