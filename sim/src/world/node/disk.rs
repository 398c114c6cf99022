//! A data directory. It holds only what is synced: a write in progress belongs to the task that waits for it.

use std::collections::VecDeque;
use std::ops::Deref;
use std::rc::Rc;
use std::time::Duration;

use baton_engine::host::HostError;
use baton_engine::log::{Count, Entry, Index};
use bytes::Bytes;

use super::RealStore;
use super::write::WriteRequest;
use crate::history::{Event, NodeId, Time};
use crate::world::clock::nanos;
use crate::world::foreign::DirectoryContents;
use crate::world::messages::Known;
use crate::world::script::Cue;
use crate::world::state::World;

#[derive(Clone)]
pub struct Kept {
    known: Rc<Known>,
    synced: Time,
}

impl Deref for Kept {
    type Target = Known;

    #[inline]
    fn deref(&self) -> &Known {
        &self.known
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiskFaultState {
    pub slower_by: Duration,
    pub failing: bool,
    pub full: bool,
}

impl DiskFaultState {
    #[inline]
    pub fn allows_writes(self) -> bool {
        !self.failing && !self.full
    }

    #[inline]
    pub fn check_read(self) -> Result<(), HostError> {
        if self.failing { Err(HostError::Storage("input/output error".to_owned())) } else { Ok(()) }
    }

    #[inline]
    pub fn check_write(self) -> Result<(), HostError> {
        if self.full { Err(HostError::Storage("no space left on device".to_owned())) } else { self.check_read() }
    }
}

/// A step that takes effect at the node's next write or sync, if that comes before `deadline`.
#[derive(Clone, Copy)]
pub struct ArmedFault {
    pub cue: Cue,
    pub deadline: Time,
}

#[derive(Default)]
pub struct Disk {
    /// If it is present, it holds the data, and `log` and `states` mirror it for the checkers and the other routes.
    pub real_store: Option<Box<RealStore>>,
    log: Vec<Kept>,
    /// The saved states that a rollback may return to, oldest first.
    states: VecDeque<(Time, Bytes)>,
    pub fault_state: DiskFaultState,
    /// How often it has been rolled back. A write from before that never surfaces.
    pub rollbacks: u32,
    pub sync_failure: Option<ArmedFault>,
    pub torn_write: Option<ArmedFault>,
    /// The index of the last `sync-failure`, `torn-write` or `bit-flip` step that took effect on it.
    pub last_fault_step: usize,
    /// Whether a flipped bit keeps the device from yielding what the node counts as stored.
    pub is_damaged: bool,
    /// Whether it was another cluster's directory before its node first started.
    pub is_foreign: bool,
}

impl Disk {
    /// Returns an empty directory with the same kind of store.
    pub fn create_empty(&self) -> Self {
        Self { real_store: self.real_store.as_ref().map(|store| Box::new(store.create_empty())), ..Self::default() }
    }

    pub fn copy_contents(&self) -> DirectoryContents {
        DirectoryContents { entries: self.log.iter().map(|kept| kept.entry.clone()).collect(), state: self.state() }
    }

    #[inline]
    pub fn count(&self) -> Count {
        Count(self.log.len() as u64)
    }

    #[inline]
    pub fn log(&self) -> &[Kept] {
        &self.log
    }

    pub fn state(&self) -> Option<Bytes> {
        self.states.back().map(|(_, state)| state.clone())
    }

    pub fn save(&mut self, now: Time, state: Bytes, max_rollback: Duration) {
        self.states.push_back((now, state));
        while self.states.get(1).is_some_and(|&(synced, _)| now - synced >= max_rollback) {
            self.states.pop_front();
        }
    }

    /// Discards the earlier states too, which only the model needs for a rollback.
    pub(super) fn replace_state(&mut self, state: Option<Bytes>) {
        self.states.clear();
        self.states.extend(state.map(|state| (Time::ZERO, state)));
    }

    /// About how much memory it takes, besides the messages that it shares.
    pub fn bytes(&self) -> u64 {
        (self.states.iter().map(|(_, state)| state.len()).sum::<usize>() + size_of_val(self.log())) as u64
    }

    /// How many of `entries` are stored already.
    #[inline]
    pub fn overlap(&self, at: Index, entries: &[Entry]) -> Result<usize, HostError> {
        let stored = self.log.get(at.0 as usize..);
        let stored = stored.unwrap_or_else(|| panic!("appended past the end of the log: at {at} of {}", self.count()));
        match stored.iter().zip(entries).position(|(kept, entry)| kept.entry.json != entry.json) {
            Some(offset) => Err(HostError::Conflict(at + offset as u64)),
            None => Ok(stored.len().min(entries.len())),
        }
    }
}

impl World {
    /// Appends messages that do not come through the subject, such as those of the feed. The sync takes no time.
    #[inline]
    pub fn store(&mut self, node: NodeId, entries: impl IntoIterator<Item = Entry>) {
        let disk = &self.node(node).disk;
        let (pid, is_real) = (self.listening(node), disk.real_store.is_some());
        let is_torn = pid.is_some() && self.has_torn_write(node);
        if !is_real && !is_torn {
            return self.record_stored(node, entries);
        }
        // A process that is still booting has not opened its store.
        let entries: Vec<_> = entries.into_iter().collect();
        let Some(pid) = pid.filter(|_| !entries.is_empty()) else { return };
        let request = WriteRequest::Append(disk.count().next_index(), entries);
        if is_torn {
            self.start_torn_write(pid, request);
        } else {
            // The route offers the messages again if the write fails.
            drop(self.write_real_store(pid, request));
        }
    }

    /// Adds synced messages to the end of a node's log, and tells the history.
    #[inline]
    pub(super) fn record_stored(&mut self, id: NodeId, entries: impl IntoIterator<Item = Entry>) {
        let now = self.now();
        let node = &mut self.nodes[id.place()];
        let before = node.disk.count();
        node.execution.advance(now, before);
        for entry in entries {
            let known = self.catalogue.identify(entry);
            let (index, message) = (node.disk.count().next_index(), known.message);
            node.disk.log.push(Kept { known, synced: now });
            self.watchdog.note_message();
            self.history.record(now, Event::Stored { node: id, index, message });
        }
        if node.disk.count() > before {
            self.notify_log_watchers(id);
            self.broadcast(id);
        }
    }

    #[inline]
    pub(super) fn notify_log_watchers(&mut self, node: NodeId) {
        if let Some(process) = &mut self.node_mut(node).process {
            process.composing = false;
            process.log_watchers.drain(..).for_each(std::task::Waker::wake);
        }
    }

    /// Makes `entries` the node's log, and tells the history of everything from the first difference on.
    pub(super) fn replace_log(&mut self, node: NodeId, entries: Vec<Entry>) {
        let log = self.node(node).disk.log();
        let common_length = log.iter().zip(&entries).take_while(|(kept, entry)| kept.entry == **entry).count();
        if common_length < log.len() {
            self.truncate(node, Count(common_length as u64));
        }
        self.record_stored(node, entries.into_iter().skip(common_length));
    }

    /// Fills the empty directory of a node that has not started. The history learns only the message count.
    pub fn load_foreign_directory(&mut self, node: NodeId, DirectoryContents { entries, state }: &DirectoryContents) {
        let known = entries.iter().map(|entry| self.catalogue.identify(entry.clone()));
        let log = known.map(|known| Kept { known, synced: Time::ZERO }).collect();
        let disk = &mut self.node_mut(node).disk;
        (disk.log, disk.is_foreign) = (log, true);
        disk.replace_state(state.clone());
        if let Some(store) = &disk.real_store {
            store.preload(entries, state.as_ref());
        }
        self.record(Event::ForeignDirectory { node, count: Count(entries.len() as u64) });
        self.update_impairment(node);
    }

    /// Undoes what was synced during the last `lag`, or everything.
    pub fn roll_back_disk(&mut self, node: NodeId, lag: Option<Duration>) {
        let now = self.now();
        let survives = |synced: Time| lag.is_some_and(|lag| now - synced >= lag);
        if let (None, Some(application)) = (lag, &self.application) {
            application.discard_data(node);
        }
        let disk = &mut self.node_mut(node).disk;
        disk.rollbacks += 1;
        if disk.real_store.is_some() {
            return self.roll_back_real_directory(node, lag);
        }
        disk.states.retain(|&(synced, _)| survives(synced));
        let count = Count(disk.log.partition_point(|kept| survives(kept.synced)) as u64);
        self.truncate(node, count);
        let moment = lag.and_then(|lag| now.0.checked_sub(nanos(lag))).map(Time);
        if lag != Some(Duration::ZERO) {
            self.for_real(|outside| outside.restore(node, moment));
        }
    }

    pub fn truncate(&mut self, node: NodeId, count: Count) {
        self.node_mut(node).disk.log.truncate(count.0 as usize);
        self.record(Event::Truncated { node, count });
    }

    pub fn copy_disk(&mut self, from: NodeId, to: NodeId) {
        let disk = &self.node(from).disk;
        if disk.is_foreign {
            return self.load_foreign_directory(to, &disk.copy_contents());
        }
        if disk.real_store.is_some() {
            return self.copy_real_directory(from, to);
        }
        let (entries, states) = (disk.copy_contents().entries, disk.states.clone());
        self.node_mut(to).disk.states = states;
        self.record_stored(to, entries);
        self.for_real(|outside| outside.clone_directory(from, to));
    }
}
