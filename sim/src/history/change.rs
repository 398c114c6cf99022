//! What a write to Redis means in Nitro's protocol.

use baton_engine::log::{Count, Index};
use serde::Serialize;

use super::{Cast, NodeId, Time};

/// A write to one of the keys that every subject shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// `coordinator.chosen` has this value before `until`.
    Lock {
        holder: Holder,
        until: Time,
    },
    Message(Index),
    Invalidated(Index),
    MessageDeleted(Index),
    /// `None` if the key is gone or unreadable.
    Count(Option<Count>),
    FinalizedCount(Option<Count>),
    /// A liveliness key was written or removed.
    Wants {
        node: NodeId,
        wants: bool,
    },
    /// Any other key. It is recorded only when a fault or the operator changed it.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Holder {
    Nobody,
    Node(NodeId),
    /// `SWITCHED_REDIS`.
    Switched,
    /// A value that is no node's URL.
    Stranger,
}

impl Change {
    /// Reads a write that left `key` with `value`, or without one, and that expires at `until`.
    #[inline]
    pub fn of(cast: &Cast, key: &[u8], value: Option<&[u8]>, until: Time) -> Self {
        let Some(key) = key.strip_prefix(b"coordinator.") else { return Self::Other };
        match key {
            b"chosen" => Self::Lock { holder: Holder::of(cast, value), until },
            b"msgCount" => Self::Count(value.and_then(count_in)),
            b"finalizedMsgCount" => Self::FinalizedCount(value.and_then(count_in)),
            [b'm', b's', b'g', b'.', digits @ ..] => match (index_in(digits), value) {
                (None, _) => Self::Other,
                (Some(index), None) => Self::MessageDeleted(index),
                (Some(index), Some(value)) if value.ends_with(b"INVALID") => Self::Invalidated(index),
                (Some(index), Some(_)) => Self::Message(index),
            },
            _ => match key.strip_prefix(b"liveliness.").and_then(|url| cast.node_at(url)) {
                Some(node) => Self::Wants { node, wants: value.is_some() },
                None => Self::Other,
            },
        }
    }
}

impl Holder {
    pub(crate) fn of(cast: &Cast, value: Option<&[u8]>) -> Self {
        match value {
            None => Self::Nobody,
            Some(b"SWITCHED_REDIS") => Self::Switched,
            Some(url) => cast.node_at(url).map_or(Self::Stranger, Self::Node),
        }
    }
}

/// A count follows its signature, as 8 big-endian bytes.
pub(crate) fn count_in(value: &[u8]) -> Option<Count> {
    value.last_chunk().map(|bytes| Count(u64::from_be_bytes(*bytes)))
}

pub(crate) fn index_in(digits: &[u8]) -> Option<Index> {
    digits.first().filter(|first| first.is_ascii_digit())?;
    str::from_utf8(digits).ok()?.parse().ok().map(Index)
}
