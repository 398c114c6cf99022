//! The encoding of one 512-byte sector of the log file.
//!
//! A device writes a sector atomically, so after a power loss each sector is valid, with its old or its new content. A
//! sector that fails its checksum is therefore damage, and never the result of an interrupted write.

use std::io;

use xxhash_rust::xxh3::xxh3_64;

pub(super) const SECTOR_SIZE: usize = 512;
/// The bytes of data in a sector. Zeros follow them, up to the sync number.
pub(super) const PAYLOAD_SIZE: usize = 456;
const SYNC_NUMBER_OFFSET: usize = SECTOR_SIZE - 16;
const CHECKSUM_OFFSET: usize = SECTOR_SIZE - 8;

pub(super) type Sector = [u8; SECTOR_SIZE];

/// `index` is the sector's position in the file, and `sync_number` identifies the sync that will follow the write.
pub(super) fn encode_sector(index: u64, sync_number: u64, payload: &[u8]) -> Sector {
    let mut sector = [0; SECTOR_SIZE];
    sector[..payload.len()].copy_from_slice(payload);
    sector[SYNC_NUMBER_OFFSET..CHECKSUM_OFFSET].copy_from_slice(&sync_number.to_le_bytes());
    let checksum = compute_checksum(index, &sector);
    sector[CHECKSUM_OFFSET..].copy_from_slice(&checksum);
    sector
}

/// Returns the payload. A sector of zeros has never been written, and is valid.
pub(super) fn decode_sector(index: u64, sector: &Sector) -> io::Result<&[u8]> {
    if sector[CHECKSUM_OFFSET..] == compute_checksum(index, sector) || *sector == [0; SECTOR_SIZE] {
        return Ok(&sector[..PAYLOAD_SIZE]);
    }
    let offset = index * SECTOR_SIZE as u64;
    Err(io::Error::new(io::ErrorKind::InvalidData, format!("the sector at offset {offset} fails its checksum")))
}

/// Does not verify the checksum.
pub(super) fn get_sync_number(sector: &Sector) -> u64 {
    u64::from_le_bytes(*sector[..CHECKSUM_OFFSET].last_chunk().expect("a sector is longer than its trailer"))
}

/// With `index` in it, a sector is invalid at any other position.
fn compute_checksum(index: u64, sector: &Sector) -> [u8; 8] {
    (xxh3_64(&sector[..CHECKSUM_OFFSET]) ^ index).to_le_bytes()
}
