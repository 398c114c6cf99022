//! A file as Linux holds it: a page cache over the contents of a device.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::history::Time;
use crate::world::chance::Dice;

const PAGE_SIZE: usize = 4096;
/// The unit that a device writes atomically.
const SECTOR_SIZE: usize = 512;
/// The start of a redb page holds its type, counts and offsets, in which every byte has a different effect.
const PAGE_HEADER_SIZE: u64 = 64;

type Page = Arc<[u8; PAGE_SIZE]>;

/// A sparse sequence of bytes. Clones share their pages.
#[derive(Clone, Default)]
struct Image {
    length: u64,
    pages: BTreeMap<u64, Page>,
}

impl Image {
    fn get_page(&self, index: u64) -> &[u8; PAGE_SIZE] {
        self.pages.get(&index).map_or(&[0; PAGE_SIZE], |page| page)
    }

    fn get_page_mut(&mut self, index: u64) -> &mut [u8; PAGE_SIZE] {
        Arc::make_mut(self.pages.entry(index).or_insert_with(|| Arc::new([0; PAGE_SIZE])))
    }

    fn replace_page(&mut self, index: u64, page: Option<Page>) -> Option<Page> {
        match page {
            Some(page) => self.pages.insert(index, page),
            None => self.pages.remove(&index),
        }
    }
}

/// What one change to the device replaced.
struct UndoRecord {
    time: Time,
    length: u64,
    pages: Vec<(u64, Option<Page>)>,
}

#[derive(Default)]
pub struct SimFile {
    /// What reads return.
    cache: Image,
    device: Image,
    /// The pages that the next sync writes to the device.
    dirty_pages: BTreeSet<u64>,
    undo_log: VecDeque<UndoRecord>,
    /// The largest `lag` that [`SimFile::roll_back`] will be given.
    max_rollback: Duration,
}

/// Splits `length` bytes at `offset` into page indexes, each with its range in the page and in the caller's buffer.
fn split_into_pages(offset: u64, length: usize) -> impl Iterator<Item = (u64, Range<usize>, Range<usize>)> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let file_offset = offset + position as u64;
        let start = (file_offset % PAGE_SIZE as u64) as usize;
        let size = (PAGE_SIZE - start).min(length - position);
        position += size;
        (size > 0).then(|| (file_offset / PAGE_SIZE as u64, start..start + size, position - size..position))
    })
}

impl SimFile {
    pub fn new(max_rollback: Duration) -> Self {
        Self { max_rollback, ..Self::default() }
    }

    /// Returns a fully synced file with the bytes that reads return now.
    pub fn copy_cached(&self) -> Self {
        self.create_synced(self.cache.clone())
    }

    /// Returns a fully synced file with the bytes that reads would return after a sync and a cache eviction.
    pub fn copy_durable(&self) -> Self {
        self.create_synced(self.get_cache_without(&self.find_stale_pages()))
    }

    fn create_synced(&self, image: Image) -> Self {
        Self { cache: image.clone(), device: image, ..Self::new(self.max_rollback) }
    }

    /// Returns what reads would return once the clean pages among `evicted_pages` come from the device.
    fn get_cache_without(&self, evicted_pages: &BTreeSet<u64>) -> Image {
        let mut image = self.cache.clone();
        for &index in evicted_pages.difference(&self.dirty_pages) {
            image.replace_page(index, self.device.pages.get(&index).cloned());
        }
        image
    }

    pub fn get_length(&self) -> u64 {
        self.cache.length
    }

    pub fn set_length(&mut self, length: u64) {
        let removed = self.cache.pages.split_off(&length.div_ceil(PAGE_SIZE as u64));
        self.dirty_pages.extend(removed.keys());
        let (index, start) = (length / PAGE_SIZE as u64, (length % PAGE_SIZE as u64) as usize);
        if length < self.cache.length && start > 0 {
            self.cache.get_page_mut(index)[start..].fill(0);
            self.dirty_pages.insert(index);
        }
        self.cache.length = length;
    }

    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.cache.length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        for (index, in_page, in_buffer) in split_into_pages(offset, buffer.len()) {
            buffer[in_buffer].copy_from_slice(&self.cache.get_page(index)[in_page]);
        }
        Ok(())
    }

    pub fn write(&mut self, offset: u64, data: &[u8]) {
        for (index, in_page, in_data) in split_into_pages(offset, data.len()) {
            self.cache.get_page_mut(index)[in_page].copy_from_slice(&data[in_data]);
            self.dirty_pages.insert(index);
        }
        self.cache.length = self.cache.length.max(offset + data.len() as u64);
    }

    pub fn sync(&mut self, now: Time) {
        let dirty_pages = std::mem::take(&mut self.dirty_pages).into_iter();
        let pages = dirty_pages.map(|index| (index, self.cache.pages.get(&index).cloned())).collect();
        self.write_to_device(now, self.cache.length, pages);
    }

    fn write_to_device(&mut self, now: Time, length: u64, mut pages: Vec<(u64, Option<Page>)>) {
        for (index, page) in &mut pages {
            *page = self.device.replace_page(*index, page.take());
        }
        let length = std::mem::replace(&mut self.device.length, length);
        self.undo_log.push_back(UndoRecord { time: now, length, pages });
        while self.undo_log.pop_front_if(|record| now - record.time >= self.max_rollback).is_some() {}
    }

    /// Marks the dirty pages clean without writing them, as Linux does when their writeback fails.
    pub fn fail_sync(&mut self) {
        self.dirty_pages.clear();
    }

    /// Returns the clean pages of the cache that differ from the device.
    fn find_stale_pages(&self) -> BTreeSet<u64> {
        let indexes = self.cache.pages.keys().chain(self.device.pages.keys()).copied();
        let is_clean =
            |index: &u64| index * (PAGE_SIZE as u64) < self.cache.length && !self.dirty_pages.contains(index);
        indexes.filter(is_clean).filter(|index| self.cache.pages.get(index) != self.device.pages.get(index)).collect()
    }

    pub fn evict_stale_pages(&mut self) {
        self.cache = self.get_cache_without(&self.find_stale_pages());
    }

    /// Loses power, and with it everything that reached the device during the last `lag`.
    pub fn roll_back(&mut self, now: Time, lag: Duration) {
        while let Some(UndoRecord { length, pages, .. }) = self.undo_log.pop_back_if(|record| now - record.time < lag) {
            self.device.length = length;
            pages.into_iter().for_each(|(index, page)| drop(self.device.replace_page(index, page)));
        }
        self.dirty_pages.clear();
        self.cache = self.device.clone();
    }

    /// Loses power during a sync: a random subset of the dirty sectors reaches the device.
    pub fn tear_sync(&mut self, now: Time, rng: &mut Dice) {
        // A write that lacks a single sector is the hardest to detect, so the share that is stored varies widely.
        let percent_stored = [20, 50, 90, 98][rng.place(4)];
        let length = if rng.below(100) < percent_stored { self.cache.length } else { self.device.length };
        let mut pages = Vec::new();
        for &index in self.dirty_pages.range(..length.div_ceil(PAGE_SIZE as u64)) {
            let mut page = *self.device.get_page(index);
            let cached_sectors = self.cache.get_page(index).chunks(SECTOR_SIZE);
            for (sector, cached) in page.chunks_mut(SECTOR_SIZE).zip(cached_sectors) {
                if rng.below(100) < percent_stored {
                    sector.copy_from_slice(cached);
                }
            }
            pages.push((index, Some(Arc::new(page))));
        }
        let truncated_pages = self.device.pages.range(length.div_ceil(PAGE_SIZE as u64)..);
        pages.extend(truncated_pages.map(|(&index, _)| (index, None)));
        self.write_to_device(now, length, pages);
        self.roll_back(now, Duration::ZERO);
    }

    /// Flips a bit among the `length` bytes at `start` on the device, and returns the offset of its byte. Its page is
    /// evicted from the cache unless it is dirty.
    pub fn flip_bit(&mut self, now: Time, start: u64, length: u64, rng: &mut Dice) -> u64 {
        let length = if rng.below(2) == 0 { length.min(PAGE_HEADER_SIZE) } else { length };
        let offset = start + rng.below(length);
        let index = offset / PAGE_SIZE as u64;
        let mut page = *self.device.get_page(index);
        page[offset as usize % PAGE_SIZE] ^= 1 << rng.below(8);
        self.write_to_device(now, self.device.length, vec![(index, Some(Arc::new(page)))]);
        self.cache = self.get_cache_without(&BTreeSet::from([index]));
        offset
    }
}
