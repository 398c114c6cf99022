//! Which kinds of fault are drawn, and how often.

use super::cluster::get_config;
use crate::plan::{Action, ActionKind as Kind, Eviction, Keep, KeyClass, Node, Phase, Plan, Role, Signing, Store};

/// Ways for a node to be away for a while, the likelier ones repeated.
pub(super) const ABSENCES: &[Kind] = &[Kind::Crash, Kind::Crash, Kind::Crash, Kind::Stop, Kind::Partition, Kind::Pause];
/// Ways for Redis to lose its data or its identity.
pub(super) const REDIS_FAILURES: &[Kind] = &[
    Kind::RedisRestart,
    Kind::RedisRestart,
    Kind::RedisFailover,
    Kind::RedisFailover,
    Kind::RedisRollback,
    Kind::RedisRollback,
    Kind::RedisFlush,
    Kind::RedisFlush,
    Kind::RedisEvict,
    Kind::RedisDemote,
];
/// Edits of the priority list.
pub(super) const LIST_EDITS: &[Kind] =
    &[Kind::Priorities, Kind::Handoff, Kind::AddNode, Kind::AddNode, Kind::RemoveNode];

/// Whether it is drawn unless a scenario names its kinds. A forced recovery gives up safety on purpose.
pub(super) fn is_default(kind: Kind) -> bool {
    super::can_draw(kind) && kind != Kind::ForceRecovery
}

/// How often it is picked. Kinds with many forms, or that give others something to work on, count for more.
pub(super) fn get_weight(kind: Kind, plan: &Plan) -> u32 {
    match kind {
        Kind::SyncFailure | Kind::TornWrite | Kind::BitFlip if plan.store == Store::Real => 20,
        Kind::Partition | Kind::Crash => 6,
        Kind::Pause
        | Kind::ClockStep
        | Kind::ClockDrift
        | Kind::RedisRestart
        | Kind::RedisFailover
        | Kind::RedisError
        | Kind::SlowExecution => 4,
        Kind::LoseReply
        | Kind::DelayRequest
        | Kind::DelayReply
        | Kind::Handoff
        | Kind::RedisCorrupt
        | Kind::RedisDelete => 3,
        Kind::Submit
        | Kind::Delayed
        | Kind::RotateKey
        | Kind::RollingRestart
        | Kind::ForgeMessage
        | Kind::SyncFailure
        | Kind::TornWrite
        | Kind::BitFlip
        | Kind::DiskLoss
        | Kind::ForeignRedis
        | Kind::NewRedisOutage
        | Kind::RedisAttachReplica
        | Kind::Segment => 1,
        _ => 2,
    }
}

/// Whether it means anything in this cluster.
pub(super) fn is_applicable(kind: Kind, plan: &Plan) -> bool {
    let is_signed =
        plan.signing != Signing::Unsigned && plan.nodes.iter().all(|node| node.signing != Some(Signing::Unsigned));
    match kind {
        Kind::FeedOutage => plan.feed,
        Kind::RotateKey => is_signed,
        // A cluster that is configured to accept any message is right to accept a forgery.
        Kind::ForgeMessage => {
            let signer = get_config(plan).signer;
            let accepts_unsigned = signer.ecdsa.dangerous.accept_missing == Some(true)
                || signer.symmetric.dangerous.disable_signature_verification;
            is_signed && !accepts_unsigned
        }
        Kind::Handoff | Kind::AddNode | Kind::RemoveNode => list_names(plan, has_url).len() > 1,
        _ => true,
    }
}

/// The kinds that bring a phase about.
pub(super) fn list_starters(phase: Phase) -> &'static [Kind] {
    match phase {
        Phase::Commit => &[],
        Phase::Handoff => &[Kind::Handoff, Kind::Handoff, Kind::Maintenance, Kind::Stop],
        Phase::Takeover => &[Kind::Crash, Kind::Partition, Kind::Pause],
        Phase::Recovery => &[Kind::RedisRestart, Kind::RedisFailover, Kind::RedisFlush],
        Phase::Switch => &[Kind::SwitchRedis],
    }
}

pub(super) fn may_lose_list(action: &Action) -> bool {
    match *action {
        Action::RedisRestart { keep: Keep::None, .. } | Action::RedisFlush => true,
        Action::RedisEvict { policy, .. } | Action::RedisMaxmemory { policy: Some(policy), .. } => {
            policy == Eviction::AllkeysRandom
        }
        Action::RedisCorrupt { key } | Action::RedisDelete { key } => key == KeyClass::Priorities,
        _ => false,
    }
}

pub(super) fn has_url(node: &Node) -> bool {
    node.role != Role::FollowOnly
}

pub(super) fn list_names(plan: &Plan, filter: impl Fn(&Node) -> bool) -> Vec<String> {
    plan.nodes.iter().filter(|node| filter(node)).map(|node| node.name.clone()).collect()
}
