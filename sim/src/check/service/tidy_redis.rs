//! `tidy-redis`: in a settled cluster, Nitro's keys name the leader, give the count and show each listed node as
//! willing, and no key of a final message is left.
//!
//! Not checked: the keys' signatures. It is put to the test by each settled cluster.

use baton_engine::log::Count;

use super::Flaw;
use crate::check::Facts;
use crate::history::{Holder, Inspection, NodeId};

pub(super) fn find_flaw_at_rest(leader: NodeId, found: &Inspection, final_count: Count, facts: &Facts) -> Option<Flaw> {
    let (cast, count) = (&facts.cast, facts.logs.count(leader));
    let candidates = facts.get_healthy_nodes().without(facts.backlogged);
    let silent = candidates.without(found.advertised).iter().find(|&node| facts.is_sole_listed(node));
    let (cause, clause) = if !matches!(found.lock, Holder::Node(holder) if cast.same_url(holder, leader)) {
        ("wrong-lock", format!("coordinator.chosen does not name {}, which leads", cast.name(leader)))
    } else if found.count != Some(count) {
        ("wrong-count", format!("coordinator.msgCount is not {count}, the length of every log"))
    } else if let Some(silent) = silent {
        ("liveliness-missing", format!("{} could lead, but has no liveliness key", cast.name(silent)))
    } else {
        let index = found.oldest_prunable.filter(|&index| final_count.contains(index))?;
        ("not-pruned", format!("Redis keeps a key of message {index}, although {final_count} messages are final"))
    };
    Some((cause, format!("After settling, {clause}.")))
}
