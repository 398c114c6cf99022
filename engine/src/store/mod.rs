//! The durable log and the coordinator's state, in one file of checksummed sectors.
//!
//! [`Store`] holds the file, the transactions and the error handling. It reaches files and the clock only through
//! [`Directory`], so the server runs it on the file system and the simulator runs it on a simulated file.

mod backend;
mod bounds;
mod directory;
mod error;
mod log_file;
mod log_store;
mod migration;
mod open;
mod sector;
mod sector_file;
mod state_slots;
mod tables;

pub(crate) use bounds::{Bounds, SharedBounds};
pub use directory::{Directory, FORMAT_FILE, File, LOG_FILE, VersionRecord};
pub use error::StoreError;
pub use log_store::{Store, Write};

use crate::log::Entry;

/// One read stops once it holds this much.
const READ_BYTES: usize = 4 << 20;

/// Collects entries until the iterator ends or their total size reaches `READ_BYTES`.
pub(crate) fn collect_bounded<E>(entries: impl Iterator<Item = Result<Entry, E>>) -> Result<Vec<Entry>, E> {
    let (mut read, mut bytes) = (Vec::new(), 0);
    for entry in entries {
        let entry = entry?;
        bytes += entry.json.len() + entry.metadata.as_ref().map_or(0, |metadata| metadata.len());
        read.push(entry);
        if bytes >= READ_BYTES {
            break;
        }
    }
    Ok(read)
}
