//! Who takes part in a run.

use std::time::Duration;

use serde::Serialize;

use super::{NodeId, NodeSet, ServerId};
use crate::check::ProgressRule;
use crate::plan::Budget;

/// Every node and server that a run may ever start, and what the checkers must know about them.
#[derive(Clone, Debug, Serialize)]
pub struct Cast {
    /// At most [`NodeSet::CAPACITY`].
    pub nodes: Vec<CastNode>,
    /// How many of them the plan names. The rest are second processes.
    pub planned_count: usize,
    /// The names of the Redis servers.
    pub servers: Vec<String>,
    pub finality: Finality,
    /// The subject's stated bound for `progress`. In a mixed cluster, the longest.
    pub progress_bound: Duration,
    pub progress_rule: ProgressRule,
    pub budget: Budget,
    /// Whether the invariants of service apply.
    pub promises_service: bool,
    /// Whether the part of `fit-leader` about execution applies even without them.
    pub executes_before_leading: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct CastNode {
    pub name: String,
    /// Its `my-url`. Empty for a node that only follows.
    pub url: String,
}

/// What makes a message final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finality {
    /// The parent chain says so, by [`super::Event::Finalized`].
    ParentChain,
    /// A majority of the listed nodes stores it.
    Majority,
}

impl Cast {
    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u8).map(NodeId)
    }

    pub fn name(&self, node: NodeId) -> &str {
        &self.nodes[node.place()].name
    }

    pub fn server_name(&self, server: ServerId) -> &str {
        &self.servers[server.place()]
    }

    /// Names joined by commas.
    pub fn names(&self, nodes: impl IntoIterator<Item = NodeId>) -> String {
        nodes.into_iter().map(|node| self.name(node)).collect::<Vec<_>>().join(", ")
    }

    /// The first node with this URL.
    pub fn node_at(&self, url: &[u8]) -> Option<NodeId> {
        self.node_ids().find(|node| !url.is_empty() && self.nodes[node.place()].url.as_bytes() == url)
    }

    pub fn only_follows(&self, node: NodeId) -> bool {
        self.nodes[node.place()].url.is_empty()
    }

    /// Whether two nodes go by the same URL.
    pub fn same_url(&self, one: NodeId, other: NodeId) -> bool {
        one == other || self.nodes[one.place()].url == self.nodes[other.place()].url
    }

    #[inline]
    pub fn get_planned_nodes(&self) -> NodeSet {
        NodeSet::below(self.planned_count)
    }
}
