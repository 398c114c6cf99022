//! A Redis client that sends a pipeline on one connection and reads all of its replies, or subscribes to channels.

mod connection;
mod pipeline;
pub mod resp;
mod subscriber;

pub use connection::{Connection, RedisError, Replies};
pub use pipeline::Pipeline;
pub use subscriber::{Push, Subscriber};
