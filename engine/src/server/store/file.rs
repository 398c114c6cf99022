//! A file of a data directory on the file system.

use std::os::unix::fs::FileExt;
use std::{fs, io};

use crate::store::File;

pub(super) struct DiskFile(pub fs::File);

impl File for DiskFile {
    fn get_length(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn set_length(&self, length: u64) -> io::Result<()> {
        self.0.set_len(length)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read_exact_at(buffer, offset)
    }

    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.0.write_all_at(data, offset)
    }

    fn sync(&self) -> io::Result<()> {
        let result = self.0.sync_data();
        // The file system's own state for the failed pages may be stale too, so it is safest to read the device again.
        // Eviction is only advisory; the store rewrites the pages that stay cached.
        #[cfg(target_os = "linux")]
        if result.is_err() {
            rustix::fs::fadvise(&self.0, 0, None, rustix::fs::Advice::DontNeed).ok();
        }
        result
    }
}
