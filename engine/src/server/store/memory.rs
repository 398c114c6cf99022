//! A log that lasts as long as its process.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use crate::host::{Host, HostError};
use crate::log::{Count, Entry, Index};
use crate::store::{Bounds, SharedBounds, collect_bounded};
use crate::time::Wall;
use crate::wire::message;

/// For tests and benchmarks. A restart loses the log and the node's membership with it.
#[derive(Clone, Default)]
pub struct MemoryHost(Arc<Shared>);

#[derive(Default)]
struct Shared {
    contents: Mutex<Contents>,
    /// It changes only while `contents` is locked.
    bounds: SharedBounds,
}

#[derive(Default)]
struct Contents {
    log: Vec<Entry>,
    state: Option<Bytes>,
}

impl Contents {
    fn iterate_from(&self, bounds: Bounds, from: Index) -> impl Iterator<Item = &Entry> + use<'_> {
        self.log.iter().skip(from.0.saturating_sub(bounds.first_index.0) as usize)
    }
}

impl MemoryHost {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Host for MemoryHost {
    fn count(&self) -> Count {
        self.0.bounds.get().count
    }

    fn get_first_index(&self) -> Index {
        self.0.bounds.get().first_index
    }

    async fn set_first_index(&self, index: Index) -> Result<(), HostError> {
        let _guard = self.contents();
        self.0.bounds.get().with_first_index(index).map(|bounds| self.0.bounds.set(bounds))
    }

    async fn grown_past(&self, count: Count) {
        self.0.bounds.wait_for_count_above(count).await;
    }

    async fn read(&self, from: Index, limit: usize) -> Result<Vec<Entry>, HostError> {
        let (contents, bounds) = (self.contents(), self.0.bounds.get());
        collect_bounded(contents.iterate_from(bounds, from).take(bounds.clamp_read_limit(from, limit)).cloned().map(Ok))
    }

    async fn append(&self, at: Index, entries: Vec<Entry>) -> Result<(), HostError> {
        let (mut contents, bounds) = (self.contents(), self.0.bounds.get());
        let split = bounds.split_append(at, &entries)?;
        let stored = contents.iterate_from(bounds, split.overlap_index);
        if let Some(offset) = stored.zip(split.overlapping).position(|(stored, entry)| stored.json != entry.json) {
            return Err(HostError::Conflict(split.overlap_index + offset as u64));
        }
        contents.log.extend_from_slice(split.new);
        self.0.bounds.set(Bounds { count: bounds.count + split.new.len() as u64, ..bounds });
        Ok(())
    }

    async fn load_state(&self) -> Result<Option<Bytes>, HostError> {
        Ok(self.contents().state.clone())
    }

    async fn save_state(&self, state: Bytes) -> Result<(), HostError> {
        self.contents().state = Some(state);
        Ok(())
    }

    fn compose(&self, payload: &[u8], delayed_read: u64, now: Wall) -> Entry {
        message::sequenced(payload, delayed_read, now)
    }
}
