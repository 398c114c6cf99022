//! Redis and network faults, injected into whole runs.

mod errors;
pub mod harness;
mod healing;
mod health;
mod limits;
mod network;
mod pubsub;
mod replication;
mod verbs;
