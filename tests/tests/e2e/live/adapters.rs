//! Other implementations: by commands, mixed with ours, and misbehaving.

use baton_sim::check::Invariant::{Agreement, NoLostMessage};
use baton_tests::{baton_node, until};

use super::{Folder, NITRO_ADAPTER, Playing, assert_held, causes};

const CALM: &str = "format = 1\nduration = \"3s\"\ncluster.nodes = 2";

const MIGRATION: &str = r#"
format = 1
duration = "10s"
cluster.nodes = 2
step = [{ at = "0s", do = "beside-nitro", enabled = true }, { at = "7s", do = "replace", node = "b", subject = "baton" }]
allow.nitro = ["single-chosen/lock-released"]"#;

/// curl exits with 22 on an HTTP error.
const BY_COMMANDS: &str = r#"
format = 1
subject = "baton"
start = ["baton-node", "run", "--data-dir", "{{data}}", "--listen", "{{port}}", "--config", "{{config}}"]
health = { run = ["curl", "-fs", "--noproxy", "*", "127.0.0.1:{{port-health}}"], no = [22] }
read = { run = ["curl", "-fs", "--noproxy", "*", "127.0.0.1:{{port}}/messages/{{index}}"], no = [22] }
[submit]
run = ["curl", "-fs", "--noproxy", "*", "--data-binary", "@-", "127.0.0.1:{{port}}/messages"]
field = "/index"
"#;

fn play(scenario: &str, adapter: &str) -> Playing {
    let folder = Folder::with(&[("it.toml", scenario), ("adapter.toml", adapter)]);
    folder.play(&["it.toml", "--adapter", "adapter.toml"])
}

#[test]
#[ignore = "needs redis-server and curl"]
fn an_adapter_may_use_commands_or_run_beside_another() {
    let (mut commands, mut mixed) = (play(CALM, BY_COMMANDS), play(MIGRATION, NITRO_ADAPTER));

    assert_held(&commands.summary(0), &[NoLostMessage, Agreement]);
    let summary = mixed.summary(0);
    assert_held(&summary, &[NoLostMessage, Agreement]);
    assert_eq!(summary.live().unwrap().programs, ["baton-node", "nitro-node"]);
}

#[test]
#[ignore = "needs redis-server"]
fn a_program_that_does_not_start_is_bad_input() {
    let mut playing = play(CALM, &NITRO_ADAPTER.replace("--listen", "--lisen"));
    playing.exits_with(2);
    let said = playing.baton.log();
    assert!(said.contains("does not start: it ended with exit status: 2") && said.contains("--lisen"), "{said}");
}

#[test]
#[ignore = "needs redis-server and curl"]
fn a_program_that_ends_by_itself_is_a_violation_and_its_children_go_too() {
    let node = baton_node().get_program().to_string_lossy().into_owned();
    // The child outlives the shell, so its output could displace the shell's last line from the tail of the log.
    let script = r#""$@" > child.log 2>&1 & while [ ! -e end ]; do sleep 0.1; done; echo the end; exit 7"#;
    let adapter = BY_COMMANDS.replace("\"baton-node\"", &format!("\"sh\", \"-c\", {script:?}, \"sh\", {node:?}"));
    let adapter =
        adapter.replace("read = { run = [", r#"read = { run = ["sh", "-c", 'touch watched; exec "$@"', "sh", "#);
    let mut playing = play("format = 1\ncluster.nodes = 1", &adapter);
    until("a node to be watched", || playing.folder.path("watched").exists());
    std::fs::write(playing.folder.path("end"), "").unwrap();

    let summary = playing.summary(1);
    assert!(causes(&summary)[0].starts_with("no-panic/"));
    assert!(summary.findings[0].message.contains("exit status: 7") && summary.findings[0].message.contains("the end"));
}
