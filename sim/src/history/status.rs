//! What nodes say about themselves. None of it is an [`super::Event`], so no [`crate::check::Checker`] can read it.
//! It goes to `true-status` and to stories alone.

use baton_engine::log::Count;
use baton_engine::subject::Status;
use serde::Serialize;

use super::{Cast, NodeId, NodeSet, Words};

/// The parts of a status that change rarely.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Report {
    pub member: bool,
    pub halted: bool,
    pub leader: Option<NodeId>,
    pub waiting_for: NodeSet,
    pub reason: Option<Words>,
}

/// The parts of a status that change with every message. They are read once a cluster has settled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct ReportedCounts {
    pub node: NodeId,
    pub chosen: bool,
    pub message_count: Count,
    pub cluster_count: Option<Count>,
    pub finalized_count: Count,
}

impl Report {
    pub fn new(status: &Status, cast: &Cast) -> Self {
        Self {
            member: status.member,
            halted: status.halted,
            leader: status.leader.as_ref().and_then(|url| cast.node_at(url.as_bytes())),
            waiting_for: status.waiting_for.iter().filter_map(|url| cast.node_at(url.as_bytes())).collect(),
            reason: status.reason.as_deref().map(Words::from),
        }
    }

    /// As a line of a trace.
    pub fn describe(&self, cast: &Cast) -> String {
        let parts = [
            Some(if self.member { "a member" } else { "not a member" }.to_owned()),
            self.halted.then(|| "halted".to_owned()),
            self.leader.map(|leader| format!("{} leads", cast.name(leader))),
            (!self.waiting_for.is_empty()).then(|| format!("waiting for {}", cast.names(self.waiting_for.iter()))),
            self.reason.as_ref().map(ToString::to_string),
        ];
        format!("reports: {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

impl ReportedCounts {
    pub fn new(node: NodeId, status: &Status) -> Self {
        let Status { chosen, message_count, cluster_count, finalized_count, .. } = *status;
        Self { node, chosen, message_count, cluster_count, finalized_count }
    }
}
