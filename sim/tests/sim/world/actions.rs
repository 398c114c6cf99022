//! Every action, against the real coordinator.

use std::collections::BTreeSet;

use baton_sim::backend::BackendKind;
use baton_sim::history::{Actor, Change, Event, Holder, Message, NodeId, Origin, Process, ServerId};
use baton_sim::plan::{
    Action, ActionKind, Clock, DataDirectory, Direction, Eviction, Keep, KeyClass, Node, Plan, RedisError, Role, Shift,
    Signing, Step, Target,
};
use baton_sim::world::{Options, Run, SetupError, Subjects};
use strum::VariantArray;

use super::{assert_holds, midway, millis, moment, node, plan, play, recorded, seconds, times};

const A: NodeId = NodeId(0);
const B: NodeId = NodeId(1);

/// What the history must show after the action, and does not show without it.
type Sign = fn(&Event) -> bool;

macro_rules! sign {
    ($($pattern:tt)*) => { |event: &Event| matches!(event, $($pattern)*) };
}

const B_LEADS: Sign = sign!(Event::Applied { change: Change::Message(_), by: Actor::Node(B), .. });
const A_UNWELL: Sign = sign!(Event::Health { node: A, well: false, .. });
const A_STOPS: Sign = sign!(Event::Process { node: A, state: Process::Stopped });
const REDIS_UNWELL: Sign = sign!(Event::RedisHealth { well: false });
const DAMAGE: Sign = sign!(Event::Applied { by: Actor::Damage, .. });
const LISTED: Sign = sign!(Event::Listed { .. });
/// For actions whose effects `physics` or `faults` measures.
const ANY: Sign = sign!(Event::FaultBegan { .. });

fn faults() -> Vec<(Action, Sign)> {
    let (a, exec) = (|| node("a"), || Some("EXEC".to_owned()));
    vec![
        (Action::Partition { node: a(), from: None, direction: Direction::Both }, B_LEADS),
        (Action::Latency { node: a(), from: Some(Target::Redis), by: seconds(3) }, B_LEADS),
        (Action::Reset { node: a() }, ANY),
        (Action::LoseRequest { node: a(), command: exec() }, ANY),
        (Action::LoseReply { node: a(), command: exec() }, ANY),
        (Action::DelayRequest { node: a(), command: exec(), by: seconds(5) }, ANY),
        (Action::DelayReply { node: a(), command: exec(), by: seconds(5) }, ANY),
        (Action::Segment { node: a(), bytes: 100 }, ANY),
        (Action::Bandwidth { node: a(), bytes_per_second: 100 }, B_LEADS),
        (Action::Crash { node: Target::Leader }, B_LEADS),
        (Action::Stop { node: a() }, A_STOPS),
        (Action::Pause { node: a(), stop_clock: false }, B_LEADS),
        (Action::Twin { node: a(), data: DataDirectory::Empty }, sign!(Event::Stored { node: NodeId(4), .. })),
        (Action::SlowExecution { node: a(), by: seconds(1) }, A_UNWELL),
        (Action::SlowDisk { node: a(), by: seconds(1) }, A_UNWELL),
        (Action::DiskError { node: a() }, B_LEADS),
        (Action::DiskFull { node: a() }, B_LEADS),
        (Action::DiskLoss { node: node("c"), lag: seconds(2) }, sign!(Event::Truncated { count, .. } if count.0 > 1)),
        (Action::RestoreDisk { node: node("c"), lag: None }, sign!(Event::Truncated { count, .. } if count.0 == 0)),
        (Action::ClockStep { node: Target::Redis, by: Shift { micros: 3_600_000_000 } }, LOCK_EXPIRES),
        (Action::ClockDrift { node: a(), clock: Clock::Both, ppm: -20_000 }, ANY),
        (Action::RedisError { error: RedisError::Busy, node: Some(a()), command: None, percent: None }, B_LEADS),
        (Action::RedisStall, REDIS_UNWELL),
        (Action::RedisRestart { keep: Keep::Snapshot, lag: seconds(3) }, sign!(Event::Reloaded { .. })),
        (Action::RedisFailover { lag: seconds(1), stale: vec![a()] }, ON_SECOND_SERVER),
        (Action::RedisRollback { lag: seconds(1) }, sign!(Event::Reloaded { .. })),
        (Action::RedisDemote { lag: seconds(1) }, ON_SECOND_SERVER),
        (Action::RedisAttachReplica, ANY),
        (Action::RedisMaxmemory { percent: 50, policy: None }, REDIS_UNWELL),
        (Action::RedisMaxmemory { percent: 100, policy: Some(Eviction::VolatileLru) }, DAMAGE),
        (Action::RedisOutputLimit { bytes: 4_096 }, ANY),
        (Action::RedisFlush, sign!(Event::Reloaded { .. })),
        (Action::RedisEvict { policy: Eviction::AllkeysRandom, percent: 50 }, DAMAGE),
        (Action::RedisCorrupt { key: KeyClass::Record }, DAMAGE),
        (Action::RedisDelete { key: KeyClass::Message }, DAMAGE),
        (Action::ForgeMessage, DAMAGE),
        (Action::FeedOutage, ANY),
    ]
}

const LOCK_EXPIRES: Sign =
    sign!(Event::Applied { by: Actor::Server, change: Change::Lock { holder: Holder::Nobody, .. }, .. });
const ON_SECOND_SERVER: Sign = sign!(Event::Applied { server: ServerId(1), change: Change::Message(_), .. });

fn operations() -> Vec<(Action, Sign)> {
    let gap = millis(500);
    vec![
        (Action::Priorities { order: ["absent", "b", "a"].map(str::to_owned).into() }, B_LEADS),
        (Action::Handoff { node: Target::Successor }, B_LEADS),
        (Action::AddNode { node: node("d") }, LISTED),
        (Action::RemoveNode { node: Target::Follower }, LISTED),
        (Action::Maintenance { node: Target::Leader }, B_LEADS),
        (Action::RollingRestart { gap }, sign!(Event::Process { node: NodeId(3), state: Process::Stopped })),
        (Action::Replace { node: node("a"), subject: "baton".to_owned() }, A_STOPS),
        (Action::RotateKey { gap }, A_STOPS),
        (Action::SwitchRedis { gap }, ON_SECOND_SERVER),
        (Action::Invalidate { back: 1, force: false }, ANY),
        (Action::ForceRecovery, ANY),
        (Action::BesideNitro { enabled: true }, ANY),
        (Action::Submit { node: Target::All, count: 100 }, sign!(Event::Submitted { id, .. } if id.0 > 400)),
        (
            Action::Delayed { count: 3 },
            sign!(Event::Stored { message: Message { origin: Origin::Delayed(2), .. }, .. }),
        ),
        (Action::Finalize, sign!(Event::Finalized { .. })),
    ]
}

fn with_spare(steps: impl IntoIterator<Item = Step>) -> Plan {
    let mut plan = Plan { feed: true, ..plan(steps) };
    plan.nodes.push(Node::new("d", Role::Spare));
    plan
}

fn shows(run: &Run, sign: Sign) -> bool {
    times(run, sign).last().is_some_and(|&at| at >= moment(seconds(10)))
}

/// The run's violations, each as `verb: invariant/cause`.
fn list_violations(run: &Run, action: &Action) -> Vec<String> {
    assert_eq!(run.cut_short, None, "{action:?}");
    let violations = run.judged.verdicts.violations().iter();
    violations.map(|violation| format!("{}: {}/{}", action.kind(), violation.invariant, violation.cause)).collect()
}

#[test]
fn every_action_takes_effect_and_the_coordinator_survives_it() {
    let undisturbed = recorded(&with_spare([]));
    // These need a particular store, a second cluster or a switch, and are tested in `storage` and `faults`.
    let mut kinds = BTreeSet::from([
        ActionKind::SyncFailure,
        ActionKind::TornWrite,
        ActionKind::BitFlip,
        ActionKind::ForeignDirectory,
        ActionKind::ForeignRedis,
        ActionKind::NewRedisOutage,
    ]);
    let mut violations = Vec::new();
    for (action, sign) in faults().into_iter().chain(operations()) {
        let run = recorded(&with_spare([midway(action.clone())]));
        assert!(run.struck[0].is_some() && shows(&run, sign) && !shows(&undisturbed, sign), "{action:?}");
        if action.breaks().is_none() {
            violations.extend(list_violations(&run, &action));
        }
        kinds.insert(action.kind());
    }
    assert!(kinds.iter().eq(ActionKind::VARIANTS));
    assert_eq!(violations, [""; 0]);
}

#[test]
fn turmoil_plays_every_action_too() {
    let within_promises = faults().into_iter().chain(operations()).filter(|(action, _)| action.breaks().is_none());
    let mut violations = Vec::new();
    for (action, _) in within_promises {
        let mut plan = with_spare([Step::at(seconds(2), action.clone())]);
        plan.duration = seconds(3);
        plan.config.insert("safe-shutdown-delay".to_owned(), "100ms".into());
        let run = play(&plan, Options { backend: BackendKind::Turmoil, ..Options::default() });
        assert!(run.struck[0].is_some(), "{action:?}");
        violations.extend(list_violations(&run, &action));
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn a_rotation_changes_the_signatures_in_both_signing_modes() {
    for signing in [Signing::Hmac, Signing::Ecdsa] {
        let count_at_end = |steps: Vec<Step>| {
            let mut plan = Plan { signing, duration: seconds(60), ..plan(steps) };
            plan.load.rate = 0.0;
            let run = play(&plan, Options { stop_at: Some(moment(seconds(59))), ..Options::default() });
            let keys = run.snapshot.unwrap().servers.remove(0).keys;
            keys.into_iter().find(|key| key.key == "coordinator.msgCount").unwrap().value
        };
        let after = |action| count_at_end(vec![Step::at(seconds(2), action)]);
        assert_eq!(after(Action::RollingRestart { gap: millis(500) }), count_at_end(vec![]));
        assert_ne!(after(Action::RotateKey { gap: millis(500) }), count_at_end(vec![]));
    }
}

#[test]
fn the_feed_reaches_a_node_that_redis_does_not_unless_it_is_out() {
    let stored_while_cut_off = |feed, more: Option<Action>| {
        let cut = Action::Partition { node: node("b"), from: Some(Target::Redis), direction: Direction::Both };
        let run =
            recorded(&Plan { feed, subject: "nitro".to_owned(), ..plan([cut].into_iter().chain(more).map(midway)) });
        let stored = times(&run, sign!(Event::Stored { node: B, .. }));
        stored.iter().any(|at| (moment(seconds(11))..moment(seconds(20))).contains(at))
    };
    assert!(stored_while_cut_off(true, None));
    assert!(!stored_while_cut_off(true, Some(Action::FeedOutage)));
    assert!(!stored_while_cut_off(false, None));
}

#[test]
fn a_forced_recovery_goes_on_without_a_majority() {
    let resumes = |force: Option<Step>| {
        let steps = ["b", "c"].map(|name| Step::at(seconds(4), Action::Crash { node: node(name) }));
        let run = recorded(&plan(steps.into_iter().chain(force)));
        let written = times(&run, sign!(Event::Applied { change: Change::Message(_), .. }));
        written.iter().any(|at| (moment(seconds(6))..moment(seconds(30))).contains(at))
    };
    assert!(!resumes(None));
    assert!(resumes(Some(Step::at(seconds(10), Action::ForceRecovery))));
}

#[test]
fn an_invalidated_index_gets_a_placeholder() {
    let mut plan = plan([midway(Action::Invalidate { back: 0, force: false })]);
    plan.load.rate = 0.0;
    let run = recorded(&plan);
    assert_eq!(times(&run, sign!(Event::Stored { message: Message { origin: Origin::Placeholder, .. }, .. })).len(), 3);
    assert_holds(&run, "invalidate");
}

#[test]
fn a_cluster_may_mix_subjects() {
    let mut plan = plan([]);
    plan.nodes[1].subject = Some("nitro".to_owned());
    let run = recorded(&plan);
    assert!(shows(&run, B_LEADS) && shows(&run, sign!(Event::Stored { node: A, .. })));
    assert_holds(&run, "mixed");
}

#[test]
fn a_step_with_nobody_to_strike_has_no_effect() {
    let crash = || midway(Action::Crash { node: node("b") });
    let run = recorded(&plan([crash(), crash(), midway(Action::Crash { node: Target::Trigger })]));
    assert_eq!(run.struck, [Some(moment(seconds(10))), None, None]);
}

#[test]
fn a_plan_that_cannot_run_says_why() {
    let refusal = |plan: Plan| baton_sim::world::run(&plan, &Subjects::builtin(), Options::default()).unwrap_err();
    let unknown = refusal(Plan { subject: "bacon".to_owned(), ..Plan::default() });
    assert_eq!(unknown.to_string(), "there is no subject named \"bacon\": choose from baton, nitro, nitro-2024");
    assert!(matches!(refusal(Plan { nodes: Vec::new(), ..Plan::default() }), SetupError::NoNodes));
    let twins = vec![midway(Action::Twin { node: node("a"), data: DataDirectory::Empty }); 60];
    assert!(matches!(refusal(plan(twins)), SetupError::TooMany { needed: 63, limit: 62, .. }));
}

#[test]
fn a_load_past_the_limit_cuts_the_run_short() {
    let mut plan = plan([midway(Action::Submit { node: node("a"), count: u32::MAX })]);
    plan.load.size = baton_sim::plan::Between::exactly(200_000);
    assert!(play(&plan, Options::default()).cut_short.unwrap().contains("512 MiB"));
}
