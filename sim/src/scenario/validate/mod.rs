//! What a well-formed scenario must also satisfy.

mod load;
mod steps;

use std::time::Duration;

use baton_engine::config::{ConfigError, duration};

use super::error::{Complaint, no_such};
use super::file::File;
use super::{Overrides, config, limits, repeat, resolve};
use crate::campaign::Seeds;
use crate::plan::{Budget, Node, Plan, Role, Settings, Signing, Target};
use crate::random::{self, Aspect, Random};

/// The trace's names for what is not a node.
const OTHER_HOSTS: [&str; 4] = ["clients", "chain", "cluster", "operator"];
const MIN_PERIOD: Duration = Duration::from_millis(1);

type Checked = Result<(), Complaint>;

fn require(condition: bool, path: &str, problem: impl FnOnce() -> String) -> Checked {
    if condition { Ok(()) } else { Err(Complaint::about(path, problem())) }
}

/// Covers every value of the file's ranges. Also normalizes configs and command names.
pub(super) fn validate(file: &mut File) -> Checked {
    validate_values(file)?;
    file.check_range_ends(validate_values)
}

fn validate_values(file: &mut File) -> Checked {
    validate_seeds(file)?;
    validate_budget(file.budget)?;
    normalize_configs(file)?;
    file.random.iter().try_for_each(validate_random)?;
    let varies = |aspect| file.random.as_ref().is_some_and(|random| random.vary.contains(&aspect));
    let (nodes_vary, duration_varies) = (varies(Aspect::Nodes), varies(Aspect::Duration));
    let mut plan = resolve::fixed_part(file, &Overrides::default());
    if nodes_vary && file.cluster.nodes.is_none() {
        // Only the first node is sure to exist.
        plan.nodes.retain(|node| node.role != Role::Listed || node.name == Node::name_at(0));
    }
    validate_nodes(file, &plan)?;
    require(!plan.duration.is_zero(), "duration", || "the duration must be more than zero".to_owned())?;
    let end = (file.duration.is_some() || !duration_varies).then_some(plan.duration);
    steps::validate_steps(&mut file.steps, &plan, end)?;
    repeat::append_repeats(&file.steps, &mut plan);
    steps::validate_resources(&plan)?;
    load::validate_load(&plan)
}

fn validate_seeds(file: &File) -> Checked {
    require(file.seed <= Some(Seeds::MAX), "seed", || format!("the largest seed is {}", Seeds::MAX))?;
    require(file.seeds != Some(0), "seeds", || "there must be at least one run".to_owned())?;
    let last = file.seed.unwrap_or(0).saturating_add(file.seeds.unwrap_or(1) - 1);
    require(last <= Seeds::MAX, "seeds", || format!("the largest seed is {}", Seeds::MAX))
}

fn validate_budget(budget: Budget) -> Checked {
    require(budget.max_outage != Some(Duration::ZERO), "budget.max-outage", || {
        "`max-outage` must be more than zero".to_owned()
    })?;
    budget.min_ack_ratio.into_iter().try_for_each(|ratio| {
        require((0.0..=1.0).contains(&ratio), "budget.min-ack-ratio", || {
            format!("`min-ack-ratio` must be from 0 to 1, such as 0.95 for 95%, and is {ratio}")
        })
    })
}

fn validate_period(period: Duration, path: &str) -> Checked {
    require(period >= MIN_PERIOD, path, || format!("`every` must be at least {}", duration::format(MIN_PERIOD)))
}

fn normalize_configs(file: &mut File) -> Checked {
    let simulate = |path: &str, options: &mut Settings, signing: &mut Option<Signing>| {
        let (kept, mode) = config::simulated(options).map_err(|error| config_complaint(path, &error))?;
        (*options, *signing) = (kept, signing.or(mode));
        Ok(())
    };
    simulate("cluster.config", &mut file.cluster.config, &mut file.cluster.signing)?;
    let mut nodes = file.cluster.node.iter_mut();
    nodes.try_for_each(|(name, node)| {
        simulate(&format!("cluster.node.{name}.config"), &mut node.config, &mut node.signing)
    })
}

pub(super) fn config_complaint(table: &str, error: &ConfigError) -> Complaint {
    let option = if let ConfigError::Option { option, .. } = error { option.as_str() } else { "" };
    Complaint::about(&format!("{table}.{option}"), error.to_string())
}

fn validate_random(random: &Random) -> Checked {
    require(random.count.max <= limits::DRAWN_STEPS, "random.count", || {
        format!("the limit is {} drawn steps a run", limits::DRAWN_STEPS)
    })?;
    require(random.faults.as_ref().is_none_or(|kinds| !kinds.is_empty()), "random.faults", || {
        "name at least one verb; for no faults, write count = 0".to_owned()
    })?;
    random.faults.iter().flatten().enumerate().try_for_each(|(index, &kind)| {
        require(random::can_draw(kind), &format!("random.faults.{index}"), || {
            format!("`{kind}` cannot be drawn at random: write it as a [[step]]")
        })
    })
}

fn validate_nodes(file: &File, plan: &Plan) -> Checked {
    let listed = plan.nodes.iter().any(|node| node.role == Role::Listed);
    require(listed, "cluster.nodes", || "list at least one node".to_owned())?;
    require(plan.nodes.len() <= limits::NODES, "cluster.nodes", || {
        format!("{} nodes are past the limit of {}", plan.nodes.len(), limits::NODES)
    })?;
    for (index, Node { name, role, .. }) in plan.nodes.iter().enumerate() {
        let path = match role {
            Role::Listed => "cluster.nodes",
            Role::Spare => "cluster.spare",
            Role::FollowOnly => "cluster.follow-only",
        };
        require(is_valid_name(name), path, || {
            format!("a node's name is 1 to {} ASCII letters, digits, - and _", limits::NAME_LETTERS)
        })?;
        let reserved = Target::list_keywords().iter().chain(&OTHER_HOSTS).any(|word| word.eq_ignore_ascii_case(name));
        require(!reserved && !name.starts_with(Node::ABSENT), path, || {
            format!("`{name}` has a meaning of its own in a step or a trace: give the node another name")
        })?;
        require(plan.position(name) == Some(index), path, || format!("there are two nodes named `{name}`"))?;
    }
    file.cluster.node.keys().try_for_each(|name| validate_node_name(name, plan, &[], &format!("cluster.node.{name}")))
}

fn is_valid_name(name: &str) -> bool {
    (1..=limits::NAME_LETTERS).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

fn validate_node_name(name: &str, plan: &Plan, keywords: &[&str], path: &str) -> Checked {
    require(plan.position(name).is_some(), path, || {
        no_such("node", name, plan.nodes.iter().map(|node| node.name.as_str()).chain(keywords.iter().copied()))
    })
}
