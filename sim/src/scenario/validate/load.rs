//! Validates the load, and the volume of messages that a run produces.

use baton_engine::subject::MAX_PAYLOAD_BYTES;

use super::{Checked, require, validate_period};
use crate::plan::{Action, Plan, Target};
use crate::scenario::error::Complaint;
use crate::scenario::limits;

const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub(super) fn validate_load(plan: &Plan) -> Checked {
    let load = &plan.load;
    for (rate, path) in [(load.rate, "load.rate"), (plan.parent_chain.delayed_rate, "parent-chain.delayed-rate")] {
        require((0.0..=limits::RATE).contains(&rate), path, || {
            format!("the rate must be from 0 to the limit of {} a second", limits::RATE)
        })?;
    }
    require(load.waiting <= limits::WAITING, "load.waiting", || format!("the limit is {} clients", limits::WAITING))?;
    require(load.size.max as usize <= MAX_PAYLOAD_BYTES, "load.size", || {
        format!("the limit is {MAX_PAYLOAD_BYTES} bytes")
    })?;
    if let Some(bursts) = load.bursts {
        validate_period(bursts.every, "load.bursts.every")?;
        validate_burst_count(bursts.count, "load.bursts.count")?;
    }
    if let Some(idle) = load.idle {
        validate_period(idle.every, "load.idle.every")?;
        require(idle.lasts < idle.every, "load.idle.for", || "`for` must be shorter than `every`".to_owned())?;
    }
    plan.sql.iter().try_for_each(|sql| sql.check().map_err(|problem| Complaint::about("sql", problem)))?;
    validate_volume(plan)
}

pub(super) fn validate_burst_count(count: u32, path: &str) -> Checked {
    require((1..=limits::BURST).contains(&count), path, || {
        format!("the count must be from 1 to the limit of {}", limits::BURST)
    })
}

fn validate_volume(plan: &Plan) -> Checked {
    let (load, seconds) = (&plan.load, plan.duration.as_secs_f64());
    let burst_rate = load.bursts.map_or(0.0, |bursts| f64::from(bursts.count) / bursts.every.as_secs_f64());
    let sql_count = plan.sql.as_ref().map_or(0.0, |sql| sql.rate * seconds);
    let sources = [
        ("load.rate", load.rate * seconds),
        ("load.bursts", burst_rate * seconds),
        ("parent-chain.delayed-rate", plan.parent_chain.delayed_rate * seconds),
        ("sql.rate", sql_count),
        ("step", plan.steps.iter().map(|step| count_messages(&step.action, plan)).sum()),
    ];
    let message_count: f64 = sources.iter().map(|(_, count)| count).sum();
    let (largest_source, _) = sources.into_iter().max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default();
    require(message_count <= limits::MESSAGES, largest_source, || {
        let limit = limits::MESSAGES;
        format!("{message_count:.0} messages a run are past the limit of {limit}: lower the rate, count or duration")
    })?;
    let byte_count = (message_count - sql_count) * f64::from(load.size.min + load.size.max) / 2.0;
    require(byte_count <= limits::BYTES, "load.size", || {
        let (total, limit) = (byte_count / MEBIBYTE, limits::BYTES / MEBIBYTE);
        format!("{total:.0} MiB of payloads a run are past the limit of {limit} MiB: lower the size, rate or duration")
    })
}

fn count_messages(action: &Action, plan: &Plan) -> f64 {
    match action {
        Action::Submit { node, count } => {
            let members = node.list_members();
            let node_count = if members.contains(&Target::All) { plan.nodes.len() } else { members.len() };
            f64::from(*count) * node_count as f64
        }
        Action::Delayed { count } => f64::from(*count),
        _ => 0.0,
    }
}
