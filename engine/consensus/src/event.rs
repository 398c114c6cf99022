//! The inputs and outputs of a node.

use crate::{Entry, LogBase, LogIndex, LogPosition, Message, Monotonic, NodeId, Term};
use crate::{WitnessRequest, WitnessResponse, Write};

/// An input to [`Node::handle_event`](crate::Node::handle_event).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Event<P> {
    /// A message arrived from another member.
    Message(Message<P>),
    /// The transaction of an [`Effect::CallWitness`] succeeded.
    WitnessResponse(WitnessResponse<P>),
    /// The outstanding [`Effect::Persist`] is synced.
    Persisted,
    /// The deadline of [`Effect::SetTimer`] has passed.
    Timer,
    /// A probe that this node published to itself came back, on the subscription that delivers its messages.
    RoundTrip {
        /// When the probe was published.
        sent_at: Monotonic,
    },
    /// The node's priority changed.
    SetPriority {
        /// The number of other members that should campaign before this one. It is 0 initially.
        rank: u32,
    },
    /// The application has durably stored all entries through this committed index, so the log may discard them.
    Compact(LogIndex),
    /// The application has durably stored all entries through this base, which it copied from another member.
    CaughtUp(LogBase),
}

/// An output of [`Node::take_effects`](crate::Node::take_effects). Start the effects in the order given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect<P> {
    /// The node may answer "chosen" while its clock is before this deadline. `None` revokes the lease. It replaces
    /// the previous value, and must be visible to all readers before any later effect starts.
    SetLease(Option<Monotonic>),
    /// The role, the term or the known leader changed.
    RoleChanged {
        /// The new role.
        role: RoleKind,
        /// The current term.
        term: Term,
        /// The leader of `term`, if known.
        leader: Option<NodeId>,
    },
    /// Publish the message. It may be lost, repeated or reordered.
    Send(Message<P>),
    /// Run [`apply_witness_request`](crate::apply_witness_request) in one transaction. The request or its response
    /// may be lost, repeated or reordered.
    CallWitness(WitnessRequest<P>),
    /// Store the write atomically, sync it, and report [`Event::Persisted`]. At most one is outstanding.
    Persist(Write<P>),
    /// These entries are committed. After a restart they are reported again from the log base.
    Commit(Vec<Entry<P>>),
    /// The leader has compacted entries that this node lacks. Copy the application's state in bulk, and report
    /// [`Event::CaughtUp`]. The effect repeats with each heartbeat until then.
    CatchUp {
        /// A member that has the state.
        source: NodeId,
        /// The copy must include at least this entry.
        through: LogPosition,
    },
    /// Report [`Event::Timer`] at this time. It replaces the previous deadline; `None` cancels it.
    SetTimer(Option<Monotonic>),
}

/// A node's role. A learner is a follower that is not a voter in its membership.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RoleKind {
    /// Accepts entries from a leader.
    Follower,
    /// Asks whether it could win an election, without incrementing its term.
    PreCandidate,
    /// Asks for votes.
    Candidate,
    /// Accepts proposals. It is "chosen" only while it also has a lease.
    Leader,
}
