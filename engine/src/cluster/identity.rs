//! What identifies a cluster, a member and a log.

use std::fmt;
use std::sync::Arc;

use baton_consensus::NodeId;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::log::{Count, Entry};

/// A random id, drawn at the first boot and again by `recover`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ClusterId(pub u64);

impl ClusterId {
    /// Stands for any cluster in format 1, which had no ids.
    pub const FORMAT_1: Self = Self(1);
}

impl fmt::Display for ClusterId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::FORMAT_1 => formatter.write_str("a cluster in format 1"),
            Self(id) => write!(formatter, "cluster {id:016x}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ClusterIdentity {
    pub id: ClusterId,
    /// The cluster that this one continues, after `recover` or an upgrade from format 1.
    pub predecessor: Option<ClusterId>,
    /// The number of messages before the first one that the hash chain covers.
    pub chain_start: Count,
}

impl ClusterIdentity {
    /// Returns whether the keys and nodes of cluster `id` belong to this cluster.
    pub fn includes(&self, id: ClusterId) -> bool {
        self.id == id || self.predecessor == Some(id)
    }
}

/// A data directory, and the URL at which it runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub id: NodeId,
    pub url: Arc<str>,
}

/// The length of a log, and the hash chain over its messages from [`ClusterIdentity::chain_start`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub count: Count,
    pub hash: u64,
}

impl Checkpoint {
    pub fn start_chain(count: Count) -> Self {
        Self { count, hash: 0 }
    }

    /// The chain leaves out the block metadata, which is unsigned and may expire sooner than its message.
    #[must_use]
    pub fn add_entry(self, entry: &Entry) -> Self {
        Self { count: self.count + 1, hash: xxh3_64_with_seed(&entry.json, self.hash) }
    }
}
