//! An unrelated change to the subjects: Nitro sends an extra PING on each new connection.

use std::io;
use std::time::Duration;

use baton_engine::env::Environment;
use baton_engine::probe::Probe;
use baton_engine::redis::{Connection, Pipeline};
use baton_engine::signing::Signer;
use baton_engine::time::{Monotonic, Wall};
use baton_sim::nitro::{self, Version};
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::{self, Boot, Options, SimEnv, SimStream, Subjects};

/// Whether a saved case shows its violation on one of its own seeds, which is what `baton replay` looks for.
pub fn reproduces(case: &str, subjects: &Subjects) -> bool {
    let case = Scenario::parse("case", case).expect("a sound case");
    let found = case.found().expect("a case names its violation");
    case.own_seeds().expect("a case names its seeds").iter().any(|seed| {
        let run = world::run(&case.plan(seed, &Overrides::default()), subjects, Options::default()).expect("it runs");
        run.judged.verdicts.violation(found.invariant).is_some_and(|violation| violation.cause == found.cause)
    })
}

pub fn subjects() -> Subjects {
    let mut subjects = Subjects::builtin();
    for version in [Version::Of2024, Version::Of2026] {
        let profile = *subjects.get(version.name()).expect("it is built in");
        subjects.add(profile, move |Boot { env, host, peers, config, ecdsa_key }| {
            let signer = Signer::as_nitro_does(&config.signer, ecdsa_key).expect("sound keys");
            nitro::start(Pinging(env), host, peers, config, signer, version)
        });
    }
    subjects
}

#[derive(Clone)]
struct Pinging(SimEnv);

impl Environment for Pinging {
    type Stream = SimStream;

    async fn connect(&self, redis_url: &str) -> io::Result<SimStream> {
        let (mut connection, mut ping) = (Connection::new(self.0.connect(redis_url).await?), Pipeline::default());
        let answer = connection.round_trip(self, ping.command(&[b"PING"]), Duration::from_secs(60)).await;
        answer.map_err(io::Error::other)?;
        Ok(connection.into_stream())
    }

    fn now(&self) -> Monotonic {
        self.0.now()
    }

    fn wall(&self) -> Wall {
        self.0.wall()
    }

    fn sleep_until(&self, deadline: Monotonic) -> impl Future<Output = ()> + Send {
        self.0.sleep_until(deadline)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> impl Future<Output = T> + Send {
        self.0.blocking(work)
    }

    fn random(&self) -> u64 {
        self.0.random()
    }

    fn probe(&self, probe: &'static Probe) {
        self.0.probe(probe);
    }
}
