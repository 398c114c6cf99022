//! Running nodes against the bytes that Nitro's own code left in Redis.

#[path = "../../../engine/tests/data/vectors.rs"]
mod data;

use std::sync::Arc;

use baton_engine::config::Config;
use baton_engine::coordinator;
use baton_engine::host::{Host, HostError};
use baton_engine::log::{Count, Entry, Index};
use baton_engine::server::{HttpPeers, MemoryHost, TokioEnv};
use baton_engine::subject::{Outcome, Subject};
use baton_engine::time::Wall;
use baton_tests::{Node, Port, Redis, until};
use bytes::Bytes;
use data::{Case, Stored, unhex, vectors};
use tempfile::NamedTempFile;
use tokio::runtime::Runtime;

/// The recordings name a node that is not running here, so the keys with its URL are left out.
fn without_urls(stored: &[Stored]) -> impl Iterator<Item = &Stored> {
    stored.iter().filter(|stored| !stored.key.contains("liveliness") && !unhex(&stored.value_hex).starts_with(b"http"))
}

fn plant(redis: &Redis, stored: &[Stored]) {
    without_urls(stored).for_each(|stored| redis.set(&stored.key, unhex(&stored.value_hex)));
}

/// A process with the case's config file, and without its private key.
fn follower(redis: &Redis, case: &Case) -> Node {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, case.config.to_string()).unwrap();
    Node::follower(&redis.url(), &["--config", file.path().to_str().unwrap(), "--my-url="]).started()
}

#[track_caller]
fn assert_serves(node: &Node, case: &Case) {
    node.wait_for_count(case.message_json.len() as u64);
    for (index, json) in case.message_json.iter().enumerate() {
        assert_eq!(node.get(&format!("/messages/{index}")).unwrap().text(), *json, "{}", case.name());
        let metadata = node.get(&format!("/messages/{index}/metadata")).filter(|answer| answer.status == 200);
        assert_eq!(metadata.map(|answer| answer.body.to_vec()), case.metadata(index), "{} {index}", case.name());
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_follower_serves_what_nitro_wrote() {
    let redis = Redis::real();
    for case in vectors().cases {
        redis.command::<()>("FLUSHALL");
        plant(&redis, &case.after_sequencing);
        assert_serves(&follower(&redis, &case), &case);

        if let Some(placeholder) = &case.invalidate.follower_message_json {
            plant(&redis, &case.invalidate.set);
            let (node, mut expected) = (follower(&redis, &case), case.message_json.clone());
            expected[case.invalidate.index as usize].clone_from(placeholder);
            node.wait_for_count(expected.len() as u64);
            assert_eq!(node.log(), expected, "{}", case.name());
        }
    }
}

#[test]
fn a_leader_writes_what_nitro_wrote_and_a_follower_reads_it() {
    for case in vectors().cases {
        let (redis, port, runtime) = (Redis::model(), Port::reserve(), Runtime::new().unwrap());
        let (redis_url, my_url) = (redis.url(), format!("http://{port}"));
        redis.set("coordinator.priorities", &my_url);
        let config = Config { redis_url, my_url: my_url.clone(), ..case.config() };
        let signer = config.build_signer(case.ecdsa_key()).unwrap();
        let (host, _entered) = (Replay::of(&case), runtime.enter());
        let leader = coordinator::start(TokioEnv::default(), host, HttpPeers::default(), config.into(), signer);
        until("a leader", || leader.status().chosen);
        for index in 0..case.message_json.len() as u8 {
            assert_eq!(runtime.block_on(leader.submit(vec![index].into())), Outcome::Accepted(Index(index.into())));
        }

        // The leader writes the keys after it acknowledges, in one transaction with the count.
        let expected_count = data::value(&case.after_sequencing, "coordinator.msgCount");
        until("the last message to be written", || redis.get("coordinator.msgCount") == expected_count);
        for stored in without_urls(&case.after_sequencing) {
            assert_eq!(redis.get(&stored.key), Some(unhex(&stored.value_hex)), "{} {}", case.name(), stored.key);
            let lifetime: u64 = redis.command(("TTL", &stored.key));
            assert!(stored.ttl_s.is_some_and(|recorded| recorded.abs_diff(lifetime) < 1_000), "{}", stored.key);
        }
        assert_eq!(redis.get("coordinator.chosen"), Some(my_url.clone().into_bytes()));
        until("the liveliness key", || redis.get(&format!("coordinator.liveliness.{my_url}")) == Some(b"OK".into()));
        assert_eq!(redis.command::<Vec<String>>(("KEYS", "coordinator.*")).len(), case.after_sequencing.len());
        assert_serves(&follower(&redis, &case), &case);
    }
}

/// A host whose sequencer makes the recorded messages. A payload is the index of one.
#[derive(Clone)]
struct Replay {
    log: MemoryHost,
    recorded: Arc<[Entry]>,
}

impl Replay {
    fn of(case: &Case) -> Self {
        let entry = |(index, json): (usize, &String)| {
            let metadata = data::value(&case.after_sequencing, &format!("coordinator.blockMetadata.{index}"));
            Entry { json: json.clone().into(), metadata: metadata.map(Into::into) }
        };
        Self { log: MemoryHost::default(), recorded: case.message_json.iter().enumerate().map(entry).collect() }
    }
}

impl Host for Replay {
    fn compose(&self, payload: &[u8], _: u64, _: Wall) -> Entry {
        self.recorded[usize::from(payload[0])].clone()
    }

    fn finalized(&self, _: Count) -> Count {
        Count(0)
    }

    fn count(&self) -> Count {
        self.log.count()
    }

    async fn grown_past(&self, count: Count) {
        self.log.grown_past(count).await;
    }

    async fn read(&self, from: Index, limit: usize) -> Result<Vec<Entry>, HostError> {
        self.log.read(from, limit).await
    }

    async fn append(&self, at: Index, entries: Vec<Entry>) -> Result<(), HostError> {
        self.log.append(at, entries).await
    }

    async fn load_state(&self) -> Result<Option<Bytes>, HostError> {
        self.log.load_state().await
    }

    async fn save_state(&self, state: Bytes) -> Result<(), HostError> {
        self.log.save_state(state).await
    }
}
