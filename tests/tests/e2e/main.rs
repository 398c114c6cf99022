//! Real processes on real sockets. Tests that need `redis-server` are ignored by default; the rest use the model.

#![allow(clippy::disallowed_methods, reason = "these tests run in real time")]

mod beside_nitro;
mod demo;
mod disk;
mod failures;
mod format_1;
mod format_1_upgrade;
mod http;
mod identity;
mod live;
mod logins;
mod operators;
mod redis_faults;
mod sql;
mod startup;
mod vectors;
