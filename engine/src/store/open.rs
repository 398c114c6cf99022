//! How a data directory is created, upgraded and validated when its log is opened.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::log_file::{LogFile, Summary};
use super::migration::{FORMAT_1_LOG_FILE, copy_format_1_log, open_format_1_log};
use super::sector_file::SectorFile;
use super::{Directory, FORMAT_FILE, LOG_FILE, StoreError};

pub(super) const FORMAT: u32 = 2;

/// Opens the log, which must have reached `min_version`. All that it holds is durable when this returns.
///
/// The format file is written last, so where it exists a missing or empty log is damage and not a new node.
pub(super) fn open_log(directory: &impl Directory, min_version: u64) -> Result<(LogFile, Summary), StoreError> {
    let wrap_error = |name| move |error| StoreError::Io(directory.get_path().join(name), error);
    let (format, min_version) = (load_format(directory)?, min_version.max(load_version(directory)));
    let must_exist = format.is_some();
    let open_sectors = |name, sectors: Result<_, redb::Error>| {
        let result = sectors.and_then(|sectors| LogFile::open(sectors, must_exist));
        check_version(directory.get_path().join(name), result, min_version)
    };
    let source = if format == Some(FORMAT) { Ok(None) } else { open_format_1_log(directory) };
    let opened = match source.map_err(wrap_error(FORMAT_1_LOG_FILE))? {
        // The copy from a failed upgrade is removed, because it may have filled the disk.
        Some(source) => open_sectors(FORMAT_1_LOG_FILE, copy_format_1_log(directory, &source))
            .inspect_err(|_| drop(directory.remove_file(LOG_FILE)))?,
        None if format == Some(1) => {
            let path = directory.get_path().join(FORMAT_1_LOG_FILE);
            return Err(StoreError::Damaged(path, "it does not exist".to_owned()));
        }
        None => {
            let sectors = directory.open_file(LOG_FILE, !must_exist).and_then(SectorFile::open);
            open_sectors(LOG_FILE, sectors.map(Arc::new).map_err(redb::Error::Io))?
        }
    };
    if format != Some(FORMAT) {
        directory.write_format(&format!("{FORMAT}\n")).map_err(wrap_error(FORMAT_FILE))?;
    }
    directory.remove_file(FORMAT_1_LOG_FILE).map_err(wrap_error(FORMAT_1_LOG_FILE))?;
    Ok(opened)
}

fn check_version(
    path: PathBuf,
    result: Result<(LogFile, Summary), redb::Error>,
    min_version: u64,
) -> Result<(LogFile, Summary), StoreError> {
    match result {
        Ok((_, summary)) if summary.get_version() < min_version => {
            let cause = format!("it is at version {}, but version {min_version} was synced", summary.get_version());
            Err(StoreError::Damaged(path, cause))
        }
        result => result.map_err(|error| StoreError::from_database_error(path, error)),
    }
}

pub(super) fn save_version(directory: &impl Directory, version: u64) {
    directory.write_version([version, !version].map(u64::to_be_bytes)).ok();
}

/// Returns 0 if there is no valid record.
fn load_version(directory: &impl Directory) -> u64 {
    let [version, complement] = directory.read_version().unwrap_or_default().map(u64::from_be_bytes);
    if version == !complement { version } else { 0 }
}

/// Returns `None` if the format file does not exist.
fn load_format(directory: &impl Directory) -> Result<Option<u32>, StoreError> {
    let format_path = directory.get_path().join(FORMAT_FILE);
    match directory.read_format().map(|text| text.trim().parse()) {
        Ok(Ok(format @ 1..=FORMAT)) => Ok(Some(format)),
        Ok(Ok(newer)) if newer > FORMAT => Err(StoreError::Newer(directory.get_path().to_owned(), newer)),
        Ok(_) => Err(StoreError::Damaged(format_path, "it holds no format number".to_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(StoreError::Io(format_path, error)),
    }
}
