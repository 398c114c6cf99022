//! A model of one Redis 7.0 server that touches no socket and no clock.
//!
//! Make a [`Server`], take a [`Session`] from it for each connection, and pass whatever bytes arrive to
//! [`Server::receive`] with the server's [`Time`]. Replies are appended to a buffer, and an [`Observer`] is told of
//! each write and each [`Publication`], which [`Server::deliver_message`] passes to the other sessions. The other
//! methods of [`Server`] are the faults. [`serve`] puts the model on a real port.

mod commands;
mod condition;
mod frame;
mod glob;
mod identity;
mod listen;
mod memory;
mod observer;
mod output_limit;
mod pubsub;
mod reply;
mod server;
mod session;
mod store;

pub use commands::Command;
pub use condition::Condition;
pub use frame::holds_command;
pub use identity::Role;
pub use listen::serve;
pub use memory::{Eviction, MemoryLimit};
pub use observer::{Cause, Change, Effect, Observer};
pub use output_limit::{OutputStatus, SubscriberLimit};
pub use pubsub::Publication;
pub use server::{Flow, Keep, Server, Time};
pub use session::{MIN_OUTPUT_LIMIT, Session};
pub use store::Stored;
