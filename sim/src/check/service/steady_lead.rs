//! `steady-lead`: once the top node has led a healthy cluster through ten quiet seconds, it stays chosen and every
//! submission is acknowledged, until something happens.
//!
//! Not checked: a cluster with an unhealthy process or a broken link between nodes, a leader that shares its URL, and
//! refusals of an overload. It is put to the test by each submission that is made in such a spell.

use baton_engine::subject::{Outcome, Refusal};

use crate::check::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Event, NodeId, Time};

pub(super) struct SteadyLead;

/// The leader that had no reason to fail at `at`.
#[inline]
fn untroubled(at: Time, facts: &Facts) -> Option<NodeId> {
    let leader = facts.established(at).filter(|leader| facts.listed.first() == Some(leader))?;
    let is_whole = facts.running == facts.well && facts.running.without(facts.links[leader.place()]).is_empty();
    // A paused process still takes connections.
    let has_twin = || facts.get_processes().iter().any(|node| node != leader && facts.cast.same_url(node, leader));
    (is_whole && !has_twin()).then_some(leader)
}

impl Checker for SteadyLead {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        match *event {
            Event::Claimed { node, until }
                if until.min(facts.node(node).claim) <= at && untroubled(at, facts) == Some(node) =>
            {
                verdicts.violate(Invariant::SteadyLead, at, "needless-lapse", || {
                    format!("{} stops being chosen, with nothing wrong.", facts.cast.name(node))
                });
            }
            Event::Answered { id, outcome } => {
                let Some(submission) = facts.submission(id) else { return };
                if untroubled(submission.at, facts).is_none() || !facts.well.contains(submission.node) {
                    return;
                }
                verdicts.exercise(Invariant::SteadyLead);
                if !matches!(outcome, Outcome::Accepted(_) | Outcome::Refused(Refusal::Busy | Refusal::TooLarge)) {
                    verdicts.violate(Invariant::SteadyLead, at, "needless-failure", || {
                        format!("{} fails submission {}, with nothing wrong.", facts.cast.name(submission.node), id.0)
                    });
                }
            }
            _ => {}
        }
    }
}
