//! The coordinator: Nitro's keys, options and operations on the outside, and Raft among the members underneath.
//!
//! [`start`] spawns one task, the `driver`, which makes every decision and never waits for I/O. It runs as a `founder`
//! until the data directory belongs to a cluster, and then as a `replica` around [`baton_consensus::Node`]. Other tasks
//! do its I/O and report back through one queue:
//!
//! - `transport` publishes and receives frames and announcements;
//! - `keys` reads the cluster's keys and, at the leader, writes Nitro's;
//! - `witness` runs the third voter of a cluster with two members;
//! - `copier` copies committed messages from Redis or, through `backfill`, from peers.
//!
//! docs/protocol.md says why this is safe.

mod backfill;
mod copier;
mod driver;
mod founder;
mod frame;
mod handle;
mod input;
mod keys;
mod message_keys;
pub mod probes;
mod reason;
mod replica;
mod saved_state;
mod shared;
mod slot;
mod state_machine;
mod submit;
mod timing;
mod transport;
mod witness;

use std::sync::Arc;

use futures::channel::mpsc;
pub use handle::Coordinator;

use crate::config::Config;
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;
use crate::signing::Signer;

/// The surroundings of one coordinator, and the state that its tasks share.
struct Context<E, H, P> {
    env: E,
    host: H,
    peers: P,
    config: Arc<Config>,
    signer: Signer,
    timing: timing::Timing,
    /// Distinguishes this process from others on the same data directory.
    process_id: u64,
    shared: shared::Shared,
}

/// Starts a coordinator on `env`. It runs until [`crate::subject::Subject::shutdown`].
pub fn start<E: Environment, H: Host, P: Peers>(
    env: E,
    host: H,
    peers: P,
    config: Arc<Config>,
    signer: Signer,
) -> Coordinator<E, H, P> {
    let (sender, inputs) = mpsc::unbounded();
    let (timing, process_id, shared) = (timing::Timing::new(&config), env.random(), shared::Shared::new(sender));
    let context = Arc::new(Context { env, host, peers, config, signer, timing, process_id, shared });
    context.env.spawn(driver::run_driver(context.clone(), inputs));
    Coordinator(context)
}
