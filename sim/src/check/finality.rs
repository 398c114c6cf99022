//! How many messages may rightly be treated as final, worked out from the parent chain and from the disks.

use baton_engine::log::Count;

use super::Facts;
use crate::history::{Event, Finality, NodeId, ServerId, Time};

#[derive(Clone, Debug, Default)]
pub struct FinalityTracker {
    /// How many messages the parent chain has made final.
    pub posted_count: Count,
    /// The most that a majority had stored before the list changed.
    past_majority_count: Count,
    /// The lists that were edited, each with the time until which a leader may still not have committed the edit.
    previous_lists: Vec<(Time, Box<[NodeId]>)>,
    lists_at_reload: Vec<(ServerId, Box<[NodeId]>)>,
    /// For each node, how many messages it may have stored that its log does not show: lost ones, or unobserved ones.
    hidden_counts: Vec<Count>,
    /// Whether the nodes are real processes.
    is_live: bool,
}

/// The highest count that more than half of `counts` reach. Zero if only the parent chain makes messages final.
fn find_majority_count(counts: impl Iterator<Item = Count>, facts: &Facts) -> Count {
    let mut counts: Vec<_> = counts.filter(|_| facts.cast.finality == Finality::Majority).collect();
    counts.sort_unstable();
    counts.get(counts.len().saturating_sub(1) / 2).copied().unwrap_or_default()
}

impl FinalityTracker {
    /// The final count as the clients of `server` can know it. A primary that was replaced keeps the list of that time.
    pub fn get_final_count(&self, server: ServerId, facts: &Facts) -> Count {
        let replacement = self.lists_at_reload.iter().find(|(reloaded, _)| *reloaded > server);
        let previous_lists = self.previous_lists.iter().map(|(_, listed)| listed);
        let lists = replacement.map(|(_, listed)| listed).into_iter().chain(previous_lists).chain([&facts.listed]);
        let known = self.posted_count.max(self.past_majority_count);
        lists.map(|listed| self.count_stored_by_majority(listed, facts)).fold(known, Count::max)
    }

    /// A lower bound on the final count, for demands that final messages be gone.
    pub fn get_certain_final_count(&self, facts: &Facts) -> Count {
        let stored = facts.listed.iter().map(|&node| facts.logs.count(node));
        let unknown = std::iter::repeat_n(Count(0), facts.unknown_url_count.into());
        self.posted_count.max(find_majority_count(stored.chain(unknown), facts))
    }

    /// A copy counts even if a fault destroys it later, because the leader may have heard of it first.
    fn count_stored_by_majority(&self, listed: &[NodeId], facts: &Facts) -> Count {
        let get_count = |node: NodeId| {
            facts.logs.count(node).max(self.hidden_counts.get(node.place()).copied().unwrap_or_default())
        };
        // The list names URLs, and any data directory that has run under one can be its member.
        let get_url_count = |&node| facts.find_same_url_nodes(node).iter().map(get_count).max().unwrap_or_default();
        find_majority_count(listed.iter().map(get_url_count), facts)
    }

    fn record_hidden_count(&mut self, node: NodeId, count: Count, facts: &Facts) {
        self.hidden_counts.resize(facts.cast.nodes.len(), Count(0));
        self.hidden_counts[node.place()] = self.hidden_counts[node.place()].max(count);
    }

    /// Whether [`FinalityTracker::observe`] needs this event.
    #[inline]
    pub(super) fn is_affected_by(&self, at: Time, event: &Event) -> bool {
        self.previous_lists.first().is_some_and(|&(until, _)| until <= at)
            || matches!(
                event,
                Event::Finalized { .. }
                    | Event::Listed { .. }
                    | Event::Truncated { .. }
                    | Event::Reloaded { .. }
                    | Event::ReadThrough { .. }
                    | Event::Process { .. }
            )
    }

    /// `facts` do not include `event` yet.
    pub(super) fn observe(&mut self, at: Time, event: &Event, facts: &Facts) {
        while self.previous_lists.first().is_some_and(|&(until, _)| until <= at) {
            let (_, listed) = self.previous_lists.remove(0);
            self.past_majority_count = self.past_majority_count.max(self.count_stored_by_majority(&listed, facts));
        }
        match *event {
            Event::Finalized { count } => self.posted_count = self.posted_count.max(count),
            Event::Truncated { node, .. } => self.record_hidden_count(node, facts.logs.count(node), facts),
            Event::Listed { .. } => {
                self.previous_lists.push((at + facts.get_recovery_allowance(), facts.listed.clone()))
            }
            Event::Reloaded { server } => self.lists_at_reload.push((server, facts.listed.clone())),
            Event::ReadThrough { .. } => self.is_live = true,
            // A real node's log is read back with a lag, and not at all once its process is paused or gone.
            Event::Process { node, .. } if self.is_live && facts.running.contains(node) => {
                let counts = (0..facts.cast.servers.len() as u8).filter_map(|id| facts.servers.get(ServerId(id)).count);
                self.record_hidden_count(node, counts.max().unwrap_or_default(), facts);
            }
            _ => {}
        }
    }
}
