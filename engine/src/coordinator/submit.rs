//! Routes a submission to the leader, on the submitter's own task. It is sent again only when it is certain that the
//! last attempt had no effect.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use futures::channel::oneshot;

use super::input::Input;
use super::shared::{Route, RunState, State, Submission};
use super::{Context, probes};
use crate::env::{Environment, before};
use crate::host::Host;
use crate::peers::{PeerError, Peers};
use crate::subject::{MAX_PAYLOAD_BYTES, Outcome, Refusal};
use crate::time::Monotonic;

const MAX_IN_FLIGHT_BYTES: u64 = 64 << 20;
/// What a submission counts for besides its payload.
const OVERHEAD_BYTES: u64 = 1 << 10;
const MIN_BACKOFF: Duration = Duration::from_millis(5);
const MAX_BACKOFF: Duration = Duration::from_secs(1);
/// How often a forwarder that gets no answer checks whether its peer still leads.
const ROUTE_CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// A call without an answer for this long, and the time of a commit, suggests a link that drops its packets.
const HUNG_CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// How long submissions go through Redis before the leader's URL is tried again.
const RELAY_DURATION: Duration = Duration::from_secs(5);
/// A frame that arrives this soon after a failed call may have been sent before the leader crashed.
const FRAME_TRANSIT_TIME: Duration = Duration::from_millis(100);
const RETRY: Outcome = Outcome::Refused(Refusal::NotChosen);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Client,
    Peer,
}

/// When calls to the current leader's URL first and last failed to connect, or hung.
#[derive(Clone, Copy)]
pub(super) struct UnreachableLeader {
    first_failed_at: Monotonic,
    last_failed_at: Monotonic,
}

#[derive(Clone, Copy)]
struct Deadlines {
    /// No attempt starts after this. A client's outlasts a failover.
    last_attempt: Monotonic,
    answer: Monotonic,
}

impl Origin {
    fn compute_deadlines(self, now: Monotonic) -> Deadlines {
        let (last_attempt, answer) = if self == Self::Client { (8, 12) } else { (3, 8) };
        Deadlines { last_attempt: now + Duration::from_secs(last_attempt), answer: now + Duration::from_secs(answer) }
    }
}

enum Attempt {
    Queued(u64, oneshot::Receiver<Outcome>),
    Forward { url: Arc<str>, is_relayed: bool },
    Wait(Route),
    Refuse(Refusal),
}

/// A submission's share of the bytes in flight.
struct Reservation<'a>(&'a AtomicU64, u64);

impl<'a> Reservation<'a> {
    fn reserve_bytes(in_flight_bytes: &'a AtomicU64, payload: &[u8]) -> Option<Self> {
        let reservation = Self(in_flight_bytes, payload.len() as u64 + OVERHEAD_BYTES);
        (in_flight_bytes.fetch_add(reservation.1, Ordering::Relaxed) < MAX_IN_FLIGHT_BYTES).then_some(reservation)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Ordering::Relaxed);
    }
}

impl<E: Environment, H: Host, P: Peers> Context<E, H, P> {
    pub(super) async fn sequence_payload(&self, payload: Bytes, origin: Origin) -> Outcome {
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Outcome::Refused(Refusal::TooLarge);
        }
        let Some(_reservation) = Reservation::reserve_bytes(&self.shared.in_flight_bytes, &payload) else {
            return Outcome::Refused(Refusal::Busy);
        };
        let deadlines = origin.compute_deadlines(self.env.now());
        let mut backoff = MIN_BACKOFF;
        loop {
            let outcome = match self.start_attempt(&payload, origin) {
                Attempt::Refuse(refusal) => return Outcome::Refused(refusal),
                Attempt::Queued(ticket, answer) => self.wait_for_commit(ticket, answer, deadlines).await,
                Attempt::Wait(route) => self.wait_for_route(deadlines.last_attempt, |new| *new != route).await,
                Attempt::Forward { url, is_relayed } => {
                    match self.forward_payload(&url, is_relayed, payload.clone(), deadlines).await {
                        RETRY => {
                            let deadline = deadlines.last_attempt.min(self.env.now() + backoff);
                            backoff = MAX_BACKOFF.min(backoff * 2);
                            self.wait_for_route(deadline, |route| route.get_url() != Some(&url)).await
                        }
                        outcome => outcome,
                    }
                }
            };
            if outcome != RETRY || self.env.now() >= deadlines.last_attempt {
                return outcome;
            }
        }
    }

    fn start_attempt(&self, payload: &Bytes, origin: Origin) -> Attempt {
        let (now, mut state) = (self.env.now(), self.shared.lock_state());
        match (&state.route, origin) {
            _ if state.run_state != RunState::Running => Attempt::Refuse(Refusal::Stopped),
            (Route::Local, _) => {
                let (answer, receiver) = oneshot::channel();
                state.last_ticket += 1;
                let ticket = state.last_ticket;
                state.inbox.push_back(Submission { ticket, queued_at: now, payload: payload.clone(), answer });
                if state.inbox.len() == 1 {
                    self.shared.send_input(Input::Wake);
                }
                Attempt::Queued(ticket, receiver)
            }
            (Route::Leader(url) | Route::Successor(url), Origin::Client) => {
                let is_relayed = state.unreachable_leader.is_some_and(|failures| {
                    now - failures.last_failed_at < RELAY_DURATION
                        && state.status.leader_heard_at > Some(failures.first_failed_at + FRAME_TRANSIT_TIME)
                });
                Attempt::Forward { url: url.clone(), is_relayed }
            }
            (Route::Pending, _) | (Route::Nobody, Origin::Client) => Attempt::Wait(state.route.clone()),
            (_, Origin::Peer) => Attempt::Refuse(Refusal::NotChosen),
        }
    }

    async fn wait_for_route(&self, deadline: Monotonic, condition: impl Fn(&Route) -> bool + Sync) -> Outcome {
        let is_done = |state: &State| condition(&state.route) || state.run_state != RunState::Running;
        before(&self.env, deadline, self.shared.wait_until(is_done)).await;
        RETRY
    }

    async fn wait_for_commit(
        &self,
        ticket: u64,
        mut answer: oneshot::Receiver<Outcome>,
        deadlines: Deadlines,
    ) -> Outcome {
        if let Some(outcome) = before(&self.env, deadlines.last_attempt, &mut answer).await {
            return outcome.unwrap_or(Outcome::Unknown);
        }
        if self.withdraw_submission(ticket) {
            self.env.probe(&probes::SUBMISSION_WITHDRAWN);
            return RETRY;
        }
        before(&self.env, deadlines.answer, answer).await.and_then(Result::ok).unwrap_or(Outcome::Unknown)
    }

    fn withdraw_submission(&self, ticket: u64) -> bool {
        let inbox = &mut self.shared.lock_state().inbox;
        inbox.binary_search_by_key(&ticket, |submission| submission.ticket).is_ok_and(|at| inbox.remove(at).is_some())
    }

    fn record_unreachable(&self, url: &Arc<str>) {
        let (now, mut state) = (self.env.now(), self.shared.lock_state());
        if state.route.get_url() == Some(url) {
            let first_failed_at = state.unreachable_leader.map_or(now, |failures| failures.first_failed_at);
            state.unreachable_leader = Some(UnreachableLeader { first_failed_at, last_failed_at: now });
        }
    }

    async fn forward_payload(&self, url: &Arc<str>, is_relayed: bool, payload: Bytes, deadlines: Deadlines) -> Outcome {
        let mut call = pin!(if is_relayed {
            let (answer, receiver) = oneshot::channel();
            self.shared.send_input(Input::Relay { payload, answer });
            receiver.map(|answer| answer.map_err(|_| PeerError::Lost)).left_future()
        } else {
            self.peers.forward(url, payload).right_future()
        });
        let (mut is_replaced, started_at) = (false, self.env.now());
        let answer = loop {
            let deadline = deadlines.answer.min(self.env.now() + ROUTE_CHECK_INTERVAL);
            if let Some(answer) = before(&self.env, deadline, &mut call).await {
                break answer;
            }
            if is_replaced || deadline == deadlines.answer {
                self.env.probe(&probes::FORWARD_ABANDONED);
                return Outcome::Unknown;
            }
            if !is_relayed && self.env.now() - started_at >= HUNG_CALL_TIMEOUT + self.shared.get_round_trip_time() * 3 {
                self.record_unreachable(url);
            }
            let route = &self.shared.lock_state().route;
            is_replaced = !matches!(route, Route::Nobody | Route::Pending) && route.get_url() != Some(url);
        };
        match answer {
            Ok(Outcome::Refused(Refusal::NotChosen | Refusal::Stopped)) => {
                self.env.probe(&probes::FORWARD_RETRIED);
                RETRY
            }
            Ok(outcome) => outcome,
            Err(PeerError::Unreachable) => {
                self.record_unreachable(url);
                RETRY
            }
            Err(PeerError::Lost) => Outcome::Unknown,
        }
    }
}
