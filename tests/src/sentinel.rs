//! A primary, a replica and the Sentinel that watches them.

use crate::{Redis, until};

const MASTER: &str = "main";
const PASSWORD: &str = "servers-secret";
const SENTINEL_PASSWORD: &str = "sentinels-secret";

/// Sentinel and the servers have a password each.
pub struct SentinelGroup {
    pub sentinel: Redis,
    pub primary: Redis,
    pub replica: Redis,
}

impl SentinelGroup {
    pub fn start() -> Self {
        let common = ["--requirepass", PASSWORD, "--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0"];
        let primary = Redis::real_with(&common);
        let port = primary.port().number().to_string();
        let replica = Redis::real_with(&[&common[..], &["--replicaof", "127.0.0.1", &port]].concat());
        until("the replica to attach", || primary.command::<String>(("INFO", "replication")).contains("state=online"));

        let sentinel = Redis::real_with(&["--requirepass", SENTINEL_PASSWORD, "--sentinel"]);
        sentinel.command::<()>(("SENTINEL", "MONITOR", MASTER, "127.0.0.1", &port, 1));
        sentinel.command::<()>(("SENTINEL", "SET", MASTER, "auth-pass", PASSWORD, "failover-timeout", 2_000));
        let group = Self { sentinel, primary, replica };
        until("Sentinel to know the replica", || {
            let replicas: Vec<Vec<String>> = group.sentinel.command(("SENTINEL", "REPLICAS", MASTER));
            replicas.iter().any(|fields| fields.windows(2).any(|pair| pair == ["master-link-status", "ok"]))
        });
        group
    }

    pub fn url(&self) -> String {
        format!("redis+sentinel://:{SENTINEL_PASSWORD}@{}/{MASTER}?password={PASSWORD}", self.sentinel.port())
    }

    /// Promotes the replica while the old primary, which is not told for some seconds, goes on taking writes.
    pub fn fail_over(&mut self) {
        until("a failover to start", || self.sentinel.try_command::<()>(("SENTINEL", "FAILOVER", MASTER)).is_ok());
        self.await_promotion();
    }

    /// Kills the primary, and leaves it to Sentinel to notice.
    pub fn lose_primary(&mut self) {
        self.primary.kill();
        self.sentinel.command::<()>(("SENTINEL", "SET", MASTER, "down-after-milliseconds", 1_200));
        self.await_promotion();
    }

    fn await_promotion(&mut self) {
        until("the replica's promotion", || {
            let (_, port): (String, u16) = self.sentinel.command(("SENTINEL", "GET-MASTER-ADDR-BY-NAME", MASTER));
            port == self.replica.port().number()
        });
        std::mem::swap(&mut self.primary, &mut self.replica);
    }
}
