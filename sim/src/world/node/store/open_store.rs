//! The engine's store, open on a simulated directory.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use baton_engine::log::{Entry, Index};
use baton_engine::store::{Store, StoreError};
use bytes::Bytes;

use super::directory::{DirectoryHandle, ReadRecording, SimDirectory};

/// Dropping it is a crash: nothing more is written to the directory.
pub struct OpenStore {
    /// `None` only while it is being dropped.
    store: Option<Store<DirectoryHandle>>,
    directory: SimDirectory,
}

impl OpenStore {
    pub fn open(directory: &SimDirectory) -> Result<Self, StoreError> {
        Ok(Self { store: Some(Store::open(directory.create_handle())?), directory: directory.clone() })
    }
}

impl Deref for OpenStore {
    type Target = Store<DirectoryHandle>;

    fn deref(&self) -> &Self::Target {
        self.store.as_ref().expect("the store is taken only by drop")
    }
}

impl Drop for OpenStore {
    /// redb's destructor attempts a commit, which a killed process never does, so a panic in it is not a finding. While
    /// unwinding, such a panic would abort the simulator, so the store is leaked.
    fn drop(&mut self) {
        self.directory.invalidate_handles();
        let store = self.store.take();
        if thread::panicking() {
            std::mem::forget(store);
        } else {
            drop(catch_unwind(AssertUnwindSafe(|| drop(store))));
        }
    }
}

/// What a process that starts on a directory can read from it.
#[derive(Default)]
pub struct StoreContents {
    /// The messages before the first unreadable one. It is empty if the store does not open.
    pub entries: Vec<Entry>,
    pub state: Option<Bytes>,
    /// Whether the store opened and every read succeeded.
    pub is_complete: bool,
    /// The offset and length of each page that the store read. If it opened, those are all the pages in use.
    pub used_ranges: BTreeSet<(u64, u64)>,
}

impl StoreContents {
    /// Opening a store writes to it, so `copy` must not be a directory that a node uses. A panic counts as a failed
    /// read here; it is a finding only if a node encounters it.
    pub fn read_from(copy: &SimDirectory) -> Self {
        let mut contents = Self::default();
        copy.lock_state().read_recording = ReadRecording::AfterNextSync;
        let result = catch_unwind(AssertUnwindSafe(|| contents.read_tables(&OpenStore::open(copy).ok()?)));
        contents.is_complete = matches!(result, Ok(Some(())));
        if let ReadRecording::Active(ranges) = std::mem::take(&mut copy.lock_state().read_recording) {
            contents.used_ranges = ranges;
        }
        contents
    }

    fn read_tables(&mut self, store: &OpenStore) -> Option<()> {
        self.state = store.load_state().ok()?;
        let mut limit = usize::MAX;
        while (self.entries.len() as u64) < store.get_count().0 {
            match store.read(Index(self.entries.len() as u64), limit) {
                Ok(entries) if !entries.is_empty() => self.entries.extend(entries),
                _ if limit > 1 => limit = 1,
                _ => return None,
            }
        }
        Some(())
    }
}
