//! Raft's safety properties, and the goals that show that a search reaches the states of interest.

use std::collections::{BTreeMap, BTreeSet};

use baton_consensus::{Entry, EntryData, LogIndex, Membership, Node, RoleKind, Term};
use stateright::Property;

use super::cluster::Cluster;
use super::{Scenario, Value};

/// What the nodes have reported, including those that restarted since.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct History {
    pub leaders: BTreeSet<(Term, usize)>,
    /// Each committed entry, with the lowest term in which a node reported it.
    committed: BTreeMap<LogIndex, (Entry<Value>, Term)>,
    has_conflicting_commit: bool,
    pub has_catch_up: bool,
}

impl History {
    pub fn record_commit(&mut self, term: Term, entries: Vec<Entry<Value>>) {
        for entry in entries {
            let (known, commit_term) = self.committed.entry(entry.position.index).or_insert((entry.clone(), term));
            self.has_conflicting_commit |= *known != entry;
            *commit_term = term.min(*commit_term);
        }
    }

    fn iter_payloads(&self) -> impl Iterator<Item = &Entry<Value>> {
        self.committed.values().map(|(entry, _)| entry).filter(|entry| matches!(entry.data, EntryData::Payload(_)))
    }

    /// Iterates over the committed memberships that are not joint.
    fn iter_memberships(&self) -> impl Iterator<Item = &Membership> {
        self.committed.values().filter_map(|(entry, _)| match &entry.data {
            EntryData::Membership(membership) if membership.outgoing.is_none() => Some(&**membership),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Goal {
    PayloadCommit,
    LeaderChange,
    MembershipChange,
    WitnessFailover,
    WitnessReplacement,
    CatchUp,
}

pub fn build_properties(goals: &[Goal]) -> Vec<Property<Scenario>> {
    let mut properties = vec![
        Property::always("one leader per term", has_one_leader_per_term),
        Property::always("log matching", has_matching_logs),
        Property::always("leader completeness", has_complete_leaders),
        Property::always("committed entries never change", has_stable_commits),
    ];
    properties.extend(goals.iter().map(|goal| match goal {
        Goal::PayloadCommit => Property::<Scenario>::sometimes("a payload commits", |_, cluster| {
            cluster.history.iter_payloads().next().is_some()
        }),
        Goal::LeaderChange => Property::sometimes("a different leader commits", has_leader_change),
        Goal::MembershipChange => Property::<Scenario>::sometimes("the change completes", |scenario, cluster| {
            cluster.history.iter_memberships().any(|membership| membership.voters.members == scenario.target_voters)
        }),
        Goal::WitnessFailover => Property::sometimes("a member fails over with the witness", has_witness_failover),
        Goal::WitnessReplacement => Property::<Scenario>::sometimes("the witness is replaced", |_, cluster| {
            let witnesses = cluster.history.iter_memberships().filter_map(|membership| membership.voters.witness);
            witnesses.collect::<BTreeSet<_>>().len() > 1
        }),
        Goal::CatchUp => {
            Property::<Scenario>::sometimes("a member needs a bulk catch-up", |_, cluster| cluster.history.has_catch_up)
        }
    }));
    properties
}

fn iter_nodes(cluster: &Cluster) -> impl Iterator<Item = &Node<Value>> {
    cluster.members.iter().map(|member| &member.node)
}

fn has_one_leader_per_term(_: &Scenario, cluster: &Cluster) -> bool {
    cluster.history.leaders.iter().is_sorted_by(|earlier, later| earlier.0 < later.0)
}

/// If two logs have the same position, they are equal through it. The witness's log is included.
fn has_matching_logs(_: &Scenario, cluster: &Cluster) -> bool {
    let mut logs: Vec<Vec<_>> = iter_nodes(cluster).map(|node| node.iter_entries().collect()).collect();
    logs.push(cluster.witness.entries.values().collect());
    logs.iter().enumerate().all(|(index, left)| {
        logs[..index].iter().all(|right| {
            let pairs = left.iter().rev().filter_map(|entry| {
                Some((entry, right.iter().find(|other| other.position.index == entry.position.index)?))
            });
            pairs.skip_while(|(entry, other)| entry.position != other.position).all(|(entry, other)| entry == other)
        })
    })
}

/// Returns whether the log of `node` has `entry`, or has compacted its index.
fn contains_entry(node: &Node<Value>, entry: &Entry<Value>) -> bool {
    let index = entry.position.index;
    let stored = node.iter_entries().find(|stored| stored.position.index == index);
    stored.map_or(index <= node.get_commit_index(), |stored| stored == entry)
}

fn has_complete_leaders(_: &Scenario, cluster: &Cluster) -> bool {
    iter_nodes(cluster).filter(|node| node.get_role() == RoleKind::Leader).all(|node| {
        cluster.history.committed.values().all(|(entry, term)| node.get_term() < *term || contains_entry(node, entry))
    })
}

fn has_stable_commits(_: &Scenario, cluster: &Cluster) -> bool {
    let history = &cluster.history;
    !history.has_conflicting_commit
        && iter_nodes(cluster).all(|node| {
            history.committed.range(..=node.get_commit_index()).all(|(_, (entry, _))| contains_entry(node, entry))
        })
}

fn has_leader_change(_: &Scenario, cluster: &Cluster) -> bool {
    let History { leaders, committed, .. } = &*cluster.history;
    let (Some(first), Some((last_entry, _))) = (leaders.first(), committed.values().next_back()) else { return false };
    leaders.iter().any(|(term, leader)| *term == last_entry.position.term && *leader != first.1)
}

/// The first leader stays in its term, so the other member has committed with the witness alone.
fn has_witness_failover(scenario: &Scenario, cluster: &Cluster) -> bool {
    let first = cluster.history.leaders.first();
    first.is_some_and(|(term, leader)| cluster.members[*leader].node.get_term() == *term)
        && has_leader_change(scenario, cluster)
}
