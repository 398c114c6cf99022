//! The HTTP interface.

use std::io::{Read, Write};
use std::net::TcpStream;

use baton_engine::subject::MAX_PAYLOAD_BYTES;
use baton_engine::wire::message;
use baton_tests::{Client, Cluster, Node, Port, QUICK, Redis, operate, until};

/// For requests that a well-behaved client would not send.
fn exchange(node: &Node, head: &str, body: &[u8]) -> String {
    let mut socket = TcpStream::connect(node.url().trim_start_matches("http://")).unwrap();
    socket.write_all(&[head.as_bytes(), b"\r\nHost: node\r\nConnection: close\r\n\r\n", body].concat()).unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn any_node_takes_any_bytes_and_every_node_serves_them() {
    let redis = Redis::model();
    let cluster = Cluster::start(&redis.url(), 2);
    let payloads = [b"hello".to_vec(), Vec::new(), b"\"}\r\n*1\r\n\0\xff".to_vec(), vec![7; MAX_PAYLOAD_BYTES]];
    for (payload, node) in payloads.iter().zip(cluster.nodes.iter().cycle()) {
        let index = node.submit(payload);
        for reader in &cluster.nodes {
            reader.wait_for_count(index + 1);
            let json = reader.get(&format!("/messages/{index}")).unwrap().body;
            assert_eq!(message::payload(&json).as_ref(), Some(payload));
        }
    }
}

#[test]
fn member_forwards_through_redis_when_leader_url_is_unreachable() {
    let redis = Redis::model();
    // No server can listen on port 0.
    let leader_url = "http://127.0.0.1:0/leader";
    let leader = Node::follower(&redis.url(), &[QUICK, &["--my-url", leader_url]].concat()).started();
    let member = Node::new(&redis.url(), QUICK).started();
    operate(&redis.url(), &["priorities", "set", leader_url, member.url()]).succeeded();
    until("the first listed node to lead", || leader.is_chosen());
    let index = member.submit(b"relayed");
    assert_eq!(message::payload(leader.log()[index as usize].as_bytes()).unwrap(), b"relayed");
    assert!(!member.is_chosen());
}

#[test]
fn bad_requests_are_explained_and_leave_no_trace() {
    let redis = Redis::model();
    let cluster = Cluster::start(&redis.url(), 1);
    let node = &cluster.nodes[0];
    let first = node.submit(b"first");
    for (path, status, complaint) in [
        ("/messages/99", 404, "no message 99"),
        ("/messages/18446744073709551615", 404, "no message"),
        ("/messages/-1", 400, "a number from 0"),
        ("/messages?form=1", 400, "unknown field"),
        ("/handoff", 404, "no such path"),
    ] {
        let answer = node.get(path).unwrap();
        assert!(answer.status == status && answer.json()["error"].as_str().unwrap().contains(complaint), "{answer:?}");
    }
    for (path, size) in [("/messages", MAX_PAYLOAD_BYTES + 1), ("/messages", 4 << 20), ("/peer/forward", 1 << 20)] {
        let answer = node.post(path, &vec![0; size]).unwrap();
        assert!(answer.status == 413 && answer.text().contains("limit of 262144 bytes"), "{answer:?}");
    }
    let chunked = [&b"50000\r\n"[..], &[b'x'; 0x50000], b"\r\n0\r\n\r\n"].concat();
    for (head, body, status) in [
        ("POST /messages HTTP/1.1\r\nContent-Length: 99999999999", &[][..], "413"),
        ("POST /messages HTTP/1.1\r\nTransfer-Encoding: chunked", &chunked, "413"),
        ("POST /messages HTTP/1.1\r\nOrigin: null\r\nContent-Length: 0", &[], "403"),
        ("PUT /messages/2 HTTP/1.1\r\nContent-Length: 0", &[], "405"),
    ] {
        let answer = exchange(node, head, body);
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{answer}");
    }
    assert_eq!(node.submit(b"second"), first + 1);
}

#[test]
fn the_peer_paths_put_nothing_into_a_followers_log() {
    let redis = Redis::model();
    let cluster = Cluster::start(&redis.url(), 1);
    let follower = Node::follower(&redis.url(), QUICK).started();
    follower.wait_for_count(cluster.nodes[0].submit(b"first") + 1);
    assert_eq!(follower.post("/peer/forward", b"planted").unwrap().json()["refused"], "not-chosen");
    assert_eq!(follower.post("/peer/backfill", b"planted").unwrap().status, 405);
    let log = cluster.settled_log();
    follower.wait_for_count(2);
    assert_eq!((log.len(), follower.log()), (2, log));
}

#[test]
fn status_metrics_and_the_health_check_say_who_is_chosen() {
    let (redis, port) = (Redis::model(), Port::reserve());
    let flag = format!("--node.seq-coordinator.chosen-healthcheck-addr={port}");
    let mut node = Node::new(&redis.url(), &[&flag]).started();
    let health = Client::new(format!("http://{port}"));
    let metric = |node: &Node, line: &str| node.get("/metrics").unwrap().text().lines().any(|shown| shown == line);

    assert_eq!(health.get("/").unwrap().status, 503);
    assert!(metric(&node, "arb_sequencer_active 0"));
    let status = node.get("/status").unwrap().json();
    assert_eq!((&status["chosen"], &status["message_count"]), (&false.into(), &0.into()));
    node.process().wait_for_log("priorit");

    operate(&redis.url(), &["priorities", "set", node.url()]).succeeded();
    node.submit(b"hello");
    until("the health check to pass", || health.get("/any/path").unwrap().status == 200);
    until("the gauge to rise", || metric(&node, "arb_sequencer_active 1"));
    assert!(metric(&node, "baton_messages 1") && metric(&node, r#"baton_submissions_total{outcome="accepted"} 1"#));
}

#[test]
fn a_message_is_final_once_a_majority_stores_it_and_is_then_fetched_from_peers() {
    let redis = Redis::model();
    let mut cluster = Cluster::start(&redis.url(), 3);
    cluster.nodes[2].kill();
    let shared = cluster.nodes[0].submit(b"on two disks");
    // The message is also absent before the leader has written it.
    until("pruning", || redis.get("coordinator.finalizedMsgCount").is_some());
    assert_eq!(redis.get(&format!("coordinator.msg.{shared}")), None);
    cluster.nodes[1].kill();
    let client = Client::new(cluster.nodes[0].url());
    let submission = std::thread::spawn(move || client.post("/messages", b"on one disk"));
    cluster.nodes[0].wait_for_reason("needs a majority");
    let status = cluster.nodes[0].status().unwrap();
    assert_eq!((status.message_count.0, status.finalized_count.0), (shared + 1, shared + 1));
    cluster.nodes[2].start();
    let response = submission.join().unwrap().unwrap();
    let log = cluster.settled_log();
    assert_eq!(message::payload(log[shared as usize].as_bytes()).unwrap(), b"on two disks");
    match response.status {
        200 => assert_eq!((response.index(), log.len() as u64), (Some(shared + 1), shared + 3)),
        503 => assert_eq!(log.len() as u64, shared + 2),
        status => assert_eq!(status, 504),
    }
}
