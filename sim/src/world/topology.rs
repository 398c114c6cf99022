//! Describes the nodes and servers of a run to the checkers.

use super::Style;
use super::node::Node;
use super::redis::Hosts;
use super::subjects::Registered;
use crate::check::ProgressRule;
use crate::history::{Cast, CastNode, Finality};
use crate::plan::Plan;

/// How many twins and Redis servers the plan's steps can create, including the first server.
#[derive(Clone, Copy)]
pub struct SlotCounts {
    pub twins: usize,
    pub servers: usize,
}

pub fn cast(plan: &Plan, nodes: &[Node], in_play: &[&Registered], style: Style, slots: SlotCounts) -> Cast {
    let SlotCounts { twins, servers } = slots;
    let planned = plan.nodes.iter().zip(nodes);
    let planned =
        planned.map(|(planned, node)| CastNode { name: planned.name.clone(), url: node.config.my_url.clone() });
    let unborn = (1..=twins).map(|number| CastNode { name: format!("twin-{number}"), url: String::new() });
    let bounds =
        in_play.iter().flat_map(|subject| nodes.iter().map(|node| (subject.profile.progress_bound)(&node.config)));
    let progress_bound = bounds.max().unwrap_or_default();
    // Nodes of different subjects do not vote with each other, so a mixed cluster is not bound by majorities.
    let is_by_majority = in_play.iter().all(|subject| subject.profile.progress_rule == ProgressRule::Majority);
    Cast {
        nodes: planned.chain(unborn).collect(),
        servers: (0..servers).map(Hosts::name).collect(),
        finality: if style == Style::Baton { Finality::Majority } else { Finality::ParentChain },
        planned_count: plan.nodes.len(),
        progress_bound,
        progress_rule: if is_by_majority { ProgressRule::Majority } else { ProgressRule::AnyNode },
        budget: plan.budget,
        executes_before_leading: in_play.iter().all(|subject| subject.profile.executes_before_leading),
        promises_service: in_play.iter().all(|subject| subject.profile.promises_service),
    }
}
