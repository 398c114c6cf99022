//! Reads the nodes' statuses and execution backlogs, and Nitro's keys in Redis.

use std::time::Duration;

use baton_engine::log::{Count, Index};
use baton_engine::subject::Status;
use baton_engine::wire::keys;

use super::state::{World, with};
use crate::check::RedisDisruption;
use crate::history::{Event, Holder, Inspection, NodeId, Report, ReportedCounts, count_in, index_in};

const MESSAGE_PREFIXES: [&[u8]; 3] = [keys::MESSAGE_PREFIX, keys::SIGNATURE_PREFIX, keys::METADATA_PREFIX];
/// A node that can execute what it has stored within this time has no backlog.
const MIN_BACKLOG: Duration = Duration::from_millis(250);

pub fn status_of(node: NodeId) -> Option<Status> {
    with(|world| world.node(node).process.as_ref()?.subject.clone()).map(|subject| subject.status())
}

/// Asks each running node, and tells the history of any change.
fn poll_statuses() -> impl Iterator<Item = (NodeId, Status)> {
    with(|world| world.node_ids()).filter(|&node| with(|world| world.is_running(node))).filter_map(|node| {
        let status = status_of(node)?;
        with(|world| world.record_status(node, &status));
        Some((node, status))
    })
}

pub fn report_statuses() {
    poll_statuses().for_each(drop);
}

pub fn inspect() {
    let counts = poll_statuses().map(|(node, status)| ReportedCounts::new(node, &status)).collect();
    with(|world| {
        // If Redis lost the order to switch before any node read it, the cluster is right to have stayed.
        let servers = &world.history.facts().servers;
        if servers.disruption == RedisDisruption::AfterRedisLoss {
            world.redis.return_to(servers.latest);
        }
        world.record_backlogs();
        world.history.record_counts(counts);
        let found = Inspection {
            lock: Holder::of(world.history.cast(), world.peek(keys::CHOSEN)),
            count: world.peek(keys::MESSAGE_COUNT).and_then(count_in),
            advertised: world.node_ids().filter(|&node| world.is_advertised(node)).collect(),
            oldest_prunable: world.oldest_prunable(),
        };
        world.record(Event::Inspected { found: Box::new(found) });
    });
}

impl World {
    fn record_status(&mut self, node: NodeId, status: &Status) {
        let (now, report) = (self.now(), Report::new(status, self.history.cast()));
        if let Some(process) = self.node_mut(node).process.as_mut().filter(|process| process.report != report) {
            process.report.clone_from(&report);
            self.history.record_report(now, node, report);
        }
    }

    pub fn record_backlogs(&mut self) {
        for id in self.node_ids() {
            let (now, node) = (self.now(), self.node_mut(id));
            let backlog = node.execution.get_backlog(now, node.disk.count());
            let backlog = if backlog < MIN_BACKLOG { Duration::ZERO } else { backlog };
            if !backlog.is_zero() || self.history.facts().backlogged.contains(id) {
                let executed = self.executed(id);
                self.record(Event::ExecutionBacklog { node: id, backlog, executed });
            }
        }
    }

    #[inline]
    pub fn executed(&mut self, node: NodeId) -> Count {
        let (now, node) = (self.now(), self.node_mut(node));
        node.execution.advance(now, node.disk.count())
    }

    pub fn is_advertised(&self, node: NodeId) -> bool {
        self.peek(&[keys::LIVELINESS_PREFIX, self.node(node).config.my_url.as_bytes()].concat()).is_some()
    }

    fn oldest_prunable(&self) -> Option<Index> {
        if self.planned_ids().any(|node| !self.node(node).config.delete_finalized_msgs) {
            return None;
        }
        let index = |key: &[u8]| MESSAGE_PREFIXES.iter().find_map(|prefix| index_in(key.strip_prefix(*prefix)?));
        self.live_keys().filter_map(index).min()
    }
}
