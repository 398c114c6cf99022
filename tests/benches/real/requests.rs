//! Each kind of request, small and large, on three processes with default settings.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use baton_engine::subject::MAX_PAYLOAD_BYTES;
use baton_tests::{Client, Cluster, Redis};
use serde_json::{Value, json};

use crate::http::{self, SPELL};
use crate::{PAYLOAD, WRITERS, spread};

const INSERT: &str = "INSERT INTO notes (text) VALUES (?)";
const FILL: &str = "CREATE TABLE notes (id INTEGER PRIMARY KEY, text);
    CREATE TABLE numbers AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000)
    SELECT i, 'number ' || i AS name FROM n";

pub fn report(redis: &Redis) {
    redis.command::<()>("FLUSHALL");
    let cluster = Cluster::start_with(&redis.url(), 3, &[]);
    let (leader, follower): (&Client, &Client) = (&cluster.nodes[0], &cluster.nodes[1]);
    let post = |node: &Client, path, body: &[u8]| assert_eq!(node.post(path, body).unwrap().status, 200);
    let get = |path: &str| assert_eq!(leader.get(path).unwrap().status, 200);
    http::write(leader.url(), WRITERS, |accepted| accepted < 10_000);

    println!("| Request | Median, ms |\n| --- | ---: |");
    time("`GET /status`", || get("/status"));
    time("`GET /metrics`", || get("/metrics"));
    time("Read one message", || get("/messages/5000"));
    time("Read 10,000 messages", || get("/messages?limit=10000"));
    time("Submit 200 bytes", || post(leader, "/messages", PAYLOAD));
    time("Submit 200 bytes through a follower", || post(follower, "/messages", PAYLOAD));
    time("Submit 256 KiB", || post(leader, "/messages", &[7; MAX_PAYLOAD_BYTES]));

    cluster.operate(&["sql", FILL]).succeeded();
    cluster.nodes.iter().for_each(|node| post(node, "/sql/query", br#"{"sql": "SELECT 1"}"#));
    let made = AtomicU64::new(0);
    let insert = |node: &Client, size: usize, wait: &str| {
        let id = format!("{:064x}", made.fetch_add(1, Ordering::Relaxed));
        let body = json!({"id": id, "statements": [{"sql": INSERT, "params": ["x".repeat(size)]}], "wait": wait});
        post(node, "/sql/writes", body.to_string().as_bytes());
    };
    let query = |body: Value| post(leader, "/sql/query", body.to_string().as_bytes());
    time("SQL: read one row", || query(json!({"sql": "SELECT * FROM numbers WHERE rowid = 50000"})));
    time("SQL: sum 100,000 rows", || query(json!({"sql": "SELECT sum(i) FROM numbers"})));
    time("SQL: read 100,000 rows", || query(json!({"sql": "SELECT * FROM numbers"})));
    time("SQL: write 200 bytes", || insert(leader, 200, "sequenced"));
    time("SQL: write 200 bytes through a follower", || insert(follower, 200, "sequenced"));
    time("SQL: write 200 bytes, until final", || insert(leader, 200, "final"));
    time("`baton-node sql`: write", || _ = cluster.operate(&["sql", INSERT, "--params", "[1]"]).succeeded());
    time("`baton-node status`", || _ = cluster.operate(&["status"]).succeeded());

    let rates = [(leader, 1), (leader, WRITERS), (follower, WRITERS)].map(|(node, writers)| {
        let began = Instant::now();
        let done = http::repeat(
            node.url(),
            writers,
            |_| began.elapsed() < SPELL,
            |node| {
                insert(node, 200, "sequenced");
                true
            },
        );
        done as f64 / began.elapsed().as_secs_f64()
    });
    time("SQL: write 250 KB", || insert(leader, 250_000, "sequenced"));
    println!("\n| SQL through HTTP, with three replicas | Writes a second |\n| --- | ---: |");
    http::ROWS.iter().zip(rates).for_each(|(name, rate)| println!("| {name} | {rate:.0} |"));
    println!();
}

/// Makes from 3 to 200 requests, for about half a second.
fn time(name: &str, request: impl Fn()) {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || times.len() < 200 && began.elapsed() < SPELL / 2 {
        let sent = Instant::now();
        request();
        times.push(sent.elapsed().as_secs_f64() * 1e3);
    }
    println!("| {name} | {:.2} |", spread(times.into_iter())[1]);
}
