//! A campaign's settings, and the sequence from its runs to its summary.
#![allow(clippy::disallowed_methods, reason = "a campaign's time limit is real time, which no run can see")]

use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

use super::explain::{self, Example, Observation};
use super::gather::Gathered;
use super::queue::Share;
use super::shrink_budget::compute_work_per_finding;
use super::workers::Workers;
use super::{Build, Extent, Finding, Part, ScenarioResult, Seeds, Setup, Shard, Summary, pool};
use crate::scenario::{Scenario, ScenarioError};
use crate::world::Subjects;

/// How long the summary waits for runs in flight once [`Control::stop`] is set.
const STOP_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Campaign {
    /// Their names must differ.
    pub scenarios: Vec<Scenario>,
    pub setup: Setup,
    pub first_seed: u64,
    pub extent: Extent,
    pub shard: Shard,
    pub jobs: NonZeroUsize,
    /// Whether to stop at the first violation that was not expected.
    pub fail_fast: bool,
    pub shrink: bool,
    /// The command that runs it, for the summary.
    pub command: String,
}

/// Lets another thread watch a campaign, and stop it.
#[derive(Debug, Default)]
pub struct Control {
    /// Once set, no seed starts, and the summary is made from the runs that end within half a second.
    pub stop: AtomicBool,
    pub runs: AtomicU64,
    pub failed_runs: AtomicU64,
    /// Zero until the runs are over.
    pub findings: AtomicU64,
    pub findings_shrunk: AtomicU64,
}

#[derive(Debug, thiserror::Error)]
pub enum CampaignError {
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    #[error("the seeds go past the largest, which is {}", Seeds::MAX)]
    TooManySeeds,
}

/// A failed run that will become a finding.
struct PendingFinding<'a> {
    scenario: &'a Scenario,
    example: Example,
    observation: &'a Observation,
    finding: OnceLock<Finding>,
}

impl Campaign {
    /// Each scenario's usual seeds from 0, on every core, with findings shrunk.
    pub fn new(scenarios: Vec<Scenario>) -> Self {
        Self {
            scenarios,
            setup: Setup::default(),
            first_seed: 0,
            extent: Extent::Usual,
            shard: Shard::WHOLE,
            jobs: pool::default_jobs(),
            fail_fast: false,
            shrink: true,
            command: String::new(),
        }
    }

    /// How many runs it will take, unless it has a time limit.
    pub fn planned_runs(&self) -> Option<u64> {
        let shares = self.compute_shares().ok().filter(|_| self.extent.get_time_limit().is_none())?;
        shares.iter().try_fold(0u64, |sum, share| sum.checked_add(share.seeds.count))
    }

    /// Refuses what could not run, before anything does.
    pub fn check(&self, subjects: &Subjects) -> Result<(), CampaignError> {
        self.scenarios.iter().try_for_each(|scenario| scenario.check(&self.setup.overrides, subjects))?;
        self.compute_shares().map(drop)
    }

    pub fn run(&self, subjects: &Subjects, control: &Control) -> Result<Summary, CampaignError> {
        self.run_with_callback(subjects, control, |summary| summary)
    }

    /// Calls `on_summary` as soon as the summary is ready. After [`Control::stop`] that may be before the runs in
    /// flight have ended; the function returns once they have.
    pub fn run_with_callback<T>(
        &self,
        subjects: &Subjects,
        control: &Control,
        on_summary: impl FnOnce(Summary) -> T,
    ) -> Result<T, CampaignError> {
        self.check(subjects)?;
        let (started, cpu) = (Instant::now(), ProcessTime::now());
        let stopped_at = OnceCell::new();
        let has_timed_out =
            || control.stop.load(Relaxed) && stopped_at.get_or_init(Instant::now).elapsed() >= STOP_TIMEOUT;
        let workers = Workers::new(self, self.compute_shares()?, subjects, control);
        let summarize = || {
            let (gathered, interrupted) = workers.collect_results();
            self.explain_failures(&gathered, subjects, control, has_timed_out, |findings| {
                let part = Part { interrupted, elapsed: started.elapsed(), cpu: cpu.elapsed(), ..self.to_part() };
                let results = gathered.iter().map(|gathered| gathered.result.clone()).collect();
                on_summary(self.build_summary(part, results, findings, subjects))
            })
        };
        Ok(pool::run_until(self.jobs, |index| workers.run_seeds(index), has_timed_out, summarize))
    }

    fn compute_shares(&self) -> Result<Vec<Share>, CampaignError> {
        let part = self.to_part();
        let shares = self.scenarios.iter().enumerate().map(|(index, scenario)| part.compute_share(index, scenario));
        shares.collect::<Option<_>>().ok_or(CampaignError::TooManySeeds)
    }

    /// Its record in a summary, before anything has run.
    fn to_part(&self) -> Part {
        Part {
            scenarios: self.scenarios.iter().map(|scenario| scenario.name.clone()).collect(),
            first_seed: self.first_seed,
            extent: self.extent,
            shard: self.shard,
            interrupted: false,
            live: None,
            command: self.command.clone(),
            jobs: self.jobs.get(),
            elapsed: Duration::ZERO,
            cpu: Duration::ZERO,
        }
    }

    /// Passes `on_findings` a finding for each example. One that is not ready when `has_timed_out` is made from its
    /// first run alone.
    fn explain_failures<T>(
        &self,
        gathered: &[Gathered],
        subjects: &Subjects,
        control: &Control,
        has_timed_out: impl Fn() -> bool,
        on_findings: impl FnOnce(Vec<Finding>) -> T,
    ) -> T {
        let mut pending = Vec::new();
        for (scenario, gathered) in self.scenarios.iter().zip(gathered) {
            pending.extend(gathered.select_examples().into_iter().map(|(example, observation)| PendingFinding {
                scenario,
                example,
                observation,
                finding: OnceLock::new(),
            }));
        }
        control.findings.store(pending.len() as u64, Relaxed);
        let shrinkable_count = pending.iter().filter(|each| self.should_shrink(each.scenario)).count();
        let max_work = compute_work_per_finding(gathered.iter().map(|each| each.work).sum(), shrinkable_count);
        let next_index = AtomicUsize::new(0);
        let explain_pending = |_| {
            while let Some(next) = pending.get(next_index.fetch_add(1, Relaxed)) {
                let PendingFinding { scenario, example, finding, .. } = next;
                let max_work = self.should_shrink(scenario).then_some(max_work);
                let explained =
                    explain::build_finding(scenario, example, &self.setup, subjects, max_work, &control.stop);
                if let Ok(explained) = explained {
                    finding.get_or_init(|| explained);
                }
                control.findings_shrunk.fetch_add(1, Relaxed);
            }
        };
        let to_finding = |pending: &PendingFinding<'_>| {
            let PendingFinding { scenario, example, observation, finding } = pending;
            let build_partial = || explain::build_partial_finding(scenario, example, &self.setup, observation);
            finding.get().cloned().unwrap_or_else(build_partial)
        };
        pool::run_until(self.jobs, explain_pending, has_timed_out, || {
            on_findings(pending.iter().map(to_finding).collect())
        })
    }

    /// A saved case was shrunk when it was found.
    fn should_shrink(&self, scenario: &Scenario) -> bool {
        self.shrink && scenario.found().is_none()
    }

    fn build_summary(
        &self,
        part: Part,
        results: Vec<ScenarioResult>,
        findings: Vec<Finding>,
        subjects: &Subjects,
    ) -> Summary {
        let mut summary = Summary::new(Build::this(), self.setup.clone(), vec![part], results, findings);
        let probes = subjects.profiles().flat_map(|profile| profile.probes);
        summary.explain_probes(probes.chain(self.scenarios.iter().flat_map(Scenario::application_probes)).copied());
        summary
    }
}

impl Part {
    /// The seeds of the scenario at `index` that it is to run, or `None` if they exceed [`Seeds::MAX`]. All seeds of a
    /// saved case go to one shard.
    pub fn compute_share(&self, index: usize, scenario: &Scenario) -> Option<Share> {
        let available_count = (Seeds::MAX + 1).checked_sub(self.first_seed)?;
        if let Some(own) = scenario.own_seeds() {
            let is_assigned = self.shard.share(0, self.scenarios.len() as u64).contains(index as u64);
            let count = if is_assigned { own.count } else { 0 };
            return Some(Share { seeds: Seeds { count, ..own }, required_count: count, is_open_ended: false });
        }
        let count = match self.extent {
            Extent::Usual => scenario.usual_seeds(),
            Extent::Seeds(count) => count,
            Extent::For(_) => available_count,
        };
        let has_time_limit = self.extent.get_time_limit().is_some();
        let seeds = (count <= available_count).then(|| self.shard.share(self.first_seed, count))?;
        let required_count = if has_time_limit { seeds.count.min(1) } else { seeds.count };
        Some(Share { seeds, required_count, is_open_ended: has_time_limit && scenario.is_open_ended() })
    }
}
