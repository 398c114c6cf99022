//! The part of the log file that redb uses: all that follows the state slots.
//!
//! On a plain file, redb verifies pages only on opening, may panic on one that is damaged later, and takes damage to
//! its last commit for a torn write and reverts that commit. Here damage is an I/O error, which redb returns.

use std::io;
use std::sync::Arc;

use redb::{BackendError, StorageBackend};

use super::sector_file::{PAGE_SIZE, SectorFile};
use super::state_slots::SLOTS_SIZE;

#[derive(Debug)]
pub(super) struct Backend(pub Arc<SectorFile>);

impl StorageBackend for Backend {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.get_length()?.saturating_sub(SLOTS_SIZE))
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), BackendError> {
        Ok(self.0.read_at(SLOTS_SIZE + offset, buffer)?)
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        Ok(self.0.set_length(SLOTS_SIZE + length)?)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(self.0.sync()?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        // A partial page is padded with zeros. redb writes only one: its header, which is alone in page 0.
        if offset > 0 && !data.len().is_multiple_of(PAGE_SIZE) {
            let message = format!("the write of {} bytes at offset {offset} ends inside a page", data.len());
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message).into());
        }
        Ok(self.0.write_at(SLOTS_SIZE + offset, data)?)
    }
}
