//! Founding a cluster: at the first boot, after an upgrade from format 1, and after `recover`.
//!
//! The first founder proposes an id and the members, once all of them have the same log. The proposal is provisional
//! until every member has synced it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use super::Founder;
use crate::cluster::{
    ClusterId, ClusterIdentity, Founding, Member, Presence, PreviousCluster, Priorities, Reading, Record,
};
use crate::coordinator::copier::{CopyOrder, CopyTarget};
use crate::coordinator::reason::Reason;
use crate::env::Environment;
use crate::host::Host;
use crate::log::Count;
use crate::peers::Peers;

/// How long a node waits for a member of an existing cluster to answer its first announcement.
const VETO_TIMEOUT: Duration = Duration::from_millis(200);

fn list_urls(members: &[Member]) -> Vec<Arc<str>> {
    members.iter().map(|member| member.url.clone()).collect()
}

/// Whether `new` has so many of the members of `old` that `old` cannot have a majority once they accept `new`.
fn can_replace(old: &Founding, new: &Founding) -> bool {
    let common = old.members.iter().filter(|member| new.members.iter().any(|other| other.id == member.id));
    (new.ballot, new.identity.id) > (old.ballot, old.identity.id) && common.count() * 2 >= old.members.len()
}

impl<E: Environment, H: Host, P: Peers> Founder<'_, E, H, P> {
    fn iter_nodes(&self) -> impl Iterator<Item = &Presence> + Clone {
        self.driver.discovery.iter_sightings(self.driver.now).map(|sighting| &*sighting.presence)
    }

    /// Whether every member has synced `founding`, or a member has already acted on that.
    pub(super) fn is_confirmed(&self, founding: &Founding) -> bool {
        let has_synced = |member: &Member| {
            let sighting = self.driver.discovery.find_sighting(self.driver.now, member.id);
            sighting.and_then(|it| it.presence.get_unfounded()?.founding.as_ref()) == Some(founding)
        };
        founding.members.iter().all(has_synced)
            || self.iter_nodes().any(|node| node.get_joined().is_some_and(|it| it.identity == founding.identity))
            || self.driver.deferred_frames.iter().any(|frame| frame.cluster == founding.identity.id)
    }

    pub(super) fn advance_founding(&mut self, reading: &Reading) -> Result<Infallible, Reason> {
        let previous = self.find_previous_cluster(reading);
        let predecessor = previous.as_ref().map(|previous| previous.id);
        self.check_vetoes(reading, predecessor)?;
        let mut founders = match &previous {
            Some(previous) => self.find_previous_members(previous)?,
            None => self.find_listed_nodes(reading)?,
        };
        let list = self.select_list(reading, &founders);
        founders.sort_by_key(|node| (list.get_rank(&node.url).unwrap_or(usize::MAX), node.id));
        let node_id = self.driver.storage.saved.node_id;
        let Some(rank) = founders.iter().position(|node| node.id == node_id) else {
            let is_listed = self.driver.url.as_ref().is_some_and(|url| list.get_rank(url).is_some());
            return Err(if is_listed { Reason::NotAdmitted } else { Reason::Unlisted });
        };

        let longest_count = founders.iter().map(|node| node.stored_count).max().unwrap_or_default();
        if self.driver.context.host.count() < longest_count {
            let sources = founders.iter().filter(|node| node.stored_count == longest_count);
            let urls = sources.map(|node| node.url.clone()).collect();
            self.copy_order = Some(CopyOrder { target: CopyTarget::Founders(longest_count), urls });
            return Err(self.driver.unobtainable_index.map_or(Reason::Behind, Reason::Unobtainable));
        }
        let tail = self.tail.ok_or(Reason::Behind)?;
        for node in &founders {
            match node.get_unfounded().and_then(|it| it.tail).filter(|it| it.checkpoint.count == tail.checkpoint.count)
            {
                Some(other) if other == tail => {}
                Some(_) => return Err(Reason::LogsDiffer(node.url.clone())),
                None => return Err(Reason::Founding),
            }
        }

        let members: Vec<_> = founders.iter().map(|node| node.to_member()).collect();
        let proposals =
            || founders.iter().filter_map(|node| node.get_unfounded()?.founding.as_ref()).chain(&self.founding);
        let latest = proposals().max_by_key(|founding| (founding.ballot, founding.identity.id));
        let is_current =
            |it: &&Founding| (&it.members, it.tail, it.identity.predecessor) == (&members, tail, predecessor);
        let founding = match latest.filter(is_current) {
            Some(founding) => founding.clone(),
            None if rank == 0 => {
                let id = ClusterId(self.driver.context.env.random().max(ClusterId::FORMAT_1.0 + 1));
                let chain_start = Count(tail.checkpoint.count.0.saturating_sub(1));
                let ballot = latest.map_or(0, |founding| founding.ballot + 1);
                Founding { ballot, identity: ClusterIdentity { id, predecessor, chain_start }, members, list, tail }
            }
            None => return Err(Reason::Founding),
        };
        if self.founding.as_ref().is_none_or(|own| can_replace(own, &founding)) {
            self.save_founding(Some(founding));
        }
        Err(Reason::Founding)
    }

    /// Returns the latest membership that any node, or a record in format 1, knows of the cluster to be continued.
    fn find_previous_cluster(&self, reading: &Reading) -> Option<PreviousCluster> {
        let known = self.iter_nodes().filter_map(|node| node.get_unfounded()?.previous.as_ref()).chain(&self.previous);
        let known = known.filter(|other| self.previous.as_ref().is_none_or(|own| own.id == other.id));
        let latest = known.clone().max_by_key(|previous| previous.version)?;
        let mut members: Vec<_> = known.filter(|it| it.version == latest.version).flat_map(|it| &it.members).collect();
        if let Record::Format1(record) = &reading.record
            && record.epoch >= latest.version[0]
        {
            members.extend(&record.members);
        }
        members.sort_by_key(|member| member.id);
        members.dedup_by_key(|member| member.id);
        Some(PreviousCluster { members: members.into_iter().cloned().collect(), ..*latest })
    }

    /// Any sign of a cluster other than `predecessor` prevents a new one.
    fn check_vetoes(&self, reading: &Reading, predecessor: Option<ClusterId>) -> Result<(), Reason> {
        let announced = self.iter_nodes().filter_map(Presence::get_joined).map(|it| (it.identity, &it.voters));
        let recorded = reading.record.get_projection().map(|record| (record.identity, &record.voters));
        if let Some((identity, voters)) = announced.chain(recorded).find(|(it, _)| Some(it.id) != predecessor) {
            return Err(match self.previous.as_ref().filter(|previous| !identity.includes(previous.id)) {
                Some(previous) => Reason::OtherCluster { own: previous.id, other: identity.id },
                None if self.driver.discovery.has_bad_signatures(self.driver.now) => Reason::UntrustedPeers,
                None => Reason::NobodyAdmits(list_urls(voters)),
            });
        }
        if let Record::Format1(record) = &reading.record
            && predecessor != Some(ClusterId::FORMAT_1)
        {
            return Err(Reason::Migration(list_urls(&record.members)));
        }
        if predecessor.is_none() && reading.get_cluster_id().is_some() {
            return Err(Reason::NobodyAdmits(reading.list.0.to_vec()));
        }
        if self.driver.discovery.has_bad_signatures(self.driver.now) {
            return Err(Reason::UntrustedPeers);
        }
        let own = self.driver.discovery.find_sighting(self.driver.now, self.driver.storage.saved.node_id);
        let timeout = VETO_TIMEOUT + self.driver.context.shared.get_round_trip_time() * 2;
        own.filter(|own| self.driver.now - own.first_heard_at >= timeout).map(drop).ok_or(Reason::Starting)
    }

    /// Each acknowledged message is on the disk of one of these nodes.
    fn find_previous_members(&self, previous: &PreviousCluster) -> Result<Vec<&Presence>, Reason> {
        let find_node =
            |member: &Member| self.iter_nodes().find(|it| it.id == member.id && it.get_unfounded().is_some());
        let absent: Vec<_> = previous.members.iter().filter(|member| find_node(member).is_none()).cloned().collect();
        match absent.is_empty() {
            true => Ok(previous.members.iter().filter_map(find_node).filter(|node| !node.is_halted).collect()),
            false => Err(Reason::Migration(list_urls(&absent))),
        }
    }

    fn find_listed_nodes(&self, reading: &Reading) -> Result<Vec<&Presence>, Reason> {
        if reading.list.0.is_empty() {
            return Err(Reason::NoList);
        }
        // Of two processes with one URL, the one that has accepted the latest proposal stays a founder.
        let find_node = |url: &Arc<str>| {
            let nodes = self.iter_nodes().filter(|node| node.url == *url && !node.is_halted);
            let nodes = nodes.filter_map(|node| Some((node, node.get_unfounded()?.founding.as_ref())));
            nodes.max_by_key(|(node, founding)| (founding.map(|it| it.ballot), node.id)).map(|(node, _)| node)
        };
        // A Nitro node that holds the lock may still write.
        let holder = reading.lock.get_holder().filter(|url| reading.list.get_rank(url).is_none());
        let absent: Vec<_> =
            reading.list.0.iter().filter(|url| find_node(url).is_none()).chain(holder).cloned().collect();
        match absent.is_empty() {
            true => Ok(reading.list.0.iter().filter_map(find_node).collect()),
            false => Err(Reason::FirstBoot(absent)),
        }
    }

    fn select_list(&self, reading: &Reading, founders: &[&Presence]) -> Priorities {
        match reading.list.0.is_empty() {
            true => Priorities(founders.iter().map(|node| node.url.clone()).collect()),
            false => reading.list.clone(),
        }
    }
}
