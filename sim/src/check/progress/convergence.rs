//! What a healed cluster must come to: the top node leads, and every log is as long as the longest.
//!
//! It is judged only once no log has grown and no backlog has been executed for a whole progress bound, so a node that
//! is slow but advancing is never blamed.

use crate::check::{Facts, Invariant, Verdicts};
use crate::history::{NodeId, NodeSet, Time};

fn find_lagging_nodes(facts: &Facts) -> NodeSet {
    let nodes = facts.get_healthy_nodes();
    let longest = nodes.iter().map(|node| facts.logs.count(node)).max().unwrap_or_default();
    nodes.iter().filter(|&node| facts.logs.count(node) < longest).collect()
}

/// The first healthy node on the list, unless it leads or a node with damaged data above it still does.
fn find_idle_top_node(at: Time, facts: &Facts) -> Option<NodeId> {
    let rank = facts
        .listed
        .iter()
        .position(|&node| facts.get_healthy_nodes().without(facts.nitro_followers).contains(node))?;
    facts.listed[..=rank].iter().all(|&node| !facts.chosen(at).contains(node)).then_some(facts.listed[rank])
}

/// Whether the top node leads and the logs of the healthy nodes are equally long.
pub fn has_converged(at: Time, facts: &Facts) -> bool {
    !facts.chosen(at).is_empty() && find_lagging_nodes(facts).is_empty() && find_idle_top_node(at, facts).is_none()
}

pub(super) fn check_convergence(at: Time, facts: &Facts, verdicts: &mut Verdicts) {
    if facts.healed.is_none() || has_converged(at, facts) {
        return;
    }
    if !facts.had_time_to_settle(at) {
        return verdicts.suspend(
            Invariant::Progress,
            at,
            "the run ended before the cluster had converged or stood still",
        );
    }
    if let Err(exemption) = facts.availability.candidates {
        let reason = format!("even after healing, {}", exemption.describe());
        return verdicts.suspend(Invariant::Progress, facts.availability.disrupted_at.min(at), &reason);
    }
    let (cast, lagging, chosen) = (&facts.cast, find_lagging_nodes(facts), facts.chosen(at));
    if !lagging.is_empty() {
        return verdicts.violate(Invariant::Progress, at, &format!("log-stuck-{}", facts.servers.disruption), || {
            let longest = facts.get_healthy_nodes().iter().map(|node| facts.logs.count(node)).max().unwrap_or_default();
            let counts: Vec<_> =
                lagging.iter().map(|node| format!("{} at {}", cast.name(node), facts.logs.count(node))).collect();
            format!("After healing, the longest log has {longest} messages, leaving {}.", counts.join(", "))
        });
    }
    let cause = if chosen.is_empty() { "nobody-leads" } else { "top-not-leading" };
    verdicts.violate(Invariant::Progress, at, cause, || {
        let leader = if chosen.is_empty() { "nobody".to_owned() } else { cast.names(chosen.iter()) };
        match find_idle_top_node(at, facts) {
            Some(top) => format!("After healing, {} is first on the list but {leader} leads.", cast.name(top)),
            None => "After healing, nobody leads.".to_owned(),
        }
    });
}
