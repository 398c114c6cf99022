//! The simulator, tested through its public interface.

mod catch_up;
mod command;
mod faults;
mod figures;
mod histories;
mod limits;
mod nitro;
mod redis;
mod reports;
mod scenarios;
mod sql;
mod storage;
mod verdicts;
mod world;
