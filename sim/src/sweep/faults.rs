//! The faults that a sweep injects: every kind that lies inside the engine's assumptions.

use std::time::Duration;

use strum::VariantArray;

use crate::plan::{Action, Clock, DataDirectory, Direction, Eviction, Keep, KeyClass, RedisError, Shift, Step, Target};

/// Too short for any lease to run out.
const BRIEF: Duration = Duration::from_millis(100);
/// How much a snapshot or a replica lacks.
const LAG: Duration = Duration::from_secs(1);

fn once(action: Action) -> Step {
    Step::at(Duration::ZERO, action)
}

fn lasting(lasts: Duration) -> impl Fn(Action) -> Step {
    move |action| once(action).lasting(lasts)
}

/// One form of each basic kind of fault, aimed at the node whose round trip it is. `long` outlasts a takeover.
pub(super) fn one_of_each(long: Duration) -> Vec<Step> {
    let node = || Target::Trigger;
    let mut steps = on_requests(long);
    steps.extend(on_node(node(), long).into_iter().map(lasting(long)));
    steps.extend([
        once(Action::Reset { node: node() }),
        lasting(long)(Action::RedisError { error: RedisError::Oom, node: None, command: None, percent: None }),
        lasting(long)(Action::RedisStall),
        lasting(BRIEF)(Action::RedisRestart { keep: Keep::Snapshot, lag: LAG }),
        lasting(long)(Action::RedisFailover { lag: LAG, stale: vec![node()] }),
        once(Action::RedisFlush),
        once(Action::RedisEvict { policy: Eviction::VolatileLru, percent: 100 }),
        once(Action::RedisCorrupt { key: KeyClass::Message }),
        once(Action::RedisDelete { key: KeyClass::Chosen }),
    ]);
    steps
}

/// Every kind in each of its forms: on each node, brief and long, with each error and key; and what operators do.
pub(super) fn every_form(nodes: &[Target], long: Duration) -> Vec<Step> {
    let mut steps = [on_requests(long), on_requests(BRIEF), on_redis(long), by_operators(nodes, long)].concat();
    for node in nodes {
        let node = || node.clone();
        steps.extend(on_node(node(), long).into_iter().map(lasting(long)));
        steps.extend(other_forms_on_node(node(), long).into_iter().map(lasting(long)));
        steps.extend([cut(node(), None, Direction::Both), Action::Crash { node: node() }].map(lasting(BRIEF)));
        let (reset, sync_failure) = (Action::Reset { node: node() }, Action::SyncFailure { node: node() });
        // With fewer nodes, a replaced disk can take every copy of a message, which no protocol survives.
        steps.extend((nodes.len() >= 3).then(|| lasting(long)(Action::RestoreDisk { node: node(), lag: None })));
        steps.extend([reset, sync_failure, Action::BitFlip { node: node() }].map(once));
        steps.push(lasting(long)(Action::RedisFailover { lag: LAG, stale: vec![node()] }));
    }
    steps.into_iter().fold(Vec::new(), |mut distinct, step| {
        distinct.extend(Some(step).filter(|step| !distinct.contains(step)));
        distinct
    })
}

fn on_requests(by: Duration) -> Vec<Step> {
    let node = || Target::Trigger;
    let actions = [
        Action::LoseRequest { node: node(), command: None },
        Action::LoseReply { node: node(), command: None },
        Action::DelayRequest { node: node(), command: None, by },
        Action::DelayReply { node: node(), command: None, by },
    ];
    actions.map(once).into()
}

fn cut(node: Target, from: Option<Target>, direction: Direction) -> Action {
    Action::Partition { node, from, direction }
}

fn clock_step(node: Target, sign: i64, by: Duration) -> Action {
    Action::ClockStep { node, by: Shift { micros: sign * by.as_micros() as i64 } }
}

fn on_node(node: Target, long: Duration) -> Vec<Action> {
    let node = || node.clone();
    vec![
        cut(node(), None, Direction::Both),
        Action::Latency { node: node(), from: None, by: LAG },
        Action::Crash { node: node() },
        Action::Stop { node: node() },
        Action::Pause { node: node(), stop_clock: false },
        Action::Twin { node: node(), data: DataDirectory::Empty },
        Action::SlowExecution { node: node(), by: LAG },
        Action::SlowDisk { node: node(), by: long },
        Action::DiskError { node: node() },
        Action::DiskFull { node: node() },
        clock_step(node(), -1, long),
        Action::ClockDrift { node: node(), clock: Clock::Both, ppm: -Action::MAX_DRIFT_PPM },
    ]
}

fn other_forms_on_node(node: Target, long: Duration) -> Vec<Action> {
    let node = || node.clone();
    vec![
        cut(node(), Some(Target::Redis), Direction::Both),
        cut(node(), None, Direction::Inbound),
        cut(node(), None, Direction::Outbound),
        clock_step(node(), 1, long),
        Action::ClockDrift { node: node(), clock: Clock::Both, ppm: Action::MAX_DRIFT_PPM },
        Action::Segment { node: node(), bytes: 64 },
        Action::Bandwidth { node: node(), bytes_per_second: 2_000 },
        Action::TornWrite { node: node() },
        Action::DiskLoss { node: node(), lag: Duration::ZERO },
        Action::ForeignDirectory { node: node() },
        Action::ForeignRedis { node: node() },
    ]
}

fn on_redis(long: Duration) -> Vec<Step> {
    let errors = RedisError::VARIANTS.iter().map(|&error| Action::RedisError {
        error,
        node: None,
        command: None,
        percent: None,
    });
    let restarts = Keep::VARIANTS
        .iter()
        .map(|&keep| Action::RedisRestart { keep, lag: if keep == Keep::Snapshot { LAG } else { Duration::ZERO } });
    let evictions = Eviction::VARIANTS.iter().map(|&policy| Action::RedisEvict { policy, percent: 50 });
    let damage = KeyClass::VARIANTS.iter().flat_map(|&key| [Action::RedisCorrupt { key }, Action::RedisDelete { key }]);
    let failovers = [Duration::ZERO, LAG].map(|lag| Action::RedisFailover { lag, stale: Vec::new() });
    let oom = Action::RedisError { error: RedisError::Oom, node: None, command: None, percent: None };
    let long_ones = [Action::RedisStall, oom, clock_step(Target::Redis, 1, long), clock_step(Target::Redis, -1, long)];
    let mut steps: Vec<_> = errors.chain(restarts).chain([Action::RedisStall]).map(lasting(BRIEF)).collect();
    let limits = [
        Action::RedisMaxmemory { percent: 100, policy: None },
        Action::RedisMaxmemory { percent: 100, policy: Some(Eviction::AllkeysRandom) },
        Action::RedisOutputLimit { bytes: 1 << 10 },
        Action::RedisDemote { lag: LAG },
        Action::NewRedisOutage,
    ];
    steps.extend(long_ones.into_iter().chain(limits).map(lasting(long)));
    steps.extend([Action::RedisRollback { lag: LAG }, Action::RedisAttachReplica].map(once));
    steps.extend(evictions.chain(damage).chain(failovers).chain([Action::RedisFlush, Action::ForgeMessage]).map(once));
    steps
}

fn by_operators(nodes: &[Target], long: Duration) -> Vec<Step> {
    let gap = Duration::ZERO;
    let edits = nodes
        .iter()
        .flat_map(|node| [Action::Handoff { node: node.clone() }, Action::RemoveNode { node: node.clone() }]);
    let others = [
        Action::Priorities { order: nodes.iter().rev().map(Target::to_string).collect() },
        Action::RollingRestart { gap },
        Action::RotateKey { gap },
        Action::SwitchRedis { gap },
        Action::Invalidate { back: 0, force: false },
        Action::Invalidate { back: 1, force: false },
    ];
    let maintenance = nodes.iter().map(|node| Action::Maintenance { node: node.clone() }).map(lasting(long));
    edits.chain(others).map(once).chain(maintenance).collect()
}
