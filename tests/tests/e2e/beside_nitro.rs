//! Moving a cluster from Nitro's coordinator to Baton's.

use baton_tests::{Cluster, Load, Node, QUICK, Redis, SentinelGroup, Signal, baton_node, nitro_node, operate, until};

/// The last Nitro node has no successor to wait for.
const SHORT_HANDOFF: &str = "--node.seq-coordinator.handoff-timeout=100ms";
const CUT_OVER: &[&str] = &["beside-nitro", "off", "--yes"];

fn start_nitro_node(mut node: Node) -> Node {
    node.program = nitro_node;
    node.started()
}

fn start_nitro_cluster(redis_url: &str, node_count: usize) -> Cluster {
    let nodes = (0..node_count).map(|_| start_nitro_node(Node::new(redis_url, &[QUICK, &[SHORT_HANDOFF]].concat())));
    let cluster = Cluster { nodes: nodes.collect(), redis_url: redis_url.to_owned() };
    cluster.operate(&["priorities", "set", &cluster.urls().join(",")]).succeeded();
    cluster.wait_for_leader(0);
    cluster
}

#[test]
#[ignore = "needs redis-server"]
fn cluster_migrates_in_place_under_load() {
    let redis = Redis::real();
    let mut cluster = start_nitro_cluster(&redis.url(), 2);
    let load = Load::start(&cluster);
    cluster.operate(&["beside-nitro", "on", "--yes"]).succeeded();

    cluster.nodes[1].stop();
    cluster.nodes[1].program = baton_node;
    cluster.nodes[1].start();
    load.wait_for_progress();
    cluster.nodes[1].wait_for_count(cluster.nodes[1].submit(b"forwarded to Nitro") + 1);
    cluster.operate(CUT_OVER).failed_with(cluster.nodes[0].url());

    cluster.nodes[0].stop();
    cluster.nodes[0].program = baton_node;
    cluster.nodes[0].start();
    cluster.operate(CUT_OVER).succeeded();
    cluster.wait_for_leader(0);
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn baton_takes_over_pruned_chain_and_nitro_follower_continues() {
    let redis = Redis::real();
    let mut nitro = start_nitro_cluster(&redis.url(), 1);
    let nitro_follower = start_nitro_node(Node::follower(&redis.url(), QUICK));
    let nitro_load = Load::start(&nitro);
    // The Nitro nodes have no parent chain that finalizes messages, so the test prunes them.
    let first_index = nitro.nodes[0].submit(b"the first message that is not pruned");
    nitro_follower.wait_for_count(first_index);
    let pruned_keys: Vec<_> = (0..first_index).map(|index| format!("coordinator.msg.{index}")).collect();
    assert!(redis.command::<u64>(("DEL", pruned_keys)) >= 50);

    nitro.operate(&["beside-nitro", "on", "--yes"]).succeeded();
    // Nor could the Nitro follower obtain a message that Baton has pruned.
    let args = [QUICK, &["--node.seq-coordinator.delete-finalized-msgs=false"]].concat();
    let nodes = (0..3).map(|_| Node::new(&redis.url(), &args).started());
    let baton = Cluster { nodes: nodes.collect(), redis_url: redis.url() };
    baton.nodes.iter().for_each(|node| node.wait_for_count(first_index + 1));
    let baton_load = Load::start(&baton);

    baton.operate(&["priorities", "set", &baton.urls().join(",")]).succeeded();
    baton.operate(CUT_OVER).failed_with("still holds the lock");
    nitro.nodes[0].stop();
    baton.operate(CUT_OVER).succeeded();
    baton.wait_for_leader(0);
    baton_load.wait_for_progress();
    let results = [nitro_load, baton_load].map(Load::stop_writers);

    let count = baton.nodes[0].submit(b"settled") + 1;
    nitro_follower.wait_for_count(count);
    let log = nitro_follower.log();
    results.iter().for_each(|result| assert_eq!(result.check(&log), Ok(())));
    for node in &baton.nodes {
        node.wait_for_count(count);
        assert_eq!(node.get(&format!("/messages/{}", first_index - 1)).unwrap().status, 404);
        assert_eq!(node.read_log_from(first_index), log[first_index as usize..]);
    }
    baton.operate(&["beside-nitro", "on", "--yes"]).failed_with("while the cluster is running");
}

#[test]
#[ignore = "needs redis-server"]
fn listed_node_does_not_lead_beside_nitro() {
    let redis = Redis::real();
    operate(&redis.url(), &["beside-nitro", "on", "--yes"]).succeeded();
    let node = Node::new(&redis.url(), QUICK);
    redis.set("coordinator.priorities", node.url());
    let node = node.started();
    node.wait_for_reason("beside-nitro off");
    assert!(!node.is_chosen());
    operate(&redis.url(), CUT_OVER).succeeded();
    until("the node to lead", || node.is_chosen());
}

#[test]
#[ignore = "needs redis-server"]
fn follower_of_nitro_reads_only_what_quorum_of_servers_holds() {
    let mut group = SentinelGroup::start();
    let cluster = start_nitro_cluster(&group.url(), 1);
    cluster.operate(&["beside-nitro", "on", "--yes"]).succeeded();
    let follower = Node::follower(&group.url(), &["--node.seq-coordinator.redis-quorum-size=2"]).started();
    follower.wait_for_count(cluster.nodes[0].submit(b"on both servers") + 1);

    group.replica.process().signal(Signal::STOP);
    let index = cluster.nodes[0].submit(b"on the primary alone");
    until("the follower to hold back", || {
        let status = follower.status().unwrap();
        assert_eq!(status.message_count.0, index);
        status.reason.is_some_and(|reason| reason.contains("redis-quorum-size"))
    });
    group.replica.process().signal(Signal::CONT);
    follower.wait_for_count(index + 1);
}
