//! A node whose data directory and Redis database belong to different clusters says so, and changes neither cluster.

use std::fs;

use baton_tests::{Cluster, Load, Node, Redis};

const MISMATCH_REASON: &str = "correct data-dir or redis-url";

#[track_caller]
fn assert_is_inactive(node: &Node, expected_log: &[String]) {
    let status = node.status().unwrap();
    assert!(!status.chosen && !status.member && status.leader.is_none(), "{status:?}");
    assert_eq!(node.log(), expected_log);
}

#[test]
#[ignore = "needs redis-server"]
fn node_on_foreign_directory_is_refused() {
    let (redis, other_redis) = (Redis::real(), Redis::real());
    let mut other_cluster = Cluster::start(&other_redis.url(), 1);
    let foreign_log = other_cluster.settled_log();
    other_cluster.nodes[0].kill();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);

    let (node, foreign_directory) = (&mut cluster.nodes[0], other_cluster.nodes[0].data_dir());
    let saved_directory = node.data_dir().with_extension("saved");
    node.kill();
    fs::rename(node.data_dir(), &saved_directory).unwrap();
    fs::rename(&foreign_directory, node.data_dir()).unwrap();
    node.start();
    node.wait_for_reason(MISMATCH_REASON);
    load.wait_for_progress();
    assert_is_inactive(node, &foreign_log);

    node.kill();
    fs::rename(node.data_dir(), &foreign_directory).unwrap();
    fs::rename(&saved_directory, node.data_dir()).unwrap();
    node.start();
    cluster.wait_for_leader(0);
    load.verify(&cluster);
    other_cluster.nodes[0].start();
    assert!(other_cluster.settled_log().starts_with(&foreign_log));
}

#[test]
#[ignore = "needs redis-server"]
fn node_on_database_of_other_cluster_is_refused() {
    // Both databases are on one server, so the clusters share its pub/sub namespace.
    let redis = Redis::real();
    let mut cluster = Cluster::start(&format!("{}/1", redis.url()), 3);
    let other_cluster = Cluster::start(&format!("{}/2", redis.url()), 1);
    let (load, other_load) = (Load::start(&cluster), Load::start(&other_cluster));

    let node = &mut cluster.nodes[0];
    node.start_with(node.command().args(["--redis-url", &other_cluster.redis_url]));
    let log = node.log();
    node.wait_for_reason(MISMATCH_REASON);
    load.wait_for_progress();
    other_load.verify(&other_cluster);
    assert_is_inactive(node, &log);

    node.start();
    cluster.wait_for_leader(0);
    load.verify(&cluster);
}
