//! The handle of a running coordinator.

use std::sync::Arc;

use bytes::Bytes;

use super::input::Input;
use super::reason::Reason;
use super::shared::{Route, RunState, State};
use super::submit::Origin;
use super::{Context, backfill};
use crate::env::{Environment, before};
use crate::host::Host;
use crate::log::Index;
use crate::peers::Peers;
use crate::subject::{Claim, Outcome, Status, Subject};

/// A cheap handle, made by [`super::start`]. Its methods are those of [`Subject`].
#[derive(Clone)]
pub struct Coordinator<E, H, P>(pub(super) Arc<Context<E, H, P>>);

impl<E: Environment, H: Host, P: Peers> Subject for Coordinator<E, H, P> {
    #[inline]
    fn claim(&self) -> Claim {
        self.0.shared.get_claim()
    }

    fn status(&self) -> Status {
        let context = &*self.0;
        let (chosen, message_count) = (context.shared.is_chosen(context.env.now()), context.host.count());
        let State { status, route, .. } = &*context.shared.lock_state();
        let reason = (!chosen).then_some(&status.reason);
        Status {
            chosen,
            message_count,
            cluster_count: status.cluster_count,
            finalized_count: status.finalized_count.min(message_count),
            leader: if chosen { context.config.url() } else { route.get_url().map(|url| &**url) }.map(str::to_owned),
            member: status.is_member,
            waiting_for: reason
                .iter()
                .flat_map(|reason| reason.get_awaited_urls())
                .map(|url| url.to_string())
                .collect(),
            halted: matches!(status.reason, Reason::Halted(_)),
            reason: reason.map(ToString::to_string),
        }
    }

    fn submit(&self, payload: Bytes) -> impl Future<Output = Outcome> + Send {
        self.0.sequence_payload(payload, Origin::Client)
    }

    fn submit_forwarded(&self, payload: Bytes) -> impl Future<Output = Outcome> + Send {
        self.0.sequence_payload(payload, Origin::Peer)
    }

    fn serve_backfill(&self, from: Index, limit: u32) -> impl Future<Output = Option<Bytes>> + Send {
        backfill::serve_batch(&self.0, from, limit)
    }

    fn poll_soon(&self) {
        self.0.shared.send_input(Input::CommitAwaited);
    }

    async fn avoid_lock(&self) {
        self.add_avoid_count(1);
    }

    async fn seek_lock(&self) {
        self.add_avoid_count(-1);
    }

    async fn hand_off(&self) -> bool {
        let context = &*self.0;
        let status = context.shared.lock_state().status.clone();
        if !status.is_leading || status.is_sole_voter {
            return !status.is_leading;
        }
        let has_successor = context.shared.wait_until(|state| matches!(state.route, Route::Leader(_)));
        before(&context.env, context.env.now() + context.config.handoff_timeout, has_successor).await.is_some()
    }

    async fn shutdown(&self) {
        let context = &*self.0;
        self.avoid_lock().await;
        let is_leading = context.shared.lock_state().status.is_leading;
        // The delay lets clients and peers that still come here learn of the new leader.
        if is_leading && self.hand_off().await {
            context.env.sleep(context.config.safe_shutdown_delay).await;
        }
        context.shared.advance_run_state(RunState::Stopping);
        context.shared.wait_until(|state| state.run_state == RunState::Stopped).await;
    }
}

impl<E, H, P> Coordinator<E, H, P> {
    fn add_avoid_count(&self, change: i32) {
        let mut state = self.0.shared.lock_state();
        state.avoid_count = state.avoid_count.saturating_add_signed(change);
        self.0.shared.send_input(Input::Wake);
    }
}
