//! A model of Arbitrum Nitro's coordinator, flaws included: the subjects `nitro-2024` and `nitro`.
//!
//! It sends the commands of the Go code in the same round trips, and runs the same tasks under the same locks: a
//! poll loop, a writer, a delayed sequencer and a sync monitor. It is generic over the engine's seams, so it runs in
//! the simulator and on real sockets alike. Nothing here is to be made safer than the original.

mod client;
pub mod flaws;
mod follow;
mod handoff;
mod key;
mod lock;
mod node;
pub mod operator;
mod poll;
pub mod probes;
mod prune;
mod sequencer;
mod submit;
mod sync;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use baton_engine::config::Config;
use baton_engine::env::Environment;
use baton_engine::host::Host;
use baton_engine::peers::Peers;
use baton_engine::signing::Signer;
use baton_engine::subject::{Claim, Outcome, Status, Subject};
use bytes::Bytes;
use tokio::sync::mpsc;

use self::node::Node;
use self::sequencer::{QUEUE_LENGTH, Queued};
use self::submit::Route;

/// Which release of Nitro to behave like.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
)]
pub enum Version {
    /// October 2024.
    #[strum(serialize = "nitro-2024")]
    Of2024,
    /// April 2026.
    #[strum(serialize = "nitro")]
    Of2026,
}

impl Version {
    /// The subject's name.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// How long Nitro may take to acknowledge again once nothing more goes wrong.
///
/// A dead holder's keys last one lockout, and up to the spare longer if its clock was ahead. Its successor may then
/// be waiting out a command on a dead connection, and must look synced again before it takes over.
pub fn progress_bound(config: &Config) -> Duration {
    let keys_expire = lock::first_lifetime(config) + config.lockout_spare;
    keys_expire + client::LONGEST_CALL + 2 * sync::INTERVAL + 3 * config.update_interval
}

/// A running Nitro coordinator.
#[derive(Clone)]
pub struct Nitro<E: Environment, H, P> {
    node: Arc<Node<E, H>>,
    peers: P,
    queue: mpsc::Sender<Queued>,
}

/// Starts a coordinator. The signer should come from [`Signer::as_nitro_does`].
pub fn start<E: Environment, H: Host, P: Peers>(
    env: E,
    host: H,
    peers: P,
    config: Arc<Config>,
    signer: Signer,
    version: Version,
) -> Nitro<E, H, P> {
    let node = Arc::new(Node::new(env, host, config, signer, version));
    let (queue, queued) = mpsc::channel(QUEUE_LENGTH);
    let booting = node.clone();
    node.env.spawn(async move {
        booting.store_init_message().await;
        booting.env.spawn(booting.clone().monitor_sync());
        booting.env.spawn(booting.clone().write_queued(queued));
        booting.env.spawn(booting.clone().watch_delayed_inbox());
        booting.poll_until_stopped().await;
    });
    Nitro { node, peers, queue }
}

impl<E: Environment, H: Host, P: Peers> Subject for Nitro<E, H, P> {
    fn claim(&self) -> Claim {
        self.node.claim()
    }

    fn status(&self) -> Status {
        self.node.status()
    }

    async fn submit(&self, payload: Bytes) -> Outcome {
        self.publish(payload, Route::FromClient).await
    }

    async fn submit_forwarded(&self, payload: Bytes) -> Outcome {
        self.publish(payload, Route::FromPeer).await
    }

    async fn avoid_lock(&self) {
        self.node.avoid_lock().await;
    }

    async fn seek_lock(&self) {
        self.node.seek_lock().await;
    }

    async fn hand_off(&self) -> bool {
        self.node.hand_off().await
    }

    /// Nitro's coordinator reads `safe-shutdown-delay` only to log it, so this does not wait for it.
    async fn shutdown(&self) {
        self.node.avoid_lock().await;
        self.node.hand_off().await;
        self.node.stop().await;
    }
}
