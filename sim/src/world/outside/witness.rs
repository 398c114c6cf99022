//! What the subject that speaks for a real process tells the world. Only that process's tasks may call these.

use baton_engine::log::{Count, Entry, Index};
use bytes::Bytes;

use crate::history::{Event, NodeId, Time};
use crate::world::SimEnv;
use crate::world::state::{unless_finished, with};

impl SimEnv {
    pub(crate) fn node(&self) -> NodeId {
        self.0.node
    }

    pub(crate) fn name(&self) -> String {
        with(|world| world.history.cast().name(self.0.node).to_owned())
    }

    pub(crate) fn ecdsa_secret(&self) -> Option<[u8; 32]> {
        with(|world| world.node(self.0.node).keyring.ecdsa_secret())
    }

    /// Starts a task that pauses and ends with the process.
    pub(crate) fn spawn_local(&self, work: impl Future<Output = ()> + 'static) {
        unless_finished(|world| world.spawn_in(self.0, work));
    }

    /// A health check that was sent at `asked` has been answered.
    pub(crate) fn sampled(&self, asked: Time, chosen: bool) {
        let node = self.0.node;
        unless_finished(|world| {
            let Some(process) = world.process_mut(self.0) else { return };
            let until = if chosen { Time::NEVER } else { Time::ZERO };
            let was_chosen = std::mem::replace(&mut process.chosen_until, until) == Time::NEVER;
            world.record(Event::Sampled { node, asked, chosen });
            if chosen {
                world.phases.last_leader = Some(node);
                if !was_chosen {
                    world.notify_chosen(node);
                }
            }
        });
    }

    /// How much of the node's log has been read back.
    pub(crate) fn known_count(&self) -> Count {
        with(|world| world.node(self.0.node).disk.count())
    }

    /// The node says that it holds this at `index`, or nothing.
    pub(crate) fn read_back(&self, index: Index, json: Option<Bytes>) {
        let entry = json.map(|json| Entry { json, metadata: None });
        let node = self.0.node;
        unless_finished(|world| {
            match world.node(node).disk.log().get(index.0 as usize) {
                Some(known) if entry.as_ref().is_some_and(|entry| entry.json == known.entry.json) => return,
                Some(_) => world.truncate(node, Count(index.0)),
                None if index > world.node(node).disk.count().next_index() => return,
                None => {}
            }
            entry.iter().for_each(|entry| world.catalogue.adopt(entry, index));
            world.store(node, entry);
        });
    }

    /// At `asked`, the node's log held no more than has been read back.
    pub(crate) fn read_through(&self, asked: Time) {
        self.record(Event::ReadThrough { node: self.0.node, asked });
    }

    /// The process has ended by itself. As with a panic, so does the run.
    pub(crate) fn died(&self, message: String) {
        unless_finished(|world| {
            if world.process_mut(self.0).is_some_and(|process| !process.stopping) {
                world.record(Event::Panicked { node: Some(self.0.node), message: message.into() });
                world.finish();
            }
        });
    }
}
