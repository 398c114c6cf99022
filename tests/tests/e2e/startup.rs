//! Options, and what `baton-node run` says when it cannot start.

use std::fs;

use baton_tests::{Node, Port, Redis, baton_node, finish};
use serde_json::json;
use tempfile::TempDir;

const MY_URL: &str = "NITRO_NODE_SEQ__COORDINATOR_MY__URL";

#[test]
fn variables_beat_flags_which_beat_the_file() {
    let (redis, folder) = (Redis::model(), TempDir::new().unwrap());
    let mut node = Node::follower(&redis.url(), &[]);
    let [in_file, in_flag, in_variable] = ["file", "flag", "variable"].map(|from| format!("{}/{from}", node.url()));
    let file = folder.path().join("nitro.json");
    fs::write(&file, json!({"chain": {"id": 1}, "node": {"seq-coordinator": {"my-url": in_file}}}).to_string())
        .unwrap();

    let mut command = node.command();
    node.start_with(command.arg("--config").arg(&file));
    node.process().wait_for_log(&in_file);
    node.start_with(command.arg(format!("--node.seq-coordinator.my-url={in_flag}")));
    node.process().wait_for_log(&in_flag);
    node.start_with(command.env(MY_URL, &in_variable));
    node.process().wait_for_log(&in_variable);
}

#[test]
fn bad_options_are_named_before_anything_is_created() {
    let redis = Redis::model();
    let node = Node::new(&redis.url(), &[]);
    for (flag, complaint) in [
        ("--node.seq-coordinator.lockout-duraton=1m", "lockout-duration"),
        ("--node.seq-coordinator.lockout-duration=30", "lacks a unit"),
        ("--node.seq-coordinator.lockout-spare=2m", "less than lockout-duration"),
        ("--node.seq-coordinator.signer.symmetric-sign", "need a key"),
        ("--node.seq-coordinator.signer.symmetric.signing-key=hunter2", "neither 64 hex digits nor a file"),
        ("--ecdsa-key-file=hunter2", "must name a file"),
        ("--redis-url=:hunter2@127.0.0.1", "not a Redis URL"),
        ("--redis-url=", "redis-url: is required"),
        ("--my-url=node-a", "such as http://HOST:PORT"),
        ("--config=absent.json", "absent.json"),
    ] {
        let said = finish(node.command().arg(flag)).failed_with(complaint);
        assert!(!said.contains("hunter2"), "{said}");
    }
    finish(node.command().env("NITRO_NODE_SEQ__COORDINATOR_MY_URL", "")).failed_with(MY_URL);
    assert!(!node.data_dir().exists());
}

#[test]
fn a_directory_or_a_port_in_use_is_refused() {
    let redis = Redis::model();
    let (first, second) = (Node::follower(&redis.url(), &[]).started(), Node::follower(&redis.url(), &[]));
    let run = |listen: &Node, data: &Node| {
        let address = listen.url().trim_start_matches("http://");
        finish(
            baton_node()
                .args(["run", "--redis-url", &redis.url(), "--listen", address, "--data-dir"])
                .arg(data.data_dir()),
        )
    };
    run(&second, &first).failed_with("another process is using the data directory");
    run(&first, &second).failed_with("cannot listen on");
}

#[test]
fn a_bare_port_is_on_loopback() {
    let (redis, port, folder) = (Redis::model(), Port::reserve(), TempDir::new().unwrap());
    let mut command = baton_node();
    command.args(["run", "--redis-url", &redis.url(), "--listen", &port.number().to_string(), "--data-dir"]);
    baton_tests::Process::spawn(command.arg(folder.path())).wait_for_log(&format!("listening on {port}"));
}

#[test]
fn the_command_describes_itself() {
    let said = |args: &[&str]| finish(baton_node().args(args)).succeeded();
    assert_eq!(said(&["--version"]), format!("baton-node {}\n", env!("CARGO_PKG_VERSION")));
    assert!(said(&["--help"]).contains("Examples:"));
    assert!(said(&["run", "--help"]).contains("--node.seq-coordinator.signer.ecdsa.allowed-addresses"));
    assert!(said(&["completions", "bash"]).contains("switch-redis"));
}
