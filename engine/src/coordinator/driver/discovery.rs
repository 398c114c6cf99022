//! This node's announcements, and those that it has heard.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use baton_consensus::NodeId;

use super::Driver;
use crate::cluster::{ClusterId, DiscoveryMessage, Joined, LeaderInfo, Presence, Stage};
use crate::coordinator::shared::Route;
use crate::coordinator::transport::Channel;
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;
use crate::time::Monotonic;

/// A node that announces itself does so at least once a second.
const PRESENCE_LIFETIME: Duration = Duration::from_millis(2500);
const MAX_PRESENCES: usize = 256;
/// Requests for an announcement that come faster than this share one.
const MIN_ANNOUNCEMENT_INTERVAL: Duration = Duration::from_millis(20);

pub(in crate::coordinator) struct Sighting {
    pub presence: Arc<Presence>,
    /// Since when the node has been heard without a gap.
    pub first_heard_at: Monotonic,
    pub heard_at: Monotonic,
}

#[derive(Default)]
pub(in crate::coordinator) struct Discovery {
    sightings: BTreeMap<NodeId, Sighting>,
    announced_at: Option<Monotonic>,
    pub is_announcement_requested: bool,
    pub bad_signature_at: Option<Monotonic>,
}

impl Discovery {
    /// Includes this node, once its own announcement has come back.
    pub fn iter_sightings(&self, now: Monotonic) -> impl Iterator<Item = &Sighting> + Clone {
        self.sightings.values().filter(move |sighting| now - sighting.heard_at < PRESENCE_LIFETIME)
    }

    pub fn find_sighting(&self, now: Monotonic, id: NodeId) -> Option<&Sighting> {
        self.sightings.get(&id).filter(|sighting| now - sighting.heard_at < PRESENCE_LIFETIME)
    }

    pub fn find_leader(&self, now: Monotonic, cluster: ClusterId) -> Option<(&Sighting, &Joined, &LeaderInfo)> {
        let leaders = self.iter_sightings(now).filter_map(|it| it.presence.get_leader_info().map(|(a, b)| (it, a, b)));
        leaders.filter(|(_, joined, _)| joined.identity.id == cluster).max_by_key(|(_, joined, _)| joined.term)
    }

    pub fn has_bad_signatures(&self, now: Monotonic) -> bool {
        self.bad_signature_at.is_some_and(|at| now - at < PRESENCE_LIFETIME)
    }

    /// Returns when the next announcement is due, for a node that announces itself at `interval`.
    pub fn get_deadline(&self, interval: Option<Duration>) -> Option<Monotonic> {
        let interval = if self.is_announcement_requested { Some(MIN_ANNOUNCEMENT_INTERVAL) } else { interval };
        interval.map(|interval| self.announced_at.map_or(Monotonic::default(), |at| at + interval))
    }
}

impl<E: Environment, H: Host, P: Peers> Driver<E, H, P> {
    pub(super) fn record_presence(&mut self, presence: Arc<Presence>) {
        let (discovery, now) = (&mut self.discovery, self.now);
        discovery.sightings.retain(|_, sighting| now - sighting.heard_at < PRESENCE_LIFETIME);
        let first_heard_at = discovery.sightings.get(&presence.id).map(|sighting| sighting.first_heard_at);
        // A new node must hear of an existing cluster before it founds another, and any node needs to know the leader.
        let should_answer = presence.get_unfounded().is_some() || self.route == Route::Local;
        discovery.is_announcement_requested |= first_heard_at.is_none() && should_answer;
        if first_heard_at.is_some() || discovery.sightings.len() < MAX_PRESENCES {
            let sighting = Sighting { presence, first_heard_at: first_heard_at.unwrap_or(now), heard_at: now };
            discovery.sightings.insert(sighting.presence.id, sighting);
        }
    }

    pub fn announce_presence(&mut self, stage: Stage, wants_lock: bool) {
        (self.discovery.announced_at, self.discovery.is_announcement_requested) = (Some(self.now), false);
        let Some(url) = self.url.clone() else { return };
        let presence = Presence {
            id: self.storage.saved.node_id,
            url,
            stored_count: self.context.host.count(),
            wants_lock,
            can_switch: self.can_switch_redis(),
            is_halted: self.storage.saved.halted_at.is_some(),
            stage,
        };
        let message = DiscoveryMessage::Presence(presence.into()).encode(Some(&self.context.signer));
        self.publish_message((Channel::Discovery, message));
    }
}
