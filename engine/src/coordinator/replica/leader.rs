//! A term of leadership, from the election until the node is chosen and its sequencer is active.

use std::time::Duration;

use baton_consensus::{LogIndex, Term};

use super::Replica;
use super::admission::Admission;
use super::frames::RelaySerials;
use crate::coordinator::probes;
use crate::coordinator::shared::Route;
use crate::env::Environment;
use crate::host::Host;
use crate::log::Count;
use crate::peers::Peers;
use crate::time::Monotonic;

/// A new leader waits this long for `coordinator.chosen` to name it, since Redis may refuse writes.
const LOCK_TIMEOUT: Duration = Duration::from_millis(250);
const REVIEW_INTERVAL: Duration = Duration::from_millis(100);
/// The host does not signal execution, so it is polled at an eighth of the time waited so far, and at least this.
const MIN_EXECUTION_POLL: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// It waits for its lease, and until its whole log is committed, stored and executed.
    Elected,
    /// It writes Nitro's keys.
    Locking {
        deadline: Monotonic,
    },
    /// It is chosen, and sequences the delayed messages. The first `delayed_through` entries hold those that were due.
    Chosen {
        delayed_through: Option<LogIndex>,
    },
    Active,
}

pub(super) struct Leadership {
    pub term: Term,
    pub stage: Stage,
    pub lease_deadline: Option<Monotonic>,
    pub elected_at: Monotonic,
    pub admission: Admission,
    pub relay_serials: RelaySerials,
    /// The last entry that changed the list or a URL. The next change waits until it is applied.
    pub last_change_index: LogIndex,
    next_review_at: Monotonic,
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    /// `term` is `None` unless this node is the leader.
    pub(super) fn change_leadership(&mut self, term: Option<Term>) {
        let (now, env) = (self.driver.now, &self.driver.context.env);
        if self.leadership.take().is_some() && !(self.transfers.pending_target.is_some() && self.transfers.is_voluntary)
        {
            self.driver.health.record_demotion(now);
        }
        let Some(term) = term else { return };
        if self.timers.last_leader.is_some()
            && now - self.timers.contact_at > self.driver.context.timing.poll_interval * 4
        {
            env.probe(&probes::LEASE_EXPIRED);
        }
        (self.timers.contact_at, self.timers.last_leader) = (now, Some(self.id));
        self.driver.discovery.is_announcement_requested = true;
        self.leadership = Some(Leadership {
            term,
            stage: Stage::Elected,
            lease_deadline: None,
            elected_at: now,
            admission: Admission::default(),
            relay_serials: RelaySerials::new(),
            last_change_index: self.node.get_last_position().index,
            next_review_at: now,
        });
    }

    pub(super) fn set_lease(&mut self, deadline: Option<Monotonic>) {
        let Some(leadership) = &mut self.leadership else { return };
        let (now, heartbeat_interval) = (self.driver.now, self.driver.context.timing.heartbeat_interval);
        if deadline > leadership.lease_deadline {
            self.timers.contact_at = now;
            if leadership.lease_deadline.is_some_and(|previous| previous < now) {
                // A lease that ends before its next renewal would only lapse again.
                if deadline < Some(now + heartbeat_interval) {
                    return;
                }
                self.driver.health.record_lease_lapse(now);
            }
        }
        leadership.lease_deadline = deadline;
        if deadline.is_none() {
            leadership.stage = Stage::Elected;
        }
        self.publish_claim();
    }

    fn publish_claim(&self) {
        let is_chosen = |leadership: &&Leadership| matches!(leadership.stage, Stage::Chosen { .. } | Stage::Active);
        let deadline = self.leadership.as_ref().filter(is_chosen).and_then(|leadership| leadership.lease_deadline);
        let context = &self.driver.context;
        context.shared.set_claim(deadline.map(|deadline| deadline.min(self.driver.now + context.timing.max_lease)));
    }

    pub(super) fn request_review(&mut self) {
        if let Some(leadership) = &mut self.leadership {
            leadership.next_review_at = leadership.next_review_at.min(self.driver.now + REVIEW_INTERVAL / 10);
        }
    }

    /// Returns when to call it again, if that is sooner than the next heartbeat.
    pub(super) fn advance_leader(&mut self) -> Option<Monotonic> {
        self.leadership.as_ref()?;
        let now = self.driver.now;
        self.majority_count = self.majority_count.max(self.compute_majority_count());
        if self.leadership.as_ref().is_some_and(|leadership| leadership.next_review_at <= now) {
            // A claim is capped, so it needs renewing even while a long lease is not extended.
            self.publish_claim();
            self.review_membership();
            self.leadership.as_mut()?.next_review_at = now + REVIEW_INTERVAL;
        }
        self.review_transfer();
        let stage_deadline = self.advance_stage();
        self.admit_submissions().into_iter().chain(stage_deadline).min()
    }

    fn advance_stage(&mut self) -> Option<Monotonic> {
        let (context, now) = (self.driver.context.clone(), self.driver.now);
        let is_avoiding = self.driver.is_avoiding_lock();
        let Leadership { term, stage, lease_deadline, elected_at, .. } = *self.leadership.as_ref()?;
        let (last_index, count) = (self.node.get_last_position().index, self.applier.state.checkpoint.count);
        let can_lead = !is_avoiding && lease_deadline > Some(now) && self.node.get_transfer_target().is_none();
        let next_stage = match stage {
            _ if self.driver.is_stopping() && stage != Stage::Elected => Stage::Elected,
            Stage::Elected if !can_lead || !self.applier.is_stored(last_index) => return None,
            // A log that is longer, by the feed or the parent chain, shows that another node has led since.
            Stage::Elected if context.host.count() > count => return None,
            Stage::Elected if context.host.executed() < count || !context.host.is_synced() => {
                return Some(now + ((now - elected_at) / 8).max(MIN_EXECUTION_POLL));
            }
            Stage::Elected => Stage::Locking { deadline: now + LOCK_TIMEOUT },
            Stage::Locking { .. } if !can_lead => Stage::Elected,
            Stage::Locking { deadline } => {
                let record = self.driver.redis.reading.as_ref().and_then(|reading| reading.record.get_projection());
                if now < deadline && record.is_none_or(|record| record.term != term) {
                    return Some(deadline);
                }
                self.leadership.as_mut()?.admission = Admission::new(&self.applier.state);
                Stage::Chosen { delayed_through: None }
            }
            // Delayed messages that arrive during the commit of those that were due must not hold up a slow leader.
            Stage::Chosen { delayed_through: None } if self.propose_delayed_messages() => return None,
            Stage::Chosen { delayed_through: None } => {
                Stage::Chosen { delayed_through: Some(self.node.get_last_position().index) }
            }
            Stage::Chosen { delayed_through: Some(index) } if self.applier.is_stored(index) => {
                context.host.populate_feed_backlog();
                self.driver.set_route(Route::Local);
                self.driver.discovery.is_announcement_requested = true;
                self.node.schedule_heartbeats(now);
                Stage::Active
            }
            Stage::Chosen { .. } | Stage::Active => return None,
        };
        self.leadership.as_mut()?.stage = next_stage;
        self.publish_claim();
        self.advance_stage()
    }

    /// Returns how many messages a majority of the listed URLs has stored.
    pub(super) fn compute_majority_count(&self) -> Count {
        let state = &self.applier.state;
        let get_count = |id| match id == self.id {
            true => Some(self.get_verified_count()),
            false => self.peers.get(&id).map(|peer| peer.status.stored_count),
        };
        let get_url_count =
            |url| state.urls.iter().filter(|(_, it)| *it == url).filter_map(|(&id, _)| get_count(id)).max();
        let mut counts: Vec<_> = state.list_history.list.0.iter().map(get_url_count).collect();
        counts.sort_unstable();
        counts.get(counts.len().saturating_sub(1) / 2).copied().flatten().unwrap_or_default()
    }
}
