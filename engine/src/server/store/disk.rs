//! The durable log, with its blocking calls on other threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::directory::LockedDirectory;
use super::writer::Writer;
use crate::host::{Host, HostError};
use crate::log::{Count, Entry, Index};
use crate::server::runtime::off_thread;
use crate::store::{Store, StoreError, Write};
use crate::time::Wall;
use crate::wire::message;

/// A log in a data directory, which only one process may have open.
///
/// After a failed write, such as on a full disk, it reopens the file and carries on once writes succeed.
#[derive(Clone)]
pub struct DiskHost {
    path: Arc<PathBuf>,
    store: Arc<Store<LockedDirectory>>,
    writer: Writer,
    finality: Option<Arc<dyn Fn(Count) -> Count + Send + Sync>>,
}

impl DiskHost {
    /// Creates or upgrades the directory if necessary, and verifies the whole log. This blocks.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let store = Arc::new(Store::open(LockedDirectory::acquire_lock(path)?)?);
        let writer = Writer::spawn(Arc::clone(&store)).map_err(|error| StoreError::Io(path.to_owned(), error))?;
        Ok(Self { path: Arc::new(path.to_owned()), store, writer, finality: None })
    }

    /// Decides finality in place of the default, which is that a majority of the listed nodes has a message on
    /// disk. The hook is given that count, and must answer from memory.
    #[must_use]
    pub fn with_finality(self, finalized: impl Fn(Count) -> Count + Send + Sync + 'static) -> Self {
        Self { finality: Some(Arc::new(finalized)), ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Finishes the writes that were asked for, closes the log and frees the directory, for every clone.
    pub async fn close(&self) {
        self.writer.close_store().await;
    }
}

impl Host for DiskHost {
    fn count(&self) -> Count {
        self.store.get_count()
    }

    fn get_first_index(&self) -> Index {
        self.store.get_first_index()
    }

    async fn set_first_index(&self, index: Index) -> Result<(), HostError> {
        self.writer.submit_write(Write::SetFirstIndex(index)).await
    }

    async fn grown_past(&self, count: Count) {
        self.store.wait_for_count_above(count).await;
    }

    async fn read(&self, from: Index, limit: usize) -> Result<Vec<Entry>, HostError> {
        if limit == 0 || !self.count().contains(from) {
            return Ok(Vec::new());
        }
        let store = Arc::clone(&self.store);
        off_thread(move || store.read(from, limit)).await
    }

    async fn append(&self, at: Index, entries: Vec<Entry>) -> Result<(), HostError> {
        self.writer.submit_write(Write::Append(at, entries)).await
    }

    async fn load_state(&self) -> Result<Option<Bytes>, HostError> {
        self.writer.load_state().await
    }

    async fn save_state(&self, state: Bytes) -> Result<(), HostError> {
        self.writer.submit_write(Write::SaveState(state)).await
    }

    fn compose(&self, payload: &[u8], delayed_read: u64, now: Wall) -> Entry {
        message::sequenced(payload, delayed_read, now)
    }

    fn finalized(&self, stored_by_majority: Count) -> Count {
        self.finality.as_ref().map_or(stored_by_majority, |finalized| finalized(stored_by_majority))
    }
}
