//! A write to a node's disk: how long its sync takes, and what is stored if it fails or is interrupted.

use std::future::pending;
use std::time::Duration;

use baton_engine::host::HostError;
use baton_engine::log::{Entry, Index};
use bytes::Bytes;

use super::Pid;
use crate::check::Cost;
use crate::history::{NodeId, Time};
use crate::world::clock::nanos;
use crate::world::state::{World, unless_finished, with};
use crate::world::task::Sleep;

/// How often a sync that `slow-disk` delays checks whether the fault has ended.
const SLOW_SYNC_POLL_INTERVAL: Duration = Duration::from_millis(20);

pub enum WriteRequest {
    Append(Index, Vec<Entry>),
    SaveState(Bytes),
}

/// A write that waits for its sync. If it is dropped, as in a crash, any part of it may be stored.
struct PendingWrite {
    pid: Pid,
    rollbacks: u32,
    request: Option<WriteRequest>,
}

impl PendingWrite {
    #[inline]
    fn finish(&mut self, world: &mut World, is_cancelled: bool) -> Result<(), HostError> {
        let (pid, disk) = (self.pid, &world.node(self.pid.node).disk);
        let Some(request) = self.request.take().filter(|_| disk.rollbacks == self.rollbacks) else {
            return disk.fault_state.check_write();
        };
        if disk.real_store.is_none() {
            world.write_model_store(pid.node, request, is_cancelled)
        } else if world.pid(pid.node) == Some(pid) {
            // The server's writer thread also completes a write whose caller has stopped waiting.
            world.write_real_store(pid, request)
        } else {
            world.interrupt_real_write(pid, &request);
            Ok(())
        }
    }
}

impl Drop for PendingWrite {
    #[inline]
    fn drop(&mut self) {
        // A panic ends the run, and a second one in the store would abort the simulator.
        if self.request.is_some() && !std::thread::panicking() {
            unless_finished(|world| drop(self.finish(world, true)));
        }
    }
}

/// Stores `request` and waits for its sync. Without a request, it only waits for a sync.
#[inline]
pub async fn write_and_sync(pid: Pid, mut request: Option<WriteRequest>) -> Result<(), HostError> {
    let node = pid.node;
    let started = with(|world| -> Result<_, HostError> {
        let disk = &world.node(node).disk;
        let (rollbacks, is_slow) = (disk.rollbacks, !disk.fault_state.slower_by.is_zero());
        if let (Some(WriteRequest::Append(at, entries)), None) = (&request, &disk.real_store) {
            disk.overlap(*at, entries)?;
        }
        if let Some(request) = request.take_if(|_| world.has_torn_write(node)) {
            world.start_torn_write(pid, request);
            return Ok(None);
        }
        world.history.spend(Cost::DiskSyncs, 1);
        let duration = world.chance.latency.between(world.plan.disk_sync.map(nanos));
        Ok(Some((Time(world.now().0 + duration), is_slow, rollbacks)))
    })?;
    let Some((normal_end, is_slow, rollbacks)) = started else { return pending().await };
    let mut write = PendingWrite { pid, rollbacks, request };
    Sleep::until(normal_end).await;
    while is_slow && let Some(next_poll) = with(|world| world.get_next_sync_poll(node, normal_end)) {
        Sleep::until(next_poll).await;
    }
    with(|world| write.finish(world, false))
}

impl World {
    /// Returns `None` once a sync that would normally end at `normal_end` has lasted for the delay now in force.
    fn get_next_sync_poll(&self, node: NodeId, normal_end: Time) -> Option<Time> {
        let (now, end) = (self.now(), normal_end + self.node(node).disk.fault_state.slower_by);
        (now < end).then(|| end.min(now + SLOW_SYNC_POLL_INTERVAL))
    }

    /// Stores a random part of `request` if `is_interrupted` is true or the sync fails.
    #[inline]
    fn write_model_store(
        &mut self,
        node: NodeId,
        request: WriteRequest,
        is_interrupted: bool,
    ) -> Result<(), HostError> {
        let mut fault_state = self.node(node).disk.fault_state;
        if fault_state.full {
            return fault_state.check_write();
        }
        if !is_interrupted && self.has_sync_failure(node) {
            self.record_sync_failure(node);
            fault_state.failing = true;
        }
        let is_partial = is_interrupted || fault_state.failing;
        match request {
            WriteRequest::Append(at, entries) => {
                let overlap = self.node(node).disk.overlap(at, &entries)?;
                let length = if is_partial { self.chance.faults.place(entries.len() + 1) } else { entries.len() };
                self.record_stored(node, entries.into_iter().take(length).skip(overlap));
            }
            WriteRequest::SaveState(_) if is_partial && self.chance.faults.below(2) == 0 => {}
            WriteRequest::SaveState(state) => {
                let (now, max_rollback) = (self.now(), self.plan.find_max_disk_rollback());
                self.node_mut(node).disk.save(now, state, max_rollback);
            }
        }
        fault_state.check_write()
    }

    /// The power fails in a task of the world, because a process must not end while its own code is running.
    #[cold]
    pub(super) fn start_torn_write(&mut self, pid: Pid, request: WriteRequest) {
        self.spawn(async move {
            with(|world| {
                if !world.fail_power(pid) {
                    return;
                }
                if world.node(pid.node).disk.real_store.is_some() {
                    world.tear_real_write(pid, &request);
                } else {
                    drop(world.write_model_store(pid.node, request, true));
                }
                // The process's other pending writes have not reached the disk.
                world.node_mut(pid.node).disk.rollbacks += 1;
                world.reconcile();
            });
        });
    }
}
