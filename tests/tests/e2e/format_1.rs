//! Data directories and Redis keys that the first release wrote. `tests/data/format-1/README.md` describes them.

use std::fs;

use baton_tests::{Cluster, Node, QUICK, Redis, operate, until};
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const DIRECTORIES: &[u8] = include_bytes!("../data/format-1/directories.tar.gz");
const REDIS_KEYS: &str = include_str!("../data/format-1/redis.json");
const MESSAGES: &str = include_str!("../data/format-1/messages.json");
const STATUS: &str = include_str!("../data/format-1/status.json");

#[derive(Deserialize)]
struct RedisKey {
    key: String,
    ttl_ms: Option<u64>,
    hex: String,
}

fn parse_redis_keys() -> Vec<RedisKey> {
    serde_json::from_str(REDIS_KEYS).unwrap()
}

fn start_redis_with_keys(has_expiry: bool) -> Redis {
    let redis = Redis::model();
    for RedisKey { key, ttl_ms, hex } in parse_redis_keys() {
        let value = const_hex::decode(hex).unwrap();
        match ttl_ms.filter(|_| has_expiry) {
            Some(ttl_ms) => redis.command(("SET", key, value, "PX", ttl_ms)),
            None => redis.set(&key, value),
        }
    }
    redis
}

/// Returns the node `name` on its saved directory, not yet started.
fn create_node(name: &str, redis: &Redis) -> Node {
    let mut node = Node::follower(&redis.url(), QUICK);
    node.args.extend([
        format!("--my-url=http://127.0.0.1:0/{name}"),
        "--node.seq-coordinator.signer.symmetric-sign=true".to_owned(),
        format!("--node.seq-coordinator.signer.symmetric.signing-key={}", "11".repeat(32)),
    ]);
    let extracted = tempfile::tempdir().unwrap();
    tar::Archive::new(GzDecoder::new(DIRECTORIES)).unpack(&extracted).unwrap();
    fs::rename(extracted.path().join(name), node.data_dir()).unwrap();
    node
}

fn parse_messages() -> Vec<String> {
    let messages: Vec<&RawValue> = serde_json::from_str(MESSAGES).unwrap();
    messages.iter().map(|json| json.get().to_owned()).collect()
}

fn create_expected_rows() -> Value {
    json!([[1, null], [2, -9_007_199_254_740_993_i64], [3, 300.5], [4, "téxt"], [5, {"hex": "00ff"}], [6, "pending"]])
}

/// Returns the rows of `items` once the node has applied the message at `index`.
fn query_rows(node: &Node, index: u64) -> Value {
    let request = json!({"sql": "SELECT * FROM items ORDER BY id", "after": index});
    let response = node.post("/sql/query", request.to_string().as_bytes()).unwrap();
    assert_eq!(response.status, 200, "{response:?}");
    response.json()["rows"].take()
}

#[test]
fn status_decodes_redis_keys() {
    let redis = start_redis_with_keys(false);
    let status = operate(&redis.url(), &["status", "--json"]).succeeded();
    let mut expected: Value = serde_json::from_str(STATUS).unwrap();
    // Format 1 kept each node's count in a heartbeat key. Now only a running node reports it.
    expected["nodes"].as_array_mut().unwrap().iter_mut().for_each(|node| node["message_count"] = Value::Null);
    assert_eq!(serde_json::from_str::<Value>(&status).unwrap(), expected);
}

#[test]
fn directories_yield_messages_and_saved_state_without_redis_keys() {
    let redis = Redis::model();
    let messages = parse_messages();
    let follower = create_node("b", &redis).started();
    assert_eq!(follower.log(), messages);

    // Only the saved states hold the priority list, and the members with their ids.
    let keys = parse_redis_keys();
    let list = keys.iter().find(|stored| stored.key == "coordinator.priorities").unwrap();
    let expected_list = const_hex::decode(&list.hex).ok();
    until("the priority list to be restored", || redis.get(&list.key) == expected_list);
    until("b to wait for a", || follower.status().unwrap().waiting_for == ["http://127.0.0.1:0/a"]);
    let leader = create_node("a", &redis).started();
    assert_eq!(leader.log()[..messages.len()], messages);
    until("a to lead, with b as a member", || leader.is_chosen() && follower.status().unwrap().member);
}

#[test]
fn cluster_continues_from_directories_and_redis_keys() {
    continue_cluster(true);
}

#[test]
fn sql_writes_in_log_rebuild_database() {
    continue_cluster(false);
}

/// Node `b` starts without its SQL files unless `has_follower_database` is true.
fn continue_cluster(has_follower_database: bool) {
    let redis = start_redis_with_keys(true);
    let nodes = ["a", "b"].map(|name| create_node(name, &redis));
    if !has_follower_database {
        fs::remove_dir_all(nodes[1].data_dir().join("sql")).unwrap();
    }
    let mut cluster = Cluster { nodes: nodes.map(Node::started).into(), redis_url: redis.url() };
    cluster.wait_for_leader(0);
    let get_pending_index = || cluster.nodes[0].get("/sql/writes/pending").unwrap().json()["index"].as_u64();
    until("the write in the outbox to be sequenced", || get_pending_index().is_some());
    let (messages, pending_index) = (parse_messages(), get_pending_index().unwrap());
    assert_eq!(pending_index, messages.len() as u64);

    let log = cluster.settled_log();
    assert_eq!(log[..messages.len()], messages);
    for node in &cluster.nodes {
        assert_eq!(query_rows(node, pending_index), create_expected_rows());
        assert_eq!(node.get("/sql/writes/update").unwrap().json()["index"], 3);
    }

    cluster.nodes[0].stop();
    cluster.wait_for_leader(1);
    assert_eq!(cluster.nodes[1].submit(b"after the handoff"), log.len() as u64);
}
