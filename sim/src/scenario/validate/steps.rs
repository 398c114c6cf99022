//! Validates the scripted steps.

use std::time::Duration;

use baton_engine::config::duration;
use strum::VariantArray;

use super::load::validate_burst_count;
use super::{Checked, is_valid_name, require, validate_node_name, validate_period};
use crate::plan::{Action, ActionKind, Event, EventKind, Node, Plan, Side, Step, Target};
use crate::redis::Command;
use crate::scenario::error::{Complaint, no_such};
use crate::scenario::file::Scripted;
use crate::scenario::limits;

/// Also normalizes command names. `end` is `None` if `[random]` draws the duration.
pub(super) fn validate_steps(steps: &mut [Scripted], plan: &Plan, end: Option<Duration>) -> Checked {
    let mut step_count = steps.len() as u64;
    for (index, scripted) in steps.iter_mut().enumerate() {
        let path = format!("step.{index}");
        validate_step(&mut scripted.step, plan, end, &path)?;
        step_count += count_repeats(scripted, end, &path)?;
        require(step_count <= limits::STEPS as u64, &format!("{path}.every"), || {
            format!("with repeats there are {step_count} steps, and the limit is {}", limits::STEPS)
        })?;
    }
    Ok(())
}

/// Validates the twins and Redis servers that `plan` needs, which includes its repeats.
pub(super) fn validate_resources(plan: &Plan) -> Checked {
    let twin_count = plan.steps.iter().filter(|step| needs_twin(step.action.kind())).count();
    require(twin_count <= limits::TWINS, "step", || {
        format!("{twin_count} `twin` and `foreign-directory` steps are past the limit of {} twins", limits::TWINS)
    })?;
    let server_count = 1 + plan.steps.iter().map(|step| step.action.count_new_servers()).sum::<usize>();
    require(server_count <= limits::REDIS_SERVERS, "step", || {
        format!("the steps need {server_count} Redis servers, and the limit is {}", limits::REDIS_SERVERS)
    })
}

fn needs_twin(kind: ActionKind) -> bool {
    matches!(kind, ActionKind::Twin | ActionKind::ForeignDirectory)
}

/// Validates `every` and `repeat-count`, and returns how many occurrences follow the first.
fn count_repeats(scripted: &Scripted, end: Option<Duration>, path: &str) -> Result<u64, Complaint> {
    let (every_path, count_path) = (format!("{path}.every"), format!("{path}.repeat-count"));
    let Some(every) = scripted.every.map(|span| span.0) else {
        require(scripted.repeat_count.is_none(), &count_path, || "`repeat-count` needs `every`".to_owned())?;
        return Ok(0);
    };
    validate_period(every, &every_path)?;
    let end = end.ok_or_else(|| Complaint::about(&every_path, "`every` needs `duration`, which may be a range"))?;
    if let Some(count) = scripted.repeat_count {
        require(count > 0, &count_path, || {
            "`repeat-count` includes the first occurrence: the minimum is 1".to_owned()
        })?;
        let last = scripted.step.at + every * (count - 1);
        require(last < end, &count_path, || {
            let [last, end] = [last, end].map(duration::format);
            format!(
                "occurrence {count} is at {last}, and faults heal at {end}: lower `repeat-count`, or raise `duration`"
            )
        })?;
    }
    Ok(scripted.count_occurrences(end) - 1)
}

fn validate_step(step: &mut Step, plan: &Plan, end: Option<Duration>, path: &str) -> Checked {
    let (kind, key_path) = (step.action.kind(), |key: &str| format!("{path}.{key}"));
    if let Some(end) = end.filter(|&end| step.at >= end) {
        let problem = format!("every fault heals at {}: move the step, or raise `duration`", duration::format(end));
        return Err(Complaint::about(&key_path("at"), problem));
    }
    require(step.lasts.is_none() || kind.can_last(), &key_path("for"), || {
        format!("`{kind}` happens once: remove `for`")
    })?;
    step.on.iter_mut().try_for_each(|event| validate_event(event, plan, &key_path("on")))?;
    step.action.command_mut().into_iter().try_for_each(|name| normalize_command(name, &key_path("command")))?;
    let keys = if kind == ActionKind::RedisFailover { ["stale"; 2] } else { ["node", "from"] };
    for (index, target) in step.action.targets_mut().into_iter().enumerate() {
        validate_target(target, kind, step.on.is_some(), plan, &key_path(keys[index.min(1)]))?;
    }
    validate_amounts(&step.action, plan, path)
}

fn validate_event(event: &mut Event, plan: &Plan, path: &str) -> Checked {
    let key_path = |key: &str| format!("{path}.{key}");
    require(event.nth > 0, &key_path("nth"), || "events count from 1".to_owned())?;
    let round_trip_filters = [
        ("phase", event.phase.is_some()),
        ("command", event.command.is_some()),
        ("key", event.key.is_some()),
        ("side", event.side != Side::default()),
    ];
    for (key, is_set) in round_trip_filters {
        require(!is_set || event.kind == EventKind::RoundTrip, &key_path(key), || {
            format!("`{key}` is for round trips; the event `chosen` takes `sender`, `nth` and `delay`")
        })?;
    }
    normalize_command(&mut event.command, &key_path("command"))?;
    let Some(sender) = &event.sender else { return Ok(()) };
    let are_nodes = sender.list_members().iter().all(|member| !matches!(member, Target::Trigger | Target::Redis));
    require(are_nodes, &key_path("sender"), || "the sender must be a node".to_owned())?;
    validate_members(sender, plan, &key_path("sender"))
}

fn validate_target(target: &Target, kind: ActionKind, has_event: bool, plan: &Plan, path: &str) -> Checked {
    validate_members(target, plan, path)?;
    let members = target.list_members();
    require(has_event || !members.contains(&Target::Trigger), path, || "`trigger` needs an event in `on`".to_owned())?;
    // Released scenarios may give `twin` the target `all`, which means the first node.
    let is_several = members.len() > 1 || (kind == ActionKind::ForeignDirectory && members.contains(&Target::All));
    require(!is_several || !needs_twin(kind), path, || format!("`{kind}` takes one node: write a step for each"))?;
    if !members.contains(&Target::Redis) {
        return Ok(());
    }
    require(kind.can_aim_at_redis(), path, || {
        format!("`{kind}` is for nodes; the verbs for Redis start with `redis-`")
    })?;
    require(*target == Target::Redis || !matches!(kind, ActionKind::ClockStep | ActionKind::ClockDrift), path, || {
        format!("`{kind}` cannot have `redis` in a list: write a step with node = \"redis\"")
    })
}

fn validate_members(target: &Target, plan: &Plan, path: &str) -> Checked {
    let members = target.list_members();
    require((1..=limits::NODES + 1).contains(&members.len()), path, || {
        format!("a list must have from 1 to {} entries", limits::NODES + 1)
    })?;
    members.iter().enumerate().try_for_each(|(index, member)| match member {
        Target::Node(name) => validate_node_name(name, plan, &Target::list_keywords(), &format!("{path}.{index}")),
        _ => Ok(()),
    })
}

fn normalize_command(name: &mut Option<String>, path: &str) -> Checked {
    let Some(name) = name else { return Ok(()) };
    *name = name.trim().to_ascii_uppercase();
    let known = Command::VARIANTS.iter().map(|command| command.name());
    require(known.clone().any(|known| known.eq_ignore_ascii_case(name)), path, || no_such("Redis command", name, known))
}

fn validate_amounts(action: &Action, plan: &Plan, path: &str) -> Checked {
    let key_path = |key: &str| format!("{path}.{key}");
    match action {
        Action::RedisEvict { percent, .. } => {
            require(*percent <= 100, &key_path("percent"), || "the maximum is 100".to_owned())
        }
        Action::ClockDrift { ppm, .. } => require(ppm.unsigned_abs() <= limits::DRIFT_PPM, &key_path("ppm"), || {
            format!("the limit is {} parts in a million, either way", limits::DRIFT_PPM)
        }),
        Action::Submit { count, .. } | Action::Delayed { count } => validate_burst_count(*count, &key_path("count")),
        Action::Priorities { order } => validate_order(order, plan, &key_path("order")),
        _ => Ok(()),
    }
}

fn validate_order(order: &[String], plan: &Plan, path: &str) -> Checked {
    require((1..=2 * limits::NODES).contains(&order.len()), path, || {
        format!("list from 1 to {} nodes", 2 * limits::NODES)
    })?;
    order.iter().enumerate().try_for_each(|(index, name)| {
        let path = format!("{path}.{index}");
        require(!order[..index].contains(name), &path, || "a node is on the list twice".to_owned())?;
        let is_absent = name.starts_with(Node::ABSENT) && is_valid_name(name);
        if is_absent { Ok(()) } else { validate_node_name(name, plan, &[Node::ABSENT], &path) }
    })
}
