//! A node that belongs to no cluster. It joins one, founds one with the other listed nodes, or follows Nitro's keys.
//! A node that has halted stays here too, and only announces that.

mod proposal;

use std::sync::Arc;
use std::time::Duration;

use super::copier::{CopyOrder, CopyTarget};
use super::driver::Driver;
use super::input::Input;
use super::keys::KeysOrder;
use super::reason::Reason;
use super::saved_state::Affiliation;
use super::shared::{Route, StatusSnapshot};
use crate::cluster::{
    Checkpoint, Founding, ListHistory, LogTail, OperatorRequest, PreviousCluster, Reading, Record, Stage, Unfounded,
    parse_unverified_count,
};
use crate::env::Environment;
use crate::host::Host;
use crate::log::Count;
use crate::peers::Peers;
use crate::time::Monotonic;
use crate::wire::message;

const ANNOUNCEMENT_INTERVAL: Duration = Duration::from_millis(500);
const REVIEW_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Founder<'a, E, H, P> {
    driver: &'a mut Driver<E, H, P>,
    previous: Option<PreviousCluster>,
    /// The proposal that this node has accepted. It is announced only once it is synced.
    founding: Option<Founding>,
    tail: Option<LogTail>,
    announced: Option<Unfounded>,
    /// What the copier is to do, as decided by the last review.
    copy_order: Option<CopyOrder>,
}

impl<'a, E: Environment, H: Host, P: Peers> Founder<'a, E, H, P> {
    pub fn new(driver: &'a mut Driver<E, H, P>) -> Self {
        let (previous, founding) = match driver.storage.saved.affiliation.clone() {
            Affiliation::Unfounded { previous, founding } => (previous, founding.map(|founding| *founding)),
            Affiliation::Joined(_) => (None, None),
        };
        Self { driver, previous, founding, tail: None, announced: None, copy_order: None }
    }

    /// Returns once the node has joined a cluster or is stopping.
    pub async fn run_loop(mut self) {
        while !self.driver.is_stopping() {
            self.read_tail().await;
            self.copy_order = None;
            let halted_at = self.driver.storage.saved.halted_at;
            let reason = match halted_at {
                Some(index) => Reason::Halted(index),
                None if self.join_cluster() => return,
                None => self.review_cluster(),
            };
            self.driver.start_save();
            let deadline = self.publish_state(reason).min(self.driver.now + REVIEW_INTERVAL);
            let mut input = self.driver.receive_input(deadline).await;
            while let Some(next) = input {
                if let Input::Request(OperatorRequest::Recover { previous, .. }) = &next {
                    self.accept_recovery(previous);
                }
                self.driver.handle_input(next);
                input = self.driver.try_receive_input();
            }
        }
    }

    async fn read_tail(&mut self) {
        let (host, count) = (&self.driver.context.host, self.driver.context.host.count());
        if self.tail.is_some_and(|tail| tail.checkpoint.count == count) {
            return;
        }
        self.tail = match count.last_index() {
            None => Some(LogTail::default()),
            Some(index) => host.read(index, 1).await.ok().and_then(|mut entries| entries.pop()).map(|entry| LogTail {
                checkpoint: Checkpoint::start_chain(index.preceding()).add_entry(&entry),
                delayed_read: message::delayed_read(&entry.json).unwrap_or_default(),
            }),
        };
        self.driver.now = self.driver.context.env.now();
    }

    fn accept_recovery(&mut self, previous: &PreviousCluster) {
        let is_survivor = previous.members.iter().any(|member| member.id == self.driver.storage.saved.node_id);
        if is_survivor
            && self.previous.as_ref().is_none_or(|own| own.id == previous.id && own.version < previous.version)
        {
            self.previous = Some(previous.clone());
            self.save_founding(None);
        }
    }

    fn save_founding(&mut self, founding: Option<Founding>) {
        let affiliation =
            Affiliation::Unfounded { previous: self.previous.clone(), founding: founding.clone().map(Box::new) };
        (self.driver.storage.modify_state().affiliation, self.founding) = (affiliation, founding);
    }

    /// Returns whether the node has confirmed its own proposal, or joined a cluster that exists.
    fn join_cluster(&mut self) -> bool {
        if let Some(founding) = self.founding.as_ref().filter(|founding| self.is_confirmed(founding)) {
            self.driver.storage.modify_state().confirm_founding(founding);
            return true;
        }
        let (driver, previous_id) = (&*self.driver, self.previous.as_ref().map(|previous| previous.id));
        let Some(reading) = &driver.redis.reading else { return false };
        let found =
            driver.discovery.iter_sightings(driver.now).filter_map(|it| it.presence.get_joined()).find(|joined| {
                let is_founder = || joined.voters.iter().any(|voter| voter.id == driver.storage.saved.node_id);
                reading.record.is_replaceable(&joined.identity)
                    && previous_id.is_none_or(|id| joined.identity.includes(id))
                    && (joined.leader.is_some() || previous_id != Some(joined.identity.id) && is_founder())
            });
        let Some(identity) = found.map(|joined| joined.identity) else { return false };
        self.driver.storage.modify_state().reset_affiliation(Affiliation::Joined(identity));
        // The cluster that this node left for a recovery has a majority after all, and the node has forgotten its votes.
        if previous_id == Some(identity.id) {
            self.driver.renew_node_id();
        }
        true
    }

    /// Takes the next step towards a cluster, and returns what it waits for.
    fn review_cluster(&mut self) -> Reason {
        let failure = self.driver.redis.find_failure(self.driver.now);
        let Some(reading) = self.driver.redis.reading.clone() else { return failure.unwrap_or_default() };
        let nitro_status = self.follow_nitro_keys(&reading);
        // Messages that stay behind on the old Redis could not be read again.
        if nitro_status != Some(Reason::Behind) {
            self.driver.obey_switch_order();
        }
        match nitro_status {
            _ if matches!(failure, Some(Reason::NewerRecord | Reason::NowhereToSwitch)) => failure.unwrap_or_default(),
            Some(reason) => failure.unwrap_or(reason),
            None if self.driver.url.is_none() => failure.unwrap_or(Reason::FollowOnly),
            None if reading.record == Record::BesideNitro => failure.unwrap_or(Reason::BesideNitro),
            None => {
                let Err(reason) = self.advance_founding(&reading);
                failure.or_else(|| self.driver.health.disk.find_failure(self.driver.now)).unwrap_or(reason)
            }
        }
    }

    /// Returns Nitro's count, if this node is to follow Nitro's keys. The inner value is `None` for a bad signature.
    fn read_nitro_count(&self, reading: &Reading) -> Option<Option<Count>> {
        let has_cluster =
            self.driver.discovery.iter_sightings(self.driver.now).any(|it| it.presence.get_joined().is_some());
        let follows_nitro = self.previous.is_none() && reading.get_cluster_id().is_none() && !has_cluster;
        let value = reading.message_count.as_ref().filter(|_| follows_nitro)?;
        Some(self.driver.context.signer.verify_count(value))
    }

    /// Returns a reason unless the log has reached Nitro's count.
    fn follow_nitro_keys(&mut self, reading: &Reading) -> Option<Reason> {
        let Some(count) = self.read_nitro_count(reading)? else { return Some(Reason::UntrustedCount) };
        if self.driver.context.host.count() >= count {
            return None;
        }
        let target = CopyTarget::Nitro { count, may_skip: reading.record == Record::BesideNitro };
        self.copy_order = Some(CopyOrder { target, urls: self.list_longer_logs() });
        Some(self.driver.unobtainable_index.map_or(Reason::Behind, Reason::Unobtainable))
    }

    fn list_longer_logs(&self) -> Vec<Arc<str>> {
        let count = self.driver.context.host.count();
        let nodes = self.driver.discovery.iter_sightings(self.driver.now).map(|sighting| &sighting.presence);
        let sources = nodes.filter(|node| node.get_unfounded().is_some_and(|it| it.previous.is_none()));
        sources.filter(|node| !node.is_halted && node.stored_count > count).map(|node| node.url.clone()).collect()
    }

    /// Returns when the next announcement is due.
    fn publish_state(&mut self, reason: Reason) -> Monotonic {
        let (context, reading) = (self.driver.context.clone(), self.driver.redis.reading.clone());
        let is_halted = matches!(reason, Reason::Halted(_));
        let founding = self.founding.clone().filter(|_| self.driver.storage.is_synced());
        let state = Unfounded { tail: self.tail.filter(|_| !is_halted), previous: self.previous.clone(), founding };
        self.driver.discovery.is_announcement_requested |= self.announced.as_ref() != Some(&state);
        if self.driver.discovery.get_deadline(Some(ANNOUNCEMENT_INTERVAL)) <= Some(self.driver.now) {
            self.announced = Some(state.clone());
            self.driver.announce_presence(Stage::Unfounded(state), false);
        }

        let backup_list =
            self.previous.as_ref().map(|_| ListHistory::new(self.driver.storage.saved.get_list().clone()));
        let backup_list = backup_list.filter(|history| self.driver.url.is_some() && !history.list.0.is_empty());
        context.shared.keys_order.set_value(KeysOrder { is_polling: true, backup_list, ..KeysOrder::default() });
        context.shared.copy_order.set_value(self.copy_order.clone());

        // The lock names a Nitro node, or during an upgrade a node of the previous version.
        let is_followed = |reading: &&Arc<Reading>| !is_halted && reading.record.get_projection().is_none();
        let holder = reading.as_ref().filter(is_followed).and_then(|reading| reading.lock.get_holder());
        let holder = holder.filter(|&url| Some(url) != self.driver.url.as_ref());
        self.driver.set_route(holder.cloned().map_or(Route::Nobody, Route::Leader));
        self.driver.reconnect_if_leaderless();

        let cluster_count = reading.as_ref().and_then(|reading| self.read_nitro_count(reading)?);
        let finalized_count = reading.and_then(|reading| parse_unverified_count(reading.finalized_count.as_deref()));
        self.driver.publish_status(StatusSnapshot {
            cluster_count,
            finalized_count: context
                .host
                .finalized(finalized_count.unwrap_or_default())
                .min(cluster_count.unwrap_or_default()),
            verified_count: if is_halted { Count(0) } else { context.host.count() },
            reason,
            ..StatusSnapshot::default()
        });
        self.driver.discovery.get_deadline(Some(ANNOUNCEMENT_INTERVAL)).unwrap_or_default()
    }
}
