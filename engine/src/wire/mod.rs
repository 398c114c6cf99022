//! What Nitro keeps in Redis: its keys, and the JSON of a message.

pub mod keys;
pub mod message;
mod model;
