//! Every node's log, stored once where they agree.

use std::collections::BTreeMap;

use baton_engine::log::{Count, Index};

use crate::history::{Message, NodeId, NodeSet};

/// One message at one index, and the nodes that store it there.
#[derive(Clone, Copy, Debug)]
pub struct Version {
    pub message: Message,
    pub holders: NodeSet,
}

#[derive(Clone, Debug, Default)]
pub struct Logs {
    /// The first version stored at each index.
    trunk: Vec<Version>,
    /// The others. Empty for as long as the logs agree.
    forks: BTreeMap<Index, Vec<Version>>,
    counts: Vec<Count>,
}

impl Logs {
    pub(super) fn new(nodes: usize) -> Self {
        Self { counts: vec![Count(0); nodes], ..Self::default() }
    }

    #[inline]
    pub fn count(&self, node: NodeId) -> Count {
        self.counts[node.place()]
    }

    /// The length of the longest log, whether or not its node runs.
    pub fn longest(&self) -> Count {
        self.counts.iter().copied().max().unwrap_or_default()
    }

    /// The different messages that logs hold at an index.
    #[inline]
    pub fn versions(&self, index: Index) -> impl Iterator<Item = &Version> {
        let forks = self.forks.get(&index).into_iter().flatten();
        self.trunk.get(index.0 as usize).into_iter().chain(forks).filter(|version| !version.holders.is_empty())
    }

    /// Whether some log already holds this message at this index.
    #[inline]
    pub fn holds(&self, index: Index, message: Message) -> bool {
        self.versions(index).any(|version| version.message == message)
    }

    #[inline]
    pub(super) fn store(&mut self, node: NodeId, index: Index, message: Message) {
        self.counts[node.place()] = index.preceding() + 1;
        let unheld = Version { message, holders: NodeSet::EMPTY };
        let place = index.0 as usize;
        if self.trunk.len() <= place {
            self.trunk.resize(place + 1, unheld);
        }
        let mut version = &mut self.trunk[place];
        if version.message != message {
            let forks = self.forks.entry(index).or_default();
            let fork = forks.iter().position(|fork| fork.message == message).unwrap_or_else(|| {
                forks.push(unheld);
                forks.len() - 1
            });
            version = &mut forks[fork];
        }
        version.holders.set(node, true);
    }

    pub(super) fn truncate(&mut self, node: NodeId, count: Count) {
        self.counts[node.place()] = count.min(self.count(node));
        let forks = self.forks.range_mut(count.next_index()..).flat_map(|(_, forks)| forks);
        for version in self.trunk.iter_mut().skip(count.0 as usize).chain(forks) {
            version.holders.set(node, false);
        }
    }
}
