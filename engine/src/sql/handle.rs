//! The handle of a running SQL runtime.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::mailbox::{Mailbox, Order, State};
use super::{Lookup, Rows, SqlError, Statement, Write, WriteStatus};
use crate::log::Count;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum View {
    /// The log so far, and then this participant's pending writes.
    #[default]
    Live,
    /// Only what is below the finalized count.
    Final,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "health", content = "reason", rename_all = "kebab-case")]
pub enum Health {
    /// It has yet to reach the count that the cluster had when it started.
    #[default]
    CatchingUp,
    Ready,
    /// A storage error has stopped it, and it keeps trying.
    Halted(String),
    /// Its files are of a newer format or of another log, so it has given up.
    Incompatible(String),
    Stopped,
}

impl Health {
    /// Why writes are refused, if they are.
    pub(crate) fn objection(&self) -> Option<SqlError> {
        match self {
            Self::Ready => None,
            Self::CatchingUp => Some(SqlError::NotReady),
            Self::Halted(reason) => Some(SqlError::Halted(reason.clone())),
            Self::Incompatible(reason) => Some(SqlError::Incompatible(reason.clone())),
            Self::Stopped => Some(SqlError::Stopped),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    #[serde(flatten)]
    pub health: Health,
    /// How much of the log the live view holds.
    pub applied: Count,
    /// A hash of that much of the log.
    pub log_hash: u64,
    /// How much of the log the final view holds.
    pub finalized: Count,
    /// How many writes the outbox holds.
    pub pending: usize,
}

/// Clones are handles of the same runtime. Dropping the last one aborts it.
#[derive(Clone)]
pub struct Sql(Arc<Owner>);

struct Owner(Arc<Mailbox>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.order(Order::Abort);
    }
}

impl Sql {
    pub(super) fn new(mailbox: Arc<Mailbox>) -> Self {
        Self(Arc::new(Owner(mailbox)))
    }

    fn mailbox(&self) -> &Mailbox {
        &self.0.0
    }

    pub fn progress(&self) -> Progress {
        self.mailbox().lock().progress.clone()
    }

    /// Waits until writes are taken, which is not while the runtime catches up or is halted.
    pub async fn ready(&self) -> Result<(), SqlError> {
        self.watch(View::Live, |state| match state.progress.health.objection() {
            Some(objection) => objection.is_lasting().then_some(Err(objection)),
            None => Some(Ok(())),
        })
        .await
    }

    /// Waits until a view holds this much of the log.
    pub async fn reached(&self, view: View, count: Count) -> Result<(), SqlError> {
        self.watch(view, |State { progress, .. }| {
            let held = if view == View::Live { progress.applied } else { progress.finalized };
            if held >= count { Some(Ok(())) } else { progress.health.objection().filter(SqlError::is_lasting).map(Err) }
        })
        .await
    }

    /// Runs a write on the live view and saves it for sending. The log has the last word: see [`Sql::wait`].
    ///
    /// Repeating a write, here or at another participant, never makes it take effect twice. If it is already known
    /// here, this returns its status.
    pub async fn execute(&self, write: Write) -> Result<WriteStatus, SqlError> {
        self.mailbox().ask(|commands, reply| commands.writes.push((write, reply))).await
    }

    /// Never [`WriteStatus::Unknown`] unless the runtime is ready, since the write may lie in the log ahead.
    pub async fn status(&self, write: impl Into<Lookup>) -> Result<WriteStatus, SqlError> {
        let lookup = write.into();
        self.mailbox().ask(|commands, reply| commands.lookups.push((lookup, reply))).await
    }

    /// Waits until a write is rejected or has taken effect from the log in this view, and returns its status. It does
    /// not wait for a write that is unknown. Callers set their own deadlines.
    pub async fn wait(&self, write: impl Into<Lookup>, view: View) -> Result<WriteStatus, SqlError> {
        let lookup = write.into();
        let is_pending = |status: &WriteStatus| *status == WriteStatus::Pending;
        let status = self.status_after(lookup, View::Live, is_pending).await?;
        let is_open = |status: &WriteStatus| matches!(status, WriteStatus::Pending | WriteStatus::Sequenced { .. });
        match view {
            View::Final if is_open(&status) => self.status_after(lookup, View::Final, is_open).await,
            View::Final | View::Live => Ok(status),
        }
    }

    /// Asks again at each change, for as long as the answer is one to wait out.
    async fn status_after(
        &self,
        lookup: Lookup,
        view: View,
        wait_out: impl Fn(&WriteStatus) -> bool,
    ) -> Result<WriteStatus, SqlError> {
        loop {
            let change = self.mailbox().changed(view).listen();
            match self.status(lookup).await {
                Ok(status) if wait_out(&status) => change.await,
                Err(SqlError::NotReady | SqlError::Halted(_) | SqlError::Storage(_)) => change.await,
                outcome => return outcome,
            }
        }
    }

    /// Runs a statement that only reads. A view that is catching up or halted answers from what it holds.
    pub async fn query(&self, view: View, statement: Statement) -> Result<Rows, SqlError> {
        self.mailbox().ask(|commands, reply| commands.queries.push((view, statement, reply))).await
    }

    /// Answers the commands that wait, gives pending writes a moment to reach the log, and closes the files. Returns
    /// how many are left for the next start to send. It fails if the runtime was halted.
    pub async fn shutdown(&self) -> Result<usize, SqlError> {
        self.mailbox().order(Order::Drain);
        self.watch(View::Live, |state| state.ending.clone()).await
    }

    /// Stops after the current step. No acknowledged write is lost.
    pub fn abort(&self) {
        self.mailbox().order(Order::Abort);
    }

    async fn watch<T>(&self, view: View, look: impl Fn(&State) -> Option<T>) -> T {
        loop {
            let change = self.mailbox().changed(view).listen();
            if let Some(found) = look(&self.mailbox().lock()) {
                return found;
            }
            change.await;
        }
    }
}
