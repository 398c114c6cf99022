//! The threads that run a campaign's seeds. Their results can be collected while a run is in flight.
#![allow(clippy::disallowed_methods, reason = "a campaign's time limit is real time, which no run can see")]

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::gather::{Gathered, scramble};
use super::queue::{Queue, Share, Ticket};
use super::{Campaign, Control};
use crate::shrink::measure_work;
use crate::world::{self, Subjects};

/// One run in this many is repeated.
const REPEAT_ONE_IN: u64 = 64;

pub(super) struct Workers<'a> {
    campaign: &'a Campaign,
    subjects: &'a Subjects,
    control: &'a Control,
    started: Instant,
    /// Locked after a worker's state, never before it.
    queue: Mutex<Queue>,
    states: Vec<Mutex<WorkerState>>,
}

#[derive(Default)]
struct WorkerState {
    /// By scenario index.
    results: BTreeMap<usize, Gathered>,
    /// A seed that was taken, and is not yet in `results`.
    in_flight: Option<Ticket>,
    /// Whether it is working on a seed, which includes repeating its run.
    is_busy: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Workers<'a> {
    pub fn new(campaign: &'a Campaign, shares: Vec<Share>, subjects: &'a Subjects, control: &'a Control) -> Self {
        let queue = Mutex::new(Queue::new(shares, campaign.extent.get_time_limit()));
        let states = (0..campaign.jobs.get()).map(|_| Mutex::default()).collect();
        Self { campaign, subjects, control, started: Instant::now(), queue, states }
    }

    /// Runs seeds until the queue is empty or the campaign is stopped.
    pub fn run_seeds(&self, worker_index: usize) {
        let state = &self.states[worker_index];
        while let Some(ticket) = self.take_ticket(state) {
            let started = Instant::now();
            let is_unexpected = self.run_seed(ticket, state);
            let mut queue = lock(&self.queue);
            queue.record_duration(ticket, started.elapsed());
            if is_unexpected && self.campaign.fail_fast {
                queue.close();
            }
        }
    }

    fn take_ticket(&self, state: &Mutex<WorkerState>) -> Option<Ticket> {
        let mut state = lock(state);
        let is_stopped = self.control.stop.load(Relaxed);
        state.in_flight = if is_stopped { None } else { lock(&self.queue).take_ticket(self.started.elapsed()) };
        state.is_busy = state.in_flight.is_some();
        state.in_flight
    }

    /// Returns whether the run had a violation that its scenario does not expect.
    fn run_seed(&self, ticket: Ticket, state: &Mutex<WorkerState>) -> bool {
        let (scenario, setup) = (&self.campaign.scenarios[ticket.scenario], &self.campaign.setup);
        let plan = scenario.plan(ticket.seed, &setup.overrides);
        let run_plan = || world::run(&plan, self.subjects, setup.options());
        let result = run_plan();
        let digest = result.as_ref().ok().map(|run| run.judged.digest);
        let is_unexpected = {
            let mut state = lock(state);
            state.in_flight = None;
            let gathered = state.results.entry(ticket.scenario).or_default();
            gathered.work += result.as_ref().map_or(0, |run| measure_work(&plan, run, setup.backend));
            gathered.add_result(scenario, ticket.seed, &plan, &result)
        };
        let has_failed = result.is_ok_and(|run| !run.judged.verdicts.violations().is_empty());
        self.control.runs.fetch_add(digest.is_some().into(), Relaxed);
        self.control.failed_runs.fetch_add(has_failed.into(), Relaxed);
        if digest.is_some() && (ticket.is_first || scramble(ticket.seed).is_multiple_of(REPEAT_ONE_IN)) {
            let is_same = run_plan().ok().map(|run| run.judged.digest) == digest;
            lock(state).results.entry(ticket.scenario).or_default().add_repeat(ticket.seed, is_same);
        }
        is_unexpected
    }

    /// Closes the queue. Returns each scenario's finished runs, and whether any seed was left unfinished.
    pub fn collect_results(&self) -> (Vec<Gathered>, bool) {
        let (taken_seeds, has_queued_seeds) = {
            let mut queue = lock(&self.queue);
            let has_queued_seeds = !queue.is_empty();
            queue.close();
            (queue.get_taken_seeds(), has_queued_seeds)
        };
        let Campaign { scenarios, first_seed, setup, .. } = self.campaign;
        let mut results: Vec<_> = scenarios
            .iter()
            .map(|scenario| Gathered::blank(scenario, &scenario.plan(*first_seed, &setup.overrides), self.subjects))
            .collect();
        let (mut in_flight, mut has_busy_worker) = (Vec::new(), false);
        for state in &self.states {
            let state = std::mem::take(&mut *lock(state));
            state.results.into_iter().for_each(|(index, gathered)| results[index].merge(gathered));
            in_flight.extend(state.in_flight);
            has_busy_worker |= state.is_busy;
        }
        for (index, seeds) in taken_seeds.into_iter().enumerate() {
            let unfinished = in_flight.iter().filter(|ticket| ticket.scenario == index).map(|ticket| ticket.seed);
            results[index].result.seeds = seeds.split_around(&unfinished.collect());
        }
        (results, has_queued_seeds || has_busy_worker)
    }
}
