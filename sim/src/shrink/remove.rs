//! Edits that remove steps, nodes and features, or end the run earlier.

use std::time::Duration;

use super::search::Counterexample;
use super::{Edit, edit_plan};
use crate::plan::{Action, Plan, Role, Step, Target};

/// How many of the remaining nodes are tried in place of a removed one.
const MAX_REPLACEMENT_NODES: usize = 3;

/// Removes the steps that never took effect, or did so only after the violation.
pub(super) fn remove_unused_steps(best: &Counterexample) -> Vec<Edit> {
    let retain_until = |deadline: Duration| {
        let is_used: Vec<_> = best.injection_times.iter().map(|at| at.is_some_and(|at| at <= deadline)).collect();
        edit_plan(move |plan| {
            let mut is_used = is_used.iter();
            plan.steps.retain(|_| is_used.next() == Some(&true));
        })
    };
    vec![retain_until(best.violation_time), retain_until(Duration::MAX)]
}

/// Heals soon after the last step or the violation. Some margin stays, for other timings.
pub(super) fn shorten_duration(best: &Counterexample) -> Vec<Edit> {
    let plan = &best.plan;
    let step_times = plan.steps.iter().map(|step| step.at).chain(best.injection_times.iter().flatten().copied());
    let last = step_times.max().unwrap_or_default();
    let ends =
        [last, last + Duration::from_secs(5), best.violation_time, last + plan.duration.saturating_sub(last) / 2];
    let rounded = ends.map(|end| Duration::from_secs((end.max(last).as_secs() + 2).next_multiple_of(5)));
    let shorter = rounded.into_iter().filter(|&end| end < plan.duration);
    shorter.map(|duration| edit_plan(move |plan| plan.duration = duration)).collect()
}

/// Removes half of the steps, then a quarter, and so on down to one.
pub(super) fn remove_steps(best: &Counterexample) -> Vec<Edit> {
    let count = best.plan.steps.len();
    let sizes = std::iter::successors(Some(count.div_ceil(2).max(1)), |&size| (size > 1).then_some(size / 2));
    let ranges = sizes.flat_map(|size| (0..count).step_by(size).map(move |start| start..count.min(start + size)));
    ranges.map(|range| edit_plan(move |plan| drop(plan.steps.drain(range.clone())))).collect()
}

/// Resets the cluster's and the load's settings to their defaults, one at a time.
pub(super) fn reset_settings(best: &Counterexample) -> Vec<Edit> {
    let resets: [fn(&mut Plan, Plan); 13] = [
        |plan, default| plan.sql = default.sql,
        |plan, default| plan.store = default.store,
        |plan, default| plan.signing = default.signing,
        |plan, default| plan.load.size = default.load.size,
        |plan, default| plan.load.bursts = default.load.bursts,
        |plan, default| plan.load.idle = default.load.idle,
        |plan, default| plan.load.waiting = default.load.waiting,
        |plan, default| plan.load.rate = plan.load.rate.min(default.load.rate),
        |plan, default| plan.parent_chain.delayed_rate = default.parent_chain.delayed_rate,
        |plan, default| plan.parent_chain.finality = default.parent_chain.finality,
        |plan, default| plan.feed = default.feed,
        |plan, default| (plan.disk_sync, plan.execution) = (default.disk_sync, default.execution),
        |plan, default| plan.latency = default.latency,
    ];
    let mut edits = Vec::from(resets.map(|reset| edit_plan(move |plan| reset(plan, Plan::default()))));
    for sql in best.plan.sql.iter().flat_map(|sql| sql.simpler()) {
        edits.push(edit_plan(move |plan| plan.sql = Some(sql.clone())));
    }
    edits.push(edit_plan(|plan| plan.config.clear()));
    edits.extend(
        best.plan.config.keys().cloned().map(|option| edit_plan(move |plan| drop(plan.config.remove(&option)))),
    );
    edits
}

/// Removes one node, the last first. Steps that name it then name one of the others.
pub(super) fn remove_nodes(best: &Counterexample) -> Vec<Edit> {
    let (nodes, mut edits) = (&best.plan.nodes, Vec::new());
    for (index, node) in nodes.iter().enumerate().rev() {
        let others = nodes.iter().filter(|other| other.name != node.name);
        if others.clone().any(|other| other.role == Role::Listed) {
            let replacements = others.take(MAX_REPLACEMENT_NODES).map(|other| other.name.clone());
            edits.extend(replacements.map(|name| edit_plan(move |plan| remove_node(plan, index, &name))));
        }
    }
    edits
}

fn remove_node(plan: &mut Plan, index: usize, replacement: &str) {
    let removed = plan.nodes.remove(index).name;
    plan.steps.retain_mut(|step| {
        rename_target(step, &removed, replacement);
        let Action::Priorities { order } = &mut step.action else { return true };
        order.retain(|name| *name != removed);
        !order.is_empty()
    });
}

fn rename_target(step: &mut Step, old_name: &str, new_name: &str) {
    for target in step.list_targets_mut().into_iter().flat_map(Target::list_members_mut) {
        if matches!(target, Target::Node(name) if name == old_name) {
            *target = Target::Node(new_name.to_owned());
        }
    }
}
