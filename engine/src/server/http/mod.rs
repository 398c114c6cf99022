//! A node's HTTP interface.
//!
//! Whoever can reach it can submit and read, and nothing more. A forwarded submission is sequenced like a client's,
//! and peers only pull messages, so no request writes to a follower's log. Operators act through Redis.

mod body;
mod listener;
mod metrics;
mod routes;

pub(super) use body::{Answer, Problem};
pub use body::{problem, read_body};
pub(super) use listener::{IDLE_TIMEOUT, Listener};
pub(super) use routes::{BACKFILL_PATH, FORWARD_PATH, health_routes, routes};
