//! Crashes, power loss and damage on the real store's file.

use std::time::Duration;

use super::directory::{CrashPoint, SimDirectory};
use super::file::SimFile;
use super::open_store::StoreContents;
use super::{RealStore, apply_request};
use crate::history::{NodeId, Target};
use crate::world::clock::nanos;
use crate::world::node::Pid;
use crate::world::node::write::WriteRequest;
use crate::world::state::{World, with};
use crate::world::task::sleep;

/// About twice the system calls of a small commit, so that a crash comes before, during or after it.
const MAX_CALLS_BEFORE_CRASH: u64 = 14;
const MAX_EVICTION_DELAY: Duration = Duration::from_secs(20);
const MIN_DAMAGE_CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// Each check reads the whole file, so the interval grows to this fraction of the time since the fault.
const DAMAGE_CHECK_BACKOFF_DIVISOR: u32 = 4;

impl World {
    /// Performs the part of `request` that precedes the crash of `pid`. The page cache survives.
    pub(in crate::world::node) fn interrupt_real_write(&mut self, pid: Pid, request: &WriteRequest) {
        if self.get_real_store(pid.node).get_count(pid.life).is_some() {
            let call_count = self.chance.faults.below(MAX_CALLS_BEFORE_CRASH);
            self.write_until_crash(pid, request, CrashPoint::AfterCalls(call_count));
            self.reconcile_with_directory(pid.node);
        }
    }

    /// Performs `request` until power fails during its sync.
    pub(in crate::world::node) fn tear_real_write(&mut self, pid: Pid, request: &WriteRequest) {
        self.write_until_crash(pid, request, CrashPoint::DuringSync(0));
        let (now, directory) = (self.now(), self.get_real_store(pid.node).directory.clone());
        directory.lock_state().log_file.tear_sync(now, &mut self.chance.faults);
        self.roll_back_real_directory(pid.node, Some(Duration::ZERO));
    }

    fn write_until_crash(&mut self, pid: Pid, request: &WriteRequest, crash_point: CrashPoint) {
        let directory = self.get_real_store(pid.node).directory.clone();
        directory.lock_state().crash_point = Some(crash_point);
        drop(self.access_store(pid, |store| apply_request(store, request)));
        self.get_real_store(pid.node).open_store = None;
        directory.invalidate_handles();
    }

    /// Loses power and what was synced during the last `lag`. If `lag` is `None`, the directory is emptied.
    pub(in crate::world::node) fn roll_back_real_directory(&mut self, node: NodeId, lag: Option<Duration>) {
        // The kernel may or may not have written the lock file back by itself.
        let keeps_lock_file = self.chance.faults.below(2) == 0 && lag == Some(Duration::ZERO);
        let now = self.now();
        let RealStore { directory, open_store, max_rollback, .. } = self.get_real_store(node);
        *open_store = None;
        match lag {
            None => *directory = SimDirectory::new(*max_rollback),
            Some(lag) => {
                let mut state = directory.lock_state();
                state.log_file.roll_back(now, lag);
                state.format.take_if(|(written, _)| now - *written < lag);
                state.version_record.take_if(|_| !keeps_lock_file);
            }
        }
        self.reconcile_with_directory(node);
    }

    /// Flips a bit in a page that opening and reading the store depends on, and returns the offset of its byte. Returns
    /// `None` if the node has no real store, or if its file is empty.
    pub fn flip_stored_bit(&mut self, node: NodeId) -> Option<u64> {
        let directory = self.node(node).disk.real_store.as_ref()?.directory.clone();
        if directory.lock_state().log_file.get_length() == 0 {
            return None;
        }
        let StoreContents { used_ranges, .. } = StoreContents::read_from(&directory.copy_with(SimFile::copy_cached));
        let (start, length) = *used_ranges.iter().nth(self.chance.faults.place(used_ranges.len()))?;
        let offset = directory.lock_state().log_file.flip_bit(self.now(), start, length, &mut self.chance.faults);
        self.monitor_damage(node);
        Some(offset)
    }

    /// After half of the failed syncs, the kernel evicts the file's clean pages before healing.
    pub(super) fn schedule_cache_eviction(&mut self, node: NodeId) {
        let delay = Duration::from_nanos(self.chance.faults.below(nanos(2 * MAX_EVICTION_DELAY)));
        if delay > MAX_EVICTION_DELAY {
            return;
        }
        self.spawn(async move {
            sleep(delay).await;
            with(|world| {
                if !world.script.over {
                    world.get_real_store(node).directory.lock_state().log_file.evict_stale_pages();
                    world.remark(Target::Node(node), || "the kernel evicts the log's clean pages".to_owned());
                }
            });
        });
    }

    /// Keeps the node's impairment up to date after a bit flip, until later writes have replaced the damaged page.
    ///
    /// No other fault impairs a node. A failed sync or a torn write leaves all synced data intact, so a directory that
    /// is unreadable after one was damaged by the store, and the checkers must not excuse that.
    pub(super) fn monitor_damage(&mut self, node: NodeId) {
        let was_monitored = std::mem::replace(&mut self.get_real_store(node).is_monitored, true);
        self.check_damage(node);
        if was_monitored {
            return;
        }
        let start = self.now();
        self.spawn(async move {
            loop {
                let elapsed = with(|world| world.now() - start);
                sleep(MIN_DAMAGE_CHECK_INTERVAL.max(elapsed / DAMAGE_CHECK_BACKOFF_DIVISOR)).await;
                if !with(|world| world.continue_monitoring(node)) {
                    break;
                }
            }
        });
    }

    fn continue_monitoring(&mut self, node: NodeId) -> bool {
        let is_damaged = self.check_damage(node);
        self.get_real_store(node).is_monitored = is_damaged;
        is_damaged
    }

    /// The data is damaged if the device alone does not yield the messages and the state that the node counts as stored.
    pub(super) fn check_damage(&mut self, node: NodeId) -> bool {
        let copy = self.get_real_store(node).directory.copy_with(SimFile::copy_durable);
        let (contents, disk) = (StoreContents::read_from(&copy), &mut self.node_mut(node).disk);
        let has_log = disk.log().iter().map(|kept| &kept.entry).eq(contents.entries.iter().take(disk.log().len()));
        let is_damaged = !(contents.is_complete && has_log && contents.state == disk.state());
        disk.is_damaged = is_damaged;
        self.update_impairment(node);
        is_damaged
    }
}
