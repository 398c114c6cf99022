//! Commits edits of the priority list, and makes the membership follow it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use baton_consensus::NodeId;

use super::Replica;
use crate::cluster::{ListStatus, Member};
use crate::coordinator::driver::Sighting;
use crate::coordinator::probes;
use crate::coordinator::state_machine::Command;
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;

/// A member is replaced once it has been silent for this long while another directory with its URL was heard.
const REPLACEMENT_TIMEOUT: Duration = Duration::from_secs(5);
/// A node counts as running if it has been heard within this time.
const LIVENESS_TIMEOUT: Duration = Duration::from_millis(2500);

/// The membership that the list calls for next.
struct Plan {
    voters: BTreeSet<NodeId>,
    learners: BTreeSet<NodeId>,
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    pub(super) fn review_membership(&mut self) {
        let Some(leadership) = &self.leadership else { return };
        // The decisions below rest on the applied state, so it must include the last of them.
        if self.node.get_commit_index() < leadership.last_change_index || self.node.get_membership().outgoing.is_some()
        {
            return;
        }
        let result =
            match self.find_list_edit().or_else(|| self.find_changed_url()).map_or_else(|| self.plan_membership(), Err)
            {
                Ok(plan) => return self.change_membership(plan),
                Err(command) => self.node.propose_entry(command),
            };
        if let (Ok(position), Some(leadership)) = (result, &mut self.leadership) {
            leadership.last_change_index = position.index;
        }
    }

    fn find_list_edit(&self) -> Option<Command> {
        let (reading, history) = (self.driver.redis.reading.as_ref()?, &self.applier.state.list_history);
        // An older reading may precede an edit that the previous leader committed.
        if self.driver.redis.read_at < self.leadership.as_ref()?.elected_at {
            return None;
        }
        match history.classify_list(self.identity.id, &reading.list, reading.list_marker.as_deref()) {
            ListStatus::Edited { fingerprint } => Some(Command::SetList { list: reading.list.clone(), fingerprint }),
            ListStatus::Current | ListStatus::Outdated => None,
        }
    }

    /// Finds a member that has restarted with another `my-url`.
    fn find_changed_url(&self) -> Option<Command> {
        let own = self.driver.url.clone().map(|url| Member { id: self.id, url });
        let others = self.iter_applicants().map(|sighting| sighting.presence.to_member());
        let is_changed =
            |member: &Member| self.applier.state.urls.get(&member.id).is_some_and(|url| *url != member.url);
        own.into_iter().chain(others).find(is_changed).map(Command::Register)
    }

    fn iter_applicants(&self) -> impl Iterator<Item = &Sighting> {
        self.driver.discovery.iter_sightings(self.driver.now).filter(|Sighting { presence, .. }| {
            presence.id != self.id && presence.get_joined().is_some_and(|joined| joined.identity == self.identity)
        })
    }

    fn measure_silence(&self, id: NodeId) -> Duration {
        let elected_at = self.leadership.as_ref().map(|leadership| leadership.elected_at);
        let heard_at = if id == self.id { None } else { self.peers.get(&id).map(|peer| peer.heard_at).max(elected_at) };
        heard_at.map_or(Duration::ZERO, |at| self.driver.now - at)
    }

    fn is_running(&self, id: NodeId) -> bool {
        id == self.id || self.peers.get(&id).is_some_and(|peer| self.driver.now - peer.heard_at < LIVENESS_TIMEOUT)
    }

    /// Returns the directory that should become the voter at `url`, whose voters have been silent for `silence`.
    fn find_candidate(&self, url: &Arc<str>, silence: Option<Duration>) -> Option<NodeId> {
        let (membership, now) = (self.node.get_membership(), self.driver.now);
        if silence.is_some_and(|silence| silence < REPLACEMENT_TIMEOUT) {
            return None;
        }
        // After an outage of Redis, the voter gets as long to be heard as its rival has had.
        let is_established = |it: &Sighting| silence.is_none() || now - it.first_heard_at >= REPLACEMENT_TIMEOUT;
        let applicants = self.iter_applicants().filter(|it| it.presence.url == *url && is_established(it));
        let applicants = applicants.map(|it| it.presence.id).filter(|&id| !membership.is_voting_member(id));
        let is_at_url = |id: &NodeId| self.applier.state.urls.get(id) == Some(url);
        let learners = membership.learners.iter().copied().filter(|id| is_at_url(id) && self.is_running(*id));
        learners.chain(applicants).next()
    }

    /// The error is a registration that must be committed first.
    fn plan_membership(&self) -> Result<Plan, Command> {
        let (state, current) = (&self.applier.state, self.node.get_membership());
        let mut plan = Plan { voters: current.voters.members.clone(), learners: BTreeSet::new() };
        let mut is_list_covered = true;
        for url in state.list_history.list.0.iter() {
            let is_at_url = |id: &NodeId| state.urls.get(id) == Some(url);
            let voters = current.voters.members.iter().filter(|id| is_at_url(id));
            let silence = voters.map(|&id| self.measure_silence(id)).min();
            match self.find_candidate(url, silence) {
                Some(id) if !is_at_url(&id) => return Err(Command::Register(Member { id, url: url.clone() })),
                Some(id) if self.node.can_promote(self.driver.now, id) => {
                    plan.voters.retain(|id| !is_at_url(id));
                    plan.voters.insert(id);
                    continue;
                }
                candidate => plan.learners.extend(candidate),
            }
            is_list_covered &= silence.is_some();
        }
        // No voter is removed in favour of a URL without one, or if the remaining voters could not commit. An unlisted
        // leader transfers leadership first.
        let listed: BTreeSet<_> = plan.voters.iter().copied().filter(|&id| state.get_rank(id) != usize::MAX).collect();
        if is_list_covered && listed.contains(&self.id) && self.has_running_majority(&listed) {
            plan.voters = listed;
        }
        Ok(plan)
    }

    fn has_running_majority(&self, voters: &BTreeSet<NodeId>) -> bool {
        voters.iter().filter(|&&id| self.is_running(id)).count() * 2 > voters.len()
    }

    fn change_membership(&mut self, Plan { voters, learners }: Plan) {
        let current = self.node.get_membership();
        let is_added = !voters.is_subset(&current.voters.members);
        let is_removed = !current.voters.members.is_subset(&voters);
        if !is_added && !is_removed && learners == current.learners {
            return;
        }
        if let (Ok(position), Some(leadership)) = (self.node.change_membership(voters, learners), &mut self.leadership)
        {
            leadership.last_change_index = position.index;
            self.driver.discovery.is_announcement_requested = true;
            match (is_added, is_removed) {
                (true, true) => self.driver.context.env.probe(&probes::MEMBER_REPLACED),
                (true, false) => self.driver.context.env.probe(&probes::MEMBER_ADDED),
                (false, true) => self.driver.context.env.probe(&probes::MEMBER_DROPPED),
                (false, false) => {}
            }
        }
    }
}
