//! No acknowledged message is lost, repeated or moved when processes and Redis fail under load.

use baton_tests::{Cluster, Load, Node, QUICK, Redis, SentinelGroup, Signal, until};

#[test]
#[ignore = "needs redis-server"]
fn the_leader_is_killed() {
    let redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    cluster.nodes[0].kill();
    load.wait_for_progress();
    cluster.nodes[0].start();
    cluster.wait_for_leader(0);
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn the_leader_is_paused_past_its_lease() {
    let redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    cluster.nodes[0].process().signal(Signal::STOP);
    until("another node to lead", || cluster.nodes[1..].iter().any(Node::is_chosen));
    cluster.nodes[1].submit(b"while the old leader sleeps");
    cluster.nodes[0].process().signal(Signal::CONT);
    cluster.wait_for_leader(0);
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn two_members_fail_over_through_witness() {
    let redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 2);
    let load = Load::start(&cluster);
    until("the witness to be initialized", || redis.get("baton.witness").is_some());
    load.wait_for_progress();
    cluster.nodes[0].kill();
    cluster.wait_for_leader(1);
    load.wait_for_progress();
    cluster.nodes[0].start();
    cluster.wait_for_leader(0);
    load.wait_for_progress();
    cluster.nodes[1].kill();
    load.wait_for_progress();
    cluster.nodes[1].start();
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn recover_continues_after_loss_of_majority() {
    let redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    // From here on every commit needs node 2, so that the recovery must lose no acknowledged message.
    cluster.nodes[1].kill();
    load.wait_for_progress();
    cluster.nodes[2].wait_for_count(cluster.nodes[0].submit(b"on nodes 0 and 2") + 1);
    cluster.nodes[0].kill();

    let mut lost_urls = [0, 1].map(|index| cluster.nodes[index].url().to_owned());
    lost_urls.sort();
    until("the survivor to name the lost members", || {
        let mut awaited_urls = cluster.nodes[2].status().unwrap().waiting_for;
        awaited_urls.sort();
        awaited_urls == lost_urls
    });
    lost_urls.iter().for_each(|url| cluster.nodes[2].process().wait_for_log(url));
    cluster.operate(&["recover", "--yes"]).succeeded();
    load.wait_for_progress();

    // One member returns with its directory, and the other with an empty one.
    std::fs::remove_dir_all(cluster.nodes[1].data_dir()).unwrap();
    cluster.nodes[..2].iter_mut().for_each(Node::start);
    cluster.wait_for_leader(0);
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn planned_handoff_refuses_no_submission() {
    let redis = Redis::real();
    let cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    for index in [1, 2, 0] {
        cluster.operate(&["handoff", cluster.nodes[index].url()]).succeeded();
        cluster.wait_for_leader(index);
        load.wait_for_progress();
    }
    let result = load.verify(&cluster);
    assert_eq!((result.refused, result.unknown), (vec![], vec![]));
}

#[test]
#[ignore = "needs redis-server"]
fn redis_restarts_empty_while_the_best_node_lags() {
    let mut redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    cluster.nodes[0].stop();
    load.wait_for_progress();
    redis.start();
    load.wait_for_progress();
    cluster.nodes[0].start();
    cluster.wait_for_leader(0);
    load.verify(&cluster);
    assert_eq!(redis.get("coordinator.priorities"), Some(cluster.urls().join(",").into_bytes()));
}

#[test]
#[ignore = "needs redis-server"]
fn sentinel_fails_over_and_the_old_primary_goes_on() {
    let mut group = SentinelGroup::start();
    let cluster = Cluster::start(&group.url(), 3);
    let load = Load::start(&cluster);
    group.fail_over();
    wait_for_writes(&group.primary, &cluster);
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn sentinel_replaces_a_dead_primary() {
    let mut group = SentinelGroup::start();
    let cluster = Cluster::start(&group.url(), 3);
    let load = Load::start(&cluster);
    group.lose_primary();
    wait_for_writes(&group.primary, &cluster);
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn the_cluster_switches_to_a_new_redis() {
    let (mut old, new) = (Redis::real(), Redis::real());
    let flag = format!("--node.seq-coordinator.new-redis-url={}", new.url());
    let mut cluster = Cluster::start_with(&old.url(), 3, &[QUICK, &[&flag]].concat());
    let load = Load::start(&cluster);
    cluster.operate(&["switch-redis", &new.url(), "--yes"]).succeeded();
    wait_for_writes(&new, &cluster);
    old.kill();
    cluster.nodes[2].start();
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn every_node_restarts_in_turn() {
    let redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    for place in 0..3 {
        let url = cluster.nodes[place].url().to_owned();
        cluster.nodes[place].stop();
        assert_ne!(redis.get("coordinator.chosen"), Some(url.into_bytes()), "the lock was not handed off");
        load.wait_for_progress();
        cluster.nodes[place].start();
        cluster.wait_for_leader(0);
    }
    load.verify(&cluster);
}

/// Redis holds only committed messages, so a failover of Redis cannot replace one that a follower has read.
#[test]
#[ignore = "needs redis-server"]
fn follower_of_baton_leader_ignores_redis_quorum_size() {
    let mut group = SentinelGroup::start();
    let cluster = Cluster::start(&group.url(), 1);
    let follower = Node::follower(&group.url(), &["--node.seq-coordinator.redis-quorum-size=2"]).started();
    group.replica.process().signal(Signal::STOP);
    follower.wait_for_count(cluster.nodes[0].submit(b"on the primary alone") + 1);
}

/// Waits until the cluster sequences through this server.
fn wait_for_writes(redis: &Redis, cluster: &Cluster) {
    until("a message to reach the new server", || {
        let index = cluster.nodes[cluster.leader()].submit(b"which server?");
        redis.get(&format!("coordinator.msg.{index}")).is_some()
    });
}
