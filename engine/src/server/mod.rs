//! The engine for real: tokio, Redis over TCP or TLS, a durable log and HTTP.
//!
//! [`Node`] is the entry point for embedding, and `examples/embed.rs` shows it in use.

#![allow(clippy::disallowed_methods, reason = "this code is never simulated")]

pub mod cli;
pub mod http;
mod node;
pub mod peers;
mod runtime;
mod sql;
mod store;

pub use axum::Router;
pub use node::{Node, NodeError, Settings};
pub use peers::HttpPeers;
pub use runtime::{RedisStream, TokioEnv, UrlError};
pub use sql::SqlService;
pub use store::{DiskHost, MemoryHost};

pub use crate::store::StoreError;
