//! The pure function that decides, from faults alone, whether a subject must make progress.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::check::OutageCause;
use crate::history::{NodeId, NodeSet};

/// The conditions under which a subject promises to acknowledge submissions. Both rules need a Redis that serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProgressRule {
    /// One healthy node on the priority list can complete its log from Redis and has no execution backlog.
    AnyNode,
    /// A healthy node reaches a majority of the voters. Of two voters, one and an intact Redis are enough.
    Majority,
}

impl ProgressRule {
    /// How much longer the bound is while faults add `link_delay` to a link to Redis. A failover by majority takes an
    /// election timeout and about twenty trips over such a link, of which the bound itself covers a part.
    #[inline]
    pub fn compute_extension(self, link_delay: Duration) -> Duration {
        match self {
            Self::AnyNode => Duration::ZERO,
            Self::Majority => link_delay.saturating_sub(Duration::from_millis(250)) * 24,
        }
    }

    /// The most one-way latency that a fault may add to a link that still counts as working.
    pub fn get_max_link_delay(self) -> Duration {
        match self {
            Self::AnyNode => Duration::from_millis(100),
            Self::Majority => Duration::from_secs(1),
        }
    }
}

/// Bounds on the set of data directories that vote. The true set is not visible from outside while it changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Voters {
    /// Directories that vote in every configuration that may be in effect.
    pub certain: NodeSet,
    /// Directories that vote in some such configuration. It includes `certain`.
    pub possible: NodeSet,
    /// Nodes whose directory was replaced by an empty one. The old one may still be a voter, and is gone for good.
    pub replaced: NodeSet,
    /// Whether Redis has kept its data and identity since the voters were last healthy together.
    pub is_redis_intact: bool,
    /// A first boot needs every listed URL.
    pub has_booted: bool,
}

impl Voters {
    /// Whether `available` is a quorum of every configuration between `certain` and `possible`.
    fn is_quorum(self, available: NodeSet) -> bool {
        let available = available.without(self.replaced);
        let (present, missing) = (self.certain.intersection(available).len(), self.possible.without(available).len());
        missing == 0 || present > missing || (self.possible.len() == 2 && present == 1 && self.is_redis_intact)
    }
}

/// The state that faults and operators have left the cluster in.
#[derive(Clone, Copy, Debug)]
pub struct Conditions<'a> {
    pub is_redis_serving: bool,
    /// Nodes that run with a working disk, execution and link to Redis.
    pub healthy: NodeSet,
    /// Nodes that could be part of a majority: the healthy ones, and those that only cannot lead.
    pub voting: NodeSet,
    /// For each node, the nodes to which its links work in both directions.
    pub links: &'a [NodeSet],
    /// Nodes whose URL is on the priority list.
    pub listed: NodeSet,
    pub is_list_missing: bool,
    /// Whether the list names a URL at which nothing runs.
    pub lists_unknown_url: bool,
    /// Nodes whose disk and Redis together hold the whole log, and that have no execution backlog.
    pub up_to_date: NodeSet,
    pub voters: Voters,
}

/// The nodes that could lead under `rule`, or why progress is not required.
pub fn find_candidates(rule: ProgressRule, conditions: &Conditions<'_>) -> Result<NodeSet, OutageCause> {
    let Conditions { healthy, voting, listed, voters, .. } = *conditions;
    let require = |nodes: NodeSet, cause| if nodes.is_empty() { Err(cause) } else { Ok(nodes) };
    if !conditions.is_redis_serving {
        return Err(OutageCause::RedisUnavailable);
    }
    match rule {
        ProgressRule::AnyNode if conditions.is_list_missing => Err(OutageCause::ListMissing),
        ProgressRule::AnyNode => {
            let eligible = require(healthy.intersection(listed), OutageCause::NoListedNode)?;
            require(eligible.intersection(conditions.up_to_date), OutageCause::NoNodeUpToDate)
        }
        ProgressRule::Majority if !voters.has_booted && conditions.is_list_missing => Err(OutageCause::ListMissing),
        ProgressRule::Majority
            if !voters.has_booted && (conditions.lists_unknown_url || !voters.possible.without(healthy).is_empty()) =>
        {
            Err(OutageCause::FirstBootIncomplete)
        }
        ProgressRule::Majority => {
            let has_quorum = |node: &NodeId| voters.is_quorum(voting.intersection(conditions.links[node.place()]));
            let connected = require(
                voting.intersection(voters.possible).iter().filter(has_quorum).collect(),
                OutageCause::NoMajority,
            )?;
            require(connected.intersection(healthy), OutageCause::NoMemberCanLead)
        }
    }
}
