//! The other routes by which messages reach a node: the parent chain and the feed.

use std::collections::VecDeque;

use baton_engine::log::{Count, Entry};

use super::node::Kept;
use super::state::{World, with};
use super::task::sleep;
use crate::history::{Event, NodeId, Time};

#[derive(Default)]
pub struct Chain {
    /// What is posted and final.
    posted: Vec<Kept>,
    /// When a node was seen to store this many messages.
    maturing: VecDeque<(Time, NodeId, Count)>,
    delayed: Vec<Entry>,
    pub feed_is_out: bool,
}

impl Chain {
    #[inline]
    pub fn finalized(&self) -> Count {
        Count(self.posted.len() as u64)
    }

    pub fn delayed_count(&self) -> u64 {
        self.delayed.len() as u64
    }

    /// `read` includes the init message, which is not in the inbox.
    #[inline]
    pub fn delayed(&self, read: u64, limit: usize) -> Vec<Entry> {
        let unread = read.checked_sub(1).and_then(|read| self.delayed.get(read as usize..)).unwrap_or_default();
        unread[..limit.min(unread.len())].to_vec()
    }
}

/// What `source` has beyond `log`, up to `count`. Nothing if they have forked, since neither route undoes messages.
fn continuation(log: &[Kept], source: &[Kept], count: Count) -> Vec<Kept> {
    let agree =
        log.last().is_none_or(|last| source.get(log.len() - 1).is_some_and(|same| same.message == last.message));
    let rest = source.get(log.len()..source.len().min(count.0 as usize));
    rest.filter(|_| agree).unwrap_or_default().to_vec()
}

impl World {
    pub fn start_chain(&mut self) {
        let rate = self.plan.parent_chain.delayed_rate;
        if rate > 0.0 {
            self.spawn(async move {
                while let Some(gap) =
                    with(|world| (!world.clients.stopped).then(|| world.chance.parent_chain.gap(rate)))
                {
                    sleep(gap).await;
                    with(|world| world.add_delayed(u32::from(!world.clients.stopped)));
                }
            });
        }
    }

    pub fn add_delayed(&mut self, count: u32) {
        for _ in 0..count {
            let entry = self.catalogue.delayed(self.chain.delayed.len() as u32);
            self.chain.delayed.push(entry);
        }
        if count > 0 {
            self.record(Event::Delayed { count: self.chain.delayed_count() });
        }
    }

    /// The chain is somewhere out on the network, like the operator.
    #[inline]
    pub fn reaches_chain(&self, node: NodeId) -> bool {
        self.network.links.open_both_ways(node, self.operator().node)
    }

    pub fn longest_log(&self) -> (NodeId, Count) {
        let own_nodes = self.node_ids().filter(|&node| !self.node(node).disk.is_foreign);
        let counts = own_nodes.map(|node| (node, self.node(node).disk.count()));
        counts.max_by_key(|&(_, count)| count).expect("a plan has a node")
    }

    /// Posts what has matured, and lets nodes catch up from the chain and the feed.
    pub fn tick_chain(&mut self) {
        let (now, finality) = (self.now(), self.plan.parent_chain.finality);
        let (node, count) = self.longest_log();
        self.chain.maturing.push_back((now, node, count));
        while let Some((_, node, count)) = self.chain.maturing.pop_front_if(|(seen, ..)| now - *seen >= finality) {
            self.post(node, count);
        }
        for node in self.node_ids() {
            if self.node(node).disk.count() < self.chain.finalized() && self.reaches_chain(node) {
                self.take_in(node, |world| &world.chain.posted, self.chain.finalized());
            }
            self.broadcast(node);
        }
    }

    pub fn post(&mut self, node: NodeId, count: Count) {
        let fresh = continuation(&self.chain.posted, self.node(node).disk.log(), count);
        if !fresh.is_empty() {
            self.chain.posted.extend(fresh);
            self.record(Event::Finalized { count: self.chain.finalized() });
        }
    }

    /// A chosen node tells the others how far its log goes.
    #[inline]
    pub fn broadcast(&mut self, sender: NodeId) {
        if !self.plan.feed || self.chain.feed_is_out || !self.is_chosen(sender) {
            return;
        }
        let count = self.node(sender).disk.count();
        for listener in self.node_ids() {
            if self.node(listener).disk.count() < count && self.listening(listener).is_some() {
                self.send_feed(sender, listener, count);
            }
        }
    }

    pub fn hear_feed(&mut self, sender: NodeId, listener: NodeId, count: Count) {
        if !self.chain.feed_is_out {
            self.take_in(listener, |world| world.node(sender).disk.log(), count);
        }
    }

    /// Nothing is copied for a node that cannot store it, which may fall any distance behind.
    fn take_in(&mut self, node: NodeId, source: impl FnOnce(&World) -> &[Kept], count: Count) {
        if self.is_running(node) && self.node(node).disk.fault_state.allows_writes() {
            let messages = continuation(self.node(node).disk.log(), source(self), count);
            self.store(node, messages.iter().map(|kept| kept.entry.clone()));
        }
    }
}
