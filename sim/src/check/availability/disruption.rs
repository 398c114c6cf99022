//! Classifies each fault by how long it may delay a correct subject.

use std::time::Duration;

use super::Availability;
use crate::check::Facts;
use crate::history::{Actor, Change, Event, Fault, Holder, NodeId, NodeSet, Process, Target, Time};

/// Steps that only add load or finality. They interrupt no service.
const LOAD_STEPS: [&str; 4] = ["submit", "delayed", "finalize", "feed-outage"];
/// The allowance for the first minor disruption from a source, and the maximum for a later one.
pub const MINOR_ALLOWANCE: Duration = Duration::from_secs(5);
/// The range of the allowance for a repeated minor disruption that causes no request to time out.
const MIN_RECONNECT_ALLOWANCE: Duration = Duration::from_millis(250);
const MAX_RECONNECT_ALLOWANCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It may delay requests, as a connection reset does.
    Minor,
    /// It may end a term of leadership.
    Major,
}

/// A disruption is a repetition if an earlier one had an equal source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DisruptionSource {
    pub kind: &'static str,
    pub target: Target,
    /// If a healthy leader or lock holder failed, the start of its term. Each term has its own lease to expire.
    pub term_start: Option<Time>,
}

/// A fault or an operator action that may delay a correct subject.
#[derive(Clone, Copy, Debug)]
pub struct Disruption {
    /// Progress was not required from `start` to `end`, the time of the event. Usually they are equal.
    pub start: Time,
    pub end: Time,
    pub severity: Severity,
    pub source: DisruptionSource,
    /// How long after `end` the subject may need to recover, if this is a repetition.
    pub repeat_allowance: Duration,
}

impl Disruption {
    pub(in crate::check) fn new_major(at: Time, kind: &'static str, target: Target, facts: &Facts) -> Self {
        let source = DisruptionSource { kind, target, term_start: None };
        Self { start: at, end: at, severity: Severity::Major, source, repeat_allowance: facts.get_recovery_allowance() }
    }
}

/// The state that is needed to classify the next fault.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DisruptionContext {
    /// The healthy nodes before the current event.
    pub healthy: NodeSet,
    /// The running node that holds the lock, and when that was first observed.
    lock_term: Option<(NodeId, Time)>,
    /// The targets of minor disruptions since the last interval of [`MINOR_ALLOWANCE`] without one.
    disturbed_nodes: NodeSet,
    /// The time of the last minor disruption, on any node.
    disturbed_at: Time,
    /// The time of the last minor disruption that the cluster could not ignore.
    delayed_at: Time,
}

impl DisruptionContext {
    pub fn track_lock(&mut self, at: Time, facts: &Facts) {
        let processes = facts.get_processes().union(self.healthy);
        let holder = facts.servers.lock_holder(at).filter(|&node| processes.contains(node));
        if self.lock_term.map(|(node, _)| node) != holder {
            self.lock_term = holder.map(|node| (node, at));
        }
    }

    fn get_term_start(&self, node: NodeId, facts: &Facts) -> Option<Time> {
        let locked_at = self.lock_term.filter(|&(holder, _)| holder == node).map(|(_, start)| start);
        let chosen_at = (facts.last_chosen == Some(node)).then_some(facts.chosen_since);
        locked_at.max(chosen_at).filter(|_| self.healthy.contains(node))
    }

    fn get_disturbed_nodes(&self, at: Time) -> NodeSet {
        if at - self.disturbed_at < MINOR_ALLOWANCE { self.disturbed_nodes } else { NodeSet::EMPTY }
    }
}

fn is_packet_fault(fault: &Fault) -> bool {
    fault.kind.starts_with("lose-") || fault.kind.starts_with("delay-")
}

fn is_leader_or_lock_holder(at: Time, node: NodeId, facts: &Facts) -> bool {
    [facts.last_chosen, facts.servers.lock_holder(at)].contains(&Some(node))
}

impl Availability {
    /// Whether `fault` only affects a follower that the cluster can serve without, together with those hit just before.
    pub(in crate::check) fn is_ignorable(&self, at: Time, fault: &Fault, facts: &Facts) -> bool {
        let Target::Node(node) = fault.target else { return false };
        let mut remaining = self.stable.without(self.context.get_disturbed_nodes(at));
        remaining.set(node, false);
        !LOAD_STEPS.contains(&fault.kind)
            && !is_leader_or_lock_holder(at, node, facts)
            && self.evaluate(remaining, facts).is_ok()
    }

    /// Records the disruptions that `event` causes, and returns whether one of them is major.
    pub(super) fn record_disruptions(&mut self, at: Time, event: &Event, lost_link: bool, facts: &Facts) -> bool {
        let previous_count = self.disruptions.len();
        let mut failed_nodes = self.stable.without(facts.get_healthy_nodes());
        match *event {
            Event::Process { node, state: Process::Crashed | Process::Stopped | Process::Paused }
                if self.is_needed(node, facts) =>
            {
                self.record_node_failure(at, "process-failure", node, facts);
                failed_nodes.set(node, false);
            }
            Event::Health { node, .. } if lost_link => self.record_node_failure(at, "link-failure", node, facts),
            _ => {}
        }
        failed_nodes.iter().for_each(|node| self.record_node_failure(at, "health-failure", node, facts));
        if let Some((kind, target)) = find_major_source(at, event, facts) {
            self.disruptions.push(Disruption::new_major(at, kind, target, facts));
        }
        let is_major = self.disruptions.len() > previous_count;
        if !is_major && let Event::FaultBegan { fault, .. } = event {
            self.record_minor_fault(at, fault, facts);
        }
        is_major
    }

    fn is_needed(&self, node: NodeId, facts: &Facts) -> bool {
        self.stable.contains(node) || facts.last_chosen == Some(node)
    }

    fn record_node_failure(&mut self, at: Time, kind: &'static str, node: NodeId, facts: &Facts) {
        let mut disruption = Disruption::new_major(at, kind, Target::Node(node), facts);
        disruption.source.term_start = self.context.get_term_start(node, facts);
        self.disruptions.push(disruption);
    }

    fn record_minor_fault(&mut self, at: Time, fault: &Fault, facts: &Facts) {
        let is_unneeded = matches!(fault.target, Target::Node(node) if !self.is_needed(node, facts));
        if !self.is_required() || is_unneeded || LOAD_STEPS.contains(&fault.kind) {
            return;
        }
        let repeat_allowance = if self.is_ignorable(at, fault, facts) {
            Duration::ZERO
        } else if is_packet_fault(fault) {
            facts.get_recovery_allowance().min(MINOR_ALLOWANCE)
        } else {
            // Half of the interval between faults remains, so that a higher frequency does not stop the timer.
            let interval = at - std::mem::replace(&mut self.context.delayed_at, at);
            (interval / 2).clamp(MIN_RECONNECT_ALLOWANCE, MAX_RECONNECT_ALLOWANCE)
        };
        if let Target::Node(node) = fault.target {
            self.context.disturbed_nodes = self.context.get_disturbed_nodes(at);
            self.context.disturbed_nodes.set(node, true);
            self.context.disturbed_at = at;
        }
        let source = DisruptionSource { kind: fault.kind, target: fault.target, term_start: None };
        self.disruptions.push(Disruption { start: at, end: at, severity: Severity::Minor, source, repeat_allowance });
    }
}

/// The kind and target of a major disruption that is not the failure of a node.
fn find_major_source(at: Time, event: &Event, facts: &Facts) -> Option<(&'static str, Target)> {
    let kind = match *event {
        Event::FaultBegan { ref fault, .. } if is_packet_fault(fault) => {
            let hits_leader = matches!(fault.target, Target::Node(node) if is_leader_or_lock_holder(at, node, facts));
            return hits_leader.then_some(("leader-packet-fault", fault.target));
        }
        Event::Listed { .. } if facts.healed.is_none() => "list-edit",
        Event::Reloaded { .. } => "redis-reload",
        Event::BesideNitro { .. } => "mode-change",
        Event::Healed => "healing",
        Event::Applied { by: Actor::Operator, change: Change::Lock { holder: Holder::Switched, .. }, .. } => {
            "redis-switch"
        }
        _ => return None,
    };
    Some((kind, Target::Cluster))
}

impl Facts {
    /// The time to reconnect and hold an election after a repeated major disruption: a quarter of the progress bound.
    pub(in crate::check) fn get_recovery_allowance(&self) -> Duration {
        self.get_progress_bound() / 4
    }
}
