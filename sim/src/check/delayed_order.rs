//! `delayed-order`: the parent chain's delayed messages are sequenced once each, in order.
//!
//! Each log is judged by itself. After healing, a cluster that has a leader must have sequenced them all.
//!
//! Not checked: how soon each is sequenced; and the delayed count that other messages carry, unless a wrong one makes
//! a leader repeat or skip. It is put to the test by each delayed message that is sequenced.

use std::cmp::Ordering;

use baton_engine::log::Index;

use super::{Checker, Facts, Invariant, Verdicts, has_converged};
use crate::history::{Event, Message, Origin, Time};

pub(super) struct DelayedOrder {
    /// For each node, the indexes of the delayed messages in its log.
    places: Vec<Vec<Index>>,
}

impl DelayedOrder {
    pub fn new(nodes: usize) -> Self {
        Self { places: vec![Vec::new(); nodes] }
    }
}

impl Checker for DelayedOrder {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        match *event {
            Event::Stored { node, index, message: message @ Message { origin: Origin::Delayed(number), .. } } => {
                if !facts.logs.holds(index, message) {
                    verdicts.exercise(Invariant::DelayedOrder);
                }
                let due = self.places[node.place()].len() as u64;
                self.places[node.place()].push(index);
                let cause = match u64::from(number).cmp(&due) {
                    Ordering::Less => "repeated",
                    Ordering::Greater => "skipped",
                    Ordering::Equal if due >= facts.delayed => "not-yet-sent",
                    Ordering::Equal => return,
                };
                verdicts.violate(Invariant::DelayedOrder, at, cause, || {
                    let (name, sent) = (facts.cast.name(node), facts.delayed);
                    format!("{name} stores delayed message {number} at index {index}, after {due} of the {sent} sent.")
                });
            }
            Event::Truncated { node, count } => self.places[node.place()].retain(|&index| count.contains(index)),
            _ => {}
        }
    }

    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        // A cluster that has stopped altogether is for `progress` to report.
        let is_serving = facts.availability.is_required() && has_converged(at, facts);
        if is_serving && facts.had_time_to_settle(at) && facts.delayed_sequenced < facts.delayed {
            verdicts.violate(Invariant::DelayedOrder, at, "never-sequenced", || {
                let (sequenced, sent) = (facts.delayed_sequenced, facts.delayed);
                format!("After healing, only {sequenced} of {sent} delayed messages are sequenced.")
            });
        }
    }
}
