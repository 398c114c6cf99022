//! The most that a scenario may ask for. Every span of time is also at most [`crate::plan::span::MAX`], and a file at
//! most [`baton_engine::config::MAX_FILE_BYTES`].

pub const NODES: usize = 32;
pub const NAME_LETTERS: usize = 32;
/// Scripted steps, including their repeats.
pub const STEPS: usize = 1_000;
/// Second processes with a node's URL, over a whole run. Each `twin` and `foreign-directory` step needs one.
pub const TWINS: usize = 16;
/// Redis servers over a whole run: the first, and those of [`crate::plan::Action::count_new_servers`].
pub const REDIS_SERVERS: usize = u8::MAX as usize;
/// Steps drawn at random for one run.
pub const DRAWN_STEPS: u32 = 100;
/// Submissions or delayed messages a second.
pub const RATE: f64 = 100_000.0;
/// Clients that always have a submission waiting.
pub const WAITING: u32 = 1_000;
/// Submissions or delayed messages that arrive at one moment.
pub const BURST: u32 = 100_000;
/// Submissions, delayed messages and SQL writes in one run.
pub const MESSAGES: f64 = 2e6;
/// Payload bytes in one run.
pub const BYTES: f64 = 256.0 * 1024.0 * 1024.0;
/// Parts in a million by which a clock may run fast or slow.
pub const DRIFT_PPM: u32 = 900_000;
/// Files in a directory of scenarios.
pub const FILES: usize = 10_000;
