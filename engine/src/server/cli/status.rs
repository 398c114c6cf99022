//! A cluster's status as a table.

use super::table;
use crate::operator::{ClusterStatus, NodeStatus};

const NOTHING: &str = "-";

pub(super) fn render(status: &ClusterStatus) -> String {
    let epoch = status.epoch.map_or_else(String::new, |epoch| format!(", in term {epoch}"));
    let count = status.message_count.map_or_else(String::new, |count| format!(", with {count} messages"));
    let mut lines = vec![format!("The cluster is {}{epoch}{count}.", status.mode)];
    lines.push(format!("The lock is held by {}.", status.leader.as_deref().unwrap_or("nobody").escape_debug()));
    if !status.waiting_for.is_empty() {
        lines.push(format!("It waits for {}.", status.waiting_for.join(", ").escape_debug()));
    }
    if status.nodes.is_empty() {
        lines.push("There is no priority list: set one with `baton-node priorities set URL,URL`.".to_owned());
    } else {
        let heading = ["PRIORITY", "NODE", "MESSAGES", "LAG", "STATE"].map(str::to_owned);
        let rows = [heading].into_iter().chain(status.nodes.iter().map(|node| row(status, node)));
        lines.extend([String::new(), table::render(rows.map(Vec::from))]);
    }
    lines.join("\n")
}

fn row(status: &ClusterStatus, node: &NodeStatus) -> [String; 5] {
    let shown = |number: Option<u64>| number.map_or_else(|| NOTHING.to_owned(), |number| number.to_string());
    let holds_lock = status.leader.as_ref() == Some(&node.url);
    let state = match node {
        NodeStatus { halted: true, .. } => "halted",
        NodeStatus { alive: false, wants_lock: false, .. } => "silent",
        _ if holds_lock => "leads",
        NodeStatus { wants_lock: true, .. } => "wants the lock",
        NodeStatus { member: true, .. } => "does not want the lock",
        _ => "not a member yet",
    };
    [
        shown(node.priority.map(|place| place as u64)),
        node.url.clone(),
        shown(node.message_count.map(|count| count.0)),
        shown(status.message_count.zip(node.message_count).map(|(cluster, own)| cluster.beyond(own))),
        state.to_owned(),
    ]
}
