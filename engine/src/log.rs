//! Places in the sequenced log, and what is stored there.

use std::fmt;
use std::ops::Add;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// A message's place in the log, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Index(pub u64);

/// The length of a log or of a prefix of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Count(pub u64);

impl Index {
    /// How many messages come before this one.
    pub fn preceding(self) -> Count {
        Count(self.0)
    }
}

impl Count {
    /// Where the next message goes.
    pub fn next_index(self) -> Index {
        Index(self.0)
    }

    pub fn last_index(self) -> Option<Index> {
        self.0.checked_sub(1).map(Index)
    }

    pub fn contains(self, index: Index) -> bool {
        index.0 < self.0
    }

    /// How many more messages this is than `other`, or zero.
    pub fn beyond(self, other: Count) -> u64 {
        self.0.saturating_sub(other.0)
    }
}

impl Add<u64> for Index {
    type Output = Self;

    fn add(self, messages: u64) -> Self {
        Self(self.0 + messages)
    }
}

impl Add<u64> for Count {
    type Output = Self;

    fn add(self, messages: u64) -> Self {
        Self(self.0 + messages)
    }
}

impl fmt::Display for Index {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// One stored message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The JSON exactly as signed, because newer versions of Nitro add fields.
    pub json: Bytes,
    /// Nitro's block metadata: opaque and unsigned.
    pub metadata: Option<Bytes>,
}
