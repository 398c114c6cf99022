//! A deterministic simulator, with faults and invariant checkers, for sequencer coordinators.

pub mod assess;
pub mod backend;
pub mod campaign;
pub mod check;
pub mod cli;
pub mod history;
pub mod live;
pub mod nitro;
pub mod plan;
pub mod random;
pub mod redis;
pub mod report;
pub mod scenario;
pub mod shrink;
pub mod sql;
pub mod story;
pub mod sweep;
pub mod verify;
pub mod world;
