//! The messages, the first index and the last large state, in redb. Every call blocks, and every commit is synced.

use std::ops::Bound;

use bytes::Bytes;
use redb::{
    Database, Error, ReadableDatabase, ReadableTable, ReadableTableMetadata, StorageBackend, StorageError,
    TableDefinition, TableHandle, WriteTransaction,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::bounds::SplitAppend;
use super::state_slots::SavedState;
use super::{Bounds, collect_bounded};
use crate::host::HostError;
use crate::log::{Count, Entry, Index};

/// A checksum, the JSON and the block metadata. The checksum also detects an intact page that is out of date.
type Row<'a> = (u64, &'a [u8], Option<&'a [u8]>);

const MESSAGES: TableDefinition<u64, Row> = TableDefinition::new("messages");
const STATE: TableDefinition<(), &[u8]> = TableDefinition::new("state");
/// Format 1 lacks this table. A missing key means 0.
const COUNTERS: TableDefinition<&str, u64> = TableDefinition::new("counters");
const FIRST_INDEX_KEY: &str = "first_index";
/// The save count of the state in [`STATE`].
const SAVE_COUNT_KEY: &str = "save_count";

/// Reads are mostly of the tail, and the system caches the rest.
const CACHE_BYTES: usize = 8 << 20;

pub(super) struct Tables(Database);

/// The changes of one commit.
pub(super) struct Transaction<'a> {
    database: &'a Database,
    /// `None` until the first write, so that a commit without one costs nothing.
    inner: Option<WriteTransaction>,
    /// The bounds after the changes.
    bounds: &'a mut Bounds,
    has_changes: bool,
}

/// The outer error is a failure of the database. The inner one rejects the write, which then changes nothing.
type WriteResult = Result<Result<(), HostError>, Error>;

impl Tables {
    /// Verifies every page, which takes time in proportion to the file.
    pub fn open(backend: impl StorageBackend, must_exist: bool) -> Result<Self, Error> {
        if !has_magic_number(&backend)? {
            if must_exist {
                return Err(Error::Corrupted("it holds no database".to_owned()));
            }
            // redb creates a database only in an empty file, so it would reject one whose creation was interrupted.
            backend.set_len(0).map_err(StorageError::from)?;
        }
        let mut builder = Database::builder();
        builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
        let tables = Self(builder.create_with_backend(backend)?);
        if !tables.0.begin_read()?.list_tables()?.any(|table| table.name() == COUNTERS.name()) {
            tables.create_schema(must_exist)?;
        }
        Ok(tables)
    }

    /// Creates the tables of a new database, or those that format 1 lacks.
    fn create_schema(&self, must_exist: bool) -> Result<(), Error> {
        if must_exist {
            self.0.begin_read()?.open_table(MESSAGES)?;
        }
        let transaction = self.0.begin_write()?;
        transaction.open_table(MESSAGES)?;
        transaction.open_table(STATE)?;
        transaction.open_table(COUNTERS)?;
        Ok(transaction.commit()?)
    }

    pub fn read_bounds(&self) -> Result<Bounds, Error> {
        let transaction = self.0.begin_read()?;
        let first_index = transaction.open_table(COUNTERS)?.get(FIRST_INDEX_KEY)?.map_or(0, |row| row.value());
        let count = Count(first_index + transaction.open_table(MESSAGES)?.len()?);
        Ok(Bounds { first_index: Index(first_index), count })
    }

    pub fn read_messages(&self, from: Index, limit: usize) -> Result<Vec<Entry>, Error> {
        let table = self.0.begin_read()?.open_table(MESSAGES)?;
        collect_bounded((from.0..).zip(table.range(from.0..)?).take(limit).map(|(index, row)| {
            let (_, row) = row?;
            let (checksum, json, metadata) = row.value();
            if checksum != compute_checksum(index, json, metadata) {
                return Err(Error::Corrupted(format!("message {index} fails its checksum")));
            }
            Ok(Entry { json: Bytes::copy_from_slice(json), metadata: metadata.map(Bytes::copy_from_slice) })
        }))
    }

    pub fn read_state(&self) -> Result<Option<SavedState>, Error> {
        let transaction = self.0.begin_read()?;
        let save_count = transaction.open_table(COUNTERS)?.get(SAVE_COUNT_KEY)?.map_or(0, |row| row.value());
        let table = transaction.open_table(STATE)?;
        Ok(table.get(())?.map(|row| SavedState { save_count, state: Bytes::copy_from_slice(row.value()) }))
    }

    pub fn begin_transaction<'a>(&'a self, bounds: &'a mut Bounds) -> Transaction<'a> {
        Transaction { database: &self.0, inner: None, bounds, has_changes: false }
    }
}

impl Transaction<'_> {
    pub fn append_messages(&mut self, at: Index, entries: &[Entry]) -> WriteResult {
        let SplitAppend { overlap_index, overlapping, new } = match self.bounds.split_append(at, entries) {
            Ok(split) => split,
            Err(error) => return Ok(Err(error)),
        };
        let count = self.bounds.count;
        let mut table = self.get_or_begin_inner()?.open_table(MESSAGES)?;
        for (index, entry) in (overlap_index.0..).zip(overlapping) {
            if table.get(index)?.is_none_or(|row| row.value().1 != entry.json) {
                return Ok(Err(HostError::Conflict(Index(index))));
            }
        }
        let mut end = table.upper_bound_mut(Bound::<u64>::Unbounded)?;
        for (index, Entry { json, metadata }) in (count.0..).zip(new) {
            let metadata = metadata.as_deref();
            end.insert_before(index, (compute_checksum(index, json, metadata), &json[..], metadata))?;
        }
        end.close()?;
        drop(table);
        self.bounds.count = count + new.len() as u64;
        self.has_changes |= !new.is_empty();
        Ok(Ok(()))
    }

    pub fn set_first_index(&mut self, index: Index) -> WriteResult {
        let result = self.bounds.with_first_index(index).map(|bounds| *self.bounds = bounds);
        if result.is_ok() {
            self.set_counter(FIRST_INDEX_KEY, index.0)?;
        }
        Ok(result)
    }

    pub fn save_state(&mut self, save_count: u64, state: &[u8]) -> Result<(), Error> {
        self.get_or_begin_inner()?.open_table(STATE)?.insert((), state)?;
        self.set_counter(SAVE_COUNT_KEY, save_count)
    }

    /// Returns whether it committed, and so synced the file.
    pub fn commit_if_changed(self) -> Result<bool, Error> {
        let Some(inner) = self.inner.filter(|_| self.has_changes) else { return Ok(false) };
        inner.commit()?;
        Ok(true)
    }

    fn set_counter(&mut self, key: &str, value: u64) -> Result<(), Error> {
        self.get_or_begin_inner()?.open_table(COUNTERS)?.insert(key, value)?;
        self.has_changes = true;
        Ok(())
    }

    fn get_or_begin_inner(&mut self) -> Result<&WriteTransaction, Error> {
        let inner = self.inner.take().map_or_else(|| self.database.begin_write(), Ok)?;
        Ok(self.inner.insert(inner))
    }
}

/// redb writes the magic number at offset 0 as the last step of creating a database.
fn has_magic_number(backend: &impl StorageBackend) -> Result<bool, StorageError> {
    let mut prefix = [0; 8];
    if backend.len()? > 0 {
        backend.read(0, &mut prefix)?;
    }
    Ok(prefix != [0; 8])
}

fn compute_checksum(index: u64, json: &[u8], metadata: Option<&[u8]>) -> u64 {
    let json_checksum = xxh3_64_with_seed(json, index);
    metadata.map_or(json_checksum, |metadata| xxh3_64_with_seed(metadata, json_checksum))
}
