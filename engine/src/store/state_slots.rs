//! Two slots at the start of the log file that hold small saved states, for a fraction of the cost of a redb commit.
//!
//! Saves alternate between the slots, so a torn write leaves the previous state intact. A slot is the record's
//! checksum, then the record: the save count, the state's length and the state. If its sectors are valid and its
//! checksum is not, its write was torn or never began.

use std::io;

use bytes::{Buf, BufMut, Bytes};
use xxhash_rust::xxh3::xxh3_64;

use super::sector_file::{PAGE_SIZE, SectorFile};

const SLOT_COUNT: u64 = 2;
const SLOT_SIZE: usize = 16 * PAGE_SIZE;
const CHECKSUM_SIZE: usize = 8;
const HEADER_SIZE: usize = CHECKSUM_SIZE + 16;
pub(super) const SLOTS_SIZE: u64 = SLOT_COUNT * SLOT_SIZE as u64;
pub(super) const MAX_SLOT_STATE_SIZE: usize = SLOT_SIZE - HEADER_SIZE;

pub(super) struct SavedState {
    /// How many saves there have been, including this one. It is 0 for a state from format 1.
    pub save_count: u64,
    pub state: Bytes,
}

/// Does not sync. The previous save must be synced, and `state` must not exceed [`MAX_SLOT_STATE_SIZE`].
pub(super) fn write_slot(file: &SectorFile, save_count: u64, state: &[u8]) -> io::Result<()> {
    let mut slot = Vec::with_capacity(HEADER_SIZE + state.len());
    slot.put_bytes(0, CHECKSUM_SIZE);
    slot.put_u64_le(save_count);
    slot.put_u64_le(state.len() as u64);
    slot.put_slice(state);
    let (checksum, record) = slot.split_at_mut(CHECKSUM_SIZE);
    checksum.copy_from_slice(&xxh3_64(record).to_le_bytes());
    file.write_at(save_count % SLOT_COUNT * SLOT_SIZE as u64, &slot)
}

/// Damage to either slot is an error, because it may be the newer one.
pub(super) fn read_newest_slot(file: &SectorFile) -> io::Result<Option<SavedState>> {
    let slots = (0..SLOT_COUNT).map(|index| read_slot(file, index * SLOT_SIZE as u64));
    Ok(slots.collect::<io::Result<Vec<_>>>()?.into_iter().flatten().max_by_key(|saved| saved.save_count))
}

fn read_slot(file: &SectorFile, offset: u64) -> io::Result<Option<SavedState>> {
    let mut header = [0; HEADER_SIZE];
    file.read_at(offset, &mut header)?;
    let mut fields = &header[..];
    let (checksum, save_count, length) = (fields.get_u64_le(), fields.get_u64_le(), fields.get_u64_le());
    let mut slot = vec![0; HEADER_SIZE + length.min(MAX_SLOT_STATE_SIZE as u64) as usize];
    file.read_at(offset, &mut slot)?;
    let is_complete = checksum == xxh3_64(&slot[CHECKSUM_SIZE..]);
    Ok(is_complete.then(|| SavedState { save_count, state: Bytes::from(slot).slice(HEADER_SIZE..) }))
}
