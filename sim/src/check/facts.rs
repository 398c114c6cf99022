//! What the events so far add up to, kept once for all checkers.

use std::time::Duration;

use baton_engine::subject::Outcome;

use super::availability::Availability;
use super::finality::FinalityTracker;
use super::logs::Logs;
use super::servers::{RedisDisruption, Servers};
use crate::history::{Cast, Duty, Event, NodeId, NodeSet, Origin, Process, SubmissionId, Time};

/// How long a leader must go undisturbed for all that came before to have died down.
const ESTABLISHED_AFTER: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct NodeFacts {
    /// It answers "chosen" before this.
    pub claim: Time,
    pub duty: Duty,
    /// When it last became healthy.
    pub healthy_since: Time,
}

#[derive(Clone, Copy, Debug)]
pub struct Submission {
    pub at: Time,
    pub node: NodeId,
    pub outcome: Option<Outcome>,
    /// Whether it went to a node that a fault kept from a working leader. Its failure is then no outage.
    pub is_isolated: bool,
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub cast: Cast,
    pub logs: Logs,
    pub servers: Servers,
    pub availability: Availability,
    pub finality: FinalityTracker,
    nodes: Vec<NodeFacts>,
    /// For each node, the nodes to which its links work in both directions.
    pub links: Vec<NodeSet>,
    submissions: Vec<Submission>,
    pub unanswered_count: usize,
    /// Nodes that have ever had a process.
    pub started: NodeSet,
    /// Nodes whose process exists and is not paused.
    pub running: NodeSet,
    pub paused: NodeSet,
    pub well: NodeSet,
    /// Nodes that can store and vote, even if they cannot lead. It includes `well`.
    pub voting: NodeSet,
    /// Nodes whose stored data is damaged or is another cluster's.
    pub impaired: NodeSet,
    /// Nodes whose directory is another cluster's.
    pub foreign: NodeSet,
    /// Nodes that have stored messages which will take a while to execute.
    pub backlogged: NodeSet,
    pub redis_well: bool,
    /// Nodes whose last claim had not run out when it was made.
    claimants: NodeSet,
    /// The priority list, best first.
    pub listed: Box<[NodeId]>,
    /// Whether Redis has no list. `listed` is then the last one that it had.
    pub is_list_missing: bool,
    /// How many further URLs the list names, at which nothing runs.
    pub unknown_url_count: u8,
    /// Whether Baton nodes may be following Nitro's rules.
    /// The delay of the last [`Event::LinkDelay`], and the highest since the last acknowledgement.
    pub link_delay: Duration,
    max_link_delay: Duration,
    /// The Baton nodes that only follow Nitro's keys.
    pub nitro_followers: NodeSet,
    /// How many delayed messages the parent chain holds.
    pub delayed: u64,
    /// One past the highest delayed message in any log.
    pub delayed_sequenced: u64,
    pub healed: Option<Time>,
    /// The node that last became chosen.
    pub last_chosen: Option<NodeId>,
    /// When that happened.
    pub chosen_since: Time,
    /// When a fault or an operator last changed anything, or will release a request or reply that it holds.
    pub faults_changed_at: Time,
    /// When a log last grew.
    pub last_stored_at: Time,
    /// When a node was last seen working through an execution backlog.
    pub last_backlog_at: Time,
}

impl Facts {
    pub fn new(cast: Cast) -> Self {
        Self {
            logs: Logs::new(cast.nodes.len()),
            servers: Servers::new(cast.servers.len()),
            nodes: vec![NodeFacts::default(); cast.nodes.len()],
            availability: Availability::default(),
            finality: FinalityTracker::default(),
            links: vec![NodeSet::EMPTY; cast.nodes.len()],
            submissions: Vec::new(),
            unanswered_count: 0,
            started: NodeSet::EMPTY,
            running: NodeSet::EMPTY,
            paused: NodeSet::EMPTY,
            well: NodeSet::EMPTY,
            voting: NodeSet::EMPTY,
            impaired: NodeSet::EMPTY,
            foreign: NodeSet::EMPTY,
            backlogged: NodeSet::EMPTY,
            redis_well: false,
            claimants: NodeSet::EMPTY,
            listed: Box::default(),
            is_list_missing: false,
            unknown_url_count: 0,
            link_delay: Duration::ZERO,
            max_link_delay: Duration::ZERO,
            nitro_followers: NodeSet::EMPTY,
            delayed: 0,
            delayed_sequenced: 0,
            healed: None,
            last_chosen: None,
            chosen_since: Time::ZERO,
            faults_changed_at: Time::ZERO,
            last_stored_at: Time::ZERO,
            last_backlog_at: Time::ZERO,
            cast,
        }
    }

    #[inline]
    pub fn node(&self, node: NodeId) -> &NodeFacts {
        &self.nodes[node.place()]
    }

    #[inline]
    pub fn submission(&self, id: SubmissionId) -> Option<&Submission> {
        self.submissions.get(id.0 as usize)
    }

    pub fn submissions(&self) -> &[Submission] {
        &self.submissions
    }

    /// The nodes that would answer "chosen" at `at`, if nothing else happened until then.
    #[inline]
    pub fn chosen(&self, at: Time) -> NodeSet {
        self.claimants.intersection(self.running).iter().filter(|&node| at < self.node(node).claim).collect()
    }

    /// The nodes that have ever run under this node's URL, and itself.
    pub fn find_same_url_nodes(&self, node: NodeId) -> NodeSet {
        self.started.iter().filter(|&other| self.cast.same_url(node, other)).chain([node]).collect()
    }

    /// Whether it is listed, and the only process that has ever had its URL.
    pub fn is_sole_listed(&self, node: NodeId) -> bool {
        self.listed.contains(&node) && self.find_same_url_nodes(node).len() == 1
    }

    /// The healthy node that has led through a quiet spell on a healthy Redis, if nothing has happened since.
    #[inline]
    pub fn established(&self, at: Time) -> Option<NodeId> {
        let from = self.faults_changed_at.max(self.chosen_since) + ESTABLISHED_AFTER;
        let node = self.last_chosen.filter(|_| at >= from && self.redis_well)?;
        (self.well.contains(node) && self.node(node).claim > from).then_some(node)
    }

    /// The nodes that have a process, paused or not.
    pub fn get_processes(&self) -> NodeSet {
        self.running.union(self.paused)
    }

    /// The nodes that no fault keeps from serving. After healing, a node that is still down or stopping has no excuse.
    #[inline]
    pub fn get_healthy_nodes(&self) -> NodeSet {
        if self.healed.is_some() { self.cast.get_planned_nodes().without(self.impaired) } else { self.well }
    }

    /// How soon the subject promises to acknowledge again.
    #[inline]
    pub fn get_progress_bound(&self) -> Duration {
        self.cast.progress_bound + self.cast.progress_rule.compute_extension(self.max_link_delay)
    }

    /// Since when nothing has been done to the cluster, and it has neither stored nor executed anything.
    pub fn get_idle_start(&self) -> Time {
        self.faults_changed_at.max(self.last_stored_at).max(self.last_backlog_at)
    }

    /// Whether the run was healed, and the cluster has then been idle for a whole progress bound.
    pub fn had_time_to_settle(&self, at: Time) -> bool {
        self.healed.is_some() && at - self.get_idle_start() >= self.get_progress_bound()
    }

    #[inline]
    pub fn apply(&mut self, at: Time, event: &Event) {
        if self.finality.is_affected_by(at, event) {
            let mut finality = std::mem::take(&mut self.finality);
            finality.observe(at, event, self);
            self.finality = finality;
        }
        let lost_link = matches!(*event, Event::Health { node, reaches, .. } if self.loses_stable_link(node, reaches));
        self.apply_event(at, event);
        let get_submission_time = || match *event {
            Event::Answered { id, .. } => self.submissions.get(id.0 as usize).map_or(at, |submission| submission.at),
            _ => at,
        };
        if !self.availability.skips(at, event, get_submission_time) {
            let mut availability = std::mem::take(&mut self.availability);
            availability.update(at, event, lost_link, self);
            self.availability = availability;
        }
    }

    fn loses_stable_link(&self, node: NodeId, reaches: NodeSet) -> bool {
        let stable = self.availability.stable;
        stable.contains(node) && !self.links[node.place()].without(reaches).intersection(stable).is_empty()
    }

    #[inline]
    fn apply_event(&mut self, at: Time, event: &Event) {
        // After healing only the subject writes the list, and it must not restart its own timers.
        let is_own_edit = self.healed.is_some() && matches!(event, Event::Listed { .. } | Event::ListMissing);
        if event.changes_faults() && !is_own_edit {
            self.faults_changed_at = self.faults_changed_at.max(at);
        }
        match *event {
            Event::Submitted { id, node } => {
                debug_assert_eq!(id.0 as usize, self.submissions.len(), "submissions are numbered in order");
                self.submissions.push(Submission { at, node, outcome: None, is_isolated: self.is_isolated(node, at) });
                self.unanswered_count += 1;
            }
            Event::LinkDelay { delay } => {
                (self.link_delay, self.max_link_delay) = (delay, self.max_link_delay.max(delay))
            }
            Event::Answered { id, outcome } => {
                if matches!(outcome, Outcome::Accepted(_)) {
                    self.max_link_delay = self.link_delay;
                }
                if let Some(submission) = self.submissions.get_mut(id.0 as usize) {
                    submission.outcome = Some(outcome);
                    self.unanswered_count = self.unanswered_count.saturating_sub(1);
                }
            }
            Event::Claimed { node, until } => self.claim(at, node, until),
            Event::Sampled { node, chosen, .. } => self.claim(at, node, if chosen { Time::NEVER } else { Time::ZERO }),
            Event::Process { node, state } => self.process(at, node, state),
            Event::Assigned { node, duty, .. } => self.nodes[node.place()].duty = duty,
            Event::HeldBack { until } => self.faults_changed_at = self.faults_changed_at.max(until),
            Event::ExecutionBacklog { node, backlog, .. } => {
                self.backlogged.set(node, !backlog.is_zero());
                self.last_backlog_at = at;
            }
            Event::Stored { node, index, message } => {
                self.logs.store(node, index, message);
                self.last_stored_at = at;
                if let Origin::Delayed(number) = message.origin {
                    self.delayed_sequenced = self.delayed_sequenced.max(u64::from(number) + 1);
                }
            }
            Event::Truncated { node, count } => self.logs.truncate(node, count),
            Event::Applied { server, by, change } => self.servers.apply(at, server, by, change),
            Event::Reloaded { server } => self.servers.reload(server),
            Event::Listed { ref order, unknown_count } => {
                (self.listed, self.is_list_missing, self.unknown_url_count) = (order.clone(), false, unknown_count);
            }
            Event::ListMissing => self.is_list_missing = true,
            Event::BesideNitro { followers } => self.nitro_followers = followers,
            Event::ForeignDirectory { node, .. } => self.foreign.set(node, true),
            Event::Impaired { node, is_impaired } => self.impaired.set(node, is_impaired),
            Event::FaultBegan { ref fault, .. } if fault.kind.starts_with("foreign-") => {
                self.servers.disruption = RedisDisruption::WithForeignData;
            }
            Event::Delayed { count } => self.delayed = count,
            Event::Health { node, well, can_vote, reaches } => {
                self.voting.set(node, can_vote);
                if well && !self.well.contains(node) {
                    self.nodes[node.place()].healthy_since = at;
                }
                self.well.set(node, well);
                self.links[node.place()] = reaches;
            }
            Event::RedisHealth { well } => self.redis_well = well,
            Event::Healed => (self.healed, self.faults_changed_at) = (Some(at), at),
            _ => {}
        }
    }

    #[inline]
    fn claim(&mut self, at: Time, node: NodeId, until: Time) {
        if std::mem::replace(&mut self.nodes[node.place()].claim, until) <= at && at < until {
            (self.last_chosen, self.chosen_since) = (Some(node), at);
        }
        self.claimants.set(node, at < until);
    }

    fn process(&mut self, at: Time, node: NodeId, state: Process) {
        self.started.set(node, true);
        self.paused.set(node, state == Process::Paused);
        self.running.set(node, matches!(state, Process::Started | Process::Resumed));
        if !matches!(state, Process::Paused | Process::Resumed) {
            self.claim(at, node, Time::ZERO);
            self.nodes[node.place()].duty = Duty::Paused;
            self.well.set(node, false);
            self.voting.set(node, false);
        }
    }
}
