//! What cannot be done for real.

use std::collections::BTreeSet;

use super::Live;
use crate::plan::{Action, Plan, Signing, Step, Store, Target};
use crate::scenario::in_brief;

const NO_CHAIN: &str = "there is no parent chain";
const NO_FEED: &str = "there is no feed";
const NO_EXECUTION: &str = "a real node executes at its own speed";

/// Every subject that some process will run.
pub fn subjects(plan: &Plan) -> BTreeSet<&str> {
    let replacements = plan.steps.iter().filter_map(|step| match &step.action {
        Action::Replace { subject, .. } => Some(subject.as_str()),
        _ => None,
    });
    plan.nodes.iter().map(|node| plan.subject_of(node)).chain(replacements).collect()
}

/// Each thing by name, with the reason.
pub fn impossible(plan: &Plan, live: &Live) -> Vec<String> {
    let steps = plan.steps.iter().zip(1..);
    let steps =
        steps.filter_map(|(step, number)| Some(format!("step {number} ({}): {}", in_brief(step), why_not(step)?)));
    let settings = [
        (plan.feed, "cluster.feed", NO_FEED),
        (!plan.execution.is_zero(), "cluster.execution", NO_EXECUTION),
        (plan.parent_chain.delayed_rate > 0.0, "parent-chain.delayed-rate", NO_CHAIN),
        (plan.store != Store::Model, "cluster.store", "a real node always uses its own store"),
        (plan.sql.is_some(), "sql", "an adapter submits only plain messages"),
    ];
    let settings = settings.into_iter().filter(|(is_set, ..)| *is_set).map(|(_, name, why)| format!("{name}: {why}"));
    let needs_key = plan.nodes.iter().any(|node| node.signing.unwrap_or(plan.signing) == Signing::Ecdsa);
    let subjects = subjects(plan).into_iter().filter_map(|subject| match live.adapter(subject) {
        None => Some(format!("subject {subject}: give --adapter a file that says how to run it")),
        Some(adapter) if needs_key && adapter.with_ecdsa.is_none() => {
            Some(format!("signing with ECDSA: the adapter for {subject} has no `with-ecdsa`"))
        }
        Some(_) => None,
    });
    subjects.chain(settings).chain(steps).collect()
}

/// Whether a step tells one calling node from another.
pub fn needs_callers(step: &Step) -> bool {
    match &step.action {
        Action::Partition { node, from, .. } | Action::Latency { node, from, .. } => {
            *node != Target::Redis && *from != Some(Target::Redis)
        }
        Action::Reset { node } | Action::Segment { node, .. } | Action::Bandwidth { node, .. } => {
            *node != Target::Redis
        }
        _ => false,
    }
}

fn why_not(step: &Step) -> Option<&'static str> {
    Some(match step.action {
        Action::ClockStep { .. } | Action::ClockDrift { .. } | Action::Pause { stop_clock: true, .. } => {
            "every process shares this machine's clocks"
        }
        Action::SlowDisk { .. } | Action::DiskError { .. } | Action::DiskFull { .. } => {
            "every process shares this machine's disk"
        }
        Action::DiskLoss { .. } | Action::RestoreDisk { lag: Some(_), .. } if step.on.is_some() => {
            "the backup must be taken beforehand, so the step needs a fixed time"
        }
        Action::SyncFailure { .. } | Action::TornWrite { .. } => {
            "only a simulated file can fail a sync or tear a write"
        }
        Action::BitFlip { .. } => "an adapter does not say which files hold a node's data",
        Action::ForeignDirectory { .. } | Action::ForeignRedis { .. } => "a live run starts no second cluster",
        Action::RedisMaxmemory { .. } => {
            "a real server's used memory is mostly its own buffers, so a percentage of it does not limit the keys"
        }
        Action::SlowExecution { .. } => NO_EXECUTION,
        Action::Maintenance { .. } => "an adapter cannot ask a node to avoid the lock",
        Action::Delayed { .. } | Action::Finalize => NO_CHAIN,
        Action::FeedOutage => NO_FEED,
        _ if needs_callers(step) && cfg!(not(target_os = "linux")) => "only Linux tells which node is calling another",
        _ => return None,
    })
}
