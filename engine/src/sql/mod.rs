//! Replicated SQLite on the coordinator's log.
//!
//! [`start`] spawns the one task that owns the databases, and returns its handle. A [`Write`] is saved in an outbox,
//! sent until it is seen in the log, and executed at its place there by every replica. Two views can be queried:
//!
//! - [`View::Live`] is the log so far, with this participant's pending writes laid over it in a transaction that is
//!   never committed. Rolling that back is all that a conflict costs.
//! - [`View::Final`] is a second replica that stops at the finalized count.
//!
//! A write is pending for as long as the outbox holds it and the live replica has no verdict on it. So the one commit
//! that stores effects, verdicts and the checkpoint also ends that state, and clearing the outbox is mere tidying.

mod error;
mod handle;
mod mailbox;
pub mod message;
mod outbox;
mod overlay;
pub mod probes;
mod publisher;
mod replica;
mod runtime;
mod sandbox;
mod storage;
mod store;
mod value;
mod write;

pub use error::SqlError;
pub use handle::{Health, Progress, Sql, View};
pub use runtime::start;
pub use storage::{Directory, File, Storage};
pub use value::{Rows, Statement, Value};
pub use write::{Lookup, Write, WriteId, WriteStatus};

/// The most commands that may wait for the owner task.
pub const MAX_QUEUED_COMMANDS: usize = 1024;
/// The most writes that may be pending.
pub const MAX_PENDING_WRITES: usize = 1024;
/// The most that pending writes may add up to.
pub const MAX_PENDING_BYTES: usize = 16 << 20;
/// The largest write, with its parameters. It leaves room for the rest of a message.
pub const MAX_WRITE_BYTES: usize = 255 << 10;
/// The most that a query may return.
pub const MAX_RESULT_BYTES: usize = 32 << 20;
