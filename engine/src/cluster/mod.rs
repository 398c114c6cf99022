//! The values that coordinators and operators exchange through Redis, beside Nitro's keys.

mod discovery;
mod encoding;
pub(crate) mod format_1;
mod identity;
mod link;
mod priorities;
mod reading;
mod record;

pub(crate) use discovery::{
    DiscoveryMessage, Founding, Joined, LeaderInfo, LogTail, OperatorRequest, Presence, PreviousCluster, Stage,
    Unfounded,
};
pub(crate) use encoding::{DecodeError, SignedValue, decode, encode, encode_signed};
pub(crate) use identity::{Checkpoint, ClusterId, ClusterIdentity, Member};
pub(crate) use link::{AdaptiveLimit, AdaptiveTimeout, Link, read_transaction};
pub(crate) use priorities::{ListHistory, ListStatus, Priorities};
pub(crate) use reading::{Lock, Reading, parse_unverified_count};
pub(crate) use record::{ProjectionRecord, Record};

/// The most nodes that a priority list may name.
pub const MAX_LISTED: usize = 64;

/// The keys that Nitro does not know.
pub mod keys {
    /// The cluster that uses this database, and how far its leader has written Nitro's keys.
    pub const RECORD: &[u8] = b"baton.record";
    /// The version of the priority list, which distinguishes an edit from a rollback.
    pub const LIST_MARKER: &[u8] = b"baton.list";
    /// Never set. Deleting it changes nothing on a primary, and fails on a replica.
    pub const ROLE_CHECK: &[u8] = b"baton.role-check";
    /// The state of the third voter of a cluster with two members.
    pub const WITNESS: &[u8] = b"baton.witness";
    /// Followed by a Raft index: an entry that the witness retains.
    pub const WITNESS_ENTRY_PREFIX: &[u8] = b"baton.witness.";
}

/// Returns whether a value of [`keys::RECORD`] sets the mode for running beside Nitro.
pub fn is_beside_nitro(record: &[u8]) -> bool {
    Record::decode(record) == Record::BesideNitro
}

/// Returns the name of a pub/sub channel. It includes `database_number`, because all databases share the channels.
pub(crate) fn format_channel(database_number: i64, suffix: impl std::fmt::Display) -> Vec<u8> {
    format!("baton.{database_number}.{suffix}").into_bytes()
}

/// The suffix of the channel that carries each [`DiscoveryMessage`].
pub(crate) const DISCOVERY_CHANNEL: &str = "discovery";
