//! The store of `baton-node` on a simulated file, for plans with `store = "real"`.
//!
//! The subject reads and writes the real store. The node's [`Disk`](super::Disk) still lists the messages that the
//! history has been told of, and is corrected from the directory whenever the two can differ.

mod directory;
mod faults;
mod file;
mod lifecycle;
mod open_store;
#[cfg(test)]
mod tests;

use std::time::Duration;

use baton_engine::host::HostError;
use baton_engine::log::{Count, Entry, Index};
use baton_engine::store::Write;
use bytes::Bytes;

use self::directory::SimDirectory;
use self::file::SimFile;
pub use self::lifecycle::attach_real_store;
use self::open_store::{OpenStore, StoreContents};
use super::Pid;
use super::write::WriteRequest;
use crate::history::{NodeId, Target};
use crate::world::state::World;

pub struct RealStore {
    directory: SimDirectory,
    /// The store, and the `life` of the process that opened it. It may outlast that process until the next open.
    open_store: Option<(u32, OpenStore)>,
    /// The largest `lag` of the plan's `disk-loss` and `restore-disk` steps.
    max_rollback: Duration,
    /// Whether a flipped bit may still be in data that the store uses.
    is_monitored: bool,
}

impl RealStore {
    pub fn new(max_rollback: Duration) -> Self {
        Self { directory: SimDirectory::new(max_rollback), open_store: None, max_rollback, is_monitored: false }
    }

    pub fn create_empty(&self) -> Self {
        Self::new(self.max_rollback)
    }

    /// Returns the count of the store that the process `life` has open.
    pub fn get_count(&self, life: u32) -> Option<Count> {
        self.open_store.as_ref().filter(|(owner, _)| *owner == life).map(|(_, store)| store.get_count())
    }

    /// Fills an empty directory, as an earlier process would have.
    pub fn preload(&self, entries: &[Entry], state: Option<&Bytes>) {
        let store = OpenStore::open(&self.directory).expect("an empty directory without faults opens");
        let writes = [Some(Write::Append(Index(0), entries.to_vec())), state.cloned().map(Write::SaveState)];
        for write in writes.into_iter().flatten() {
            store.commit_write(write).expect("a directory without faults accepts writes");
        }
        store.close();
    }
}

impl World {
    fn get_real_store(&mut self, node: NodeId) -> &mut RealStore {
        self.node_mut(node).disk.real_store.as_mut().expect("the node has the real store")
    }

    /// Runs the engine's code on the directory of `node`, under the disk faults in force. A panic is attributed to `node`.
    fn access_directory<T>(&mut self, node: NodeId, operation: impl FnOnce(&SimDirectory) -> T) -> T {
        let (directory, has_sync_failure) = (self.get_real_store(node).directory.clone(), self.has_sync_failure(node));
        let open_count = {
            let mut state = directory.lock_state();
            (state.now, state.fault_state) = (self.now(), self.node(node).disk.fault_state);
            state.fails_next_sync = has_sync_failure;
            state.open_count
        };
        let caller = self.watchdog.current.replace(node);
        let result = operation(&directory);
        self.watchdog.current = caller;

        let mut state = directory.lock_state();
        let has_sync_failed = has_sync_failure && !state.fails_next_sync;
        let has_reopened = state.open_count != open_count && state.fault_state.allows_writes() && !has_sync_failed;
        let failure = state.failure.take();
        drop(state);
        if has_sync_failed {
            self.record_sync_failure(node);
            self.schedule_cache_eviction(node);
        }
        if let Some(cause) = failure {
            self.remark(Target::Node(node), || format!("the store closes its file: {cause}"));
        }
        if has_reopened {
            self.reconcile_with_directory(node);
        }
        result
    }

    fn access_store<T>(
        &mut self,
        pid: Pid,
        operation: impl FnOnce(&OpenStore) -> Result<T, HostError>,
    ) -> Result<T, HostError> {
        let open_store = self.get_real_store(pid.node).open_store.take_if(|(life, _)| *life == pid.life);
        let (life, store) = open_store.ok_or_else(|| HostError::Storage("the log is closed".to_owned()))?;
        let (result, store) = self.access_directory(pid.node, |_| (operation(&store), store));
        self.get_real_store(pid.node).open_store = Some((life, store));
        result
    }

    /// Tells the history what a process that starts now could read, and updates the node's impairment.
    fn reconcile_with_directory(&mut self, node: NodeId) {
        let copy = self.get_real_store(node).directory.copy_with(SimFile::copy_cached);
        let StoreContents { entries, state, .. } = StoreContents::read_from(&copy);
        self.replace_log(node, entries);
        self.node_mut(node).disk.replace_state(state);
        if self.get_real_store(node).is_monitored {
            self.check_damage(node);
        }
    }

    pub(super) fn read_real_log(&mut self, pid: Pid, from: Index, limit: usize) -> Result<Vec<Entry>, HostError> {
        let entries = self.access_store(pid, |store| store.read(from, limit))?;
        // A message that the store returns altered must reach the checkers, even if the subject does not spread it.
        let log = self.node(pid.node).disk.log();
        if log.iter().skip(from.0 as usize).zip(&entries).any(|(kept, entry)| kept.entry.json != entry.json) {
            let mut altered_log: Vec<_> = log.iter().map(|kept| kept.entry.clone()).collect();
            altered_log.iter_mut().skip(from.0 as usize).zip(&entries).for_each(|(old, new)| old.clone_from(new));
            self.replace_log(pid.node, altered_log);
        }
        Ok(entries)
    }

    pub(super) fn load_real_state(&mut self, pid: Pid) -> Result<Option<Bytes>, HostError> {
        self.access_store(pid, |store| store.load_state())
    }

    pub(super) fn write_real_store(&mut self, pid: Pid, request: WriteRequest) -> Result<(), HostError> {
        let previous_count = self.get_real_store(pid.node).get_count(pid.life).unwrap_or_default();
        self.access_store(pid, |store| apply_request(store, &request))?;
        match request {
            WriteRequest::Append(at, entries) => {
                // A log that is reported only up to an unreadable message stays at that length.
                let count = self.node(pid.node).disk.count();
                match count.0.checked_sub(at.0).filter(|_| count >= previous_count) {
                    Some(overlap) => self.record_stored(pid.node, entries.into_iter().skip(overlap as usize)),
                    None => self.notify_log_watchers(pid.node),
                }
            }
            WriteRequest::SaveState(state) => self.node_mut(pid.node).disk.replace_state(Some(state)),
        }
        Ok(())
    }

    pub(super) fn copy_real_directory(&mut self, from: NodeId, to: NodeId) {
        self.get_real_store(to).directory = self.get_real_store(from).directory.copy_with(SimFile::copy_cached);
        self.reconcile_with_directory(to);
        if self.get_real_store(from).is_monitored {
            self.monitor_damage(to);
        }
    }
}

fn apply_request(store: &OpenStore, request: &WriteRequest) -> Result<(), HostError> {
    store.commit_write(match request {
        WriteRequest::Append(at, entries) => Write::Append(*at, entries.clone()),
        WriteRequest::SaveState(state) => Write::SaveState(state.clone()),
    })
}
