//! However a run ends, its processes do too, and no other server hears of it.

use baton_sim::campaign::Outcome;
use baton_tests::{Process, Redis, Signal, until};

use super::{Folder, Playing};

/// A stopped process is the hardest kind to get rid of.
const WITH_A_PAUSED_NODE: &str = r#"
duration = "10m"
step = [{ at = "0s", on = { phase = "commit" }, do = "pause", node = "trigger" }, { at = "9m", do = "redis-failover" }]"#;

fn under_way() -> Playing {
    let playing = Playing::scenario(WITH_A_PAUSED_NODE);
    let has_led = |name: &&str| playing.folder.read(&format!("out/logs/node-{name}.log")).contains("chosen as");
    until("a paused node to be replaced", || ["a", "b", "c"].iter().copied().filter(has_led).count() > 1);
    assert!(playing.folder.processes() >= 6 || cfg!(not(target_os = "linux")));
    playing
}

#[test]
#[ignore = "needs redis-server"]
fn ctrl_c_keeps_the_results_and_nothing_else() {
    let mut playing = under_way();
    playing.baton.signal(Signal::INT);
    let summary = playing.summary(3);
    assert_eq!(summary.outcome, Outcome::Inconclusive);
    assert!(summary.parts[0].interrupted && summary.total.submissions.submitted > 0);
}

#[test]
#[ignore = "needs redis-server"]
fn no_process_outlives_a_baton_that_is_killed() {
    let mut playing = under_way();
    playing.baton.signal(Signal::KILL);
    until("every process to go", || playing.folder.processes() == 0);
}

#[test]
#[ignore = "needs redis-server"]
fn the_redis_that_a_config_or_a_variable_names_is_left_alone() {
    let bystander = Redis::real();
    let connections = || {
        let info: String = bystander.command(("INFO", "stats"));
        info.lines().find_map(|line| line.strip_prefix("total_connections_received:")?.parse::<u32>().ok()).unwrap()
    };
    let (url, before) = (bystander.url(), connections());
    let config = serde_json::json!({ "node": { "seq-coordinator": { "redis-url": url, "new-redis-url": url } } });
    let folder = Folder::with(&[("it.toml", "format = 1\nduration = \"2s\""), ("nitro.json", &config.to_string())]);
    let mut command = folder.command(&["it.toml", "--config", "nitro.json"]);
    let baton = Process::spawn(command.env("NITRO_NODE_SEQ__COORDINATOR_REDIS__URL", &url));

    assert!(Playing { baton, folder }.summary(0).total.submissions.acknowledged > 0);
    assert_eq!(connections(), before + 1, "only this test has connected");
}
