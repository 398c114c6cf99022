//! `single-writer`: each new message that Redis accepts comes from the lock's holder.
//!
//! The holder is whoever `coordinator.chosen` names on that server when the write is applied.
//!
//! Not checked: how the writer came by the lock, and which of two processes with one URL wrote, both of which are for
//! `single-chosen`; and writes of an index that both the writer's log and Redis's count already include, which are copies. It is put to the test
//! whenever the writer changes.

use super::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Actor, Change, Event, Holder, NodeId, Time};

#[derive(Default)]
pub(super) struct SingleWriter {
    writer: Option<NodeId>,
}

impl Checker for SingleWriter {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        let Event::Applied { server, by: Actor::Node(node), change: Change::Message(index) } = *event else { return };
        if facts.logs.count(node).contains(index)
            && facts.servers.get(server).count.is_some_and(|it| it.contains(index))
        {
            return;
        }
        if self.writer.replace(node).is_some_and(|previous| previous != node) {
            verdicts.exercise(Invariant::SingleWriter);
        }
        let (cause, holder) = match facts.servers.get(server).holder(at) {
            Holder::Node(holder) if facts.cast.same_url(holder, node) => return,
            Holder::Node(holder) => ("lock-held-by-another", facts.cast.name(holder)),
            Holder::Stranger => ("lock-held-by-another", "an unknown URL"),
            Holder::Nobody => ("lock-not-held", "nobody"),
            Holder::Switched => ("redis-switched", "the order to switch Redis"),
        };
        verdicts.violate(Invariant::SingleWriter, at, cause, || {
            format!("Redis accepts message {index} from {} while {holder} holds the lock.", facts.cast.name(node))
        });
    }
}
