//! The operator's commands.

use std::io::Write;
use std::process::Stdio;

use baton_engine::wire::message;
use baton_tests::{Cluster, Node, QUICK, Redis, baton_node, operate, until};

#[test]
fn the_list_is_set_and_shown_and_bad_ones_change_nothing() {
    let (redis, node) = (Redis::model(), Node::new("", &[]));
    let (operate, url) = (|args: &[&str]| operate(&redis.url(), args), node.url());
    operate(&["priorities"]).failed_with("no priority list");
    let said = operate(&["priorities", "set", &format!(" {url}/a, {url}/b,"), &format!("{url}/c")]).succeeded();
    assert!(said.contains(&format!("No node is running yet whose my-url is exactly {url}/b")), "{said}");
    for (list, complaint) in [(&*format!("{url},{url}"), "stands once"), ("node-a:1", "such as"), (",", "not 0")] {
        operate(&["priorities", "set", list]).failed_with(complaint);
    }
    assert_eq!(operate(&["priorities"]).succeeded(), format!("{url}/a,{url}/b,{url}/c\n"));
}

#[test]
fn status_follows_handoff_and_shows_silent_node() {
    let redis = Redis::model();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let third = cluster.nodes[2].url().to_owned();
    until("the handoff", || cluster.operate(&["handoff", &third]).code == Some(0));
    cluster.wait_for_leader(2);

    cluster.nodes[1].kill();
    cluster.nodes[2].submit(b"hello");
    cluster.nodes[0].wait_for_count(1);
    let status = cluster.get_status();
    assert_eq!((&status["leader"], &status["message_count"]), (&third.into(), &1.into()));
    let table = cluster.operate(&["status"]).succeeded();
    let rows: Vec<_> = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert!(rows.contains(&format!("2 {} 1 0 wants the lock", cluster.nodes[0].url())), "{table}");
    assert!(rows.contains(&format!("3 {} - - silent", cluster.nodes[1].url())), "{table}");
}

#[test]
fn whatever_can_lose_data_asks_first() {
    let (redis, other) = (Redis::model(), Redis::model());
    let cluster = Cluster::start(&redis.url(), 1);
    for args in [&["invalidate", "0"][..], &["switch-redis", &other.url()], &["beside-nitro", "on"]] {
        cluster.operate(args).failed_with("not confirmed, so nothing was changed");
    }
    cluster.operate(&["switch-redis", &other.url(), "--yes"]).failed_with("new-redis-url");
    cluster.operate(&["recover", "--yes"]).failed_with("nothing to recover");
    assert_eq!(cluster.nodes[0].submit(b"hello"), 0);
}

#[test]
fn only_next_index_can_be_invalidated() {
    let redis = Redis::model();
    let cluster = Cluster::start(&redis.url(), 2);
    cluster.nodes[0].submit(b"stored");
    cluster.operate(&["invalidate", "0", "--yes"]).failed_with("only the next index, 1, can be invalidated, and not 0");
    cluster.operate(&["invalidate", "9", "--yes"]).failed_with("only the next index, 1, can be invalidated, and not 9");

    let mut command = baton_node();
    command.args(["invalidate", "1", "--redis-url", &redis.url()]).stdin(Stdio::piped());
    let mut asking = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    asking.stdin.take().unwrap().write_all(b"yes\n").unwrap();
    let output = asking.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let log = cluster.settled_log();
    assert_eq!(message::payload(log[0].as_bytes()).unwrap(), b"stored");
    assert_eq!(log[1].as_bytes(), message::placeholder(0).json);
}

#[test]
fn recovery_goes_on_without_a_dead_member_when_told_to() {
    let mut redis = Redis::model();
    let mut cluster = Cluster::start_with(&redis.url(), 2, QUICK);
    let before = cluster.settled_log();
    cluster.nodes[0].kill();
    redis.start();
    let reason = || cluster.nodes[1].status().and_then(|status| status.reason).unwrap_or_default();
    until("the survivor to name the way out", || reason().contains("baton-node recover"));

    let warning = cluster.operate(&["recover"]).failed_with("not confirmed");
    assert!(warning.contains(&format!("from 1 messages, without {}", cluster.nodes[0].url())), "{warning}");
    assert!(!cluster.nodes[1].is_chosen());
    cluster.operate(&["recover", "--yes"]).succeeded();
    assert!(cluster.settled_log().starts_with(&before));
}
