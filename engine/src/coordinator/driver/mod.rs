//! The task that makes the coordinator's decisions, and the state that outlives its membership in any one cluster.

mod discovery;
mod health;
mod redis_view;
mod storage;

use std::collections::VecDeque;
use std::sync::Arc;

use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures::future::{AbortHandle, FutureExt, abortable};

use self::discovery::Discovery;
pub(super) use self::discovery::Sighting;
use self::health::Health;
use self::redis_view::RedisView;
use self::storage::Storage;
use super::founder::Founder;
use super::frame::Frame;
use super::input::Input;
use super::keys::{KeysOrder, run_keys};
use super::reason::Reason;
use super::replica::run_replica;
use super::shared::{Route, RunState, StatusSnapshot};
use super::transport::Publication;
use super::witness::{WitnessCall, run_witness};
use super::{Context, copier};
use crate::env::{Environment, before};
use crate::host::{Duty, Host};
use crate::log::Index;
use crate::peers::Peers;
use crate::time::Monotonic;

const MAX_DEFERRED_FRAMES: usize = 64;

pub(super) struct Driver<E, H, P> {
    pub context: Arc<Context<E, H, P>>,
    pub url: Option<Arc<str>>,
    /// The time at which the current input is handled.
    pub now: Monotonic,
    pub storage: Storage,
    pub health: Health,
    pub discovery: Discovery,
    pub redis: RedisView,
    /// Frames that arrived just before the replica started.
    pub deferred_frames: VecDeque<Box<Frame>>,
    /// The message that the copier cannot obtain.
    pub unobtainable_index: Option<Index>,
    pub witness_calls: UnboundedSender<WitnessCall>,
    pub are_keys_released: bool,
    outbox: UnboundedSender<Publication>,
    inputs: UnboundedReceiver<Input>,
    route: Route,
    tasks: Vec<AbortHandle>,
}

pub(super) async fn run_driver<E: Environment, H: Host, P: Peers>(
    context: Arc<Context<E, H, P>>,
    mut inputs: UnboundedReceiver<Input>,
) {
    context.host.set_duty(Duty::Paused);
    if let Some(storage) = Storage::load_state(&context, &mut inputs).await {
        let mut driver = Driver::start_tasks(context.clone(), inputs, storage);
        while !driver.is_stopping() {
            match driver.storage.saved.get_identity().filter(|_| driver.storage.saved.halted_at.is_none()) {
                Some(identity) => run_replica(&mut driver, identity).await,
                None => Founder::new(&mut driver).run_loop().await,
            }
            driver.clear_orders();
        }
        driver.stop_tasks().await;
    }
    context.shared.lock_state().status.reason = Reason::Stopped;
    context.shared.advance_run_state(RunState::Stopped);
}

impl<E: Environment, H: Host, P: Peers> Driver<E, H, P> {
    fn start_tasks(context: Arc<Context<E, H, P>>, inputs: UnboundedReceiver<Input>, storage: Storage) -> Self {
        let ((outbox, publications), (witness_calls, calls)) = (mpsc::unbounded(), mpsc::unbounded());
        let now = context.env.now();
        let mut driver = Self {
            url: context.config.url().map(Arc::from),
            now,
            storage,
            health: Health::default(),
            discovery: Discovery::default(),
            redis: RedisView::new(now),
            deferred_frames: VecDeque::new(),
            unobtainable_index: None,
            witness_calls,
            are_keys_released: false,
            outbox,
            inputs,
            route: Route::Nobody,
            tasks: Vec::new(),
            context: context.clone(),
        };
        driver.select_endpoint();
        driver.clear_orders();
        let transport = context.clone();
        driver.tasks = vec![
            driver.spawn_task(async move { transport.run_transport(publications).await }),
            driver.spawn_task(run_keys(context.clone())),
            driver.spawn_task(run_witness(context.clone(), calls)),
            driver.spawn_task(copier::run_copier(context.clone())),
        ];
        if driver.can_switch_redis() {
            driver.redis.scout = Some(driver.spawn_task(async move { context.run_scout().await }));
        }
        driver
    }

    fn spawn_task(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        let (task, handle) = abortable(task);
        self.context.env.spawn(task.map(drop));
        handle
    }

    fn clear_orders(&mut self) {
        let shared = &self.context.shared;
        shared.set_claim(None);
        shared.copy_order.set_value(None);
        if !self.is_stopping() {
            shared.keys_order.set_value(KeysOrder { is_polling: true, ..KeysOrder::default() });
        }
        self.set_route(Route::Nobody);
    }

    async fn stop_tasks(&mut self) {
        self.context.shared.keys_order.lock_value().is_stopping = true;
        self.context.shared.keys_order.wake_reader();
        while !self.are_keys_released
            && let Some(input) = self.inputs.next().await
        {
            self.are_keys_released = matches!(input, Input::KeysReleased);
        }
        self.tasks.iter().chain(&self.redis.scout).for_each(AbortHandle::abort);
    }

    pub fn is_stopping(&self) -> bool {
        self.context.shared.lock_state().run_state != RunState::Running
    }

    /// Waits for an input, or until `deadline`.
    pub async fn receive_input(&mut self, deadline: Monotonic) -> Option<Input> {
        let input = before(&self.context.env, deadline, self.inputs.next()).await.flatten();
        self.now = self.context.env.now();
        input
    }

    pub fn try_receive_input(&mut self) -> Option<Input> {
        let input = self.inputs.try_recv().ok()?;
        self.now = self.context.env.now();
        Some(input)
    }

    /// Handles an input as far as that does not depend on a cluster.
    pub fn handle_input(&mut self, input: Input) {
        match input {
            Input::Frame(frame) => {
                self.deferred_frames.truncate(MAX_DEFERRED_FRAMES - 1);
                self.deferred_frames.push_front(frame);
            }
            Input::Presence(presence) => self.record_presence(presence),
            Input::PresenceOnNewRedis(presence) => self.follow_to_new_redis(&presence),
            Input::Request(_) => self.discovery.is_announcement_requested = true,
            Input::BadSignature => self.discovery.bad_signature_at = Some(self.now),
            Input::Reading { redis_url, reading } => self.record_reading(&redis_url, reading),
            Input::RedisError(error) => self.record_redis_error(error.into()),
            Input::Saved => self.finish_save(),
            Input::Appended(_) => self.health.disk.finish_append(self.now),
            Input::DiskError(error) => self.health.disk.record_error(error),
            Input::CopyStalled(index) => self.unobtainable_index = index,
            Input::Diverged(index) => self.storage.modify_state().halted_at = Some(index),
            Input::KeysReleased => self.are_keys_released = true,
            Input::Wake
            | Input::RoundTrip { .. }
            | Input::Witness(..)
            | Input::Verified(_)
            | Input::Relay { .. }
            | Input::Send { .. }
            | Input::CommitAwaited => {}
        }
    }

    pub fn publish_message(&self, publication: Publication) {
        let _ = self.outbox.unbounded_send(publication);
    }

    pub fn get_route(&self) -> &Route {
        &self.route
    }

    pub fn set_route(&mut self, route: Route) {
        if route == self.route {
            return;
        }
        if route == Route::Local {
            tracing::info!("chosen as the sequencer");
            self.context.host.set_duty(Duty::Active);
        } else if self.route == Route::Local || route.get_url() != self.route.get_url() {
            self.context.host.set_duty(route.get_url().cloned().map_or(Duty::Paused, Duty::ForwardTo));
        }
        self.context.shared.set_route(route.clone());
        self.route = route;
    }

    pub fn publish_status(&mut self, mut status: StatusSnapshot) {
        let reason = {
            let current = &mut self.context.shared.lock_state().status;
            status.finalized_count = status.finalized_count.max(current.finalized_count);
            std::mem::swap(current, &mut status);
            (current.reason != status.reason).then(|| current.reason.clone())
        };
        let Some(reason) = reason.filter(|_| !self.context.shared.is_chosen(self.now)) else { return };
        reason.get_probe().inspect(|probe| self.context.env.probe(probe));
        if reason.is_alarming() {
            tracing::warn!("not leading: {reason}");
        } else {
            tracing::info!("not leading: {reason}");
        }
    }
}
