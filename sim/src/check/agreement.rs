//! `agreement`: no two logs differ at any index.
//!
//! Messages are compared by a 64-bit hash of their JSON, and a crashed node's log counts like any other. A node
//! that extends another cluster's log has forked from index 1 on.
//!
//! Not checked: block metadata, which is unsigned; and what Redis holds, until a node stores it. It is put to the test
//! whenever a node stores an index that another log already has.

use super::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Event, Time};

pub(super) struct Agreement;

impl Checker for Agreement {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        let Event::Stored { node, index, message } = *event else { return };
        if facts.foreign.contains(node) {
            verdicts.violate(Invariant::Agreement, at, "fork-with-foreign-data", || {
                let name = facts.cast.name(node);
                format!("The logs fork: {name} stores {} at index {index} of another cluster's log.", message.origin)
            });
        }
        for version in facts.logs.versions(index) {
            verdicts.exercise(Invariant::Agreement);
            if version.message.hash != message.hash {
                verdicts.violate(Invariant::Agreement, at, &format!("fork-{}", facts.servers.disruption), || {
                    let (name, others) = (facts.cast.name(node), facts.cast.names(version.holders.iter()));
                    let (new, old) = (message.origin, version.message.origin);
                    let other = if new == old { "a different form of it".to_owned() } else { old.to_string() };
                    format!("The logs fork at index {index}: {name} stores {new}, against {other} on {others}.")
                });
            }
        }
    }
}
