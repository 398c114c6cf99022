//! Entering and leaving a cluster.

use std::collections::BTreeMap;
use std::time::Duration;

use baton_consensus::{Node, NodeId};

use super::{Applier, CatchUp, Relays, Replica, Timers, Transfers};
use crate::cluster::{ClusterIdentity, PreviousCluster};
use crate::coordinator::driver::Driver;
use crate::coordinator::frame::Readiness;
use crate::coordinator::probes;
use crate::coordinator::reason::Reason;
use crate::coordinator::saved_state::Affiliation;
use crate::coordinator::shared::StatusSnapshot;
use crate::coordinator::state_machine::get_command;
use crate::env::Environment;
use crate::host::Host;
use crate::log::Count;
use crate::peers::Peers;

const REVIEW_INTERVAL: Duration = Duration::from_millis(500);

/// Returns when the node stops, halts, or leaves the cluster of `identity`.
pub(in crate::coordinator) async fn run_replica<E: Environment, H: Host, P: Peers>(
    driver: &mut Driver<E, H, P>,
    identity: ClusterIdentity,
) {
    if !driver.wait_for_own_redis(identity).await {
        return;
    }
    let (saved, now) = (&driver.storage.saved, driver.now);
    let config = driver.context.timing.build_raft_config();
    let Ok(node) = Node::new(saved.node_id, config, saved.to_persistent_state(), now) else {
        tracing::warn!("the saved Raft state is inconsistent, so this data directory joins as a new member");
        return driver.renew_node_id();
    };
    let mut replica = Replica {
        id: saved.node_id,
        identity,
        node,
        applier: Applier::new(saved.snapshot.clone()),
        catch_up: CatchUp::default(),
        leadership: None,
        peers: BTreeMap::new(),
        relays: Relays::default(),
        timers: Timers { contact_at: now, ..Timers::default() },
        readiness: (Readiness::Unfit, None),
        awaited_save_count: None,
        majority_count: Count(0),
        transfers: Transfers::default(),
        driver,
    };
    replica.request_first_election();
    while let Some(frame) = replica.driver.deferred_frames.pop_back() {
        replica.handle_frame(*frame);
    }
    if replica.is_current() {
        replica.run_loop().await;
    }
}

impl<E: Environment, H: Host, P: Peers> Driver<E, H, P> {
    /// Waits until the state is synced and Redis belongs to no other cluster. Returns false if the node is to stop,
    /// or its cluster has changed.
    async fn wait_for_own_redis(&mut self, identity: ClusterIdentity) -> bool {
        let mut other_cluster = None;
        while !self.is_stopping() && self.storage.saved.get_identity() == Some(identity) {
            self.obey_switch_order();
            self.start_save();
            let record = self.redis.reading.as_ref().map(|reading| &reading.record);
            // The other cluster still uses this Redis if it merely loses its record.
            other_cluster = record.and_then(|record| record.get_cluster_id()).or(other_cluster);
            other_cluster = other_cluster.filter(|&id| !identity.includes(id));
            let is_replaceable = record.is_some_and(|record| record.is_replaceable(&identity));
            let has_leader = self.discovery.find_leader(self.now, identity.id).is_some();
            if is_replaceable && (other_cluster.is_none() || has_leader) && self.storage.is_synced() {
                return self.storage.saved.halted_at.is_none();
            }
            let reason = other_cluster.map(|other| Reason::OtherCluster { own: identity.id, other });
            let reason = reason.or_else(|| self.redis.find_failure(self.now));
            let reason = reason.or_else(|| self.health.disk.find_failure(self.now)).unwrap_or_default();
            self.publish_status(StatusSnapshot { cluster: Some(identity.id), reason, ..StatusSnapshot::default() });
            if let Some(input) = self.receive_input(self.now + REVIEW_INTERVAL).await {
                self.handle_input(input);
                self.join_successor_cluster(identity);
            }
        }
        false
    }

    /// Joins the cluster that `recover` has founded in place of this one. The hash chain shows whether the log fits.
    pub(super) fn join_successor_cluster(&mut self, identity: ClusterIdentity) {
        let leaders = self.discovery.iter_sightings(self.now).filter_map(|it| it.presence.get_leader_info());
        let successor = leaders.map(|(joined, _)| joined.identity).find(|it| it.predecessor == Some(identity.id));
        if let Some(successor) = successor {
            self.storage.modify_state().reset_affiliation(Affiliation::Joined(successor));
        }
    }
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    /// The first founder and a sole member need not wait for an election timeout.
    fn request_first_election(&mut self) {
        let (state, voters) = (&self.applier.state, &self.node.get_membership().voters.members);
        let is_first = voters.iter().min_by_key(|&&id| (state.get_rank(id), id)) == Some(&self.id);
        let is_new = self.node.get_term().0 == 1;
        if is_first && (is_new || voters.len() == 1) && self.driver.url.is_some() {
            if !is_new {
                self.driver.context.env.probe(&probes::LOCK_INHERITED);
            }
            self.node.request_election(self.driver.now);
        }
    }

    /// Leaves the cluster, if this node is one of the survivors in `previous` and knows of no leader.
    pub(super) async fn leave_for_recovery(&mut self, previous: PreviousCluster, source: Option<NodeId>) {
        let (context, is_survivor) = (self.driver.context.clone(), previous.members.iter().any(|it| it.id == self.id));
        let has_leader = self.driver.discovery.find_leader(self.driver.now, self.identity.id).is_some();
        if previous.id != self.identity.id || !is_survivor || has_leader || self.leadership.is_some() {
            return;
        }
        let stored = &self.applier.stored;
        let entries = self.node.iter_entries().filter(|entry| entry.position.index > stored.base.position.index);
        let entries =
            entries.filter(|entry| source == Some(self.id) || entry.position.index <= self.node.get_commit_index());
        let messages = entries.filter_map(|entry| get_command(entry)?.get_message().cloned()).collect();
        let result = context.host.append(stored.state.checkpoint.count.next_index(), messages).await;
        self.driver.now = context.env.now();
        match result {
            Ok(()) => {
                let affiliation = Affiliation::Unfounded { previous: Some(previous), founding: None };
                self.driver.storage.modify_state().reset_affiliation(affiliation);
            }
            Err(error) => tracing::warn!("cannot take part in the recovery: {error}"),
        }
    }
}
