//! Publishes what follows from the replica's state: the route, the status, the orders and the announcements.

use std::sync::Arc;
use std::time::Duration;

use baton_consensus::{NodeId, RoleKind};

use super::Replica;
use super::frames::Peer;
use super::leader::Stage;
use crate::cluster::{self, Joined, LeaderInfo, Member};
use crate::coordinator::frame::Readiness;
use crate::coordinator::keys::{KeysOrder, ProjectionOrder};
use crate::coordinator::reason::Reason;
use crate::coordinator::shared::{Route, StatusSnapshot};
use crate::coordinator::state_machine::get_command;
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;
use crate::time::Monotonic;

/// A leader that is silent for this long gets no more submissions, since their outcome would be unknown.
const LEADER_TIMEOUT: Duration = Duration::from_millis(600);
/// An election that has not ended after this long lacks a majority.
const ELECTION_DURATION: Duration = Duration::from_secs(3);
const LEADER_ANNOUNCEMENT_INTERVAL: Duration = Duration::from_secs(1);
const ANNOUNCEMENT_INTERVAL: Duration = Duration::from_millis(500);

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    /// Returns the leader whose entries this node is receiving.
    fn find_heard_leader(&self) -> Option<(NodeId, &Peer)> {
        let leader = self.node.get_leader().filter(|_| self.driver.now - self.timers.contact_at < LEADER_TIMEOUT)?;
        Some((leader, self.peers.get(&leader)?))
    }

    /// Whether a current leader has announced a membership without this node. A removed member is not told otherwise.
    pub(super) fn is_excluded(&self) -> bool {
        self.leadership.is_none()
            && self.find_heard_leader().is_none()
            && self.driver.discovery.find_leader(self.driver.now, self.identity.id).is_some_and(|(_, joined, _)| {
                joined.term >= self.node.get_term() && joined.voters.iter().all(|voter| voter.id != self.id)
            })
    }

    fn find_url(&self, id: NodeId) -> Option<&Arc<str>> {
        let announced = self.driver.discovery.find_sighting(self.driver.now, id).map(|it| &it.presence.url);
        announced.or_else(|| self.applier.state.urls.get(&id))
    }

    fn list_voters(&self) -> impl Iterator<Item = Member> {
        let ids = self.node.get_membership().voters.members.iter();
        ids.filter_map(|&id| Some(Member { id, url: self.applier.state.urls.get(&id)?.clone() }))
    }

    fn select_route(&self) -> Route {
        let build_route =
            |url: &Arc<str>, is_active| if is_active { Route::Leader } else { Route::Successor }(url.clone());
        let is_released = self.transfers.released_at.is_some_and(|at| self.driver.now - at < LEADER_TIMEOUT);
        let successor = self.transfers.pending_target.filter(|_| is_released).and_then(|id| self.find_url(id));
        let announced = || {
            let (sighting, _, leader) = self.driver.discovery.find_leader(self.driver.now, self.identity.id)?;
            // A leader that has fallen silent was announced before that.
            let is_news =
                self.timers.last_leader.is_none() || sighting.heard_at > self.timers.contact_at + LEADER_TIMEOUT;
            (is_news && sighting.presence.id != self.id).then(|| build_route(&sighting.presence.url, leader.is_active))
        };
        let heard = self
            .find_heard_leader()
            .and_then(|(id, peer)| Some(build_route(self.find_url(id)?, peer.status.is_active)));
        match (&self.leadership, successor) {
            (Some(leadership), _) if leadership.stage == Stage::Active => Route::Local,
            (_, Some(url)) => Route::Successor(url.clone()),
            (Some(_), None) => Route::Pending,
            (None, None) if self.node.get_role() == RoleKind::Candidate => Route::Pending,
            (None, None) => heard.or_else(announced).unwrap_or_default(),
        }
    }

    fn find_reason(&self, is_member: bool) -> Reason {
        let (driver, now) = (&*self.driver, self.driver.now);
        let is_listed = || {
            let list = driver.redis.reading.as_ref().map(|reading| &reading.list);
            driver.url.as_ref().zip(list).is_some_and(|(url, list)| list.get_rank(url).is_some())
        };
        let stall = driver.unobtainable_index.filter(|_| self.catch_up.is_copying()).map(Reason::Unobtainable);
        match (driver.get_route(), stall.or_else(|| self.readiness.1.clone())) {
            (Route::Nobody | Route::Local, _) if let Some(failure) = driver.redis.find_failure(now) => failure,
            (Route::Local, _) => Reason::NoLease,
            (Route::Nobody, _) if driver.discovery.has_bad_signatures(now) => Reason::UntrustedPeers,
            (Route::Nobody, _) if now - self.timers.contact_at >= ELECTION_DURATION && driver.url.is_some() => {
                self.explain_missing_leader(is_member)
            }
            (_, Some(reason)) => reason,
            _ if driver.url.is_none() => Reason::FollowOnly,
            _ if self.catch_up.is_copying() && is_listed() => Reason::Behind,
            _ if !is_member && is_listed() => Reason::NotAdmitted,
            _ if !is_member => Reason::Unlisted,
            (Route::Leader(url) | Route::Successor(url), None) => Reason::Follows(url.clone()),
            (Route::Pending, None) if driver.context.host.executed() < driver.context.host.count() => {
                Reason::NotExecuted
            }
            (Route::Pending, None) => Reason::NoLease,
            (Route::Nobody, None) => Reason::LeaderSilent,
        }
    }

    fn explain_missing_leader(&self, is_member: bool) -> Reason {
        let is_silent = |voter: &Member| {
            voter.id != self.id && self.driver.discovery.find_sighting(self.driver.now, voter.id).is_none()
        };
        if is_member {
            let urls: Vec<_> = self.list_voters().filter(is_silent).map(|voter| voter.url).collect();
            return if urls.is_empty() { Reason::LeaderSilent } else { Reason::NoQuorum(urls) };
        }
        let record = self.driver.redis.reading.as_ref().and_then(|reading| reading.record.get_projection());
        let voters = record.map_or_else(|| self.list_voters().collect(), |record| record.voters.clone());
        Reason::NobodyAdmits(voters.into_iter().map(|voter| voter.url).collect())
    }

    /// Returns when the next announcement is due.
    pub(super) fn publish_state(&mut self) -> Option<Monotonic> {
        let (context, now) = (self.driver.context.clone(), self.driver.now);
        let is_member =
            self.driver.url.is_some() && self.node.get_membership().is_voting_member(self.id) && !self.is_excluded();
        let route = self.select_route();
        let is_handing_off = matches!(route, Route::Successor(_)) && self.timers.last_leader == Some(self.id);
        self.driver.set_route(route);
        self.driver.reconnect_if_leaderless();
        self.order_copy();
        self.order_keys(is_member);

        let announced = self.driver.discovery.find_leader(now, self.identity.id);
        self.majority_count = self.majority_count.max(announced.map(|(.., it)| it.majority_count).unwrap_or_default());
        let leader = self.find_heard_leader();
        let leader_count = leader.map(|(_, peer)| peer.status.stored_count).unwrap_or_default();
        let cluster_count =
            self.applier.state.checkpoint.count.max(self.catch_up.get_announced_count()).max(leader_count);
        let status = StatusSnapshot {
            cluster: Some(self.identity.id),
            cluster_count: Some(cluster_count),
            finalized_count: context.host.finalized(self.majority_count).min(self.get_verified_count()),
            verified_count: self.get_verified_count(),
            is_member,
            is_leading: self.leadership.is_some() || is_handing_off,
            is_sole_voter: self.node.get_membership().voters.members.len() == 1,
            leader_heard_at: leader.map(|_| self.timers.contact_at),
            reason: self.find_reason(is_member),
        };
        // A member that follows the leader is known to it already.
        let is_known =
            is_member && leader.is_some() && self.applier.state.urls.get(&self.id) == self.driver.url.as_ref();
        let interval = match self.leadership {
            Some(_) => Some(LEADER_ANNOUNCEMENT_INTERVAL),
            None => (!is_known && self.driver.url.is_some()).then_some(ANNOUNCEMENT_INTERVAL),
        };
        self.driver.publish_status(status);
        if self.driver.discovery.get_deadline(interval).is_some_and(|deadline| deadline <= now) {
            let wants_lock = is_member && self.readiness.0 != Readiness::Unfit;
            self.driver.announce_presence(cluster::Stage::Joined(self.describe_membership()), wants_lock);
        }
        self.driver.discovery.get_deadline(interval)
    }

    fn describe_membership(&self) -> Joined {
        let (state, commit_index) = (&self.applier.state, self.node.get_commit_index());
        let uncommitted_count = self.node.get_last_position().index.count_since(commit_index);
        let uncommitted = self.node.iter_entries().rev().take(uncommitted_count);
        let message_count = uncommitted.filter_map(|entry| get_command(entry)?.get_message()).count();
        Joined {
            identity: self.identity,
            term: self.node.get_term(),
            voters: self.list_voters().collect(),
            last_position: self.node.get_last_position(),
            received_count: state.checkpoint.count + message_count as u64,
            leader: self.leadership.as_ref().map(|leadership| LeaderInfo {
                is_active: leadership.stage == Stage::Active,
                checkpoint: self.applier.stored.state.checkpoint,
                majority_count: self.majority_count,
                last_invalidated: self.applier.stored.state.last_invalidated,
            }),
        }
    }

    fn order_keys(&self, is_member: bool) {
        let (context, now, stored) = (&self.driver.context, self.driver.now, &self.applier.stored.state);
        let is_projecting = |it: &&super::Leadership| it.stage != Stage::Elected && it.lease_deadline > Some(now);
        let projection = self.leadership.as_ref().filter(is_projecting).map(|leadership| ProjectionOrder {
            identity: self.identity,
            term: leadership.term,
            leader: self.id,
            voters: self.list_voters().collect(),
            checkpoint: stored.checkpoint,
            list_history: self.applier.state.list_history.clone(),
            finalized_count: context.host.finalized(self.compute_majority_count()).min(stored.checkpoint.count),
        });
        let is_leaderless =
            *self.driver.get_route() == Route::Nobody && now - self.timers.contact_at >= ELECTION_DURATION;
        context.shared.keys_order.set_value(KeysOrder {
            identity: Some(self.identity),
            wants_lock: is_member.then_some(self.readiness.0 != Readiness::Unfit),
            is_polling: !is_member || self.find_heard_leader().is_none(),
            backup_list: (is_member && is_leaderless).then(|| self.applier.state.list_history.clone()),
            projection,
            is_stopping: self.driver.is_stopping(),
        });
    }
}
