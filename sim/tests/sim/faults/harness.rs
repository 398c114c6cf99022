//! Runs a script in place of node a's coordinator, to observe faults from inside a process.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use baton_engine::env::Environment;
use baton_engine::redis::{Connection, Pipeline};
use baton_engine::subject::{Claim, Outcome, Refusal, Status, Subject};
use baton_sim::backend::BackendKind;
use baton_sim::history::{Event, Keep, Time};
use baton_sim::plan::{Between, Plan};
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::{self, Boot, Options, Profile, Run, SimEnv, SimStream, Subjects};
use bytes::Bytes;

pub const BACKENDS: [BackendKind; 2] = [BackendKind::Fast, BackendKind::Turmoil];
pub const LATENCY: Duration = Duration::from_millis(2);
pub const NOT_CHOSEN: Outcome = Outcome::Refused(Refusal::NotChosen);
pub const OK: &str = "Simple(\"OK\")";
pub const TIMED_OUT: &str = "Redis did not answer in time";

#[derive(Clone)]
struct IdleSubject(SimEnv);

impl Subject for IdleSubject {
    fn claim(&self) -> Claim {
        Claim::None
    }

    fn status(&self) -> Status {
        Status::default()
    }

    async fn submit(&self, _: Bytes) -> Outcome {
        NOT_CHOSEN
    }

    async fn submit_forwarded(&self, _: Bytes) -> Outcome {
        self.0.sleep(Duration::from_millis(100)).await;
        NOT_CHOSEN
    }
}

pub trait Script: Future<Output = ()> + Send + 'static {}

impl<F: Future<Output = ()> + Send + 'static> Script for F {}

/// A plan that heals at 5 s. `steps` is the content of a scenario's `step` array.
pub fn parse_plan(steps: &str) -> Plan {
    let text = format!("format = 1\nduration = \"5s\"\nstep = [{steps}]");
    Scenario::parse("test", &text).unwrap().plan(0, &Overrides::default())
}

/// Runs `script` in each of a's processes, at least one of which must complete it.
#[track_caller]
pub fn run_script<F: Script>(plan: Plan, options: Options, script: impl Fn(Boot) -> F + Send + Sync + 'static) -> Run {
    run_script_on_nodes(&["a"], plan, options, script)
}

/// Runs `script` in each process of the nodes in `names`. On each node, at least one process must complete it.
#[track_caller]
pub fn run_script_on_nodes<F: Script>(
    names: &'static [&str],
    plan: Plan,
    options: Options,
    script: impl Fn(Boot) -> F + Send + Sync + 'static,
) -> Run {
    let (mut subjects, completed_mask) = (Subjects::default(), Arc::new(AtomicUsize::new(0)));
    let mask = Arc::clone(&completed_mask);
    subjects.add(Profile::new("script", ""), move |boot| {
        let (env, mask) = (boot.env, Arc::clone(&mask));
        if let Some(index) = names.iter().position(|name| boot.config.my_url == format!("http://{name}")) {
            let script = script(boot);
            env.spawn(async move {
                script.await;
                mask.fetch_or(1 << index, Ordering::Relaxed);
            });
        }
        IdleSubject(env)
    });
    let plan = Plan { subject: "script".to_owned(), latency: Between::exactly(LATENCY), ..plan };
    let run = world::run(&plan, &subjects, options).unwrap();
    let context = (options.backend, &plan.steps);
    assert_eq!(run.judged.verdicts.violations(), [], "{context:?}");
    assert_eq!(run.cut_short, None, "{context:?}");
    let completed_count = completed_mask.load(Ordering::Relaxed).count_ones() as usize;
    assert_eq!(completed_count, names.len(), "the script did not complete: {context:?}");
    run
}

/// Keeps the events, and ends the run at `stop_ms`.
pub fn build_options(backend: BackendKind, stop_ms: u64) -> Options {
    Options { backend, keep: Keep::Events, stop_at: Some(to_time(stop_ms)) }
}

/// Runs `script` under `steps` on the default backend, until just before healing.
#[track_caller]
pub fn run_steps<F: Script>(steps: &str, script: impl Fn(Boot) -> F + Send + Sync + 'static) -> Run {
    run_script(parse_plan(steps), build_options(BackendKind::Fast, 4_900), script)
}

pub fn to_time(millis: u64) -> Time {
    Time::ZERO + Duration::from_millis(millis)
}

pub fn get_millis(env: SimEnv) -> u64 {
    env.true_time().0 / 1_000_000
}

/// For a process whose clock does not drift.
pub async fn sleep_until(env: SimEnv, millis: u64) {
    env.sleep(to_time(millis) - env.true_time()).await;
}

/// The times, in milliseconds, of the events that `filter` accepts.
pub fn find_events(run: &Run, filter: impl Fn(&Event) -> bool) -> Vec<u64> {
    run.judged.events.iter().filter(|(_, event)| filter(event)).map(|(at, _)| at.0 / 1_000_000).collect()
}

/// How many keys of the first server start with `prefix` at the end of the run.
pub fn count_keys(run: &Run, prefix: &str) -> usize {
    run.snapshot.as_ref().unwrap().servers[0].keys.iter().filter(|key| key.key.starts_with(prefix)).count()
}

/// One command for each line of `commands`.
pub fn build_pipeline(commands: &str) -> Pipeline {
    let mut pipeline = Pipeline::default();
    commands.lines().for_each(|line| _ = pipeline.command(&line.split(' ').map(str::as_bytes).collect::<Vec<_>>()));
    pipeline
}

pub struct Client(SimEnv, Connection<SimStream>);

impl Client {
    pub async fn connect_at(millis: u64, boot: &Boot) -> Self {
        sleep_until(boot.env, millis).await;
        Self(boot.env, Connection::open(&boot.env, &boot.config.redis_url, Duration::from_secs(1)).await.unwrap())
    }

    /// Returns the tokens of the replies, separated by commas, or the error. The timeout is one second.
    pub async fn send_at(&mut self, millis: u64, commands: &str) -> String {
        sleep_until(self.0, millis).await;
        match self.1.round_trip(&self.0, &build_pipeline(commands), Duration::from_secs(1)).await {
            Ok(mut replies) => {
                let tokens = std::iter::from_fn(|| replies.token().ok());
                tokens.map(|token| format!("{:?}", token.map(String::from_utf8_lossy))).collect::<Vec<_>>().join(", ")
            }
            Err(error) => error.to_string(),
        }
    }

    /// `run_id` and `master_replid`.
    pub async fn get_identity_at(&mut self, millis: u64) -> [String; 2] {
        let info = self.send_at(millis, "INFO").await;
        ["run_id:", "master_replid:"].map(|field| info.split_once(field).unwrap().1[..40].to_owned())
    }
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in {text:?}");
}
