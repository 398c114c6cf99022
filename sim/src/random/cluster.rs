//! Everything about a run other than its faults.

use std::time::Duration;

use baton_engine::config::{Config, duration};
use baton_engine::subject::MAX_PAYLOAD_BYTES;

use super::Aspect;
use super::dice::Dice;
use crate::plan::{
    Between, Bursts, IdleSpells, Load, Node, ParentChain, Plan, Role, Settings, Signing, SqlPlan, Store,
};

/// About the most messages that a drawn load sends. Many short runs find more than a few long ones.
const MESSAGE_BUDGET: u64 = 1_500;
/// The same where each message is costly, because of its signature or its size.
const COSTLY_MESSAGE_BUDGET: u64 = 60;
/// Clients that never wait between submissions are only for runs this short.
const SHORT_RUN: Duration = Duration::from_secs(20);
const SQL_PERCENT: u32 = 4;
const REAL_STORE_PERCENT: u32 = 4;

pub(super) fn draw(aspect: Aspect, plan: &mut Plan, dice: &mut Dice) {
    match aspect {
        Aspect::Nodes => plan.nodes = nodes(dice),
        Aspect::Config => plan.config = config(dice),
        Aspect::Duration => plan.duration = duration(plan, dice),
        Aspect::Signing => {
            plan.signing = dice.weighted(&[(75, Signing::Hmac), (23, Signing::Unsigned), (2, Signing::Ecdsa)]);
        }
        Aspect::Speeds => speeds(plan, dice),
        Aspect::Feed => plan.feed = dice.percent(30),
        Aspect::ParentChain => plan.parent_chain = parent_chain(dice),
        Aspect::Load => plan.load = load(plan, dice),
        Aspect::Sql => plan.sql = Some(SqlPlan::draw(&mut dice.0, plan.nodes.len())),
        Aspect::SomeSql if dice.percent(SQL_PERCENT) && plan.signing != Signing::Ecdsa => draw(Aspect::Sql, plan, dice),
        Aspect::SomeSql => {}
        Aspect::Store => plan.store = if dice.percent(REAL_STORE_PERCENT) { Store::Real } else { Store::Model },
    }
}

/// The options that the plan's first node runs with.
pub(super) fn get_config(plan: &Plan) -> Config {
    plan.nodes.first().and_then(|node| plan.config(node).ok()).unwrap_or_default()
}

fn nodes(dice: &mut Dice) -> Vec<Node> {
    let count = dice.weighted(&[(8, 1), (28, 2), (36, 3), (12, 4), (8, 5), (4, 6), (4, 7)]);
    let mut roles = vec![Role::Listed; count];
    let mut listed = count;
    for (role, chance) in [(Role::FollowOnly, 12), (Role::Spare, 35), (Role::Spare, 8)] {
        if listed > 1 && dice.percent(chance) {
            listed -= 1;
            roles[listed] = role;
        }
    }
    roles.into_iter().enumerate().map(|(place, role)| Node::new(&Node::name_at(place), role)).collect()
}

fn config(dice: &mut Dice) -> Settings {
    let mut settings = Settings::new();
    let mut span = |option: &str, millis| {
        settings.insert(option.to_owned(), duration::format(Duration::from_millis(millis)).into())
    };
    if dice.percent(60) {
        let lockout = dice.one_of(&[4_000, 6_000, 10_000, 20_000, 30_000]);
        let spare = lockout / dice.one_of(&[2, 2, 4, 10]);
        span("lockout-duration", lockout);
        span("lockout-spare", spare);
        if dice.percent(40) {
            span("update-interval", dice.one_of(&[100, 500, 1_000, 3_000]).min((lockout - spare) / 4));
        }
    }
    for (option, chance, choices) in [
        ("retry-interval", 25, [10, 200, 500]),
        ("handoff-timeout", 25, [0, 1_000, 5_000]),
        ("safe-shutdown-delay", 50, [0, 100, 1_000]),
        ("seq-num-duration", 6, [10_000, 30_000, 120_000]),
    ] {
        if dice.percent(chance) {
            span(option, dice.one_of(&choices));
        }
    }
    for (option, chance, choices) in [("msg-per-poll", 20, [1, 20, 200]), ("release-retries", 15, [-1, 0, 1])] {
        if dice.percent(chance) {
            settings.insert(option.to_owned(), dice.one_of(&choices).into());
        }
    }
    if dice.percent(10) {
        settings.insert("delete-finalized-msgs".to_owned(), false.into());
    }
    settings
}

/// From a few leases to a few lockouts, and past every scripted step.
fn duration(plan: &Plan, dice: &mut Dice) -> Duration {
    let longest = (get_config(plan).lockout_duration.as_secs() * 4).clamp(90, 600);
    let scripted = plan.steps.iter().map(|step| step.at).max().unwrap_or_default();
    scripted + Duration::from_secs(dice.scaled(10, longest))
}

fn speeds(plan: &mut Plan, dice: &mut Dice) {
    let micros = |(min, max)| Between { min, max }.map(Duration::from_micros);
    plan.latency =
        micros(dice.weighted(&[(70, (1_000, 5_000)), (10, (200, 800)), (10, (5_000, 15_000)), (10, (500, 30_000))]));
    plan.disk_sync = micros(dice.weighted(&[(70, (100, 1_000)), (10, (0, 0)), (20, (1_000, 15_000))]));
    plan.execution = Duration::from_micros(dice.weighted(&[(70, 0), (20, 500), (10, 5_000)]));
}

fn parent_chain(dice: &mut Dice) -> ParentChain {
    let delayed_rate = dice.weighted(&[(55, 0.0), (30, 0.2), (15, 2.0)]);
    let finality =
        if dice.percent(35) { Duration::from_secs(dice.scaled(1, 30)) } else { ParentChain::default().finality };
    ParentChain { delayed_rate, finality }
}

/// About the most messages that a drawn load sends, given its largest payload.
pub(super) fn get_message_budget(signing: Signing, max_size: u32) -> u64 {
    match max_size {
        _ if max_size as usize >= MAX_PAYLOAD_BYTES => 10,
        301.. => COSTLY_MESSAGE_BUDGET,
        _ if signing == Signing::Ecdsa => COSTLY_MESSAGE_BUDGET,
        _ => MESSAGE_BUDGET,
    }
}

fn load(plan: &Plan, dice: &mut Dice) -> Load {
    let largest = MAX_PAYLOAD_BYTES as u32;
    let (min, max) = dice.weighted(&[(700, (32, 32)), (250, (0, 300)), (45, (300, 4_000)), (5, (0, largest))]);
    let budget = get_message_budget(plan.signing, max);
    let is_costly = budget < MESSAGE_BUDGET;
    let seconds = plan.duration.as_secs().max(1);
    let tenths = dice.scaled(5, 400).min(budget * 10 / seconds).max(1);
    let rate = if tenths < 10 { tenths as f64 / 10.0 } else { (tenths / 10) as f64 };
    let waiting =
        if !is_costly && plan.duration <= SHORT_RUN && dice.percent(15) { dice.scaled(1, 4) as u32 } else { 0 };
    let period = |dice: &mut Dice| Duration::from_secs(dice.scaled(seconds / 8 + 2, seconds));
    let bursts =
        (!is_costly && dice.percent(20)).then(|| Bursts { every: period(dice), count: dice.scaled(2, 100) as u32 });
    let idle = dice.percent(20).then(|| {
        let every = period(dice);
        IdleSpells { every, lasts: every * dice.between(1, 3) as u32 / 4 }
    });
    Load { rate, waiting, size: Between { min, max }, bursts, idle }
}
