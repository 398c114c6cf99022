//! The upgrade from format 1, whose log is a plain redb file.

use std::io;
use std::sync::Arc;

use redb::{Error, StorageBackend, StorageError};

use super::backend::Backend;
use super::sector_file::{MAX_BYTES_PER_CALL, SectorFile};
use super::{Directory, File, LOG_FILE};

pub(super) const FORMAT_1_LOG_FILE: &str = "log.redb";

/// Copies `source` into the sectors of a new [`LOG_FILE`]. `source` is only read, so the previous release can still
/// use the directory if the upgrade fails.
pub(super) fn copy_format_1_log<D: Directory>(directory: &D, source: &D::File) -> Result<Arc<SectorFile>, Error> {
    let file = directory.open_file(LOG_FILE, true)?;
    file.set_length(0)?;
    let (backend, length) = (Backend(Arc::new(SectorFile::open(file)?)), source.get_length()?);
    backend.set_len(length).map_err(StorageError::from)?;
    let (mut buffer, zeros) = (vec![0; MAX_BYTES_PER_CALL], vec![0; MAX_BYTES_PER_CALL]);
    for offset in (0..length).step_by(MAX_BYTES_PER_CALL) {
        let chunk = &mut buffer[..(length - offset).min(MAX_BYTES_PER_CALL as u64) as usize];
        source.read_at(offset, chunk)?;
        // Up to half of a redb file is a hole, which the copy keeps.
        if *chunk != zeros[..chunk.len()] {
            backend.write(offset, chunk).map_err(StorageError::from)?;
        }
    }
    backend.0.sync()?;
    Ok(backend.0)
}

/// Returns `None` if the file does not exist.
pub(super) fn open_format_1_log<D: Directory>(directory: &D) -> io::Result<Option<D::File>> {
    match directory.open_file(FORMAT_1_LOG_FILE, false) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
