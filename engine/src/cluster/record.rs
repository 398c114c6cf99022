//! The value of [`super::keys::RECORD`]. Commits never depend on it.

use baton_consensus::{NodeId, Term};
use serde::{Deserialize, Serialize};

use super::{Checkpoint, ClusterId, ClusterIdentity, DecodeError, Member, decode, encode, format_1};
use crate::log::Count;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Record {
    /// The key does not exist, or its value is damaged.
    #[default]
    Missing,
    /// Nitro nodes lead, and nodes without a cluster follow them.
    BesideNitro,
    Projection(ProjectionRecord),
    Format1(format_1::Record),
    NewerFormat,
}

/// Which leader has written Nitro's keys, and how far.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProjectionRecord {
    pub identity: ClusterIdentity,
    /// A leader of an earlier term must not write.
    pub term: Term,
    pub leader: NodeId,
    pub voters: Vec<Member>,
    /// The end of the leader's log.
    pub checkpoint: Checkpoint,
    /// The messages before this count have been written.
    pub written_count: Count,
    /// The messages before this count have been deleted.
    pub pruned_count: Count,
}

impl ProjectionRecord {
    pub fn encode(&self) -> Vec<u8> {
        encode(&Some(self))
    }
}

impl Record {
    pub fn encode_beside_nitro() -> Vec<u8> {
        encode(&None::<ProjectionRecord>)
    }

    pub fn decode(bytes: &[u8]) -> Self {
        match decode::<Option<ProjectionRecord>>(bytes) {
            Ok(record) => record.map_or(Self::BesideNitro, Self::Projection),
            Err(DecodeError::OtherFormat(format_1::FORMAT)) => format_1::decode_record(bytes).unwrap_or_default(),
            Err(DecodeError::OtherFormat(_)) => Self::NewerFormat,
            Err(DecodeError::Damaged) => Self::Missing,
        }
    }

    pub fn get_projection(&self) -> Option<&ProjectionRecord> {
        if let Self::Projection(record) = self { Some(record) } else { None }
    }

    pub fn get_cluster_id(&self) -> Option<ClusterId> {
        match self {
            Self::Projection(record) => Some(record.identity.id),
            Self::Format1(_) => Some(ClusterId::FORMAT_1),
            Self::Missing | Self::BesideNitro | Self::NewerFormat => None,
        }
    }

    /// Returns whether a leader of `identity` may replace this record.
    pub fn is_replaceable(&self, identity: &ClusterIdentity) -> bool {
        *self != Self::NewerFormat && self.get_cluster_id().is_none_or(|id| identity.includes(id))
    }
}
