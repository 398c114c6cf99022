//! Fixtures for end-to-end tests and benchmarks: real processes on loopback, which end when their fixture is dropped.
//!
//! Fixtures panic when something goes wrong, and then print the logs of their processes.

#![allow(clippy::disallowed_methods, reason = "these tests run in real time")]

mod client;
mod cluster;
mod commands;
mod load;
mod node;
mod port;
mod process;
mod redis;
mod sentinel;
mod wait;

pub use client::{Answer, Client};
pub use cluster::{Cluster, QUICK};
pub use commands::{Finished, baton, baton_demo, baton_node, finish, nitro_node, operate};
pub use load::{Ledger, Load};
pub use node::Node;
pub use port::Port;
pub use process::{Process, Signal};
pub use sentinel::SentinelGroup;
pub use wait::{eventually, until};

pub use self::redis::Redis;
