//! One life of a SQL runtime: the seams through which it is watched, killed and failed.
//!
//! A crash cannot stop the code that is running, so that goes on to its next wait as a ghost: it can commit, send and
//! report nothing, and its answers are ignored.

use std::future::{pending, poll_fn};
use std::io;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Duration;

use baton_engine::env::Environment;
use baton_engine::probe::Probe;
use baton_engine::sql::message::{self, Payload};
use baton_engine::sql::{File, SqlError, Storage};
use baton_engine::subject::{Claim, Outcome, Status, Subject};
use baton_engine::time::{Monotonic, Wall};
use bytes::Bytes;
use futures::task::AtomicWaker;

use super::disk::Trouble;
use super::participant::Participant;
use super::{lock, probes};
use crate::history::sql::SqlEvent;
use crate::world::{Beside, SimStream};

/// One call to SQLite in this many takes a while, so that other things happen meanwhile.
const SLOW_CALLS: u64 = 8;
const SLOWEST_CALL_MICROS: u64 = 20_000;

#[derive(Clone)]
pub(super) struct Life {
    participant: Arc<Participant>,
    beside: Beside,
    end: Arc<End>,
}

#[derive(Default)]
struct End {
    cause: OnceLock<&'static Probe>,
    mourner: AtomicWaker,
}

impl Life {
    pub fn new(participant: Arc<Participant>, beside: Beside) -> Self {
        Self { participant, beside, end: Arc::default() }
    }

    /// The crash that ended it.
    pub fn end(&self) -> Option<&'static Probe> {
        self.end.cause.get().copied()
    }

    pub async fn ended(&self) {
        poll_fn(|context| {
            self.end.mourner.register(context.waker());
            self.end().map_or(Poll::Pending, |_| Poll::Ready(()))
        })
        .await;
    }

    /// Whether the file is to fail now in one of these ways, which is then reported as `fault`.
    fn fails(&self, file: File, ways: &[Trouble], fault: &'static Probe) -> bool {
        if self.end().is_some() {
            return true;
        }
        let fails = self.participant.disk().fails(file, ways);
        if fails {
            self.participant.struck(self.beside.env, fault);
        }
        fails
    }
}

impl Environment for Life {
    type Stream = SimStream;

    fn now(&self) -> Monotonic {
        self.beside.env.now()
    }

    fn wall(&self) -> Wall {
        self.beside.env.wall()
    }

    fn sleep_until(&self, deadline: Monotonic) -> impl Future<Output = ()> + Send {
        self.beside.env.sleep_until(deadline)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let end = self.end.clone();
        self.beside.env.spawn(async move {
            let mut task = pin!(task);
            poll_fn(|context| if end.cause.get().is_some() { Poll::Ready(()) } else { task.as_mut().poll(context) })
                .await;
        });
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let luck = self.random();
        if luck.is_multiple_of(SLOW_CALLS) {
            self.sleep(Duration::from_micros(luck / SLOW_CALLS % SLOWEST_CALL_MICROS)).await;
        }
        let result = self.beside.env.blocking(work).await;
        if self.end().is_some() {
            // This closes the files, as the end of a process would.
            drop(result);
            // The task is dropped at its next turn, which nothing else may be left to give it.
            poll_fn(|context| Poll::Ready(context.waker().clone())).await.wake();
            return pending().await;
        }
        result
    }

    fn connect(&self, redis_url: &str) -> impl Future<Output = io::Result<SimStream>> + Send {
        self.beside.env.connect(redis_url)
    }

    fn random(&self) -> u64 {
        self.beside.env.random()
    }

    fn probe(&self, step: &'static Probe) {
        if self.end().is_some() {
            return;
        }
        self.beside.env.probe(step);
        if let Some(crash) = self.participant.crash_after(step) {
            self.participant.struck(self.beside.env, crash);
            self.end.cause.get_or_init(|| crash);
            self.end.mourner.wake();
        }
    }
}

impl Storage for Life {
    fn open(&self, file: File) -> Result<rusqlite::Connection, SqlError> {
        if self.fails(file, &[Trouble::OpenFails], &probes::OPEN_FAILED) {
            return Err(SqlError::Storage(format!("{file} cannot be opened")));
        }
        let (mut db, life) = (self.participant.disk().connect(file), self.clone());
        let ways = [Trouble::CommitFails, Trouble::OpenFails];
        db.commit_hook(Some(move || life.fails(file, &ways, &probes::COMMIT_FAILED)))?;
        Ok(db)
    }

    fn committed(&self, file: File) -> Result<(), SqlError> {
        match self.fails(file, &[Trouble::CommitInDoubt], &probes::COMMIT_IN_DOUBT) {
            true => Err(SqlError::Storage(format!("{file} could not be synced"))),
            false => Ok(()),
        }
    }
}

impl Subject for Life {
    fn claim(&self) -> Claim {
        self.beside.subject.claim()
    }

    fn status(&self) -> Status {
        self.beside.subject.status()
    }

    async fn submit(&self, payload: Bytes) -> Outcome {
        let Payload::Writes(writes) = message::decode(payload.clone()) else { panic!("the runtime sent no writes") };
        let numbered = writes.iter().map(|stamped| {
            let number = lock(&self.participant.workload).number_of(&stamped.write);
            (number.expect("the runtime sent a write that nobody made"), stamped.stamp.time.0.div_euclid(1_000_000))
        });
        self.participant.record(self.beside.env, SqlEvent::Sending(numbered.collect()));
        self.beside.subject.submit(payload).await
    }

    fn poll_soon(&self) {
        self.beside.subject.poll_soon();
    }

    fn submit_forwarded(&self, payload: Bytes) -> impl Future<Output = Outcome> + Send {
        self.beside.subject.submit_forwarded(payload)
    }
}
