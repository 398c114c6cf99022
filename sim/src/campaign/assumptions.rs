//! What a subject's promises rest on, and which of those a plan breaks.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use crate::check::Measures;
use crate::nitro::Version;
use crate::plan::{Action, ActionKind, Assumption, Clock, DataDirectory, Keep, Plan, Role, Signing, Step, Target};

/// A cluster has booted after this long.
const BOOT: Duration = Duration::from_secs(1);

/// A leader notices a rollback of the witness within this time, unless a fault keeps it away.
const WITNESS_CHECK_TIME: Duration = Duration::from_secs(2);

/// What Nitro's protocol assumes, as inferred from its design. These come on top of the engine's assumptions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
pub(super) enum OfNitro {
    #[strum(to_string = "wall clocks agree with Redis's to within lockout-spare")]
    ClocksAgree,
    #[strum(to_string = "Redis has one primary and keeps what it has acknowledged")]
    RedisRemembers,
    #[strum(to_string = "seq-num-duration is longer than any outage")]
    KeysOutlastOutages,
    #[strum(to_string = "each process has a URL of its own")]
    UniqueUrls,
    #[strum(to_string = "only sequencers write to Redis while signatures are optional")]
    NoStrangers,
    #[strum(to_string = "each node keeps its own data directory and Redis database")]
    OwnData,
}

/// The assumptions that a plan broke in the run that gave `measures`. Each is a clause that can follow "it assumes that".
pub fn list_broken_assumptions(plan: &Plan, measures: &Measures) -> Vec<String> {
    let actions = || plan.steps.iter().map(|step| &step.action);
    let mut common: BTreeSet<_> = actions().filter_map(Action::breaks).collect();
    let lists_strangers = actions().any(forgets) && actions().any(|action| lists_no_member(action, plan));
    if lists_strangers || plan.steps.iter().any(erases_first_boot) && has_a_stranger_at_each_url(plan) {
        common.insert(Assumption::ListNamesAMember);
    }
    if replaces_most_disks(plan) {
        common.insert(Assumption::DurableDisks);
    }
    let has_baton = plan.nodes.iter().any(|node| plan.subject_of(node).parse::<Version>().is_err());
    if has_baton && plan.steps.iter().any(|step| hides_witness_rollback(step, plan, plan.steps.iter())) {
        common.insert(Assumption::WitnessKeepsData);
    }
    if has_baton && hides_foreign_majority(plan, plan.steps.iter()) {
        common.insert(Assumption::ForeignDataIsRecognizable);
    }
    let mut nitros = BTreeSet::new();
    for period in list_nitro_periods(plan, measures) {
        let steps: Vec<_> = plan.steps.iter().filter(|step| overlaps(step, &period)).collect();
        nitros.extend(steps.iter().filter_map(|step| breaks_for_nitro(&step.action, plan)));
        nitros.extend(exceeds_spare(&steps, plan).then_some(OfNitro::ClocksAgree));
        let mut configs = plan.nodes.iter().filter_map(|node| plan.config(node).ok());
        let keys_may_expire = configs.any(|config| config.seq_num_duration < period.end - period.start);
        nitros.extend(keys_may_expire.then_some(OfNitro::KeysOutlastOutages));
    }
    common.iter().map(ToString::to_string).chain(nitros.iter().map(ToString::to_string)).collect()
}

/// When the promises are only Nitro's: throughout if a Nitro node takes part, and otherwise while the mode for running
/// beside Nitro is set.
fn list_nitro_periods(plan: &Plan, measures: &Measures) -> Vec<Range<Duration>> {
    let is_nitro = |subject: &str| subject.parse::<Version>().is_ok();
    let starts_nitro = |step: &Step| matches!(&step.action, Action::Replace { subject, .. } if is_nitro(subject));
    if plan.nodes.iter().any(|node| is_nitro(plan.subject_of(node))) || plan.steps.iter().any(starts_nitro) {
        return std::iter::once(Duration::ZERO..plan.duration).collect();
    }
    measures
        .nitro_mode_periods
        .iter()
        .map(|period| period.start..period.end.min(plan.duration).max(period.start))
        .collect()
}

/// A step that waits for an event may happen at any later time, and a rollback reaches back by its lag.
fn overlaps(step: &Step, period: &Range<Duration>) -> bool {
    let lag = match step.action {
        Action::RedisRestart { lag, .. } | Action::RedisFailover { lag, .. } => lag,
        Action::RedisRollback { lag } | Action::RedisDemote { lag } => lag,
        _ => Duration::ZERO,
    };
    let end = match step.lasts {
        _ if step.on.is_some() => Duration::MAX,
        None if step.action.kind().can_last() => Duration::MAX,
        lasts => step.at + lasts.unwrap_or_default(),
    };
    step.at.saturating_sub(lag) < period.end && period.start <= end
}

/// Whether `rollback` may take back the witness of two members while one of `steps` keeps a member from noticing.
pub(crate) fn hides_witness_rollback<'a>(
    rollback: &Step,
    plan: &Plan,
    steps: impl Iterator<Item = &'a Step> + Clone,
) -> bool {
    use ActionKind::*;
    let listed_count = plan.nodes.iter().filter(|node| node.role == Role::Listed).count();
    let changes_members = |step: &Step| match step.action.kind() {
        Priorities => true,
        RemoveNode => listed_count > 2,
        AddNode | Handoff => listed_count == 1,
        _ => false,
    };
    if rollback.action.kind() != RedisRollback || listed_count != 2 && !steps.clone().any(changes_members) {
        return false;
    }
    let period = rollback.at..if rollback.on.is_some() { Duration::MAX } else { rollback.at + WITNESS_CHECK_TIME };
    steps.into_iter().any(|step| match step.action.kind() {
        // These last for as long as the operator or a timeout takes.
        RollingRestart | RotateKey | SwitchRedis | LoseRequest | LoseReply | DelayRequest | DelayReply => {
            step.at < period.end
        }
        Partition | Latency | Bandwidth | Crash | Stop | Pause | DiskLoss | RestoreDisk | TornWrite
        | ForeignDirectory | ForeignRedis | RedisError | RedisFailover => overlaps(step, &period),
        _ => false,
    })
}

/// Whether `steps` may start a majority of foreign directories while Redis does not show which cluster uses it.
pub(crate) fn hides_foreign_majority<'a>(plan: &Plan, mut steps: impl Iterator<Item = &'a Step> + Clone) -> bool {
    let listed_count = plan.nodes.iter().filter(|node| node.role == Role::Listed).count();
    let foreign_count = steps.clone().filter(|step| step.action.kind() == ActionKind::ForeignDirectory).count();
    let hides_cluster = |step: &Step| {
        let changes_redis = matches!(step.action.kind(), ActionKind::SwitchRedis | ActionKind::ForeignRedis);
        step.at < BOOT || changes_redis || forgets(&step.action)
    };
    foreign_count * 2 > listed_count && steps.any(hides_cluster)
}

/// Whether empty disks may replace half of the listed nodes' disks or more. Fewer leave a majority its copies.
fn replaces_most_disks(plan: &Plan) -> bool {
    let listed_count = plan.nodes.iter().filter(|node| node.role == Role::Listed).count();
    let count_disks = |step: &Step| match &step.action {
        Action::RestoreDisk { node: Target::All, .. } => listed_count,
        Action::RestoreDisk { node, .. } => node.list_members().len(),
        _ => 0,
    };
    plan.steps.iter().map(count_disks).sum::<usize>() * 2 >= listed_count.max(1)
}

fn forgets(action: &Action) -> bool {
    match action {
        Action::RedisRestart { keep, .. } => *keep != Keep::All,
        Action::RedisFailover { lag, stale } => !lag.is_zero() || !stale.is_empty(),
        Action::RedisDemote { lag } => !lag.is_zero(),
        Action::RedisMaxmemory { policy, .. } => policy.is_some(),
        Action::RedisRollback { .. }
        | Action::RedisFlush
        | Action::RedisEvict { .. }
        | Action::RedisCorrupt { .. }
        | Action::RedisDelete { .. } => true,
        _ => false,
    }
}

/// Whether Redis goes back to about the start of the run.
fn erases_first_boot(step: &Step) -> bool {
    match step.action {
        Action::RedisFlush | Action::RedisRestart { keep: Keep::None, .. } => true,
        Action::RedisRestart { lag, .. }
        | Action::RedisFailover { lag, .. }
        | Action::RedisRollback { lag }
        | Action::RedisDemote { lag } => !lag.is_zero() && lag + BOOT >= step.at,
        _ => false,
    }
}

fn has_a_stranger_at_each_url(plan: &Plan) -> bool {
    let strangers =
        plan.steps.iter().filter(|step| matches!(step.action, Action::Twin { data: DataDirectory::Empty, .. }));
    strangers.count() >= plan.nodes.iter().filter(|node| node.role == Role::Listed).count()
}

fn lists_no_member(action: &Action, plan: &Plan) -> bool {
    let Action::Priorities { order } = action else { return false };
    plan.nodes.iter().all(|node| node.role != Role::Listed || !order.contains(&node.name))
}

fn breaks_for_nitro(action: &Action, plan: &Plan) -> Option<OfNitro> {
    let mut configs = plan.nodes.iter().filter_map(|node| plan.config(node).ok());
    match action {
        Action::Twin { .. } => Some(OfNitro::UniqueUrls),
        Action::RestoreDisk { .. } => Some(OfNitro::OwnData),
        Action::ForeignDirectory { .. } | Action::ForeignRedis { .. } => Some(OfNitro::OwnData),
        Action::ForgeMessage => {
            let optional = configs.any(|config| config.signer.ecdsa.dangerous.accept_missing != Some(false));
            (optional || plan.signing == Signing::Unsigned).then_some(OfNitro::NoStrangers)
        }
        _ => forgets(action).then_some(OfNitro::RedisRemembers),
    }
}

/// Whether these steps and drifts of wall clocks add up to more than some node's spare.
fn exceeds_spare(steps: &[&Step], plan: &Plan) -> bool {
    let seconds = steps.iter().map(|step| match step.action {
        Action::ClockStep { by, .. } => by.micros.unsigned_abs() as f64 / 1e6,
        Action::ClockDrift { clock: Clock::Both | Clock::Wall, ppm, .. } => {
            let lasts = step.lasts.unwrap_or(plan.duration.saturating_sub(step.at));
            lasts.as_secs_f64() * f64::from(ppm.unsigned_abs()) / 1e6
        }
        _ => 0.0,
    });
    let skew: f64 = seconds.sum();
    plan.nodes.iter().filter_map(|node| plan.config(node).ok()).any(|config| skew > config.lockout_spare.as_secs_f64())
}
