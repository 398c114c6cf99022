//! The open log file. Its state slots and its tables share one file, so that one sync covers both.

use std::sync::Arc;

use bytes::Bytes;
use redb::Error;

use super::backend::Backend;
use super::sector_file::SectorFile;
use super::state_slots::{MAX_SLOT_STATE_SIZE, SavedState, read_newest_slot, write_slot};
use super::tables::Tables;
use super::{Bounds, Write};
use crate::host::HostError;
use crate::log::{Entry, Index};

pub(super) struct LogFile {
    tables: Tables,
    sectors: Arc<SectorFile>,
}

/// How far the file has advanced.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub bounds: Bounds,
    pub save_count: u64,
}

impl Summary {
    /// Every commit increases it. In format 1 it was the message count.
    pub fn get_version(self) -> u64 {
        self.bounds.count.0 + self.save_count
    }
}

impl LogFile {
    /// Verifies all that is in use, which takes time in proportion to the file.
    pub fn open(sectors: Arc<SectorFile>, must_exist: bool) -> Result<(Self, Summary), Error> {
        let file = Self { tables: Tables::open(Backend(Arc::clone(&sectors)), must_exist)?, sectors };
        let save_count = file.read_state()?.map_or(0, |saved| saved.save_count);
        let summary = Summary { bounds: file.tables.read_bounds()?, save_count };
        Ok((file, summary))
    }

    pub fn read_messages(&self, from: Index, limit: usize) -> Result<Vec<Entry>, Error> {
        self.tables.read_messages(from, limit)
    }

    pub fn read_state(&self) -> Result<Option<SavedState>, Error> {
        let candidates = [read_newest_slot(&self.sectors)?, self.tables.read_state()?];
        Ok(candidates.into_iter().flatten().max_by_key(|saved| saved.save_count))
    }

    /// Applies `writes` with one sync, and advances `summary`. Returns a result for each write.
    pub fn commit_writes(&self, summary: &mut Summary, writes: &[Write]) -> Result<Vec<Result<(), HostError>>, Error> {
        let mut transaction = self.tables.begin_transaction(&mut summary.bounds);
        // Only the last state is written: two would overwrite both slots before the sync.
        let mut last_state: Option<&Bytes> = None;
        let results = writes.iter().map(|write| match write {
            Write::Append(at, entries) => transaction.append_messages(*at, entries),
            Write::SetFirstIndex(index) => transaction.set_first_index(*index),
            Write::SaveState(state) => {
                last_state = Some(state);
                Ok(Ok(()))
            }
        });
        let results = results.collect::<Result<_, _>>()?;
        if let Some(state) = last_state {
            summary.save_count += 1;
            if state.len() <= MAX_SLOT_STATE_SIZE {
                write_slot(&self.sectors, summary.save_count, state)?;
            } else {
                transaction.save_state(summary.save_count, state)?;
            }
        }
        let has_synced = transaction.commit_if_changed()?;
        if last_state.is_some() && !has_synced {
            self.sectors.sync()?;
        }
        Ok(results)
    }
}
