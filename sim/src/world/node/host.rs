//! The node around a coordinator, as the engine's [`Host`] seam sees it.

use std::future::poll_fn;
use std::task::Poll;

use baton_engine::host::{Duty, Host, HostError};
use baton_engine::log::{Count, Entry, Index};
use baton_engine::time::Wall;
use bytes::Bytes;

use super::Pid;
use super::write::{WriteRequest, write_and_sync};
use crate::history::{self, Event};
use crate::world::Style;
use crate::world::state::{World, ask, unless_finished};

/// A simulated process's disk, execution and parent chain.
#[derive(Clone, Copy, Debug)]
pub struct SimHost(pub(in crate::world) Pid);

impl SimHost {
    pub(super) async fn sync(self) -> Result<(), HostError> {
        write_and_sync(self.0, None).await
    }

    /// The real store's own count can exceed what the history knows, if a stored message is unreadable.
    #[inline]
    fn get_count(self, world: &World) -> Count {
        let disk = &world.node(self.0.node).disk;
        disk.real_store.as_ref().and_then(|store| store.get_count(self.0.life)).unwrap_or_else(|| disk.count())
    }
}

impl Host for SimHost {
    #[inline]
    fn count(&self) -> Count {
        ask(|world| self.get_count(world))
    }

    fn grown_past(&self, count: Count) -> impl Future<Output = ()> + Send {
        poll_fn(move |context| {
            ask(|world| {
                if self.get_count(world) > count {
                    return Poll::Ready(());
                }
                if let Some(process) = world.process_mut(self.0)
                    && !process.log_watchers.iter().any(|watcher| watcher.will_wake(context.waker()))
                {
                    process.log_watchers.push(context.waker().clone());
                }
                Poll::Pending
            })
        })
    }

    async fn read(&self, from: Index, limit: usize) -> Result<Vec<Entry>, HostError> {
        ask(|world| {
            let disk = &world.node(self.0.node).disk;
            if disk.real_store.is_some() {
                return world.read_real_log(self.0, from, limit);
            }
            disk.fault_state.check_read()?;
            Ok(disk.log().iter().skip(from.0 as usize).take(limit).map(|kept| kept.entry.clone()).collect())
        })
    }

    #[inline]
    fn append(&self, at: Index, entries: Vec<Entry>) -> impl Future<Output = Result<(), HostError>> + Send {
        write_and_sync(self.0, Some(WriteRequest::Append(at, entries)))
    }

    async fn load_state(&self) -> Result<Option<Bytes>, HostError> {
        ask(|world| {
            let disk = &world.node(self.0.node).disk;
            if disk.real_store.is_some() {
                return world.load_real_state(self.0);
            }
            disk.fault_state.check_read().map(|()| disk.state())
        })
    }

    fn save_state(&self, state: Bytes) -> impl Future<Output = Result<(), HostError>> + Send {
        write_and_sync(self.0, Some(WriteRequest::SaveState(state)))
    }

    #[inline]
    fn compose(&self, payload: &[u8], delayed_read: u64, now: Wall) -> Entry {
        ask(|world| {
            if let Some(process) = world.process_mut(self.0) {
                process.composing = true;
            }
            world.catalogue.compose(payload, delayed_read, now)
        })
    }

    #[inline]
    fn executed(&self) -> Count {
        ask(|world| world.executed(self.0.node))
    }

    #[inline]
    fn is_synced(&self) -> bool {
        ask(|world| {
            world.node(self.0.node).disk.count() >= world.chain.finalized() || !world.reaches_chain(self.0.node)
        })
    }

    #[inline]
    fn delayed(&self, read: u64, limit: usize) -> Vec<Entry> {
        ask(|world| if world.reaches_chain(self.0.node) { world.chain.delayed(read, limit) } else { Vec::new() })
    }

    #[inline]
    fn finalized(&self, stored_by_majority: Count) -> Count {
        ask(|world| match world.style {
            Style::Baton => world.chain.finalized().max(stored_by_majority),
            Style::Nitro => world.chain.finalized(),
        })
    }

    fn set_duty(&self, duty: Duty) {
        unless_finished(|world| {
            let duty = match duty {
                Duty::Paused => history::Duty::Paused,
                Duty::Active => history::Duty::Active,
                Duty::ForwardTo(url) => history::Duty::ForwardTo(world.history.cast().node_at(url.as_bytes())),
            };
            if world.process_mut(self.0).is_some_and(|process| std::mem::replace(&mut process.duty, duty) != duty) {
                let executed = world.executed(self.0.node);
                world.record(Event::Assigned { node: self.0.node, duty, executed });
            }
        });
    }

    fn populate_feed_backlog(&self) {
        ask(|world| {
            world.record(Event::BacklogFilled { node: self.0.node });
            world.broadcast(self.0.node);
        });
    }
}
