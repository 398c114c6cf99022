//! Why a data directory cannot be used.

use std::io;
use std::path::PathBuf;

use super::open::FORMAT;
use crate::host::HostError;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("another process is using the data directory {0}: stop it, or give each node its own")]
    InUse(PathBuf),
    #[error(
        "the data directory {0} is in format {1}, and this version reads formats up to {FORMAT}: upgrade baton-node"
    )]
    Newer(PathBuf, u32),
    #[error(
        "{0} is damaged ({1}). Move the data directory aside and start on an empty one: the node will copy the log \
         from its peers. Do not restore a backup"
    )]
    Damaged(PathBuf, String),
    #[error("cannot use {0}: {1}")]
    Io(PathBuf, io::Error),
}

impl StoreError {
    /// Classifies an error of the file at `path` as damage or as an I/O error, which may be transient.
    pub(super) fn from_database_error(path: PathBuf, error: redb::Error) -> Self {
        use io::ErrorKind::{InvalidData, NotFound, UnexpectedEof};
        match error {
            redb::Error::Io(error) if matches!(error.kind(), InvalidData | NotFound | UnexpectedEof) => {
                Self::Damaged(path, error.to_string())
            }
            redb::Error::Io(error) => Self::Io(path, error),
            redb::Error::PreviousIo => Self::Io(path, io::Error::other("an earlier read or write failed")),
            damage => Self::Damaged(path, damage.to_string()),
        }
    }
}

impl From<StoreError> for HostError {
    fn from(error: StoreError) -> Self {
        Self::Storage(error.to_string())
    }
}
