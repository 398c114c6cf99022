//! What the handles and the owner task share.

use std::sync::{Mutex, MutexGuard, PoisonError};

use event_listener::Event;
use futures::channel::oneshot;

use super::{Health, Lookup, MAX_QUEUED_COMMANDS, Progress, Rows, SqlError, Statement, View, Write, WriteStatus};

pub(super) type Reply<T> = oneshot::Sender<Result<T, SqlError>>;

/// The commands that wait, by kind.
#[derive(Default)]
pub(super) struct Commands {
    pub writes: Vec<(Write, Reply<WriteStatus>)>,
    pub lookups: Vec<(Lookup, Reply<WriteStatus>)>,
    pub queries: Vec<(View, Statement, Reply<Rows>)>,
}

impl Commands {
    pub fn len(&self) -> usize {
        self.writes.len() + self.lookups.len() + self.queries.len()
    }

    pub fn refuse(self, error: &SqlError) {
        let statuses = self.writes.into_iter().map(|(_, reply)| reply);
        statuses.chain(self.lookups.into_iter().map(|(_, reply)| reply)).for_each(|to| answer(to, Err(error.clone())));
        self.queries.into_iter().for_each(|(_, _, to)| answer(to, Err(error.clone())));
    }
}

/// A caller that has gone away needs no answer.
pub(super) fn answer<T>(reply: Reply<T>, result: Result<T, SqlError>) {
    let _ = reply.send(result);
}

/// Ordered by urgency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    #[default]
    Run,
    /// Take no more commands, and stop once the outbox is empty or has had its time.
    Drain,
    Abort,
}

#[derive(Default)]
pub(super) struct State {
    pub commands: Commands,
    pub order: Order,
    pub progress: Progress,
    /// What [`super::Sql::shutdown`] returns, once the task has ended.
    pub ending: Option<Result<usize, SqlError>>,
}

#[derive(Default)]
pub(super) struct Mailbox {
    state: Mutex<State>,
    /// For the owner: there is a command or an order.
    pub posted: Event,
    live_changed: Event,
    final_changed: Event,
}

impl Mailbox {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For handles: health has changed, or the view has moved on.
    pub fn changed(&self, view: View) -> &Event {
        if view == View::Live { &self.live_changed } else { &self.final_changed }
    }

    pub async fn ask<T>(&self, post: impl FnOnce(&mut Commands, Reply<T>)) -> Result<T, SqlError> {
        let (reply, answered) = oneshot::channel();
        {
            let mut state = self.lock();
            match state.order {
                Order::Run if state.commands.len() < MAX_QUEUED_COMMANDS => post(&mut state.commands, reply),
                Order::Run => return Err(SqlError::Busy),
                Order::Drain | Order::Abort => return Err(SqlError::Stopped),
            }
        }
        self.posted.notify(1);
        answered.await.unwrap_or(Err(SqlError::Stopped))
    }

    pub fn order(&self, order: Order) {
        let mut state = self.lock();
        state.order = state.order.max(order);
        drop(state);
        self.posted.notify(1);
    }

    pub fn publish(&self, progress: Progress) {
        let mut state = self.lock();
        let before = std::mem::replace(&mut state.progress, progress);
        let health = before.health != state.progress.health;
        let (live, settled) = (before.applied != state.progress.applied, before.finalized != state.progress.finalized);
        drop(state);
        if health || live {
            self.live_changed.notify(usize::MAX);
        }
        if health || settled {
            self.final_changed.notify(usize::MAX);
        }
    }

    /// Turns away all who wait or come later. The first ending stands.
    pub fn close(&self, ending: Result<usize, SqlError>) {
        let mut state = self.lock();
        (state.order, state.commands) = (Order::Abort, Commands::default());
        state.ending.get_or_insert(ending);
        let progress = Progress { health: Health::Stopped, ..state.progress.clone() };
        drop(state);
        self.publish(progress);
    }
}
