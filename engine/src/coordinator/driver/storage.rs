//! Writes to the disk. Each runs on a task of its own and is repeated until it succeeds, so nothing waits for it.

use std::sync::Arc;
use std::time::Duration;

use baton_consensus::NodeId;
use bytes::Bytes;
use futures::StreamExt;
use futures::channel::mpsc::UnboundedReceiver;

use super::Driver;
use crate::cluster::encode;
use crate::coordinator::input::Input;
use crate::coordinator::reason::Reason;
use crate::coordinator::saved_state::SavedState;
use crate::coordinator::shared::RunState;
use crate::coordinator::{Context, probes};
use crate::env::{Environment, before};
use crate::host::{Host, HostError};
use crate::log::{Count, Entry};
use crate::peers::Peers;

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

pub(in crate::coordinator) struct Storage {
    /// The latest state, which may not be synced yet. Its `save_count` counts the saves that have started.
    pub saved: SavedState,
    pub synced_save_count: u64,
    is_modified: bool,
}

impl Storage {
    /// Returns `None` if the node is stopped first.
    pub(super) async fn load_state<E: Environment, H: Host, P>(
        context: &Context<E, H, P>,
        inputs: &mut UnboundedReceiver<Input>,
    ) -> Option<Self> {
        while context.shared.lock_state().run_state == RunState::Running {
            match Self::try_load_state(context).await {
                Ok(saved) => return Some(Self { synced_save_count: saved.save_count, saved, is_modified: false }),
                Err(error) => {
                    let reason = Reason::Failure(error.to_string().into());
                    if std::mem::replace(&mut context.shared.lock_state().status.reason, reason.clone()) != reason {
                        tracing::warn!("not leading: {reason}");
                    }
                }
            }
            before(&context.env, context.env.now() + RETRY_INTERVAL, inputs.next()).await;
        }
        None
    }

    async fn try_load_state<E: Environment, H: Host, P>(context: &Context<E, H, P>) -> Result<SavedState, HostError> {
        let wrap_error = |error| HostError::Storage(format!("the coordinator's state cannot be read: {error}"));
        let mut saved = match context.host.load_state().await? {
            Some(bytes) => SavedState::decode(&bytes).map_err(wrap_error)?,
            None => SavedState::new(NodeId(context.env.random())),
        };
        if context.host.count() < saved.snapshot.state.checkpoint.count {
            tracing::warn!("the log has lost synced messages, so this data directory joins as a new member");
            saved.node_id = NodeId(context.env.random());
            saved.reset_affiliation(saved.affiliation.clone());
        }
        // The state is synced again, because a sync of the previous process may have failed. A converted one must be
        // synced before the node acts, so that the previous version of Baton refuses the directory.
        saved.save_count += 1;
        context.host.save_state(encode(&saved).into()).await?;
        Ok(saved)
    }

    /// Schedules a save.
    pub fn modify_state(&mut self) -> &mut SavedState {
        self.is_modified = true;
        &mut self.saved
    }

    /// Returns the value of `synced_save_count` from which the current state is on disk.
    pub fn get_required_save_count(&self) -> u64 {
        self.saved.save_count + u64::from(self.is_modified)
    }

    pub fn is_synced(&self) -> bool {
        self.synced_save_count == self.get_required_save_count()
    }
}

impl<E: Environment, H: Host, P: Peers> Driver<E, H, P> {
    /// Starts a save if the state has changed and none is in progress.
    pub fn start_save(&mut self) {
        let storage = &mut self.storage;
        let is_due = storage.is_modified || self.health.disk.is_test_due(self.now);
        if !is_due || storage.synced_save_count != storage.saved.save_count {
            return;
        }
        (storage.is_modified, storage.saved.save_count) = (false, storage.saved.save_count + 1);
        self.health.disk.start_save(self.now);
        let state = Bytes::from(encode(&storage.saved));
        let write = move |host: H| {
            let state = state.clone();
            async move { host.save_state(state).await }
        };
        self.context.env.spawn(repeat_write(self.context.clone(), write, Input::Saved));
    }

    pub(super) fn finish_save(&mut self) {
        self.storage.synced_save_count = self.storage.saved.save_count;
        self.health.disk.finish_save(self.now);
    }

    /// Appends committed messages to the host's log, after the first `count`.
    pub fn start_append(&mut self, count: Count, entries: Vec<Entry>) {
        self.health.disk.start_append(self.now);
        let result = Input::Appended(count + entries.len() as u64);
        let write = move |host: H| {
            let entries = entries.clone();
            async move { host.append(count.next_index(), entries).await }
        };
        self.context.env.spawn(repeat_write(self.context.clone(), write, result));
    }

    /// Makes this directory a new member, for when it may have forgotten a vote or an entry.
    pub fn renew_node_id(&mut self) {
        let saved = self.storage.modify_state();
        saved.node_id = NodeId(self.context.env.random());
        saved.reset_affiliation(saved.affiliation.clone());
        self.select_endpoint();
    }
}

async fn repeat_write<E: Environment, H: Host, P, F: Future<Output = Result<(), HostError>>>(
    context: Arc<Context<E, H, P>>,
    write: impl Fn(H) -> F,
    result: Input,
) {
    loop {
        match write(context.host.clone()).await {
            Ok(()) => return context.shared.send_input(result),
            Err(HostError::Conflict(index)) => return context.shared.send_input(Input::Diverged(index)),
            Err(error) => context.shared.send_input(Input::DiskError(error.to_string())),
        }
        context.env.probe(&probes::APPEND_FAILED);
        context.env.sleep(RETRY_INTERVAL).await;
        if context.shared.lock_state().run_state == RunState::Stopped {
            return;
        }
    }
}
