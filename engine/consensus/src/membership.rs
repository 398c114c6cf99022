//! Voters, learners and quorums.

use std::collections::BTreeSet;
use std::iter;

use serde::{Deserialize, Serialize};

use crate::NodeId;

/// The voters of one configuration. A quorum is a majority of the members and the witness together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VoterSet {
    /// The voting members.
    pub members: BTreeSet<NodeId>,
    /// The witness, which the leader adds when there are exactly two voting members.
    pub witness: Option<NodeId>,
}

impl VoterSet {
    pub(crate) fn needs_witness(&self) -> bool {
        self.members.len() == 2
    }

    /// Returns the greatest value that a majority has reached, or the default if the set is empty.
    pub(crate) fn compute_majority_value<T: Copy + Default + Ord>(&self, get_value: impl Fn(NodeId) -> T) -> T {
        let values = self.members.iter().chain(&self.witness).map(|id| get_value(*id));
        let majority = (self.members.len() + usize::from(self.witness.is_some())) / 2 + 1;
        let is_reached = |value: &T| values.clone().filter(|other| other >= value).count() >= majority;
        values.clone().filter(is_reached).max().unwrap_or_default()
    }
}

/// The members of a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Membership {
    /// The voters, or during joint consensus the incoming voters.
    pub voters: VoterSet,
    /// The previous voters during joint consensus, when a quorum needs a majority of both sets.
    pub outgoing: Option<VoterSet>,
    /// The members that receive entries but count in no quorum.
    pub learners: BTreeSet<NodeId>,
}

impl Membership {
    /// Returns whether `id` is a voting member, incoming or outgoing.
    pub fn is_voting_member(&self, id: NodeId) -> bool {
        self.iter_voter_sets().any(|set| set.members.contains(&id))
    }

    pub(crate) fn is_witness(&self, id: NodeId) -> bool {
        self.iter_voter_sets().any(|set| set.witness == Some(id))
    }

    pub(crate) fn uses_witness(&self) -> bool {
        self.iter_voter_sets().any(VoterSet::needs_witness)
    }

    pub(crate) fn collect_voting_members(&self) -> BTreeSet<NodeId> {
        self.iter_voter_sets().flat_map(|set| &set.members).copied().collect()
    }

    /// Returns the greatest value that a quorum has reached.
    pub(crate) fn compute_quorum_value<T: Copy + Default + Ord>(&self, get_value: impl Fn(NodeId) -> T) -> T {
        self.iter_voter_sets().map(|set| set.compute_majority_value(&get_value)).min().unwrap_or_default()
    }

    fn iter_voter_sets(&self) -> impl Iterator<Item = &VoterSet> {
        iter::once(&self.voters).chain(&self.outgoing)
    }
}
