//! Why a call failed.

use super::{MAX_RESULT_BYTES, MAX_WRITE_BYTES};

/// A call that fails has had no effect, unless [`SqlError::is_in_doubt`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SqlError {
    /// SQLite or the rules for replicated SQL refused it.
    #[error("{0}")]
    Refused(String),
    #[error("a query may only read")]
    NotAQuery,
    #[error("this id belongs to a different write")]
    IdReused,
    #[error("the write takes {0} bytes, and the limit is {MAX_WRITE_BYTES}")]
    TooLarge(usize),
    #[error("the result is larger than {MAX_RESULT_BYTES} bytes")]
    ResultTooLarge,
    #[error("too many commands are waiting")]
    Busy,
    #[error("too many writes are waiting for the log")]
    OutboxFull,
    #[error("the replica has not caught up with the log yet")]
    NotReady,
    /// The applier has met a storage error, and keeps trying.
    #[error("the replica is halted: {0}")]
    Halted(String),
    #[error("storage failed: {0}")]
    Storage(String),
    /// The files cannot be used with this program or this log, and trying again will not help.
    #[error("{0}")]
    Incompatible(String),
    #[error("the SQL runtime has stopped")]
    Stopped,
}

impl SqlError {
    /// Whether a write that met this error may have been saved all the same. Execute it again, with the same id.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self, Self::Storage(_) | Self::Stopped)
    }

    /// Whether the runtime will never take a call again.
    pub(super) fn is_lasting(&self) -> bool {
        matches!(self, Self::Incompatible(_) | Self::Stopped)
    }
}

impl From<rusqlite::Error> for SqlError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Storage(error.to_string())
    }
}
