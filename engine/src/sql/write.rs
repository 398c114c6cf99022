//! A write, its id, and what becomes of it.

use std::fmt;

use bytes::Bytes;
use keccak_asm::Keccak256;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{MAX_WRITE_BYTES, SqlError, Statement};
use crate::log::Index;
use crate::time::Wall;

/// Chosen by the caller before the first attempt, so that every retry is the same write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct WriteId(pub [u8; 32]);

impl WriteId {
    /// A fresh id. It starts with the time because SQLite indexes rising keys several times faster than random ones.
    pub fn new(now: Wall, random: [u8; 24]) -> Self {
        let mut id = [0; 32];
        id[..8].copy_from_slice(&now.0.to_be_bytes());
        id[8..].copy_from_slice(&random);
        Self(id)
    }

    /// The id that 64 hex digits spell, or else the hash of a name such as `order-17`.
    pub fn named(name: &str) -> Self {
        Self(const_hex::decode_to_array(name).unwrap_or_else(|_| Keccak256::digest(name).into()))
    }
}

impl fmt::Display for WriteId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&const_hex::encode(self.0))
    }
}

/// Statements that take effect together or not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub(super) id: WriteId,
    /// The statements, encoded.
    pub(super) body: Bytes,
}

impl Write {
    pub fn new(id: WriteId, statements: &[Statement]) -> Result<Self, SqlError> {
        let body = postcard::to_vec(statements).expect("every statement has an encoding");
        match body.len() {
            _ if statements.is_empty() => Err(SqlError::Refused("a write needs at least one statement".to_owned())),
            size if size > MAX_WRITE_BYTES => Err(SqlError::TooLarge(size)),
            _ => Ok(Self { id, body: body.into() }),
        }
    }

    pub fn id(&self) -> WriteId {
        self.id
    }

    /// `None` for a write from the log that [`Write::new`] did not make.
    pub fn statements(&self) -> Option<Vec<Statement>> {
        match postcard::take_from_bytes::<Vec<Statement>>(&self.body) {
            Ok((statements, [])) if !statements.is_empty() => Some(statements),
            _ => None,
        }
    }

    /// Tells a retry from a reuse of the id. Neither has any effect, so a collision could only mislabel one.
    pub(super) fn digest(&self) -> i64 {
        xxh3_64(&self.body).cast_signed()
    }
}

/// Which write a question is about. An id alone means the write that owns it: the first in the log or, failing that,
/// the pending one. A whole write means that very one, even if another has taken its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookup {
    pub(super) id: WriteId,
    pub(super) digest: Option<i64>,
}

impl From<WriteId> for Lookup {
    fn from(id: WriteId) -> Self {
        Self { id, digest: None }
    }
}

impl From<&Write> for Lookup {
    fn from(write: &Write) -> Self {
        Self { id: write.id, digest: Some(write.digest()) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum WriteStatus {
    /// Neither in this participant's outbox nor in its log so far.
    Unknown,
    /// Saved here, and on its way to the log.
    Pending,
    /// It took effect at this index.
    Sequenced { index: Index },
    /// It took effect at this index, and the final view shows it.
    Final { index: Index },
    /// It is at this index, and had no effect on any replica.
    Rejected { index: Index, reason: String },
}

impl fmt::Display for WriteStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => formatter.write_str("unknown"),
            Self::Pending => formatter.write_str("pending"),
            Self::Sequenced { index } => write!(formatter, "sequenced at index {index}"),
            Self::Final { index } => write!(formatter, "final at index {index}"),
            Self::Rejected { index, reason } => write!(formatter, "rejected at index {index}: {reason}"),
        }
    }
}
