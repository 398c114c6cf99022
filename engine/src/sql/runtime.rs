//! The owner task. Each turn reads the log, does all its SQLite work in one blocking call, and sends what is due.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{Either, FutureExt, pending};
use futures::select_biased;

use super::mailbox::{Commands, Mailbox, Order};
use super::publisher::Publisher;
use super::store::Store;
use super::{Health, Progress, Sql, SqlError, Storage, probes};
use crate::env::Environment;
use crate::host::Host;
use crate::log::{Count, Entry};
use crate::subject::Subject;
use crate::time::Monotonic;

/// The most messages that a replica takes in one turn, so that commands get theirs.
const MESSAGES_A_TURN: u64 = 1024;
/// How often the coordinator is asked for its counts while the runtime waits for one.
const POLL: Duration = Duration::from_millis(250);
const FIRST_POLL: Duration = Duration::from_millis(50);
/// How long the applier rests after a storage error.
const REST: Duration = Duration::from_secs(1);
/// How long a shutdown waits for pending writes.
const DRAIN: Duration = Duration::from_secs(2);

/// Starts a runtime beside a coordinator, on the log that `host` stores.
pub fn start(env: impl Environment, host: impl Host, subject: impl Subject, storage: impl Storage) -> Sql {
    let mailbox = Arc::new(Mailbox::default());
    let runtime = Runtime {
        store: None,
        publisher: Publisher::default(),
        health: Health::CatchingUp,
        local_goal: host.count(),
        cluster_goal: None,
        finalized: Count(0),
        poll_at: env.now(),
        rests_until: None,
        drains_until: None,
        mailbox: Closing(mailbox.clone()),
        storage: Arc::new(storage),
        env: env.clone(),
        host,
        subject,
    };
    env.spawn(runtime.run());
    Sql::new(mailbox)
}

/// Releases the callers even if the task is dropped.
struct Closing(Arc<Mailbox>);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.close(Err(SqlError::Stopped));
    }
}

struct Runtime<E, H, S> {
    /// Closed at first, and after a storage error.
    store: Option<Box<Store<E>>>,
    publisher: Publisher,
    health: Health,
    /// It is ready on reaching both the local count when it started or halted, and the cluster's when it started.
    local_goal: Count,
    cluster_goal: Option<Count>,
    /// The coordinator's finalized count, as of the last poll.
    finalized: Count,
    poll_at: Monotonic,
    rests_until: Option<Monotonic>,
    drains_until: Option<Monotonic>,
    mailbox: Closing,
    storage: Arc<dyn Storage>,
    env: E,
    host: H,
    subject: S,
}

impl<E: Environment, H: Host, S: Subject> Runtime<E, H, S> {
    async fn run(mut self) {
        loop {
            let posted = self.mailbox.0.posted.listen();
            let (commands, order) = {
                let mut state = self.mailbox.0.lock();
                (std::mem::take(&mut state.commands), state.order)
            };
            if order == Order::Abort {
                break;
            }
            self.poll_counts();
            if let Err(error) = self.turn(commands).await {
                self.halt(error);
            }
            self.review_health();
            let resend_at = self.publish();
            self.report();
            if order == Order::Drain && self.has_drained() {
                break;
            }
            self.idle(posted, resend_at).await;
        }
        let pending = self.mailbox.0.lock().progress.pending;
        let ending = self.health.objection().filter(|objection| *objection != SqlError::NotReady);
        let store = self.store.take();
        self.env.blocking(move || drop(store)).await;
        self.mailbox.0.close(ending.map_or(Ok(pending), Err));
    }

    fn poll_counts(&mut self) {
        let now = self.env.now();
        self.rests_until = self.rests_until.filter(|&until| now < until);
        if self.awaits_counts() && self.poll_at <= now {
            let status = self.subject.status();
            self.finalized = self.finalized.max(status.finalized_count);
            // The lowest reading, since a count that Redis has lost may never be reached.
            self.cluster_goal = self.cluster_goal.into_iter().chain(status.cluster_count).min();
            self.poll_at = now + if self.cluster_goal.is_some() { POLL } else { FIRST_POLL };
        }
    }

    fn awaits_counts(&self) -> bool {
        self.health != Health::Ready || self.store.as_ref().is_some_and(|store| self.finalized < store.live.followed())
    }

    /// Whether the applier should be working.
    fn applies(&self) -> bool {
        self.rests_until.is_none() && !matches!(self.health, Health::Incompatible(_))
    }

    /// Where each replica stands and how far it may go, live first.
    fn spans(&self) -> Option<[(Count, Count); 2]> {
        let store = self.store.as_ref().filter(|_| self.applies())?;
        let live = store.live.followed();
        Some([(live, self.host.count()), (store.settled.followed(), self.finalized.min(live))])
    }

    async fn turn(&mut self, mut commands: Commands) -> Result<(), SqlError> {
        if let Health::Incompatible(reason) = &self.health {
            commands.refuse(&SqlError::Incompatible(reason.clone()));
            return Ok(());
        }
        let mut entries = [Vec::new(), Vec::new()];
        for (into, (from, to)) in entries.iter_mut().zip(self.spans().unwrap_or_default()) {
            match read(&self.host, from, to).await {
                Ok(read) => *into = read,
                Err(error) => self.halt(error),
            }
        }
        let must_open = self.store.is_none() && self.applies();
        let first_index = self.host.get_first_index();
        let must_skip = self.spans().is_some_and(|spans| spans.iter().any(|(from, _)| from.next_index() < first_index));
        if !must_open && !must_skip && commands.len() == 0 && entries.iter().all(Vec::is_empty) {
            return Ok(());
        }
        let (env, storage, health, store) =
            (self.env.clone(), self.storage.clone(), self.health.clone(), self.store.take());
        let work = move || {
            let served = store.map_or_else(|| Store::open(&env, &storage).map(Box::new), Ok).and_then(|mut store| {
                store.skip_to(first_index)?;
                store.follow(&entries[0], &entries[1])?;
                store.serve(&mut commands, &health)?;
                Ok(store)
            });
            served.inspect_err(|error| commands.refuse(error))
        };
        self.store = Some(self.env.blocking(work).await?);
        Ok(())
    }

    fn halt(&mut self, error: SqlError) {
        let health = match error {
            SqlError::Incompatible(reason) => Health::Incompatible(reason),
            SqlError::Storage(reason) => Health::Halted(reason),
            other => Health::Halted(other.to_string()),
        };
        if let Some(objection) = health.objection().filter(|_| health != self.health) {
            tracing::error!("SQL takes no writes: {objection}");
        }
        self.env.probe(&probes::HALTED);
        self.health = health;
        self.local_goal = self.host.count();
        self.rests_until.get_or_insert(self.env.now() + REST);
        // The outbox may number its writes differently when it is opened again.
        self.publisher = Publisher::default();
    }

    fn review_health(&mut self) {
        let (Some(store), Some([_, (settled, may_settle)])) = (&self.store, self.spans()) else { return };
        let goal = self.local_goal.max(store.live.checkpoint.count);
        if self.health == Health::Ready || store.live.followed() < goal {
            return;
        }
        let halted = matches!(self.health, Health::Halted(_));
        // The error may have been the final view's.
        if halted && settled < may_settle.min(self.local_goal) {
            return;
        }
        if halted {
            self.env.probe(&probes::RESUMED);
            tracing::info!("SQL has resumed");
        }
        let caught_up = self.cluster_goal.is_some_and(|goal| goal <= store.live.followed());
        self.health = if caught_up { Health::Ready } else { Health::CatchingUp };
    }

    /// Until it is ready, what the outbox holds may well be in the log ahead.
    fn publish(&mut self) -> Option<Monotonic> {
        let store = self.store.as_ref().filter(|_| self.health == Health::Ready)?;
        self.publisher.advance(&self.env, &self.subject, &store.outbox, store.live.followed())
    }

    fn report(&self) {
        let health = self.health.clone();
        self.mailbox.0.publish(match &self.store {
            Some(store) => Progress {
                health,
                applied: store.live.checkpoint.count,
                log_hash: store.live.checkpoint.hash,
                finalized: store.settled.checkpoint.count,
                pending: store.outbox.pending.len(),
            },
            None => Progress { health, ..self.mailbox.0.lock().progress.clone() },
        });
    }

    fn has_drained(&mut self) -> bool {
        let now = self.env.now();
        let sending = self.health == Health::Ready && self.mailbox.0.lock().progress.pending > 0;
        !sending || *self.drains_until.get_or_insert(now + DRAIN) <= now
    }

    /// Waits until there is something to do.
    async fn idle(&mut self, posted: impl Future<Output = ()>, resend_at: Option<Monotonic>) {
        let spans = self.spans();
        let behind = spans.is_some_and(|spans| spans.iter().any(|(from, to)| from < to));
        let poll_at = (self.awaits_counts() && self.applies()).then_some(self.poll_at);
        let wake_at = [resend_at, poll_at, self.rests_until, self.drains_until].into_iter().flatten().min();
        let timer = or_never(wake_at.map(|at| self.env.sleep_until(at)));
        let grown = or_never(spans.map(|[(followed, _), _]| self.host.grown_past(followed)));
        // The publisher's answer is taken in even when there is no waiting.
        select_biased! {
            () = pin!(self.publisher.answered(&self.env).fuse()) => {}
            () = pin!(or_never(behind.then_some(async {})).fuse()) => {}
            () = pin!(posted.fuse()) => {}
            () = pin!(grown.fuse()) => {}
            () = pin!(timer.fuse()) => {}
        }
    }
}

fn or_never(work: Option<impl Future<Output = ()>>) -> impl Future<Output = ()> {
    work.map_or_else(|| Either::Right(pending()), Either::Left)
}

async fn read(host: &impl Host, from: Count, to: Count) -> Result<Vec<Entry>, SqlError> {
    match to.beyond(from).min(MESSAGES_A_TURN) {
        0 => Ok(Vec::new()),
        limit => {
            let read = host.read(from.next_index(), limit as usize).await;
            read.map_err(|error| SqlError::Storage(format!("the log could not be read: {error}")))
        }
    }
}
