//! What the tasks and the handles share. No lock here is held across a wait.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use event_listener::Event;
use futures::channel::{mpsc, oneshot};

use super::copier::CopyOrder;
use super::input::Input;
use super::keys::KeysOrder;
use super::reason::Reason;
use super::slot::Slot;
use super::submit::UnreachableLeader;
use super::transport::Endpoint;
use crate::cluster::ClusterId;
use crate::log::Count;
use crate::subject::{Claim, Outcome, Refusal};
use crate::time::Monotonic;

/// Where submissions go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Route {
    #[default]
    Nobody,
    /// This node expects to be active in a moment, so forwarded submissions wait.
    Pending,
    Local,
    Leader(Arc<str>),
    /// A node that is taking over, and is not active yet.
    Successor(Arc<str>),
}

impl Route {
    pub fn get_url(&self) -> Option<&Arc<str>> {
        if let Self::Leader(url) | Self::Successor(url) = self { Some(url) } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RunState {
    #[default]
    Running,
    Stopping,
    Stopped,
}

pub(super) struct Submission {
    pub ticket: u64,
    pub queued_at: Monotonic,
    pub payload: Bytes,
    pub answer: oneshot::Sender<Outcome>,
}

/// What the driver has found out, for the handles.
#[derive(Clone, Debug, Default)]
pub(super) struct StatusSnapshot {
    pub cluster: Option<ClusterId>,
    pub cluster_count: Option<Count>,
    pub finalized_count: Count,
    /// How many messages peers may copy. A node that has just joined has not compared its log with the cluster's.
    pub verified_count: Count,
    pub is_member: bool,
    /// Whether it leads in Raft, or is handing off to a node that is not active yet.
    pub is_leading: bool,
    pub is_sole_voter: bool,
    /// When the leader was last heard, if this node can forward to it through Redis.
    pub leader_heard_at: Option<Monotonic>,
    pub reason: Reason,
}

#[derive(Default)]
pub(super) struct State {
    pub route: Route,
    /// Holds submissions only while the route is local.
    pub inbox: VecDeque<Submission>,
    pub last_ticket: u64,
    pub avoid_count: u32,
    pub run_state: RunState,
    pub status: StatusSnapshot,
    pub unreachable_leader: Option<UnreachableLeader>,
}

pub(super) struct Shared {
    /// The end of the lease, or zero.
    claim: AtomicU64,
    /// The bytes held by submissions that have not been answered.
    pub in_flight_bytes: AtomicU64,
    /// The duration of the last round trip of a publication, in nanoseconds.
    round_trip_nanos: AtomicU64,
    state: Mutex<State>,
    /// The route or the run state has changed.
    changed: Event,
    inputs: mpsc::UnboundedSender<Input>,
    pub endpoint: Slot<Endpoint>,
    pub keys_order: Slot<KeysOrder>,
    pub copy_order: Slot<Option<CopyOrder>>,
}

impl Shared {
    pub fn new(inputs: mpsc::UnboundedSender<Input>) -> Self {
        Self {
            claim: AtomicU64::default(),
            in_flight_bytes: AtomicU64::default(),
            round_trip_nanos: AtomicU64::default(),
            state: Mutex::default(),
            changed: Event::new(),
            inputs,
            endpoint: Slot::default(),
            keys_order: Slot::default(),
            copy_order: Slot::default(),
        }
    }

    pub fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The input is dropped if the driver has stopped.
    pub fn send_input(&self, input: Input) {
        let _ = self.inputs.unbounded_send(input);
    }

    pub fn get_round_trip_time(&self) -> Duration {
        Duration::from_nanos(self.round_trip_nanos.load(Ordering::Relaxed))
    }

    pub fn set_round_trip_time(&self, duration: Duration) {
        self.round_trip_nanos.store(duration.as_nanos() as u64, Ordering::Relaxed);
    }

    pub fn reconnect_all(&self) {
        self.endpoint.lock_value().generation += 1;
        self.endpoint.wake_reader();
    }

    pub fn get_claim(&self) -> Claim {
        match self.claim.load(Ordering::SeqCst) {
            0 => Claim::None,
            deadline => Claim::UntilMonotonic(Monotonic(deadline)),
        }
    }

    pub fn is_chosen(&self, now: Monotonic) -> bool {
        now.0 < self.claim.load(Ordering::SeqCst)
    }

    pub fn set_claim(&self, deadline: Option<Monotonic>) {
        self.claim.store(deadline.unwrap_or_default().0, Ordering::SeqCst);
    }

    /// Queued submissions go back to their senders, which route them again.
    pub fn set_route(&self, route: Route) {
        let mut state = self.lock_state();
        if route != Route::Local {
            for submission in state.inbox.drain(..) {
                let _ = submission.answer.send(Outcome::Refused(Refusal::NotChosen));
            }
        }
        (state.route, state.unreachable_leader) = (route, None);
        drop(state);
        self.changed.notify(usize::MAX);
    }

    pub fn advance_run_state(&self, run_state: RunState) {
        let mut state = self.lock_state();
        state.run_state = state.run_state.max(run_state);
        drop(state);
        self.send_input(Input::Wake);
        self.changed.notify(usize::MAX);
    }

    /// Waits until the route and the run state satisfy `condition`.
    pub async fn wait_until(&self, condition: impl Fn(&State) -> bool) {
        while !condition(&self.lock_state()) {
            let changed = self.changed.listen();
            if !condition(&self.lock_state()) {
                changed.await;
            }
        }
    }
}
