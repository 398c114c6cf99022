//! What an outsider could see of a run.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::time::Duration;

use baton_engine::log::{Count, Index};
use baton_engine::subject::Outcome;
use serde::Serialize;

use super::sql::SqlEvent;
use super::{Cast, Change, FaultId, Inspection, NodeId, NodeSet, ServerId, SubmissionId, Time};
use crate::plan::Phase;

/// One thing that happened. Frequent events hold numbers alone; rare ones may own text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// A client handed a payload to a node.
    Submitted {
        id: SubmissionId,
        node: NodeId,
    },
    /// The client's answer. It is refused if the node could not be reached, and unknown if the node died meanwhile.
    Answered {
        id: SubmissionId,
        outcome: Outcome,
    },

    /// From now on the node answers "chosen" before `until`, which is [`Time::ZERO`] if it does not. Due whenever the
    /// claim changes, and whenever a change to the node's clocks moves the deadline in true time.
    Claimed {
        node: NodeId,
        until: Time,
    },
    /// A health check that was sent at `asked` and answered now. It stands in for claims when processes are real.
    Sampled {
        node: NodeId,
        asked: Time,
        chosen: bool,
    },
    /// A process starts unwell, with no claim.
    Process {
        node: NodeId,
        state: Process,
    },
    /// How long the node needs to execute what it has stored. Due every second while it has a backlog, and once after.
    ExecutionBacklog {
        node: NodeId,
        backlog: Duration,
        executed: Count,
    },

    /// The node gave its sequencer another duty, having executed this many messages. A process starts paused.
    Assigned {
        node: NodeId,
        duty: Duty,
        executed: Count,
    },
    /// The node had its host fill the feed backlog.
    BacklogFilled {
        node: NodeId,
    },
    /// The node was told to avoid the lock once more, or once less.
    Avoiding {
        node: NodeId,
        more: bool,
    },
    /// Due again and again once a healed cluster has settled, until it is at rest or a whole bound has passed.
    Inspected {
        found: Box<Inspection>,
    },

    /// The node's log durably grew by one message, by any route.
    Stored {
        node: NodeId,
        index: Index,
        message: Message,
    },
    /// The node's disk lost what it had synced beyond `count`.
    Truncated {
        node: NodeId,
        count: Count,
    },
    /// The node's directory is another cluster's, and its log holds `count` messages that no event has reported. It is
    /// recorded once, for a node that has not started yet.
    ForeignDirectory {
        node: NodeId,
        count: Count,
    },

    /// A Redis server applied a write. [`Change::of`] reads one from its key and value.
    Applied {
        server: ServerId,
        by: Actor,
        change: Change,
    },
    /// A server restarted, was flushed or was promoted. It now counts as empty: restate the lock and the counts that
    /// it kept, as applied by [`Actor::Server`].
    Reloaded {
        server: ServerId,
    },
    /// The nodes on the priority list that Redis holds, best first. Due at first boot and at each change.
    Listed {
        order: Box<[NodeId]>,
        /// How many further URLs it names, at which nothing runs.
        unknown_count: u8,
    },
    /// Redis no longer holds a priority list.
    ListMissing,
    /// The operator asks the leader to invalidate this index.
    InvalidationRequested {
        index: Index,
    },
    /// The Baton nodes in `followers` only follow Nitro's keys, and cannot lead. It is empty after the cut-over.
    BesideNitro {
        followers: NodeSet,
    },

    /// The parent chain now holds this many delayed messages.
    Delayed {
        count: u64,
    },
    /// The parent chain has made this many messages final.
    Finalized {
        count: Count,
    },

    /// A node is `well` if it runs, its disk and execution work, it has a sound link to the Redis in use, and no
    /// operator keeps it from the lock. `reaches` holds the peers to which it has a sound link both ways.
    Health {
        node: NodeId,
        well: bool,
        /// Like `well`, but slow execution and maintenance do not count, since they only keep a node from leading.
        can_vote: bool,
        reaches: NodeSet,
    },
    /// Whether the node's stored data is damaged or is another cluster's. Damage outlasts healing.
    Impaired {
        node: NodeId,
        is_impaired: bool,
    },
    /// Redis is `well` if the deployment in use has one writable primary that answers everyone. It starts unwell.
    RedisHealth {
        well: bool,
    },
    /// The most one-way delay that faults add to a node's link to Redis, among the links that count as working.
    LinkDelay {
        delay: Duration,
    },
    /// A fault or an operator's action took effect. One that is armed but never strikes has no event.
    FaultBegan {
        id: FaultId,
        fault: Box<Fault>,
    },
    /// Not due for a fault that is over at once.
    FaultEnded {
        id: FaultId,
    },
    /// A fault holds back a request or a reply until then, even if it ends sooner.
    HeldBack {
        until: Time,
    },
    /// Every fault has ended, and the cluster must now settle.
    Healed,

    /// What a node's SQL runtime was asked, said or suffered.
    Sql {
        node: NodeId,
        what: Box<SqlEvent>,
    },

    Panicked {
        node: Option<NodeId>,
        message: Words,
    },
    /// Tasks kept running while time stood still, or all but.
    Livelocked {
        node: Option<NodeId>,
    },
    /// A rare branch was reached.
    Probe {
        node: Option<NodeId>,
        name: &'static str,
    },
    /// A node sent Redis a request that a step's event could count. [`super::History::round_trip`] makes these.
    RoundTrip {
        node: NodeId,
        phase: Option<Phase>,
        commands: Words,
    },
    /// A line for the full trace, such as a reply or a log record. [`super::History::remark`] makes these.
    Remark {
        host: Target,
        text: Words,
    },
    /// A real node's log, which is read back with a lag, held no more at `asked` than the history has now heard of.
    ReadThrough {
        node: NodeId,
        asked: Time,
    },
}

impl Event {
    /// Whether a fault or an operator changed something, or a process started or ended.
    #[inline]
    pub fn changes_faults(&self) -> bool {
        matches!(
            self,
            Self::FaultBegan { .. }
                | Self::FaultEnded { .. }
                | Self::Process { .. }
                | Self::Health { .. }
                | Self::Impaired { .. }
                | Self::RedisHealth { .. }
                | Self::Reloaded { .. }
                | Self::Listed { .. }
                | Self::ListMissing
                | Self::BesideNitro { .. }
                | Self::Healed
                | Self::Applied { by: Actor::Operator | Actor::Damage, .. }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Process {
    Started,
    Paused,
    Resumed,
    Crashed,
    /// It finished a graceful shutdown.
    Stopped,
}

/// What a node's own sequencer was told to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Duty {
    #[default]
    Paused,
    Active,
    /// `None` for a URL that no node has.
    ForwardTo(Option<NodeId>),
}

impl Duty {
    /// As a clause whose subject is the node.
    pub fn clause(self, cast: &Cast) -> String {
        match self {
            Self::Paused => "has its sequencer paused".to_owned(),
            Self::Active => "has its sequencer active".to_owned(),
            Self::ForwardTo(node) => format!("forwards to {}", node.map_or("an unknown URL", |node| cast.name(node))),
        }
    }
}

/// A stored message, without its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Message {
    /// [`Message::hash_of`] its JSON.
    pub hash: u64,
    pub origin: Origin,
}

impl Message {
    #[inline]
    pub fn hash_of(json: &[u8]) -> u64 {
        xxhash_rust::xxh3::xxh3_64(json)
    }
}

/// Where a message's content came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The chain's first message.
    Init,
    Submission(SubmissionId),
    /// The parent chain's delayed message with this number, from 0.
    Delayed(u32),
    /// What stands in for an invalidated message.
    Placeholder,
    /// None of these: damaged or made up.
    Unknown,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Init => formatter.write_str("the init message"),
            Self::Submission(id) => write!(formatter, "submission {}", id.0),
            Self::Delayed(number) => write!(formatter, "delayed message {number}"),
            Self::Placeholder => formatter.write_str("a placeholder"),
            Self::Unknown => formatter.write_str("an unknown message"),
        }
    }
}

/// For whom Redis applied a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    Node(NodeId),
    Operator,
    /// The server itself: expiry, replication, a step of its clock, or what it kept through a reload.
    Server,
    /// Eviction or corruption.
    Damage,
}

/// Where something happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    Node(NodeId),
    Redis(ServerId),
    Cluster,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Fault {
    /// The step's verb, as in a scenario's `do`.
    pub kind: &'static str,
    pub target: Target,
    /// What the cluster was in the middle of when it struck.
    pub phase: Option<Phase>,
    /// What happened, as a clause: "a is cut off from Redis".
    pub about: Words,
}

/// Text for people. The digest leaves it out, because it may quote paths that differ between builds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Words(pub Box<str>);

impl Hash for Words {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T: Into<Box<str>>> From<T> for Words {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Words {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
