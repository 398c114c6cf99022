//! From a scenario's tables and a seed to a plan, and back.

use super::file::{self, Cluster, File, Names, OneNode, Scripted};
use super::{FORMAT, Overrides, repeat};
use crate::plan::span::Span;
use crate::plan::{Budget, Node, Plan, Role};
use crate::random::Aspect;

/// A scenario wins over an operator's config, which wins over what is drawn.
pub(super) fn plan(file: &File, seed: u64, overrides: &Overrides) -> Plan {
    let file = if file.ranges.is_empty() { file } else { &file.draw_ranges(seed) };
    let mut plan = Plan { seed, ..fixed_part(file, overrides) };
    if let Some(random) = &file.random {
        random.vary_cluster(&mut plan, |aspect| is_open(aspect, file, overrides));
        apply(file, overrides, &mut plan);
    }
    repeat::append_repeats(&file.steps, &mut plan);
    if let Some(random) = &file.random {
        random.add_faults(&mut plan);
    }
    plan
}

/// The plan with nothing drawn and no repeats.
pub(super) fn fixed_part(file: &File, overrides: &Overrides) -> Plan {
    let mut plan = Plan::default();
    apply(file, overrides, &mut plan);
    plan
}

/// Whether nothing has settled this. Values that must fit together, such as timings, are drawn all or not at all.
fn is_open(aspect: Aspect, file: &File, overrides: &Overrides) -> bool {
    let cluster = &file.cluster;
    match aspect {
        Aspect::Duration => file.duration.is_none(),
        Aspect::Nodes => cluster.nodes.is_none() && cluster.spare.is_empty() && cluster.follow_only.is_empty(),
        Aspect::Config => {
            overrides.config.is_none()
                && cluster.config.is_empty()
                && cluster.node.values().all(|node| node.config.is_empty())
        }
        Aspect::Load => file.load == file::Load::default(),
        Aspect::Sql | Aspect::SomeSql => file.sql.is_none(),
        Aspect::Signing | Aspect::Speeds | Aspect::Feed | Aspect::ParentChain | Aspect::Store => true,
    }
}

fn set<T>(field: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *field = value;
    }
}

fn apply(file: &File, overrides: &Overrides, plan: &mut Plan) {
    let (cluster, operator) = (&file.cluster, overrides.config.as_ref());
    set(&mut plan.duration, file.duration.map(|span| span.0));
    set(&mut plan.subject, overrides.subject.clone().or_else(|| cluster.subject.clone()));
    apply_nodes(cluster, &mut plan.nodes);
    plan.config.extend(operator.iter().flat_map(|config| config.options.clone()).chain(cluster.config.clone()));
    set(&mut plan.signing, cluster.signing.or(operator.map(|config| config.signing)));
    set(&mut plan.latency, cluster.latency.map(|range| range.map(|span| span.0)));
    set(&mut plan.disk_sync, cluster.disk_sync.map(|range| range.map(|span| span.0)));
    set(&mut plan.execution, cluster.execution.map(|span| span.0));
    set(&mut plan.store, cluster.store);
    set(&mut plan.feed, cluster.feed);
    set(&mut plan.load.rate, file.load.rate);
    set(&mut plan.load.waiting, file.load.waiting);
    set(&mut plan.load.size, file.load.size);
    set(&mut plan.load.bursts, file.load.bursts.map(Some));
    set(&mut plan.load.idle, file.load.idle.map(Some));
    set(&mut plan.parent_chain.delayed_rate, file.parent_chain.delayed_rate);
    set(&mut plan.parent_chain.finality, file.parent_chain.finality.map(|span| span.0));
    set(&mut plan.sql, file.sql.clone().map(Some));
    plan.budget = Budget { max_outage: overrides.max_outage.or(file.budget.max_outage), ..file.budget };
    plan.steps = file.steps.iter().map(|scripted| scripted.step.clone()).collect();
}

fn apply_nodes(cluster: &Cluster, nodes: &mut Vec<Node>) {
    set(nodes, cluster.nodes.as_ref().map(|names| names.0.iter().map(|name| Node::listed(name)).collect()));
    for (names, role) in [(&cluster.spare, Role::Spare), (&cluster.follow_only, Role::FollowOnly)] {
        if !names.is_empty() {
            nodes.retain(|node| node.role != role);
            nodes.extend(names.iter().map(|name| Node::new(name, role)));
        }
    }
    for node in nodes {
        if let Some(own) = cluster.node.get(&node.name) {
            (node.subject, node.signing, node.config) = (own.subject.clone(), own.signing, own.config.clone());
        }
    }
}

/// The tables that give this very plan. Defaults are left out, except for those that a reader would look for.
pub(super) fn spell_out(plan: &Plan) -> File {
    fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
        (value != default).then_some(value)
    }
    let default = Plan::default();
    let named = |role| plan.nodes.iter().filter(|node| node.role == role).map(|node| node.name.clone()).collect();
    let own = |node: &Node| {
        let own = OneNode { subject: node.subject.clone(), signing: node.signing, config: node.config.clone() };
        Some((node.name.clone(), unless(own, OneNode::default())?))
    };
    File {
        format: FORMAT,
        seed: Some(plan.seed),
        duration: Some(Span(plan.duration)),
        cluster: Cluster {
            subject: Some(plan.subject.clone()),
            nodes: Some(Names(named(Role::Listed))),
            spare: named(Role::Spare),
            follow_only: named(Role::FollowOnly),
            signing: unless(plan.signing, default.signing),
            latency: unless(plan.latency, default.latency).map(|range| range.map(Span)),
            disk_sync: unless(plan.disk_sync, default.disk_sync).map(|range| range.map(Span)),
            store: unless(plan.store, default.store),
            execution: unless(plan.execution, default.execution).map(Span),
            feed: unless(plan.feed, default.feed),
            config: plan.config.clone(),
            node: plan.nodes.iter().filter_map(own).collect(),
        },
        load: file::Load {
            rate: Some(plan.load.rate),
            waiting: unless(plan.load.waiting, default.load.waiting),
            size: unless(plan.load.size, default.load.size),
            bursts: plan.load.bursts,
            idle: plan.load.idle,
        },
        parent_chain: file::ParentChain {
            delayed_rate: unless(plan.parent_chain.delayed_rate, default.parent_chain.delayed_rate),
            finality: unless(plan.parent_chain.finality, default.parent_chain.finality).map(Span),
        },
        sql: plan.sql.clone(),
        budget: plan.budget,
        steps: plan.steps.iter().map(|step| Scripted::from(step.clone())).collect(),
        ..File::default()
    }
}
