//! Each checker catches the real coordinator with one thing deliberately broken.

use std::future::{pending, poll_fn};
use std::sync::{Arc, Barrier};
use std::task::Poll;
use std::time::Duration;

use baton_engine::coordinator::{self, Coordinator};
use baton_engine::env::Environment;
use baton_engine::host::{Duty, Host};
use baton_engine::log::{Entry, Index};
use baton_engine::redis::{Connection, Pipeline};
use baton_engine::subject::{Claim, Outcome, Refusal, Status, Subject};
use baton_sim::backend::BackendKind;
use baton_sim::check::Invariant;
use baton_sim::plan::{Action, Node, Plan, Step};
use baton_sim::world::{self, Boot, Hung, Options, Profile, Run, SimEnv, SimHost, SimPeers, Subjects};
use bytes::Bytes;

use super::{assert_holds, millis, node, plan, seconds};

const STRIKES_AT: Duration = seconds(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Defect {
    None,
    /// It takes its lease to be this much longer than it is.
    Overstays(Duration),
    AcknowledgesTheNextIndex,
    RefusesWhatItSequenced,
    StoresItsOwnMessage,
    StoresADelayedMessageTwice,
    WritesWithoutTheLock,
    PrunesTooFar,
    GivesUp,
    SitsOnASubmission,
    ActivatesUnprepared,
    FailsOnceWhenQuiet,
    NamesNoLeader,
    LeavesAKeyBehind,
    Panics,
    Yields,
    SleepsForNoTime,
    SleepsForAMoment,
    WatchesTheClock,
    HoardsTasks,
    HoardsKeys,
    HoardsMessages,
}

#[derive(Clone)]
struct Broken {
    sound: Coordinator<SimEnv, SimHost, SimPeers>,
    env: SimEnv,
    defect: Defect,
}

impl Broken {
    fn start(boot: Boot, defect: Defect) -> Self {
        let Boot { env, host, peers, config, ecdsa_key } = boot.clone();
        if config.url() == Some("http://c") {
            env.spawn(misbehave(boot, defect));
        }
        let signer = config.build_signer(ecdsa_key).unwrap();
        Self { sound: coordinator::start(env, host, peers, config, signer), env, defect }
    }
}

async fn misbehave(Boot { env, host, config, .. }: Boot, defect: Defect) {
    env.sleep(STRIKES_AT).await;
    let send = async |commands: &[&[&[u8]]]| {
        let mut pipeline = Pipeline::default();
        commands.iter().for_each(|words| _ = pipeline.command(words));
        let mut connection = Connection::open(&env, &config.redis_url, seconds(1)).await.unwrap();
        connection.round_trip(&env, &pipeline, seconds(1)).await.unwrap();
    };
    let store = async |entries| _ = host.append(host.count().next_index(), entries).await;
    match defect {
        Defect::StoresItsOwnMessage => store(vec![host.compose(b"mine", 1, env.wall())]).await,
        Defect::StoresADelayedMessageTwice => store(host.delayed(1, 1)).await,
        Defect::WritesWithoutTheLock => send(&[&[b"SET", b"coordinator.msg.9999", b"{}"]]).await,
        Defect::PrunesTooFar => {
            let key = b"coordinator.msg.9999";
            send(&[&[b"SET", key, b"INVALID"], &[b"DEL", key]]).await;
        }
        Defect::ActivatesUnprepared => host.set_duty(Duty::Active),
        Defect::LeavesAKeyBehind => send(&[&[b"SET", b"coordinator.blockMetadata.0", b"stale"]]).await,
        Defect::Panics => panic!("the bottom fell out"),
        Defect::Yields => {
            poll_fn(|context| {
                context.waker().wake_by_ref();
                Poll::Pending
            })
            .await
        }
        Defect::SleepsForNoTime => loop {
            env.sleep(Duration::ZERO).await;
        },
        Defect::SleepsForAMoment => loop {
            env.sleep(Duration::from_nanos(100)).await;
        },
        Defect::WatchesTheClock => while env.now().0 > 0 {},
        Defect::HoardsTasks => loop {
            (0..100).for_each(|_| env.spawn(pending()));
            env.sleep(millis(1)).await;
        },
        Defect::HoardsKeys => loop {
            send(&[&[b"SET", &env.random().to_be_bytes(), &vec![0; 1 << 18]]]).await;
        },
        Defect::HoardsMessages => loop {
            let json = env.random().to_be_bytes().repeat(1 << 15).into();
            store(vec![Entry { json, metadata: None }]).await;
        },
        _ => {}
    }
}

impl Subject for Broken {
    fn claim(&self) -> Claim {
        match (self.sound.claim(), self.defect) {
            (Claim::UntilMonotonic(until), Defect::Overstays(by)) => Claim::UntilMonotonic(until + by),
            (claim, _) => claim,
        }
    }

    fn status(&self) -> Status {
        let status = self.sound.status();
        if self.defect == Defect::NamesNoLeader { Status { leader: None, ..status } } else { status }
    }

    async fn submit(&self, payload: Bytes) -> Outcome {
        if self.defect == Defect::GivesUp && self.env.true_time() > super::moment(STRIKES_AT) {
            return Outcome::Refused(Refusal::Busy);
        }
        match (self.sound.submit(payload).await, self.defect) {
            (Outcome::Accepted(Index(9)), Defect::AcknowledgesTheNextIndex) => Outcome::Accepted(Index(10)),
            (Outcome::Accepted(Index(9)), Defect::RefusesWhatItSequenced) => Outcome::Refused(Refusal::Busy),
            (Outcome::Accepted(Index(..9)), Defect::SitsOnASubmission) => pending().await,
            (Outcome::Accepted(Index(120)), Defect::FailsOnceWhenQuiet) => Outcome::Unknown,
            (outcome, _) => outcome,
        }
    }

    async fn submit_forwarded(&self, payload: Bytes) -> Outcome {
        self.sound.submit_forwarded(payload).await
    }

    async fn serve_backfill(&self, from: Index, limit: u32) -> Option<Bytes> {
        self.sound.serve_backfill(from, limit).await
    }
}

fn run_with(defect: Defect, backend: BackendKind) -> Run {
    let mut subjects = Subjects::builtin();
    let profile = Profile { name: "broken", ..*subjects.get("baton").unwrap() };
    subjects.add(profile, move |boot| Broken::start(boot, defect));
    let steps = [
        Step::at(seconds(2), Action::Delayed { count: 1 }),
        Step::at(seconds(8), Action::Pause { node: node("a"), stop_clock: false }).lasting(seconds(6)),
    ];
    let duration = seconds(if defect == Defect::FailsOnceWhenQuiet { 40 } else { 16 });
    let plan = Plan { subject: "broken".to_owned(), duration, ..plan(steps) };
    world::run(&plan, &subjects, Options { backend, ..Options::default() }).unwrap()
}

const CASES: [(Defect, Invariant); 16] = [
    (Defect::Overstays(seconds(60)), Invariant::SingleChosen),
    (Defect::AcknowledgesTheNextIndex, Invariant::NoLostMessage),
    (Defect::StoresItsOwnMessage, Invariant::Agreement),
    (Defect::WritesWithoutTheLock, Invariant::SingleWriter),
    (Defect::RefusesWhatItSequenced, Invariant::OnlySubmitted),
    (Defect::StoresADelayedMessageTwice, Invariant::DelayedOrder),
    (Defect::PrunesTooFar, Invariant::SafePruning),
    (Defect::GivesUp, Invariant::Progress),
    (Defect::SitsOnASubmission, Invariant::TimelyAnswer),
    (Defect::ActivatesUnprepared, Invariant::FitLeader),
    (Defect::FailsOnceWhenQuiet, Invariant::SteadyLead),
    (Defect::NamesNoLeader, Invariant::TrueStatus),
    (Defect::LeavesAKeyBehind, Invariant::TidyRedis),
    (Defect::Panics, Invariant::NoPanic),
    (Defect::Yields, Invariant::NoLivelock),
    (Defect::SleepsForNoTime, Invariant::NoLivelock),
];

#[test]
fn each_checker_catches_its_defect_on_both_backends() {
    for backend in [BackendKind::Fast, BackendKind::Turmoil] {
        for (defect, invariant) in CASES {
            let verdicts = run_with(defect, backend).judged.verdicts;
            assert!(verdicts.violation(invariant).is_some(), "{defect:?} on {backend}: {verdicts:?}");
        }
        assert_holds(&run_with(Defect::None, backend), backend);
        assert_holds(&run_with(Defect::Overstays(millis(1)), backend), backend);
    }
}

#[test]
fn a_subject_that_spins_however_it_does_is_a_livelock() {
    for defect in [Defect::SleepsForAMoment, Defect::WatchesTheClock] {
        let judged = run_with(defect, BackendKind::Fast).judged;
        assert!(judged.verdicts.violation(Invariant::NoLivelock).is_some(), "{defect:?}");
        assert!(judged.ended < super::moment(STRIKES_AT + seconds(1)), "{defect:?}");
    }
}

#[test]
fn a_subject_that_hoards_is_cut_short() {
    for (defect, what) in [
        (Defect::HoardsTasks, "one node's tasks"),
        (Defect::HoardsKeys, "the keys in Redis"),
        (Defect::HoardsMessages, "the stored messages"),
    ] {
        let why = run_with(defect, BackendKind::Fast).cut_short.unwrap_or_default();
        assert!(why.starts_with(what) && why.contains("MiB"), "{defect:?}: {why}");
    }
}

#[test]
fn a_subject_that_never_returns_is_seen_from_outside() {
    let gate = Arc::new(Barrier::new(2));
    let mut subjects = Subjects::builtin();
    subjects.add(Profile::new("stuck", "Blocks as it starts"), {
        let gate = Arc::clone(&gate);
        move |boot| {
            (0..2).for_each(|_| _ = gate.wait());
            Broken::start(boot, Defect::None)
        }
    });
    let plan = Plan { subject: "stuck".to_owned(), seed: 7, nodes: vec![Node::listed("a")], ..plan([]) };
    let is_hung = || world::hung_runs().contains(&Hung { subject: "stuck".to_owned(), seed: 7 });
    let looks = std::thread::scope(|scope| {
        scope.spawn(|| world::run(&plan, &subjects, Options::default()).unwrap());
        gate.wait();
        let looks = [is_hung(), is_hung()];
        gate.wait();
        looks
    });
    assert_eq!((looks, is_hung()), ([false, true], false));
}

#[test]
fn a_panic_is_reported_with_its_node_message_and_place() {
    let run = run_with(Defect::Panics, BackendKind::Fast);
    let message = &run.judged.verdicts.violation(Invariant::NoPanic).unwrap().message;
    assert!(message.starts_with("c panics: the bottom fell out (at ") && message.contains("broken.rs"), "{message}");
}
