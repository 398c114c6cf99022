//! Nodes that share a Redis.

use crate::{Finished, Node, eventually, operate, until};

/// A lease of a second and a half and a short shutdown, so that tests take seconds.
pub const QUICK: &[&str] = &[
    "--node.seq-coordinator.lockout-duration=3s",
    "--node.seq-coordinator.lockout-spare=1.5s",
    "--node.seq-coordinator.update-interval=50ms",
    "--node.seq-coordinator.safe-shutdown-delay=100ms",
];

pub struct Cluster {
    /// In the order of the first priority list.
    pub nodes: Vec<Node>,
    pub redis_url: String,
}

impl Cluster {
    /// Starts and lists `size` nodes with [`QUICK`] timings, and returns once the first of them leads.
    pub fn start(redis_url: &str, size: usize) -> Self {
        Self::start_with(redis_url, size, QUICK)
    }

    pub fn start_with(redis_url: &str, size: usize, args: &[&str]) -> Self {
        let nodes = (0..size).map(|_| Node::new(redis_url, args).started()).collect();
        let cluster = Self { nodes, redis_url: redis_url.to_owned() };
        cluster.operate(&["priorities", "set", &cluster.urls().join(",")]).succeeded();
        cluster.wait_for_leader(0);
        cluster
    }

    pub fn urls(&self) -> Vec<&str> {
        self.nodes.iter().map(|node| node.url()).collect()
    }

    pub fn operate(&self, args: &[&str]) -> Finished {
        operate(&self.redis_url, args)
    }

    /// Returns the output of `baton-node status --json`.
    #[track_caller]
    pub fn get_status(&self) -> serde_json::Value {
        serde_json::from_str(&self.operate(&["status", "--json"]).succeeded()).unwrap()
    }

    /// The place of whichever node leads, once one does. No node may be paused.
    #[track_caller]
    pub fn leader(&self) -> usize {
        eventually("a leader", || self.nodes.iter().position(|node| node.is_started() && node.is_chosen()))
    }

    #[track_caller]
    pub fn wait_for_leader(&self, place: usize) {
        until(&format!("node {place} to lead"), || self.nodes[place].is_chosen());
    }

    /// Sequences one more message, waits for it to reach every started node, and gives the log that they all hold.
    #[track_caller]
    pub fn settled_log(&self) -> Vec<String> {
        let count = self.nodes[self.leader()].submit(b"settled") + 1;
        let mut logs = self.nodes.iter().filter(|node| node.is_started()).map(|node| {
            node.wait_for_count(count);
            let mut log = node.log();
            log.truncate(count as usize);
            (node.url(), log)
        });
        let (first_url, first) = logs.next().expect("a node is running");
        for (url, log) in logs {
            let differs = (0..first.len()).find(|&index| log.get(index) != first.get(index));
            assert_eq!(differs, None, "{url} and {first_url} differ at this index");
        }
        first
    }
}
