//! `true-status`: once a leader has had ten quiet seconds, every healthy node names it, waits for nobody, and has told
//! its host whether to sequence or where to forward. In a settled cluster, the counts and the membership come true too.
//!
//! Not checked: the words of a reason, and what is said in the middle of a change. It is put to the test by each second
//! of such a spell, and by each settled cluster.

use std::time::Duration;

use super::Flaw;
use crate::check::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Duty, Event, NodeId, Process, Report, ReportedCounts, Time};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// The only holder of statuses among the checkers.
pub(super) struct TrueStatus {
    reports: Vec<Report>,
    counts: Vec<ReportedCounts>,
    next_check: Time,
}

fn check_leader_view(node: NodeId, report: &Report, leader: NodeId, facts: &Facts) -> Option<Flaw> {
    let (cast, duty) = (&facts.cast, facts.node(node).duty);
    let is_leader = |named: Option<NodeId>| named.is_some_and(|named| cast.same_url(named, leader));
    let is_dutiful = match duty {
        Duty::Active => node == leader,
        Duty::ForwardTo(named) => node != leader && is_leader(named),
        Duty::Paused => false,
    };
    let (cause, claim) = if !is_leader(report.leader) {
        ("wrong-leader", format!("says that {} leads", report.leader.map_or("nobody", |named| cast.name(named))))
    } else if !report.waiting_for.is_empty() {
        ("waits-for-nothing", format!("says that it waits for {}", cast.names(report.waiting_for.iter())))
    } else if report.reason.is_some() == (node == leader) {
        ("wrong-reason", format!("gives {} reason for not leading", if node == leader { "a" } else { "no" }))
    } else if !is_dutiful {
        ("wrong-duty", duty.clause(cast))
    } else {
        return None;
    };
    Some((cause, format!("While {} leads undisturbed, {} {claim}.", cast.name(leader), cast.name(node))))
}

fn check_own_state(said: &ReportedCounts, is_member: bool, leader: NodeId, facts: &Facts) -> Option<Flaw> {
    let (node, count) = (said.node, facts.logs.count(leader));
    let (cause, claim) = if said.chosen != (node == leader) {
        ("wrong-chosen", "has a status and a health check that differ on whether it is chosen".to_owned())
    } else if (said.message_count, said.cluster_count) != (count, Some(count)) {
        let cluster = said.cluster_count.unwrap_or_default();
        ("wrong-count", format!("says that it has {} of {cluster} messages, but all have {count}", said.message_count))
    } else if said.finalized_count > count {
        ("wrong-finalized", format!("says that {} of {count} messages are final", said.finalized_count))
    } else if !is_member && facts.is_sole_listed(node) {
        ("wrong-membership", "is listed, but says that it is not a member".to_owned())
    } else if is_member && facts.cast.only_follows(node) {
        ("wrong-membership", "has no URL, but says that it is a member".to_owned())
    } else {
        return None;
    };
    Some((cause, format!("After settling, {} {claim}.", facts.cast.name(node))))
}

impl TrueStatus {
    pub fn new(node_count: usize) -> Self {
        Self { reports: vec![Report::default(); node_count], counts: Vec::new(), next_check: Time::ZERO }
    }

    pub fn record_report(&mut self, node: NodeId, report: Report) {
        self.reports[node.place()] = report;
    }

    pub fn record_counts(&mut self, counts: Vec<ReportedCounts>) {
        self.counts = counts;
    }

    pub fn find_flaw_at_rest(&self, leader: NodeId, facts: &Facts) -> Option<Flaw> {
        self.counts.iter().filter(|said| facts.get_healthy_nodes().contains(said.node)).find_map(|said| {
            let report = &self.reports[said.node.place()];
            check_leader_view(said.node, report, leader, facts)
                .or_else(|| check_own_state(said, report.member, leader, facts))
        })
    }
}

impl Checker for TrueStatus {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        if let Event::Process { node, state: Process::Started } = *event {
            self.reports[node.place()] = Report::default();
        }
        if at < self.next_check {
            return;
        }
        self.next_check = at + CHECK_INTERVAL;
        let Some(leader) = facts.established(at).filter(|&leader| at < facts.node(leader).claim) else { return };
        // A new leader commits the delayed messages before it activates, which takes a majority that can write.
        if facts.node(leader).duty == Duty::Paused && !facts.availability.is_required() {
            return;
        }
        verdicts.exercise(Invariant::TrueStatus);
        let check_node = |node: NodeId| check_leader_view(node, &self.reports[node.place()], leader, facts);
        if let Some((cause, sentence)) = facts.well.iter().find_map(check_node) {
            verdicts.violate(Invariant::TrueStatus, at, cause, || sentence);
        }
    }
}
