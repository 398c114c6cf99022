//! No state of Redis loses an acknowledged message, stops a majority for good, or causes an election.

use std::time::Duration;

use baton_tests::{Cluster, Load, Node, QUICK, Redis, Signal, until};

/// Returns `run_id` and `master_replid`.
fn get_server_identity(redis: &Redis) -> [String; 2] {
    ["run_id", "master_replid"].map(|name| redis.get_info_field(name))
}

/// Waits until `coordinator.msgCount` includes a new message and `coordinator.chosen` names the leader.
fn wait_for_projection(redis: &Redis, leader: &Node) {
    let index = leader.submit(b"projected");
    let get_count = || Some(u64::from_be_bytes(*redis.get("coordinator.msgCount")?.last_chunk()?));
    until("the leader to write Nitro's keys", || {
        get_count() > Some(index) && redis.get("coordinator.chosen") == Some(leader.url().into())
    });
}

#[test]
#[ignore = "needs redis-server"]
fn writes_resume_after_loss_of_follower_and_redis() {
    let mut redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    cluster.nodes[2].kill();
    redis.start();
    load.wait_for_progress();
    wait_for_projection(&redis, &cluster.nodes[cluster.leader()]);
    cluster.nodes[2].start();
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn writes_resume_after_loss_of_leader_disk_and_redis() {
    let mut redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    cluster.nodes[0].kill();
    redis.start();
    std::fs::remove_dir_all(cluster.nodes[0].data_dir()).unwrap();
    load.wait_for_progress();
    cluster.nodes[0].start();
    cluster.wait_for_leader(0);
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn rollback_under_one_identity_reverts_neither_log_nor_list() {
    // With two members, the witness is rolled back too.
    for member_count in [3, 2] {
        let redis = Redis::real_with(&["--enable-debug-command", "local"]);
        let cluster = Cluster::start(&redis.url(), member_count);
        let load = Load::start(&cluster);
        redis.command::<()>("SAVE");
        cluster.operate(&["handoff", cluster.nodes[1].url()]).succeeded();
        load.wait_for_progress();

        let (identity, list) = (get_server_identity(&redis), redis.get("coordinator.priorities"));
        redis.command::<()>(("DEBUG", "RELOAD", "NOSAVE"));
        assert_eq!(get_server_identity(&redis), identity);
        load.wait_for_progress();
        until("the priority list to be restored", || redis.get("coordinator.priorities") == list);
        wait_for_projection(&redis, &cluster.nodes[1]);
        load.verify(&cluster);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn commits_and_elections_continue_at_maxmemory() {
    let redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    redis.command::<()>(("CONFIG", "SET", "maxmemory", 1));
    assert_eq!(redis.try_command::<()>(("SET", "probe", 1)).unwrap_err().code(), Some("OOM"));
    load.wait_for_progress();
    cluster.nodes[0].kill();
    load.wait_for_progress();

    redis.command::<()>(("CONFIG", "SET", "maxmemory", 0));
    wait_for_projection(&redis, &cluster.nodes[cluster.leader()]);
    cluster.nodes[0].start();
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn writes_resume_when_replica_attaches_while_leader_is_dead() {
    let (redis, replica) = (Redis::real_with(&["--repl-diskless-sync-delay", "0"]), Redis::real());
    // Two members are the harder case, because the survivor needs the witness in that Redis.
    let mut cluster = Cluster::start(&redis.url(), 2);
    let load = Load::start(&cluster);
    load.wait_for_progress();
    let identity = get_server_identity(&redis);
    cluster.nodes[0].kill();
    replica.command::<()>(("REPLICAOF", "127.0.0.1", redis.port().number()));
    until("the first replica to change master_replid", || get_server_identity(&redis) != identity);
    load.wait_for_progress();
    cluster.nodes[0].start();
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn followers_catch_up_40_mb_under_output_buffer_limits_of_8_mb() {
    let redis = Redis::real();
    redis.command::<()>(("CONFIG", "SET", "client-output-buffer-limit", "normal 8mb 0 0 pubsub 8mb 0 0"));
    // Without pruning, Redis holds the whole gap, so the followers may try to read it there.
    let args = [QUICK, &["--node.seq-coordinator.delete-finalized-msgs=false"]].concat();
    let mut cluster = Cluster::start_with(&redis.url(), 3, &args);
    let load = Load::start(&cluster);
    cluster.nodes[2].kill();
    for byte in 0..200 {
        cluster.nodes[0].submit(&vec![byte; 200_000]);
    }
    wait_for_projection(&redis, &cluster.nodes[cluster.leader()]);
    cluster.nodes[2].start();
    cluster.nodes.push(Node::follower(&redis.url(), &args).started());
    load.verify(&cluster);
}

#[test]
#[ignore = "needs redis-server"]
fn stall_of_redis_causes_no_election() {
    let mut redis = Redis::real();
    let cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    let get_term = || cluster.get_status()["epoch"].as_u64().unwrap();
    let term = get_term();
    redis.process().signal(Signal::STOP);
    std::thread::sleep(Duration::from_secs(5));
    redis.process().signal(Signal::CONT);
    load.verify(&cluster);
    assert_eq!(get_term(), term);
}
