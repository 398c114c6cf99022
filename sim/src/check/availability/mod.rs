//! Whether progress is required, and since when. It depends on faults, operators and disks, never on a status.

mod disruption;
mod membership;
mod rule;

use std::time::Duration;

use baton_engine::log::{Count, Index};
use baton_engine::subject::Outcome;

use self::disruption::DisruptionContext;
pub(super) use self::disruption::{Disruption, DisruptionSource, MINOR_ALLOWANCE, Severity};
pub use self::rule::{Conditions, ProgressRule, Voters, find_candidates};
use super::{Facts, OutageCause};
use crate::history::{Actor, Change, Event, Holder, NodeId, NodeSet, Target, Time};

/// Logs grow with every message, so their effect on the requirement is evaluated at this interval.
const EVALUATION_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub struct Availability {
    /// The nodes that could lead, or why progress is not required.
    pub candidates: Result<NodeSet, OutageCause>,
    /// When progress last became required, or a major disruption last occurred.
    pub disrupted_at: Time,
    /// Every disruption so far, in the order of their ends.
    pub(super) disruptions: Vec<Disruption>,
    context: DisruptionContext,
    /// While progress is not required, the start of the interval that no disruption covers yet.
    exempt_since: Time,
    /// The healthy nodes, less those that recovered too recently for service to depend on them.
    pub stable: NodeSet,
    voters: Voters,
    /// Redis holds every message from this count on.
    redis_complete_from: Count,
    /// The longest log when the faults last changed, until the membership is confirmed.
    unconfirmed_count: Option<Count>,
    /// When the latest acknowledged submission was made.
    last_served: Time,
    next_evaluation: Time,
}

impl Default for Availability {
    fn default() -> Self {
        Self {
            candidates: Err(OutageCause::RedisUnavailable),
            disrupted_at: Time::ZERO,
            disruptions: Vec::new(),
            context: DisruptionContext::default(),
            exempt_since: Time::ZERO,
            stable: NodeSet::EMPTY,
            voters: Voters { is_redis_intact: true, ..Voters::default() },
            redis_complete_from: Count(0),
            unconfirmed_count: None,
            last_served: Time::ZERO,
            next_evaluation: Time::ZERO,
        }
    }
}

impl Availability {
    pub fn is_required(&self) -> bool {
        self.candidates.is_ok()
    }

    /// Whether [`Availability::update`] can ignore this event. Most events are of this kind.
    #[inline]
    pub(super) fn skips(&mut self, at: Time, event: &Event, submitted_at: impl FnOnce() -> Time) -> bool {
        match *event {
            Event::Answered { outcome: Outcome::Accepted(_), .. } => {
                self.last_served = self.last_served.max(submitted_at());
            }
            Event::Applied { change: Change::MessageDeleted(index), by, .. } if by != Actor::Damage => {
                self.record_deletion(index);
            }
            Event::Truncated { .. } => return false,
            _ if event.changes_faults() => return false,
            _ => {}
        }
        at < self.next_evaluation
    }

    /// `facts` include `event`. `lost_link` says whether the event took a working link from a stable node.
    pub(super) fn update(&mut self, at: Time, event: &Event, lost_link: bool, facts: &Facts) {
        self.next_evaluation = at + EVALUATION_INTERVAL;
        self.voters.has_booted |= facts.last_chosen.is_some();
        self.voters.observe(event);
        self.track_redis_contents(event, facts);
        let healthy = facts.get_healthy_nodes();
        self.voters.admit_twins(healthy, facts);
        if event.changes_faults() {
            self.unconfirmed_count = Some(facts.logs.longest());
        }
        self.confirm_voters(at, healthy, facts);

        self.update_candidates(at, event, lost_link, facts);
        let has_recovered = |&node: &NodeId| at - facts.node(node).healthy_since >= facts.get_progress_bound();
        self.stable = self.stable.intersection(healthy).union(healthy.iter().filter(has_recovered).collect());
        // If the stable nodes cannot serve by themselves, service depends on those that have just recovered.
        if self.stable != healthy && self.evaluate(self.stable, facts).is_err() {
            self.stable = healthy;
        }
    }

    /// Evaluates whether progress is required, and records the disruptions that end at `at`.
    fn update_candidates(&mut self, at: Time, event: &Event, lost_link: bool, facts: &Facts) {
        let (healthy, first_index) = (facts.get_healthy_nodes(), self.disruptions.len());
        let candidates = self.evaluate(healthy, facts);
        let previous_candidates = std::mem::replace(&mut self.candidates, candidates);
        self.context.track_lock(at, facts);
        if self.record_disruptions(at, event, lost_link, facts) {
            self.disrupted_at = at;
        }
        self.context.healthy = healthy;
        let Err(exemption) = previous_candidates else {
            self.exempt_since = at;
            return;
        };
        (self.disrupted_at, self.stable) = (at, healthy);
        if self.is_required() {
            self.disruptions.push(Disruption::new_major(at, exemption.into(), Target::Cluster, facts));
        }
        if let Some(first) = self.disruptions.get_mut(first_index) {
            first.start = std::mem::replace(&mut self.exempt_since, at);
        }
    }

    fn evaluate(&self, healthy: NodeSet, facts: &Facts) -> Result<NodeSet, OutageCause> {
        let needed = facts.logs.longest().min(self.redis_complete_from);
        let has_log = |&node: &NodeId| facts.logs.count(node).max(facts.finality.posted_count) >= needed;
        let listed = facts.listed.iter().fold(NodeSet::EMPTY, |all, &node| all.union(facts.find_same_url_nodes(node)));
        let conditions = Conditions {
            is_redis_serving: facts.redis_well,
            healthy,
            voting: healthy.union(facts.voting.without(facts.well)),
            links: &facts.links,
            listed: listed.without(facts.nitro_followers),
            is_list_missing: facts.is_list_missing,
            lists_unknown_url: facts.unknown_url_count > 0,
            up_to_date: healthy.without(facts.backlogged).iter().filter(has_log).collect(),
            voters: self.voters,
        };
        let rule = if facts.nitro_followers.is_empty() { facts.cast.progress_rule } else { ProgressRule::AnyNode };
        find_candidates(rule, &conditions)
    }

    fn confirm_voters(&mut self, at: Time, healthy: NodeSet, facts: &Facts) {
        let could_commit = self.is_required() || self.last_served > facts.faults_changed_at;
        if could_commit
            && at - facts.faults_changed_at >= facts.get_progress_bound()
            && let Some(base_count) = self.unconfirmed_count
        {
            let reaches_healthy = |&node: &NodeId| healthy.without(facts.links[node.place()]).is_empty();
            let connected: NodeSet = healthy.iter().filter(reaches_healthy).collect();
            self.voters.confirm(connected, base_count, facts);
            if connected.iter().all(|node| facts.logs.count(node) >= base_count) {
                self.unconfirmed_count = None;
            }
        }
    }

    fn track_redis_contents(&mut self, event: &Event, facts: &Facts) {
        match *event {
            Event::Applied { change: Change::MessageDeleted(index), .. } => self.record_deletion(index),
            Event::Applied { change: Change::Lock { holder: Holder::Switched, .. }, .. }
            | Event::Applied {
                by: Actor::Damage, change: Change::Message(_) | Change::Count(_) | Change::Other, ..
            }
            | Event::Applied { change: Change::Invalidated(_), .. }
            | Event::Reloaded { .. } => {
                // The message that was being committed may be gone too.
                self.redis_complete_from = self.redis_complete_from.max(facts.logs.longest() + 1);
            }
            _ => {}
        }
    }

    #[inline]
    fn record_deletion(&mut self, index: Index) {
        self.redis_complete_from = self.redis_complete_from.max(index.preceding() + 1);
    }
}

impl Facts {
    /// Whether a failure at `entry` says something about the cluster, and not only about that node or its links.
    #[inline]
    pub(super) fn is_representative(&self, entry: NodeId, at: Time) -> bool {
        let Ok(candidates) = self.availability.candidates else { return false };
        let chosen = self.chosen(at);
        let is_served = self.availability.stable.intersection(self.cast.get_planned_nodes()).contains(entry)
            && (chosen.is_empty() || candidates.without(self.links[entry.place()]).is_empty());
        is_served || chosen.contains(entry)
    }

    /// Whether a fault keeps `entry` from a healthy leader that the rest of the cluster can use.
    #[inline]
    pub(super) fn is_isolated(&self, entry: NodeId, at: Time) -> bool {
        let leaders = self.chosen(at).intersection(self.well);
        let reaches_leader = self.well.contains(entry) && !leaders.intersection(self.links[entry.place()]).is_empty();
        self.redis_well && !leaders.is_empty() && !reaches_leader && !self.is_representative(entry, at)
    }
}
