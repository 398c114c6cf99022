//! Raft as a state machine with no I/O, with leader leases and a passive witness for clusters of two members.
//!
//! A [`Node`] takes [`Event`]s and the time, and returns [`Effect`]s. It reads no clock and no random source. It
//! implements pre-vote, a no-op at the start of each term, learners, joint consensus, leadership transfer, asynchronous
//! persistence, log compaction and flow control. Identity, authentication, backpressure and the choice of members
//! belong to the driver.
//!
//! # Driving a node
//!
//! 1. Read the [`PersistentState`] and call [`Node::new`]. On an empty disk, a founding member first syncs
//!    [`PersistentState::bootstrap_cluster`], and any other node starts from the default state.
//! 2. Pass events to [`Node::handle_event`], and requests to [`Node::propose_entry`], [`Node::change_membership`] and
//!    [`Node::transfer_leadership`].
//! 3. After one input or several, call [`Node::take_effects`] and start the effects in order. Do not wait for a write
//!    or a witness call before the next input, or heartbeats will wait for it too.
//! 4. While the leader or its quorum is silent, publish probes to the node itself, at least once per
//!    [`Config::heartbeat_interval`], and report each return as [`Event::RoundTrip`]. Without them, no election starts.
//!
//! If a write fails, repeat it until it succeeds, or drop the node and start again from what the disk holds. The log
//! stays in memory until the driver reports [`Event::Compact`], and proposals have no limit, so the driver bounds both.
//!
//! ```
//! use baton_consensus::{Config, Effect, EntryData, Event, Monotonic, Node, NodeId, Payload};
//! use baton_consensus::{PersistentState, RoleKind};
//!
//! #[derive(Clone, Debug, PartialEq)]
//! struct Text(&'static str);
//!
//! impl Payload for Text {
//!     fn get_byte_count(&self) -> usize {
//!         self.0.len()
//!     }
//! }
//!
//! let (id, config, mut now) = (NodeId(1), Config::default(), Monotonic(0));
//! let mut disk = PersistentState::bootstrap_cluster([id].into());
//! let mut node = Node::new(id, config.clone(), disk.clone(), now)?;
//! let mut committed = Vec::new();
//! for _ in 0..30 {
//!     now = now + config.heartbeat_interval;
//!     node.handle_event(now, Event::RoundTrip { sent_at: now });
//!     for effect in node.take_effects() {
//!         match effect {
//!             Effect::Persist(write) => {
//!                 disk.apply_write(write);
//!                 node.handle_event(now, Event::Persisted);
//!             }
//!             Effect::RoleChanged { role: RoleKind::Leader, .. } => _ = node.propose_entry(Text("hello"))?,
//!             Effect::Commit(entries) => committed.extend(entries.into_iter().map(|entry| entry.data)),
//!             _ => {} // A real driver also sends messages, sets the timer and publishes the lease.
//!         }
//!     }
//! }
//! assert_eq!(committed.last(), Some(&EntryData::Payload(Text("hello"))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Commits
//!
//! The leader sends entries while it syncs them, and only synced copies count towards a quorum. A vote, a vote request
//! and an acknowledgement each wait for the write that they depend on. Safety relies on the rule that only entries of
//! the current term commit by counting. The no-op makes the entries of earlier terms commit promptly under that rule.
//!
//! # Leases
//!
//! The lease gates only the answer "chosen"; commits need no clock. Each heartbeat carries the election timeout, which
//! doubles from [`Config::min_election_timeout`] until it is twice the quorum's response time, and decreases only
//! after 15 s to 2 min without a slow response. A voter refuses all
//! candidates for that long after receipt, and after a restart for the timeout that it has persisted. It answers
//! without waiting for its disk, and promises the smaller of the two values.
//!
//! The lease lasts 0.8 of the promised timeout from the send time of a heartbeat that a quorum answered. That is safe
//! if monotonic clocks count pauses and run within 10% of real time. It starts once the no-op is committed. Only the
//! votes of a transfer bypass a refusal, so a leader that has sent `TimeoutNow` has no lease for the rest of its term.
//! If the target then fails to take over, the leader campaigns for the next term.
//!
//! # Timers
//!
//! A member counts the leader as silent only as its own probes return. Overlapping round trips count once, and each
//! counts for at most a quarter of the timeout, so a slow or stalled transport causes no election. Priority adds a
//! delay to the timeout. A leader steps down when its quorum is silent, by the same measure, for two timeouts.
//!
//! # The witness
//!
//! With exactly two voting members, the leader adds a witness as the third voter. The witness is only data on a
//! server. For each [`Effect::CallWitness`], the driver reads a [`WitnessInput`], calls [`apply_witness_request`] and
//! stores the [`WitnessOutput`], all in one transaction. It reports the response only if the transaction succeeded.
//!
//! - The witness retains each entry until both members have synced it. A pre-candidate first copies the entries that
//!   it lacks, and then campaigns under Raft's usual log check.
//! - It has no clock, so a candidate must observe its [`HeartbeatStamp`] unchanged for the timeout in that stamp.
//! - It is void if its state or an entry is missing, if the [`ServerId`] changed, or if the leader finds an
//!   acknowledged entry rolled back. The next call creates an empty witness with a new id, which the leader then swaps
//!   in by joint consensus. That needs both members, because the old id never votes again.
//!
//! A rollback under one [`ServerId`] is unsafe if a candidate obtains the vote before the leader notices it.
//!
//! # Departures from the coordinator's design
//!
//! | Design | This crate | Reason |
//! | --- | --- | --- |
//! | After a restart, a voter refuses for the largest timeout that it has persisted. | The persisted timeout decreases again, once the lower value covers every running promise. | One slow period would otherwise lengthen the refusal after every later restart. |
//! | A voter refuses other candidates. | It also refuses the leader. | After a restart that lost the term, a stale heartbeat could exempt the wrong node. |
//! | The witness has a heartbeat counter. | It stores the term, send time and timeout of heartbeats. | A counter can repeat a value after a rollback, and does not say how long to wait. |
//! | The witness runs the members' voter function. | It has its own function, which shares the log checks. | It has no clock and no unsynced state, and must not load every entry for each call. |
//!
//! # Verification
//!
//! `cargo test -p baton-consensus` runs scripted tests, a seeded simulation and a quick model check. The simulation has
//! clock errors, pauses, restarts, transfers and membership changes, and checks that leases never overlap. The model
//! check explores [`Node`] and the witness with stateright, for one leader per term, log matching, leader completeness
//! and unchanging commits. Both must find a violation when a rule is disabled, by a switch that exists only under
//! `cfg(test)`: the vote's log check, the current-term commit rule, the joint quorum, or one of four lease rules.
//!
//! The model check is exhaustive within bounds, not over all message orders. Messages and syncs complete in FIFO order
//! except at a fault: a delayed, lost or repeated message, a delayed sync, a restart, an isolation or a loss of witness
//! data. An execution has one or two faults and one or two election timeouts, each at any step.
//! `cargo run --release -p baton-consensus --example model_check` allows one more fault, and prints the state counts.

#![warn(missing_docs)]

mod config;
mod error;
mod event;
mod log;
mod log_terms;
mod membership;
mod message;
mod node;
mod progress;
mod silence;
mod storage;
mod time;
mod types;
mod witness;

// The model is shared with the `model_check` example, so it imports this crate by name.
#[cfg(test)]
extern crate self as baton_consensus;
#[cfg(test)]
mod tests;

pub use config::Config;
pub use error::{ConfigError, RequestError};
pub use event::{Effect, Event, RoleKind};
pub use membership::{Membership, VoterSet};
pub use message::{Append, AppendResponse, AppendResult, Heartbeat, Message, MessageBody, VoteKind};
pub use node::Node;
pub use storage::{HardState, LogBase, PersistentState, Write};
pub use time::Monotonic;
pub use types::{Entry, EntryData, LogIndex, LogPosition, NodeId, Payload, Term};
pub use witness::{
    HeartbeatStamp, ServerId, WitnessInput, WitnessOutput, WitnessRequest, WitnessRequestBody, WitnessResponse,
    WitnessResponseBody, WitnessState, apply_witness_request,
};
