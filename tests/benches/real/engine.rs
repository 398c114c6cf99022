//! The coordinators alone: in this process, with default settings and logs in memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use baton_engine::config::Config;
use baton_engine::coordinator;
use baton_engine::host::Host;
use baton_engine::log::Index;
use baton_engine::server::{HttpPeers, MemoryHost, TokioEnv};
use baton_engine::signing::Signer;
use baton_engine::subject::{Outcome, Subject};
use baton_sim::nitro::{self, Version};
use baton_tests::{Port, Redis};
use bytes::Bytes;
use futures::future::try_join_all;

use crate::{BACKLOG, PAYLOAD, Side, WRITERS};

pub const ROWS: [&str; 3] = ["Serial commits", "64 concurrent writers", "Catching up 20,000 messages"];

const SERIAL: u64 = 3_000;
const PATIENCE: Duration = Duration::from_secs(120);

pub fn measure(redis: &Redis, side: Side) -> [f64; 3] {
    let signer = |config: &Config| match side {
        Side::Nitro => Signer::as_nitro_does(&config.signer, None).unwrap(),
        Side::Baton => Signer::new(&config.signer, None).unwrap(),
    };
    let (env, peers) = (TokioEnv::default(), HttpPeers::default());
    match side {
        Side::Nitro => run(redis, |host, config| {
            nitro::start(env.clone(), host, peers.clone(), config.clone(), signer(&config), Version::Of2026)
        }),
        Side::Baton => run(redis, |host, config| {
            coordinator::start(env.clone(), host, peers.clone(), config.clone(), signer(&config))
        }),
    }
}

fn run<S: Subject>(redis: &Redis, start: impl Fn(MemoryHost, Arc<Config>) -> S) -> [f64; 3] {
    // Nothing listens there and nothing is pruned, so the follower reads every message from Redis.
    let port = Port::reserve();
    let follower = Config { redis_url: redis.url(), delete_finalized_msgs: false, ..Config::default() };
    let leader = Config { my_url: format!("http://{port}"), ..follower.clone() };
    redis.set("coordinator.priorities", &leader.my_url);

    let rates = async {
        let (written, copied) = (MemoryHost::default(), MemoryHost::default());
        let leader = start(written.clone(), leader.into());
        while !leader.status().chosen {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        let serial = write(&leader, 1, SERIAL).await;
        let concurrent = write(&leader, WRITERS, (BACKLOG - SERIAL).div_ceil(WRITERS)).await;
        // Lets the leader publish how much it has synced.
        tokio::time::sleep(Duration::from_millis(300)).await;

        let (began, last) = (Instant::now(), Index(BACKLOG - 1));
        let _follower = start(copied.clone(), follower.into());
        copied.grown_past(last.preceding()).await;
        let catching_up = BACKLOG as f64 / began.elapsed().as_secs_f64();
        assert_eq!(copied.read(last, 1).await, written.read(last, 1).await);
        [serial, concurrent, catching_up]
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, rates).await }).expect("the round ends")
}

async fn write(leader: &impl Subject, writers: u64, each: u64) -> f64 {
    let began = Instant::now();
    let writer = |leader: _| async move {
        for _ in 0..each {
            let outcome = Subject::submit(&leader, Bytes::from_static(PAYLOAD)).await;
            assert!(matches!(outcome, Outcome::Accepted(_)), "{outcome:?}");
        }
    };
    try_join_all((0..writers).map(|_| tokio::spawn(writer(leader.clone())))).await.unwrap();
    (writers * each) as f64 / began.elapsed().as_secs_f64()
}
