//! A participant's user: it writes, follows each write to its verdict, and reads the views from time to time.

use std::sync::Arc;
use std::time::Duration;

use baton_engine::env::Environment;
use baton_engine::host::Host;
use baton_engine::sql::{Health, Sql, View, WriteStatus};
use futures::future::join_all;
use rand::RngExt;

use super::life::Life;
use super::participant::{Current, Participant};
use super::{inspect, lock, probes, workload};
use crate::history::Time;
use crate::history::sql::{Request, SqlEvent, WriteNumber};
use crate::world::Beside;

/// How often it looks whether it should stop writing, and then whether all is settled.
const LOOK_INTERVAL: Duration = Duration::from_millis(500);
/// Inspections come about this far apart at first, and then ever further, since each reads everything.
const INSPECTION_GAP: Duration = Duration::from_secs(15);
/// One call in four makes this many writes at once.
const BURST: usize = 5;
const WRITES_A_CALL: f64 = 2.0;
/// How many writes it asks about at a time.
const QUESTIONS: usize = 64;

pub(super) struct Client {
    participant: Arc<Participant>,
    beside: Beside,
    current: Current,
}

impl Client {
    pub fn new(participant: Arc<Participant>, beside: Beside, current: Current) -> Self {
        Self { participant, beside, current }
    }

    fn runtime(&self) -> (Sql, Life) {
        lock(&self.current).clone()
    }

    fn record(&self, what: SqlEvent) {
        self.participant.record(self.beside.env, what);
    }

    pub async fn run(self) {
        let env = self.beside.env;
        let (mut write_at, mut inspect_at) = (self.next_write(), self.next_inspection());
        while !self.participant.state().quiet {
            let now = env.true_time();
            if now >= write_at {
                self.ask_for_verdicts().await;
                self.write().await;
                write_at = self.next_write();
            }
            if now >= inspect_at {
                self.inspect().await;
                inspect_at = self.next_inspection();
            }
            env.sleep((write_at.min(inspect_at) - env.true_time()).min(LOOK_INTERVAL)).await;
        }
        loop {
            self.close().await;
            env.sleep(LOOK_INTERVAL).await;
        }
    }

    fn next_write(&self) -> Time {
        let longest = Duration::try_from_secs_f64(2.0 * WRITES_A_CALL / self.participant.rate);
        longest.map_or(Time::NEVER, |longest| self.beside.env.true_time() + self.participant.up_to(longest))
    }

    fn next_inspection(&self) -> Time {
        let now = self.beside.env.true_time();
        now + self.participant.up_to(2 * INSPECTION_GAP + (now - Time::ZERO))
    }

    async fn write(&self) {
        if !self.participant.state().opened {
            let acknowledged = self.execute(workload::OPEN).await;
            self.participant.state().opened = acknowledged;
        }
        let count = {
            let mut state = self.participant.state();
            usize::from(state.opened) * if state.dice.random_ratio(1, 4) { BURST } else { 1 }
        };
        let requests = (0..count).map(|_| lock(&self.participant.workload).next());
        join_all(requests.map(|request| self.execute(request))).await;
    }

    /// Whether the write was acknowledged.
    async fn execute(&self, request: Request) -> bool {
        let ((sql, life), write) = (self.runtime(), lock(&self.participant.workload).write(request.write));
        if life.end().is_some() {
            return false;
        }
        self.record(SqlEvent::Called(request));
        let answer = sql.execute(write).await;
        let heard = life.end().is_none_or(|crash| *crash == probes::ACKNOWLEDGED);
        match answer {
            Ok(status) if heard => {
                self.told(request.write, status);
                return true;
            }
            Err(error) if heard && !error.is_in_doubt() => self.record(SqlEvent::Refused { write: request.write }),
            _ => lock(&self.participant.workload).retry_later(request),
        }
        false
    }

    fn told(&self, write: WriteNumber, status: WriteStatus) {
        let undecided = &mut self.participant.state().undecided;
        if status == WriteStatus::Pending {
            undecided.insert(write);
        } else {
            undecided.remove(&write);
        }
        self.record(SqlEvent::Told { write, status });
    }

    async fn ask_for_verdicts(&self) {
        let (sql, life) = self.runtime();
        loop {
            let oldest: Vec<_> = self.participant.state().undecided.iter().copied().take(QUESTIONS).collect();
            let ask = async |number: WriteNumber| {
                let write = lock(&self.participant.workload).write(number);
                let status = sql.status(&write).await.ok();
                let news = status.filter(|status| *status != WriteStatus::Pending && life.end().is_none());
                news.map(|status| self.told(number, status))
            };
            if join_all(oldest.into_iter().map(ask)).await.iter().flatten().count() < QUESTIONS {
                return;
            }
        }
    }

    /// Whether both views could be read.
    async fn inspect(&self) -> bool {
        let (sql, life) = self.runtime();
        for view in [View::Live, View::Final] {
            let Some(inspection) = inspect::read(&sql, view).await else { return false };
            if life.end().is_some() {
                return false;
            }
            self.record(SqlEvent::Inspected(inspection));
        }
        true
    }

    /// Reads the views again, if nothing is pending and the log has grown since the last time.
    async fn close(&self) {
        self.ask_for_verdicts().await;
        let (progress, count) = (self.runtime().0.progress(), self.beside.host.count());
        let at_rest = progress.health == Health::Ready && progress.pending == 0 && progress.applied == count;
        let due = {
            let state = self.participant.state();
            state.undecided.is_empty() && state.closed_at != Some(count)
        };
        if at_rest && due && self.inspect().await {
            self.participant.state().closed_at = Some(count);
        }
    }
}
