//! `single-chosen`: at no instant would two running processes both answer "chosen".
//!
//! Claims are exact intervals of true time, so an overlap of a nanosecond is found. With sampled health checks, an
//! overlap counts only if two nodes' unbroken series of "chosen" answers certainly span a common moment.
//!
//! Not checked: what a paused process would say, since it says nothing; whether a chosen node holds the lock; and
//! overlaps too short for samples to prove. It is put to the test whenever another node becomes chosen.

use std::time::Duration;

use super::servers::Passing;
use super::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Event, NodeId, Process, Time};

pub(super) struct SingleChosen {
    /// When claims or processes last changed. The facts have stood since.
    since: Time,
    passing: Passing,
    leader: Option<NodeId>,
    /// The start and end of the latest overlap.
    overlap: (Time, Time),
    pub longest_overlap: Duration,
    /// For each node, from the answer to its first "chosen" sample in a row to the asking of its last.
    streaks: Vec<Option<(Time, Time)>>,
}

impl SingleChosen {
    pub fn new() -> Self {
        Self {
            since: Time::ZERO,
            passing: Passing::NeverPassed,
            leader: None,
            overlap: (Time::ZERO, Time::ZERO),
            longest_overlap: Duration::ZERO,
            streaks: Vec::new(),
        }
    }

    /// Judges the time since the last change. Looking back makes the order of simultaneous events irrelevant.
    #[inline]
    fn look_back(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        let chosen = facts.chosen(self.since);
        if chosen.len() > 1 && self.since < at && self.streaks.is_empty() {
            let mut nodes: Vec<_> = chosen.iter().collect();
            nodes.sort_by_key(|&node| std::cmp::Reverse(facts.node(node).claim));
            self.overlapped([nodes[1], nodes[0]], self.since, at.min(facts.node(nodes[1]).claim), facts, verdicts);
        }
        (self.since, self.passing) = (at, facts.servers.passing);
    }

    fn overlapped(&mut self, mut pair: [NodeId; 2], from: Time, to: Time, facts: &Facts, verdicts: &mut Verdicts) {
        self.overlap = (if from <= self.overlap.1 { self.overlap.0.min(from) } else { from }, to);
        self.longest_overlap = self.longest_overlap.max(self.overlap.1 - self.overlap.0);
        pair.sort();
        let (cause, why) = match self.passing {
            _ if facts.cast.same_url(pair[0], pair[1]) => ("same-url", "they share a URL"),
            Passing::NeverPassed => ("lock-never-passed", "the lock had never changed hands"),
            Passing::Released => ("lock-released", "the lock had been released"),
            Passing::Expired => ("lock-expired", "the lock had expired in Redis"),
            Passing::Overwritten => ("lock-overwritten", "one had overwritten the other's lock"),
            Passing::Lost => ("lock-lost", "Redis had lost the lock"),
        };
        verdicts.violate(Invariant::SingleChosen, from, cause, || {
            let [one, other] = pair.map(|node| facts.cast.name(node));
            format!("{one} and {other} both say that they are chosen; {why}.")
        });
    }

    #[inline]
    fn leads(&mut self, node: NodeId, verdicts: &mut Verdicts) {
        if self.leader.replace(node).is_some_and(|previous| previous != node) {
            verdicts.exercise(Invariant::SingleChosen);
        }
    }

    fn sampled_chosen(&mut self, node: NodeId, asked: Time, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        self.streaks.resize(facts.cast.nodes.len(), None);
        let from = self.streaks[node.place()].map_or(at, |(from, _)| from);
        self.streaks[node.place()] = Some((from, asked));
        for other in facts.cast.node_ids().filter(|&other| other != node) {
            let Some((other_from, other_to)) = self.streaks[other.place()] else { continue };
            let (from, to) = (from.max(other_from), asked.min(other_to));
            if from < to {
                self.passing = facts.servers.passing;
                self.overlapped([node, other], from, to, facts, verdicts);
            }
        }
    }

    fn end_streak(&mut self, node: NodeId) {
        if let Some(streak) = self.streaks.get_mut(node.place()) {
            *streak = None;
        }
    }
}

impl Checker for SingleChosen {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        match *event {
            Event::Claimed { node, until } => {
                self.look_back(at, facts, verdicts);
                if at < until && facts.node(node).claim <= at {
                    self.leads(node, verdicts);
                }
            }
            Event::Process { node, state } => {
                self.look_back(at, facts, verdicts);
                // A simulated process reads its queued input in no time, but a real one may answer "chosen" first.
                if state == Process::Resumed
                    && at < facts.node(node).claim
                    && self.streaks.is_empty()
                    && let Some(other) = facts.chosen(at).iter().find(|&other| other != node)
                {
                    self.overlapped([node, other], at, at, facts, verdicts);
                }
                self.end_streak(node);
            }
            Event::Sampled { node, asked, chosen: true } => {
                if facts.node(node).claim <= at {
                    self.leads(node, verdicts);
                }
                self.sampled_chosen(node, asked, at, facts, verdicts);
            }
            Event::Sampled { node, chosen: false, .. } => self.end_streak(node),
            _ => {}
        }
    }

    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        self.look_back(at, facts, verdicts);
    }
}
