//! One event in words, and the host that it belongs to.

use baton_engine::subject::Outcome;

use crate::history::{Actor, Cast, Change, Event, Holder, NodeId, Process, ServerId, Target, Time};

pub(super) const CLIENTS: &str = "clients";
pub(super) const CLUSTER: &str = "cluster";
pub(super) const CHAIN: &str = "chain";

pub(super) fn host_name(cast: &Cast, target: Target) -> &str {
    match target {
        Target::Node(node) => cast.name(node),
        Target::Redis(server) => cast.server_name(server),
        Target::Cluster => CLUSTER,
    }
}

/// Where the event happened.
pub(super) fn host<'a>(cast: &'a Cast, event: &Event) -> &'a str {
    match *event {
        Event::Submitted { .. } | Event::Answered { .. } => CLIENTS,
        Event::Claimed { node, .. }
        | Event::Sampled { node, .. }
        | Event::ReadThrough { node, .. }
        | Event::Process { node, .. }
        | Event::ExecutionBacklog { node, .. }
        | Event::Impaired { node, .. }
        | Event::Assigned { node, .. }
        | Event::BacklogFilled { node }
        | Event::Avoiding { node, .. }
        | Event::Stored { node, .. }
        | Event::Truncated { node, .. }
        | Event::ForeignDirectory { node, .. }
        | Event::Health { node, .. }
        | Event::RoundTrip { node, .. }
        | Event::Sql { node, .. }
        | Event::Panicked { node: Some(node), .. }
        | Event::Livelocked { node: Some(node) }
        | Event::Probe { node: Some(node), .. } => cast.name(node),
        Event::Applied { server, .. } | Event::Reloaded { server } => cast.server_name(server),
        Event::Delayed { .. } | Event::Finalized { .. } => CHAIN,
        Event::FaultBegan { ref fault, .. } => host_name(cast, fault.target),
        Event::Remark { host, .. } => host_name(cast, host),
        _ => CLUSTER,
    }
}

/// The event as a clause whose subject is its host.
pub(super) fn clause(cast: &Cast, at: Time, event: &Event) -> String {
    match event {
        Event::Submitted { id, node } => format!("submission {} goes to {}", id.0, cast.name(*node)),
        Event::Answered { id, outcome } => format!("submission {} {}", id.0, answer(*outcome)),
        Event::Claimed { until, .. } if at < *until => format!("is chosen{}", deadline(*until)),
        Event::Claimed { .. } => "is not chosen".to_owned(),
        Event::Sampled { chosen, .. } => format!("answers {}", if *chosen { "chosen" } else { "not chosen" }),
        Event::ReadThrough { .. } => "has no further message".to_owned(),
        Event::Process { state, .. } => process(*state).to_owned(),
        Event::ExecutionBacklog { backlog, .. } => {
            format!("has {} of messages left to execute", super::rounded(*backlog))
        }
        Event::Impaired { is_impaired: true, .. } => "has damaged or foreign data".to_owned(),
        Event::Impaired { .. } => "has its own intact data again".to_owned(),
        Event::InvalidationRequested { index } => format!("the operator asks to invalidate index {index}"),
        Event::LinkDelay { delay } => {
            format!("the slowest working link to Redis is delayed by {}", super::rounded(*delay))
        }
        Event::ListMissing => "the priority list is missing from Redis".to_owned(),
        Event::BesideNitro { followers } if followers.is_empty() => "no Baton node follows Nitro's keys".to_owned(),
        Event::BesideNitro { followers } => format!("Nitro's keys are followed by {}", cast.names(followers.iter())),
        Event::Assigned { duty, .. } => duty.clause(cast),
        Event::BacklogFilled { .. } => "fills the feed backlog".to_owned(),
        Event::Avoiding { more, .. } => format!("is told to {} the lock", if *more { "avoid" } else { "seek" }),
        Event::Inspected { .. } => "Nitro's keys are read".to_owned(),
        Event::HeldBack { until } => format!("a request or a reply is held back{}", deadline(*until)),
        Event::Stored { index, message, .. } => format!("stores {} at index {index}", message.origin),
        Event::Truncated { count, .. } => format!("loses its log beyond {count} messages"),
        Event::ForeignDirectory { count, .. } => format!("has another cluster's directory, with {count} messages"),
        Event::Applied { by, change, .. } => format!("{} ({})", write(cast, *change), actor(cast, *by)),
        Event::Reloaded { .. } => "is reloaded".to_owned(),
        Event::Listed { order, unknown_count } => {
            let unknown = (*unknown_count > 0).then(|| format!("{unknown_count} unknown URLs"));
            let known = (!order.is_empty()).then(|| cast.names(order.iter().copied()));
            format!("the priority list is {}", known.into_iter().chain(unknown).collect::<Vec<_>>().join(" and "))
        }
        Event::Delayed { count } => format!("holds {count} delayed messages"),
        Event::Finalized { count } => format!("has made {count} messages final"),
        Event::Health { node, well, reaches, .. } => {
            let cut = cast.names(cast.node_ids().filter(|peer| peer != node && !reaches.contains(*peer)));
            format!("is {}{}", health(*well), if cut.is_empty() { cut } else { format!(", without a link to {cut}") })
        }
        Event::RedisHealth { well } => format!("Redis is {}", health(*well)),
        Event::FaultBegan { id, fault } => format!("step {}, {}: {}", id.0 + 1, fault.kind, fault.about),
        Event::FaultEnded { id } => format!("step {} ends", id.0 + 1),
        Event::Healed => "every fault is healed".to_owned(),
        Event::Sql { what, .. } => what.to_string(),
        Event::Panicked { message, .. } => format!("panics: {message}"),
        Event::Livelocked { .. } => "spins while time stands still".to_owned(),
        Event::Probe { name, .. } => format!("reaches probe {name}"),
        Event::RoundTrip { phase: Some(phase), commands, .. } => format!("sends {commands} (during a {phase})"),
        Event::RoundTrip { commands, .. } => format!("sends {commands}"),
        Event::Remark { text, .. } => text.to_string(),
    }
}

/// The node on whose behalf a server or a client acted, so that a trace of one node shows both ends.
pub(super) fn counterpart(event: &Event) -> Option<NodeId> {
    match *event {
        Event::Applied { by: Actor::Node(node), .. } | Event::Submitted { node, .. } => Some(node),
        _ => None,
    }
}

pub(super) fn lock(cast: &Cast, holder: Holder) -> String {
    match holder {
        Holder::Nobody => "the lock is deleted".to_owned(),
        Holder::Node(node) => format!("the lock goes to {}", cast.name(node)),
        Holder::Switched => "the lock says to switch Redis".to_owned(),
        Holder::Stranger => "the lock names an unknown URL".to_owned(),
    }
}

pub(super) fn actor(cast: &Cast, actor: Actor) -> String {
    match actor {
        Actor::Node(node) => format!("by {}", cast.name(node)),
        Actor::Operator => "by the operator".to_owned(),
        Actor::Server => "by Redis itself".to_owned(),
        Actor::Damage => "by a fault".to_owned(),
    }
}

pub(super) fn servers(cast: &Cast) -> impl Iterator<Item = ServerId> + use<> {
    (0..cast.servers.len() as u8).map(ServerId)
}

fn answer(outcome: Outcome) -> String {
    match outcome {
        Outcome::Accepted(index) => format!("is acknowledged at index {index}"),
        Outcome::Refused(why) => format!("is refused: {why}"),
        Outcome::Unknown => "ends unknown".to_owned(),
    }
}

fn process(state: Process) -> &'static str {
    match state {
        Process::Started => "starts",
        Process::Paused => "is paused",
        Process::Resumed => "resumes",
        Process::Crashed => "crashes",
        Process::Stopped => "has stopped",
    }
}

fn health(well: bool) -> &'static str {
    if well { "healthy" } else { "unhealthy" }
}

fn deadline(until: Time) -> String {
    if until == Time::NEVER { String::new() } else { format!(" until {until}") }
}

fn write(cast: &Cast, change: Change) -> String {
    match change {
        Change::Lock { holder: holder @ Holder::Node(_), until } => lock(cast, holder) + &deadline(until),
        Change::Lock { holder, .. } => lock(cast, holder),
        Change::Message(index) => format!("message {index} is written"),
        Change::Invalidated(index) => format!("message {index} is invalidated"),
        Change::MessageDeleted(index) => format!("message {index} is deleted"),
        Change::Count(Some(count)) => format!("the count is set to {count}"),
        Change::Count(None) => "the count is gone".to_owned(),
        Change::FinalizedCount(Some(count)) => format!("the finalized count is set to {count}"),
        Change::FinalizedCount(None) => "the finalized count is gone".to_owned(),
        Change::Wants { node, wants: true } => format!("{} wants the lock", cast.name(node)),
        Change::Wants { node, wants: false } => format!("{} no longer wants the lock", cast.name(node)),
        Change::Other => "another key is changed".to_owned(),
    }
}
