//! A node's part in the SQL load: what outlives its crashes, and the tasks that restart and strike its runtime.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use baton_engine::env::Environment;
use baton_engine::host::Host;
use baton_engine::log::Count;
use baton_engine::probe::Probe;
use baton_engine::sql::{self, Sql};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::client::Client;
use super::disk::{Disk, FILES, Trouble};
use super::life::Life;
use super::workload::{self, Workload};
use super::{lock, probes};
use crate::history::sql::{SqlEvent, WriteNumber};
use crate::history::{Event, NodeId, Time};
use crate::plan::{Plan, SqlPlan};
use crate::world::{Beside, SimEnv};

/// The longest that a runtime stays dead, or a file locked.
const LONGEST_FAULT: Duration = Duration::from_secs(3);

pub(super) struct Participant {
    pub workload: Arc<Mutex<Workload>>,
    /// Its share of the writes, a second.
    pub rate: f64,
    plan: SqlPlan,
    node: NodeId,
    heals_at: Time,
    disk: Mutex<Disk>,
    state: Mutex<State>,
}

pub(super) struct State {
    pub dice: ChaCha8Rng,
    /// Whether the client has been told that its first write is safe.
    pub opened: bool,
    /// Acknowledged writes whose verdict the client has yet to hear.
    pub undecided: BTreeSet<WriteNumber>,
    /// The count at which the client found nothing pending and read both views, after it had stopped writing.
    pub closed_at: Option<Count>,
    pub quiet: bool,
    /// Whether the next process starts without databases.
    pub is_disk_replaced: bool,
    /// The crash that waits for its step, as a place in [`probes::CRASH_WINDOWS`].
    armed: Option<usize>,
    process: Option<Beside>,
}

/// The runtime of the moment, which lives no longer than its node's process.
pub(super) type Current = Arc<Mutex<(Sql, Life)>>;

impl Participant {
    pub fn new(plan: &Plan, sql: &SqlPlan, among: usize, node: NodeId, workload: Arc<Mutex<Workload>>) -> Self {
        let state = State {
            dice: workload::stream(plan.seed, 1 + u64::from(node.0)),
            opened: false,
            undecided: BTreeSet::new(),
            closed_at: None,
            quiet: false,
            is_disk_replaced: false,
            armed: None,
            process: None,
        };
        let (rate, heals_at) = (sql.rate / among as f64, Time::ZERO + plan.duration);
        Self { workload, rate, plan: sql.clone(), node, heals_at, disk: Disk::new().into(), state: state.into() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn disk(&self) -> MutexGuard<'_, Disk> {
        lock(&self.disk)
    }

    pub fn record(&self, env: SimEnv, what: SqlEvent) {
        env.record(Event::Sql { node: self.node, what: Box::new(what) });
    }

    pub fn struck(&self, env: SimEnv, fault: &'static Probe) {
        env.probe(fault);
        self.record(env, SqlEvent::Struck(fault.about));
    }

    /// The crash that is due now that the runtime has taken this step, if any.
    pub fn crash_after(&self, step: &'static Probe) -> Option<&'static Probe> {
        let window = self.state().armed.take_if(|window| std::ptr::eq(probes::CRASH_WINDOWS[*window].0, step))?;
        Some(probes::CRASH_WINDOWS[window].1)
    }

    pub fn quiesce(&self) {
        self.state().quiet = true;
    }

    pub fn is_settled(&self) -> bool {
        let state = self.state();
        state.process.is_some_and(|process| state.closed_at == Some(process.host.count()))
    }

    /// A span of up to `longest`. It is even, because logarithms differ between platforms.
    pub fn up_to(&self, longest: Duration) -> Duration {
        longest.mul_f64(self.state().dice.random())
    }

    /// Starts everything in a new process of its node.
    pub fn boot(self: &Arc<Self>, beside: Beside) {
        if std::mem::take(&mut self.state().is_disk_replaced) {
            *self.disk() = Disk::new();
            self.state().undecided.clear();
            self.state().opened = false;
            self.record(beside.env, SqlEvent::DiskReplaced);
        }
        if self.disk().lose_power() {
            self.struck(beside.env, &probes::POWER_LOST);
        }
        if beside.env.true_time() >= self.heals_at {
            self.heal();
        }
        let mut state = self.state();
        (state.process, state.closed_at) = (Some(beside), None);
        drop(state);
        let current = Arc::new(Mutex::new(self.start_runtime(beside)));
        beside.env.spawn(Client::new(self.clone(), beside, current.clone()).run());
        if self.plan.crashes > 0.0 {
            beside.env.spawn(self.clone().restart(beside, current));
            beside.env.spawn(self.clone().strike(beside.env, self.plan.crashes, Self::arm_crash));
        }
        if self.plan.storage_errors > 0.0 {
            beside.env.spawn(self.clone().strike(beside.env, self.plan.storage_errors, Self::spoil_storage));
        }
    }

    fn start_runtime(self: &Arc<Self>, beside: Beside) -> (Sql, Life) {
        let life = Life::new(self.clone(), beside);
        (sql::start(life.clone(), beside.host, life.clone(), life.clone()), life)
    }

    async fn restart(self: Arc<Self>, beside: Beside, current: Current) {
        loop {
            let (sql, life) = lock(&current).clone();
            life.ended().await;
            // Only to wake its task, which is then dropped.
            sql.abort();
            beside.env.sleep(self.up_to(LONGEST_FAULT)).await;
            *lock(&current) = self.start_runtime(beside);
        }
    }

    /// Calls `fault` so many times a minute, until everything heals.
    async fn strike(self: Arc<Self>, env: SimEnv, a_minute: f64, fault: fn(&Arc<Self>, SimEnv)) {
        let longest = Duration::try_from_secs_f64(120.0 / a_minute).unwrap_or(Duration::MAX / 2);
        while env.true_time() < self.heals_at {
            env.sleep(self.up_to(longest).min(self.heals_at - env.true_time())).await;
            if env.true_time() < self.heals_at {
                fault(&self, env);
            }
        }
        self.heal();
    }

    fn heal(&self) {
        self.state().armed = None;
        self.disk().heal();
    }

    fn arm_crash(self: &Arc<Self>, _: SimEnv) {
        let mut state = self.state();
        state.armed = Some(state.dice.random_range(0..probes::CRASH_WINDOWS.len() as u32) as usize);
    }

    fn spoil_storage(self: &Arc<Self>, env: SimEnv) {
        let [file, way, times] = [3, 5, 2].map(|bound| self.state().dice.random_range(0..bound));
        let file = FILES[file as usize];
        match way {
            0 => self.disk().spoil(file, Trouble::CommitFails, times + 1),
            1 => self.disk().spoil(file, Trouble::CommitInDoubt, times + 1),
            2 => self.disk().spoil(file, Trouble::OpenFails, times + 2),
            3 if file != sql::File::Outbox => self.disk().stop_syncing(file),
            _ if self.disk().lock(file) => {
                self.struck(env, &probes::LOCKED);
                let participant = self.clone();
                env.spawn(async move {
                    env.sleep(participant.up_to(LONGEST_FAULT)).await;
                    participant.disk().unlock();
                });
            }
            _ => {}
        }
    }
}
