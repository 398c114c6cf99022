//! Builds the world that a plan starts in.

use std::rc::Rc;

use super::chance::Chance;
use super::foreign::ForeignCluster;
use super::net::Network;
use super::node::{Node, RealStore, attach_real_store};
use super::operator::Operations;
use super::outside::{Outside, url_in};
use super::redis::Hosts;
use super::script::Script;
use super::state::World;
use super::subjects::Registered;
use super::topology::{SlotCounts, cast};
use super::{Application, Options, SetupError, Style, Subjects};
use crate::backend::Backend;
use crate::history::{History, NodeSet};
use crate::plan::{Action, ActionKind, Plan, Role, Store};

/// The operator and Redis each take one place in a set of nodes.
const MAX_NODES: usize = NodeSet::CAPACITY - 2;
const MAX_SERVERS: usize = u8::MAX as usize;

pub fn url_of(name: &str) -> String {
    format!("http://{name}")
}

impl World {
    pub fn new(
        backend: Rc<dyn Backend>,
        application: Option<Rc<dyn Application>>,
        outside: Option<Rc<dyn Outside>>,
        plan: &Plan,
        subjects: &Subjects,
        options: Options,
    ) -> Result<Self, SetupError> {
        let mut nodes = planned_nodes(plan, subjects, outside.as_deref())?;
        let mut replacements = replacements(plan, subjects)?;
        if plan.store == Store::Real && outside.is_none() {
            install_real_stores(plan, &mut nodes, &mut replacements);
        }
        let in_play: Vec<_> = nodes.iter().map(|node| &node.subject).chain(&replacements).collect();
        let style = if in_play.iter().all(|subject| subject.profile.style == Style::Baton) {
            Style::Baton
        } else {
            Style::Nitro
        };
        let mut cast = cast(plan, &nodes, &in_play, style, count_slots(plan)?);
        // A real node's host is out of sight.
        cast.promises_service &= outside.is_none();
        let mut chance = Chance::new(plan.seed);
        let mut redis = Hosts::new(plan, chance.faults.word());
        if outside.is_none()
            && let Some(cluster) = ForeignCluster::generate(plan, subjects, &mut redis)?.map(Rc::new)
        {
            nodes.iter_mut().for_each(|node| node.foreign_cluster = Some(Rc::clone(&cluster)));
        }
        while nodes.len() <= cast.nodes.len() {
            nodes.push(nodes[0].sibling());
        }
        let mut history = History::new(cast, options.keep);
        if let Some(checker) = application.as_ref().and_then(|application| application.checker()) {
            history.add_checker(checker);
        }
        let mut world = Self {
            network: Network::new(nodes.len(), plan.latency),
            redis,
            script: Script::new(plan),
            operations: Operations::new(plan, replacements, outside.as_deref()),
            plan: Rc::new(plan.clone()),
            backend,
            application,
            outside,
            options,
            style,
            history,
            chance,
            nodes,
            chain: Default::default(),
            catalogue: Default::default(),
            memos: Default::default(),
            clients: Default::default(),
            phases: Default::default(),
            watchdog: Default::default(),
            cut_short: None,
            snapshot: None,
        };
        world.start_operator_process();
        Ok(world)
    }
}

fn planned_nodes(plan: &Plan, subjects: &Subjects, outside: Option<&dyn Outside>) -> Result<Vec<Node>, SetupError> {
    let nodes = plan.nodes.iter().map(|planned| {
        let mut config =
            plan.config(planned).map_err(|source| SetupError::Config { node: planned.name.clone(), source })?;
        config.my_url = if planned.role == Role::FollowOnly { String::new() } else { url_in(outside, &planned.name) };
        let subject = subjects.find(plan.subject_of(planned))?.clone();
        Ok(Node::new(subject, config, planned.signing.unwrap_or(plan.signing)))
    });
    if plan.nodes.is_empty() { Err(SetupError::NoNodes) } else { nodes.collect() }
}

fn replacements(plan: &Plan, subjects: &Subjects) -> Result<Vec<Registered>, SetupError> {
    let names = plan.steps.iter().filter_map(|step| match &step.action {
        Action::Replace { subject, .. } => Some(subject),
        _ => None,
    });
    names.map(|name| subjects.find(name).cloned()).collect()
}

fn install_real_stores(plan: &Plan, nodes: &mut [Node], replacements: &mut [Registered]) {
    let max_rollback = plan.find_max_disk_rollback();
    for node in nodes {
        node.disk.real_store = Some(Box::new(RealStore::new(max_rollback)));
        attach_real_store(&mut node.subject);
    }
    replacements.iter_mut().for_each(attach_real_store);
}

fn count_slots(plan: &Plan) -> Result<SlotCounts, SetupError> {
    let count_steps = |kind| plan.steps.iter().filter(|step| step.action.kind() == kind).count();
    let twins = count_steps(ActionKind::Twin) + count_steps(ActionKind::ForeignDirectory);
    let servers = 1 + plan.steps.iter().map(|step| step.action.count_new_servers()).sum::<usize>();
    for (what, needed, limit) in
        [("nodes and twins", plan.nodes.len() + twins, MAX_NODES), ("Redis servers", servers, MAX_SERVERS)]
    {
        if needed > limit {
            return Err(SetupError::TooMany { what, needed, limit });
        }
    }
    Ok(SlotCounts { twins, servers })
}
