//! Catching up outside Raft: to the leader's snapshot, or without a vote to the end of its log.

use std::sync::Arc;
use std::time::Duration;

use baton_consensus::{Event, NodeId};

use super::{Applier, Replica};
use crate::cluster::Checkpoint;
use crate::coordinator::copier::{CopyOrder, CopyTarget};
use crate::coordinator::frame::FrameBody;
use crate::coordinator::probes;
use crate::coordinator::state_machine::Snapshot;
use crate::env::Environment;
use crate::host::Host;
use crate::log::Count;
use crate::peers::Peers;
use crate::time::Monotonic;

const SNAPSHOT_REQUEST_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct CatchUp {
    requested_at: Option<Monotonic>,
    /// It is installed once the copier has stored and verified its messages.
    snapshot: Option<Snapshot>,
    /// The longest committed log that this node has heard of, while it gets no entries.
    announced: Option<Checkpoint>,
    verified_count: Count,
}

impl CatchUp {
    pub fn get_announced_count(&self) -> Count {
        self.announced.unwrap_or_default().count
    }

    pub fn is_copying(&self) -> bool {
        self.snapshot.is_some() || self.verified_count < self.get_announced_count()
    }
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    pub(super) fn request_snapshot(&mut self, leader: NodeId) {
        let (catch_up, now) = (&mut self.catch_up, self.driver.now);
        if catch_up.snapshot.is_none() && catch_up.requested_at.is_none_or(|at| now - at >= SNAPSHOT_REQUEST_INTERVAL) {
            catch_up.requested_at = Some(now);
            self.send_frame(vec![leader], FrameBody::SnapshotRequest);
        }
    }

    pub(super) fn record_snapshot(&mut self, snapshot: Snapshot) {
        // The copier reports a checkpoint only once for each order.
        self.driver.context.shared.copy_order.wake_reader();
        self.catch_up.snapshot.get_or_insert(snapshot);
        self.order_copy();
    }

    pub(super) fn record_verified(&mut self, checkpoint: Checkpoint) {
        self.catch_up.verified_count = self.catch_up.verified_count.max(checkpoint.count);
        if let Some(snapshot) = self.catch_up.snapshot.take_if(|snapshot| snapshot.state.checkpoint == checkpoint)
            && snapshot.base.position.index > self.node.get_commit_index()
        {
            self.driver.context.env.probe(&probes::SNAPSHOT_INSTALLED);
            self.handle_event(Event::CaughtUp(snapshot.base.clone()));
            (self.applier, self.catch_up.requested_at) = (Applier::new(snapshot), None);
        }
    }

    /// Returns how many stored messages are known to be the cluster's.
    pub(super) fn get_verified_count(&self) -> Count {
        self.catch_up.verified_count.max(self.applier.stored.state.checkpoint.count)
    }

    pub(super) fn order_copy(&mut self) {
        let (commit_index, stored) = (self.node.get_commit_index(), &self.applier.stored);
        self.catch_up.snapshot.take_if(|snapshot| snapshot.base.position.index <= commit_index);
        let record = self.driver.redis.reading.as_ref().and_then(|reading| reading.record.get_projection());
        let record = record.filter(|record| record.identity == self.identity);
        let leader = self.driver.discovery.find_leader(self.driver.now, self.identity.id);
        let is_receiving_entries = self.leadership.is_some() || self.node.can_campaign() && !self.is_excluded();
        let known = [self.catch_up.announced, record.map(|it| it.checkpoint), leader.map(|(.., it)| it.checkpoint)];
        let known =
            known.into_iter().flatten().filter(|it| !is_receiving_entries && it.count > stored.state.checkpoint.count);
        self.catch_up.announced = known.max_by_key(|checkpoint| checkpoint.count);

        let end = self.catch_up.snapshot.as_ref().map(|snapshot| snapshot.state.checkpoint).or(self.catch_up.announced);
        let order = end.map(|end| {
            let has_snapshot = stored.base.position.index.0 > 0;
            let start =
                if has_snapshot { stored.state.checkpoint } else { Checkpoint::start_chain(self.identity.chain_start) };
            let voters = leader.map(|(_, joined, _)| &joined.voters).or(record.map(|record| &record.voters));
            let leader_url = leader.map(|(sighting, ..)| &sighting.presence.url);
            let others = voters.into_iter().flatten().map(|voter| &voter.url).filter(|&url| Some(url) != leader_url);
            let urls = leader_url.into_iter().chain(others).filter(|&url| Some(url) != self.driver.url.as_ref());
            let urls: Vec<Arc<str>> = urls.cloned().collect();
            CopyOrder { target: CopyTarget::Cluster { id: self.identity.id, start, end }, urls }
        });
        self.driver.context.shared.copy_order.set_value(order);
    }
}
