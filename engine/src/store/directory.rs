//! The interface through which the store reaches its files and the clock.

use std::io;
use std::path::Path;

use crate::host::HostError;
use crate::time::Monotonic;

pub const FORMAT_FILE: &str = "format";
pub const LOG_FILE: &str = "log.baton";

/// The store's version at its last sync, followed by the complement. Every commit increases the version.
///
/// Checksums cannot detect a log file that is intact but out of date, as after a write that the device discarded.
pub type VersionRecord = [[u8; 8]; 2];

/// A data directory that this process has locked, and the process's clock and diagnostic log.
pub trait Directory {
    type File: File;

    /// The path that error messages show.
    fn get_path(&self) -> &Path;

    /// Reads [`FORMAT_FILE`]. The error is [`io::ErrorKind::NotFound`] if it does not exist.
    fn read_format(&self) -> io::Result<String>;

    /// Creates or replaces [`FORMAT_FILE`] atomically and durably.
    fn write_format(&self, text: &str) -> io::Result<()>;

    /// The error is [`io::ErrorKind::NotFound`] if the file does not exist and `may_create` is false.
    fn open_file(&self, name: &str, may_create: bool) -> io::Result<Self::File>;

    /// Removes the file durably, if it exists.
    fn remove_file(&self, name: &str) -> io::Result<()>;

    fn read_version(&self) -> io::Result<VersionRecord>;

    /// The record is not synced, and errors are ignored: a stale or torn record only detects less damage.
    fn write_version(&self, record: VersionRecord) -> io::Result<()>;

    fn get_time(&self) -> Monotonic;

    /// Reports the error that closed the log, or that keeps it closed.
    fn report_failure(&self, cause: &HostError);
}

/// A file of a [`Directory`]. A read or write transfers the whole buffer or fails.
pub trait File: Send + Sync + 'static {
    fn get_length(&self) -> io::Result<u64>;

    fn set_length(&self, length: u64) -> io::Result<()>;

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()>;

    /// After an error, reads may return data that is not on the device and that no later sync writes.
    fn sync(&self) -> io::Result<()>;
}
