//! A sequencer coordinator on Arbitrum Nitro's Redis protocol, and a SQL runtime on its log.
//!
//! The engine touches no socket, disk or system clock by itself. It reaches them through three seams:
//! [`env::Environment`], [`host::Host`] and [`peers::Peers`]. A running coordinator is a [`subject::Subject`].

pub mod cluster;
pub mod config;
pub mod coordinator;
pub mod env;
pub mod host;
pub mod log;
pub mod operator;
pub mod peers;
pub mod probe;
pub mod redis;
#[cfg(feature = "server")]
pub mod server;
pub mod signing;
pub mod sql;
#[cfg(feature = "store")]
pub mod store;
pub mod subject;
pub mod time;
pub mod wire;
