//! A data directory on the file system.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::file::DiskFile;
use crate::config::read_text;
use crate::host::HostError;
use crate::store::{Directory, FORMAT_FILE, StoreError, VersionRecord};
use crate::time::Monotonic;

const LOCK_FILE: &str = "lock";

/// Holds the directory's lock until it is dropped.
pub(super) struct LockedDirectory {
    path: PathBuf,
    /// Its content is the [`VersionRecord`].
    lock_file: File,
    locked_at: Instant,
}

impl LockedDirectory {
    /// Creates the directory if it does not exist.
    pub fn acquire_lock(path: &Path) -> Result<Self, StoreError> {
        let wrap_error = |error| StoreError::Io(path.to_owned(), error);
        fs::create_dir_all(path).map_err(wrap_error)?;
        let lock_file = File::options().read(true).write(true).create(true).truncate(false).open(path.join(LOCK_FILE));
        let lock_file = lock_file.map_err(wrap_error)?;
        lock_file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::InUse(path.to_owned()),
            TryLockError::Error(error) => wrap_error(error),
        })?;
        Ok(Self { path: path.to_owned(), lock_file, locked_at: Instant::now() })
    }
}

impl Directory for LockedDirectory {
    type File = DiskFile;

    fn get_path(&self) -> &Path {
        &self.path
    }

    fn read_format(&self) -> io::Result<String> {
        read_text(&self.path.join(FORMAT_FILE))
    }

    fn write_format(&self, text: &str) -> io::Result<()> {
        let temporary_path = self.path.join("format.new");
        let mut file = File::create(&temporary_path)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        File::open(&self.path)?.sync_all()?;
        fs::rename(temporary_path, self.path.join(FORMAT_FILE))?;
        File::open(&self.path)?.sync_all()?;
        File::open(self.path.join(".."))?.sync_all()
    }

    fn open_file(&self, name: &str, may_create: bool) -> io::Result<DiskFile> {
        File::options()
            .read(true)
            .write(true)
            .create(may_create)
            .truncate(false)
            .open(self.path.join(name))
            .map(DiskFile)
    }

    fn remove_file(&self, name: &str) -> io::Result<()> {
        match fs::remove_file(self.path.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result.and_then(|()| File::open(&self.path)?.sync_all()),
        }
    }

    fn read_version(&self) -> io::Result<VersionRecord> {
        let mut record = VersionRecord::default();
        self.lock_file.read_exact_at(record.as_flattened_mut(), 0).map(|()| record)
    }

    fn write_version(&self, record: VersionRecord) -> io::Result<()> {
        self.lock_file.write_all_at(record.as_flattened(), 0)
    }

    fn get_time(&self) -> Monotonic {
        Monotonic(0) + self.locked_at.elapsed()
    }

    fn report_failure(&self, cause: &HostError) {
        tracing::error!("{cause}; nothing is acknowledged from this node until the log can be written");
    }
}
