//! A file of pages, each stored in checksummed sectors, that stays consistent with the device after a failed sync.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use super::File;
use super::sector::{PAYLOAD_SIZE, SECTOR_SIZE, decode_sector, encode_sector, get_sync_number};

/// redb's page size.
pub(super) const PAGE_SIZE: usize = 4096;
/// No two pages share a sector, so a write never has to read.
const SECTORS_PER_PAGE: usize = PAGE_SIZE.div_ceil(PAYLOAD_SIZE);
const ENCODED_PAGE_SIZE: usize = SECTORS_PER_PAGE * SECTOR_SIZE;
/// Bounds the buffer of one system call.
const MAX_PAGES_PER_CALL: usize = 64;
pub(super) const MAX_BYTES_PER_CALL: usize = MAX_PAGES_PER_CALL * PAGE_SIZE;

/// Offsets and lengths count the bytes of pages, not of their encoding. Offsets and the file's length are multiples of
/// [`PAGE_SIZE`].
pub(super) struct SectorFile {
    file: Box<dyn File>,
    /// The number of the next sync, or `None` after a failed sync, which only reopening repairs. Writes and syncs hold
    /// the lock, so that no write carries the number of a completed sync.
    sync_number: Mutex<Option<u64>>,
}

impl SectorFile {
    /// Makes all that reads of `file` return durable.
    ///
    /// After a failed sync Linux marks the pages clean, although they were not written, and keeps them cached even if
    /// the process restarts. Syncing again does not write them. The sync number increases only when a sync succeeds, so
    /// only the sectors with the highest number can be affected, and they are written again.
    pub fn open(file: impl File) -> io::Result<Self> {
        let (sync_number, page_indexes) = find_last_written_pages(&file)?;
        let mut buffer = [0; ENCODED_PAGE_SIZE];
        for index in page_indexes {
            file.read_at(index * ENCODED_PAGE_SIZE as u64, &mut buffer)?;
            file.write_at(index * ENCODED_PAGE_SIZE as u64, &buffer)?;
        }
        file.sync()?;
        Ok(Self { file: Box::new(file), sync_number: Mutex::new(Some(sync_number + 1)) })
    }

    pub fn get_length(&self) -> io::Result<u64> {
        Ok(count_pages(self.file.get_length()?, ENCODED_PAGE_SIZE)? * PAGE_SIZE as u64)
    }

    pub fn set_length(&self, length: u64) -> io::Result<()> {
        self.file.set_length(count_pages(length, PAGE_SIZE)? * ENCODED_PAGE_SIZE as u64)
    }

    /// The error is [`io::ErrorKind::InvalidData`] if a sector is damaged.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let page_indexes = (count_pages(offset, PAGE_SIZE)?..).step_by(MAX_PAGES_PER_CALL);
        page_indexes
            .zip(buffer.chunks_mut(MAX_BYTES_PER_CALL))
            .try_for_each(|(index, chunk)| self.read_pages(index, chunk))
    }

    /// Fills the rest of the last sector with zeros.
    pub fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        let page_indexes = (count_pages(offset, PAGE_SIZE)?..).step_by(MAX_PAGES_PER_CALL);
        page_indexes.zip(data.chunks(MAX_BYTES_PER_CALL)).try_for_each(|(index, chunk)| self.write_pages(index, chunk))
    }

    pub fn sync(&self) -> io::Result<()> {
        let mut guard = self.lock_sync_number();
        let sync_number = guard.take().ok_or_else(create_failed_sync_error)?;
        self.file.sync()?;
        *guard = Some(sync_number + 1);
        Ok(())
    }

    fn read_pages(&self, page_index: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut sectors = vec![[0; SECTOR_SIZE]; count_sectors(buffer.len())];
        self.file.read_at(page_index * ENCODED_PAGE_SIZE as u64, sectors.as_flattened_mut())?;
        let payloads = buffer.chunks_mut(PAGE_SIZE).flat_map(|page| page.chunks_mut(PAYLOAD_SIZE));
        for ((index, sector), payload) in (page_index * SECTORS_PER_PAGE as u64..).zip(&sectors).zip(payloads) {
            payload.copy_from_slice(&decode_sector(index, sector)?[..payload.len()]);
        }
        Ok(())
    }

    fn write_pages(&self, page_index: u64, data: &[u8]) -> io::Result<()> {
        let guard = self.lock_sync_number();
        let sync_number = guard.ok_or_else(create_failed_sync_error)?;
        let mut sectors = Vec::with_capacity(count_sectors(data.len()));
        let payloads = data.chunks(PAGE_SIZE).flat_map(|page| page.chunks(PAYLOAD_SIZE));
        for (index, payload) in (page_index * SECTORS_PER_PAGE as u64..).zip(payloads) {
            sectors.push(encode_sector(index, sync_number, payload));
        }
        self.file.write_at(page_index * ENCODED_PAGE_SIZE as u64, sectors.as_flattened())
    }

    fn lock_sync_number(&self) -> MutexGuard<'_, Option<u64>> {
        self.sync_number.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for SectorFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SectorFile").field("sync_number", &self.sync_number).finish_non_exhaustive()
    }
}

fn create_failed_sync_error() -> io::Error {
    io::Error::other("an earlier sync failed")
}

/// Returns the highest sync number in `file`, and the indexes of the pages that have a sector with that number.
fn find_last_written_pages(file: &impl File) -> io::Result<(u64, Vec<u64>)> {
    let page_count = count_pages(file.get_length()?, ENCODED_PAGE_SIZE)?;
    let (mut highest_number, mut page_indexes) = (0, Vec::new());
    let mut buffer = vec![[0; SECTOR_SIZE]; MAX_PAGES_PER_CALL * SECTORS_PER_PAGE];
    for first_page in (0..page_count).step_by(MAX_PAGES_PER_CALL) {
        let sectors =
            &mut buffer[..(page_count - first_page).min(MAX_PAGES_PER_CALL as u64) as usize * SECTORS_PER_PAGE];
        file.read_at(first_page * ENCODED_PAGE_SIZE as u64, sectors.as_flattened_mut())?;
        for (index, sector) in (first_page * SECTORS_PER_PAGE as u64..).zip(&*sectors) {
            let (number, page_index) = (get_sync_number(sector), index / SECTORS_PER_PAGE as u64);
            // A damaged sector may be unused. It is an error only when it is read.
            if number > highest_number && decode_sector(index, sector).is_ok() {
                highest_number = number;
                page_indexes.clear();
            }
            if number > 0 && number == highest_number && page_indexes.last() != Some(&page_index) {
                page_indexes.push(page_index);
            }
        }
    }
    Ok((highest_number, page_indexes))
}

fn count_sectors(byte_count: usize) -> usize {
    byte_count / PAGE_SIZE * SECTORS_PER_PAGE + (byte_count % PAGE_SIZE).div_ceil(PAYLOAD_SIZE)
}

fn count_pages(byte_count: u64, page_size: usize) -> io::Result<u64> {
    if !byte_count.is_multiple_of(page_size as u64) {
        let message = format!("{byte_count} bytes is not a multiple of the page size, {page_size}");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(byte_count / page_size as u64)
}
