//! The priority list: what the operator wants, and what Redis holds.

use std::time::Duration;

use baton_engine::wire::keys;

use super::Tools;
use crate::history::{Actor, Event, NodeId, NodeSet, Target};
use crate::world::redis::Deployment;
use crate::world::script::Cue;
use crate::world::state::{World, with};
use crate::world::task::sleep;

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

impl World {
    /// Writes the list to a server that nobody uses yet.
    pub(super) fn seed_list(&mut self, deployment: Deployment) {
        let list = self.operations.desired.join(",");
        if !list.is_empty() {
            self.command(
                self.redis.primary_of(deployment),
                Actor::Operator,
                &[b"SET", keys::PRIORITIES, list.as_bytes()],
            );
        }
    }

    /// Tells the history of the list that the primary in use holds, if that has changed.
    pub fn note_list(&mut self) {
        let list = self.peek(keys::PRIORITIES);
        if list == self.operations.stored_list.as_deref() {
            return;
        }
        self.operations.stored_list = list.map(<[u8]>::to_vec);
        let Some(list) = &self.operations.stored_list else { return self.record(Event::ListMissing) };
        let urls = list.split(|&byte| byte == b',');
        let order: Box<[NodeId]> = urls.clone().filter_map(|url| self.history.cast().node_at(url)).collect();
        let unknown_count = u8::try_from(urls.count() - order.len()).unwrap_or(u8::MAX);
        self.operations.listed = order.clone();
        self.record(Event::Listed { order, unknown_count });
        self.record_nitro_followers();
    }

    /// Retries until Redis has taken the latest edit. It never writes the list again after that.
    fn write_list(&mut self) {
        if std::mem::replace(&mut self.operations.writing_list, true) {
            return;
        }
        self.operations.unfinished += 1;
        self.spawn(async {
            loop {
                let desired = with(|world| world.operations.desired.clone());
                if !Tools::now().set_priorities(&desired).await {
                    sleep(RETRY_INTERVAL).await;
                } else if with(|world| world.operations.desired == desired) {
                    break;
                }
            }
            with(|world| {
                world.operations.writing_list = false;
                world.operations.unfinished -= 1;
            });
        });
    }

    pub fn edit_list(&mut self, cue: Cue, urls: Vec<String>) {
        let is_stored = self.peek(keys::PRIORITIES) == Some(urls.join(",").as_bytes());
        if urls.is_empty() || (urls == self.operations.desired && is_stored) {
            return;
        }
        let cast = self.history.cast();
        let named = |url: &str| cast.node_at(url.as_bytes()).map(|node| cast.name(node));
        let names: Vec<_> = urls.iter().map(|url| named(url).unwrap_or(url.trim_start_matches("http://"))).collect();
        self.began(cue, Target::Cluster, format!("the operator sets the priorities to {}", names.join(", ")));
        self.operations.desired = urls;
        self.write_list();
    }

    /// The nodes' URLs, and the rest of the list.
    fn split_list(&self, nodes: NodeSet) -> (Vec<String>, Vec<String>) {
        let urls = nodes.iter().map(|node| self.history.cast().nodes[node.place()].url.clone());
        let urls: Vec<_> = urls.filter(|url| !url.is_empty()).collect();
        let rest = self.operations.desired.iter().filter(|url| !urls.contains(url)).cloned().collect();
        (urls, rest)
    }

    pub fn move_to_top(&mut self, cue: Cue, nodes: NodeSet) {
        let (urls, rest) = self.split_list(nodes);
        self.edit_list(cue, [urls, rest].concat());
    }

    pub fn add_to_list(&mut self, cue: Cue, nodes: NodeSet) {
        let mut list = self.operations.desired.clone();
        list.extend(self.split_list(nodes).0.into_iter().filter(|url| !self.operations.desired.contains(url)));
        self.edit_list(cue, list);
    }

    pub fn remove_from_list(&mut self, cue: Cue, nodes: NodeSet) {
        self.edit_list(cue, self.split_list(nodes).1);
    }
}
