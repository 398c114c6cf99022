//! Where a submission goes: to the writer, to another node, or nowhere while the sequencer is paused.

use std::time::Duration;

use baton_engine::env::{Environment, before};
use baton_engine::host::{Duty, Host};
use baton_engine::peers::{PeerError, Peers};
use baton_engine::subject::{MAX_PAYLOAD_BYTES, Outcome, Refusal};
use baton_engine::time::Monotonic;
use bytes::Bytes;
use tokio::sync::oneshot;

use super::Nitro;
use super::sequencer::Queued;

/// The defaults of the sequencer's `queue-timeout` and of the forwarder's `connection-timeout`.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(12);
const FORWARD_TIMEOUT: Duration = Duration::from_secs(30);
/// During a handoff, two Nitro nodes pass a submission back and forth until one is active. Here the second holds it
/// for this long before it sends it back, which takes it up no later and costs far fewer events.
const HOLD_FOR_PEER: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    FromClient,
    FromPeer,
}

impl<E: Environment, H: Host, P: Peers> Nitro<E, H, P> {
    pub(super) async fn publish(&self, payload: Bytes, route: Route) -> Outcome {
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Outcome::Refused(Refusal::TooLarge);
        }
        let (node, env) = (&self.node, &self.node.env);
        let deadline = env.now() + QUEUE_TIMEOUT;
        while env.now() < deadline {
            let (duty_changed, hold_until) = (node.duty_changed.notified(), env.now() + HOLD_FOR_PEER);
            match node.duty() {
                _ if node.is_stopped() => return Outcome::Refused(Refusal::Stopped),
                Duty::Active => match self.enqueue(payload.clone(), deadline).await {
                    Some(outcome) => return outcome,
                    None => continue,
                },
                Duty::Paused => before(env, deadline, duty_changed).await,
                Duty::ForwardTo(_) if route == Route::FromPeer => match before(env, hold_until, duty_changed).await {
                    Some(()) => continue,
                    None => break,
                },
                Duty::ForwardTo(url) => match self.forward(&url, payload.clone()).await {
                    Some(outcome) => return outcome,
                    None => before(env, hold_until, duty_changed).await,
                },
            };
        }
        Outcome::Refused(Refusal::NotChosen)
    }

    /// `None` if the writer handed it back.
    async fn enqueue(&self, payload: Bytes, deadline: Monotonic) -> Option<Outcome> {
        let (answer, answered) = oneshot::channel();
        match before(&self.node.env, deadline, self.queue.send(Queued { payload, deadline, answer })).await {
            Some(Ok(())) => answered.await.ok(),
            Some(Err(_)) => Some(Outcome::Refused(Refusal::Stopped)),
            None => Some(Outcome::Refused(Refusal::Busy)),
        }
    }

    /// `None` if the peer sent it back.
    async fn forward(&self, url: &str, payload: Bytes) -> Option<Outcome> {
        let env = &self.node.env;
        match before(env, env.now() + FORWARD_TIMEOUT, self.peers.forward(url, payload)).await {
            Some(Ok(Outcome::Refused(Refusal::NotChosen))) => None,
            Some(Ok(outcome)) => Some(outcome),
            Some(Err(PeerError::Unreachable)) => Some(Outcome::Refused(Refusal::NotChosen)),
            Some(Err(PeerError::Lost)) | None => Some(Outcome::Unknown),
        }
    }
}
