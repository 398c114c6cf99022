//! What a client sees: three processes with default settings, each syncing its log to the temporary folder.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use baton_tests::{Client, Cluster, Node, Redis, baton_node, nitro_node};

use crate::{PAYLOAD, Side, WRITERS, delay};

pub const ROWS: [&str; 4] =
    ["Serial commits", "64 concurrent writers", "64 concurrent writers, through a follower", "A new node catching up"];

pub const SPELL: Duration = Duration::from_secs(1);

pub fn measure(redis: &Redis, side: Side) -> [f64; 4] {
    measure_through(redis, &redis.url(), side)
}

pub fn measure_with_delay(redis: &Redis, side: Side) -> [f64; 4] {
    let target = redis.url().trim_start_matches("redis://").parse().unwrap();
    measure_through(redis, &format!("redis://{}", delay::start_proxy(target, Duration::from_millis(1))), side)
}

/// The nodes reach `redis` at `redis_url`.
fn measure_through(redis: &Redis, redis_url: &str, side: Side) -> [f64; 4] {
    let started = |mut node: Node| {
        node.program = if side == Side::Nitro { nitro_node } else { baton_node };
        node.started()
    };
    let nodes = (0..3).map(|_| started(Node::new(redis_url, &[]))).collect();
    let cluster = Cluster { nodes, redis_url: redis.url() };
    redis.set("coordinator.priorities", cluster.urls().join(","));
    cluster.wait_for_leader(0);
    let settle = || {
        let count = cluster.nodes[1].submit(PAYLOAD) + 1;
        cluster.nodes.iter().for_each(|node| node.wait_for_count(count));
        count
    };

    let [serial, concurrent, forwarded] = [(0, 1), (0, WRITERS), (1, WRITERS)].map(|(place, writers)| {
        settle();
        let began = Instant::now();
        let accepted = write(cluster.nodes[place].url(), writers, |_| began.elapsed() < SPELL);
        accepted as f64 / began.elapsed().as_secs_f64()
    });
    let (count, began) = (settle(), Instant::now());
    started(Node::follower(redis_url, &[])).wait_for_count(count);
    [serial, concurrent, forwarded, count as f64 / began.elapsed().as_secs_f64()]
}

/// Submits for as long as `more`, which is told how many were accepted.
pub fn write(url: &str, writers: u64, more: impl Fn(u64) -> bool + Sync) -> u64 {
    repeat(url, writers, more, |node| node.post("/messages", PAYLOAD).is_some_and(|answer| answer.status == 200))
}

/// Makes requests on a connection for each writer, and counts those that succeed.
pub fn repeat(
    url: &str,
    writers: u64,
    more: impl Fn(u64) -> bool + Sync,
    request: impl Fn(&Client) -> bool + Sync,
) -> u64 {
    let succeeded = AtomicU64::new(0);
    let writer = || {
        let client = Client::new(url);
        while more(succeeded.load(Ordering::Relaxed)) {
            succeeded.fetch_add(request(&client).into(), Ordering::Relaxed);
        }
    };
    std::thread::scope(|scope| (0..writers).for_each(|_| drop(scope.spawn(writer))));
    succeeded.into_inner()
}
