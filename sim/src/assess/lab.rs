//! Runs one trial many times on a three-node cluster with the operator's config.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::time::Duration;

use baton_engine::config::Config;
use serde::Serialize;

use super::trials::Trial;
use super::{AssessError, Both, Question};
use crate::campaign::{Distribution, pool};
use crate::check::Invariant;
use crate::history::{Judged, Time};
use crate::plan::{Load, Plan, Step};
use crate::world::{self, Options, SetupError, Subjects};

/// The polls that one node may make over all the seeds of a trial. It bounds the time that any config takes.
const POLL_BUDGET: u64 = 8_000;
/// The engine polls at least this often, whatever the config says.
const SLOWEST_POLL: Duration = Duration::from_millis(250);

/// What a fault cost, over every seed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Toll {
    pub median_outage_ms: u64,
    pub worst_outage_ms: u64,
    /// Whether in some run nothing was acknowledged until the fault was repaired.
    pub needs_repair: bool,
    /// The most acknowledged messages that one run lost.
    pub lost: u64,
    /// In how many runs each invariant broke.
    pub broken: BTreeMap<Invariant, u64>,
}

pub(super) struct Lab<'a> {
    subjects: &'a Subjects,
    jobs: NonZeroUsize,
    base: Plan,
    pub config: Config,
    pub seeds: u64,
}

impl<'a> Lab<'a> {
    pub fn new(question: &Question, subjects: &'a Subjects, jobs: NonZeroUsize) -> Result<Self, AssessError> {
        let base =
            Plan { config: question.config.options.clone(), signing: question.config.signing, ..Plan::default() };
        let lab = Self { subjects, jobs, config: Config::from_layers([&base.config])?, base, seeds: 0 };
        let (fault, poll) = (lab.long("nitro"), lab.config.update_interval.min(SLOWEST_POLL));
        match POLL_BUDGET / (fault.div_duration_f64(poll) as u64).max(1) {
            0 => Err(AssessError::TooLong { fault, poll }),
            affordable => Ok(Self { seeds: affordable.min(question.runs), ..lab }),
        }
    }

    /// Long enough for the subject to have done all that it will about a fault.
    fn long(&self, subject: &str) -> Duration {
        let bound = self.subjects.get(subject).map(|profile| (profile.progress_bound)(&self.config));
        bound.unwrap_or_default() + Duration::from_secs(5)
    }

    /// Faults strike once the cluster has booted, at moments spread evenly over a poll.
    fn plan(&self, subject: &str, trial: &Trial, seed: u64) -> Plan {
        let poll = self.config.update_interval;
        let start = Duration::from_secs(3) + poll.mul_f64(6.0 + (seed % self.seeds) as f64 / self.seeds as f64);
        let steps = trial.steps.iter().map(|step| Step { at: start + step.at, ..step.clone() }).collect();
        let duration = start + trial.over.unwrap_or_else(|| self.long(subject));
        let load = Load { rate: trial.rate, ..Load::default() };
        Plan { seed, subject: subject.to_owned(), duration, load, steps, ..self.base.clone() }
    }

    /// With `until_healed`, runs end there instead of settling.
    pub fn runs(
        &self,
        subject: &str,
        trial: &Trial,
        seeds: Range<u64>,
        until_healed: bool,
    ) -> Result<Vec<Judged>, SetupError> {
        let plans: Vec<_> = seeds.map(|seed| self.plan(subject, trial, seed)).collect();
        let run = |plan: &Plan| {
            let stop_at = until_healed.then(|| Time::ZERO + plan.duration);
            Ok(world::run(plan, self.subjects, Options { stop_at, ..Options::default() })?.judged)
        };
        pool::map(self.jobs, &plans, run).into_iter().collect()
    }

    pub fn toll(&self, trial: &Trial) -> Result<Both<Toll>, SetupError> {
        Both::try_each(|subject| self.toll_of(subject, trial))
    }

    pub fn toll_of(&self, subject: &str, trial: &Trial) -> Result<Toll, SetupError> {
        let runs = self.runs(subject, trial, 0..self.seeds, false)?;
        let mut outages = Distribution::default();
        runs.iter().for_each(|run| outages.add(run.measures.outage));
        let mut broken = BTreeMap::new();
        for violation in runs.iter().flat_map(|run| run.verdicts.violations()) {
            *broken.entry(violation.invariant).or_default() += 1;
        }
        let unrepaired = self.long(subject) - Duration::from_secs(2);
        Ok(Toll {
            median_outage_ms: outages.percentile(50),
            worst_outage_ms: outages.max(),
            needs_repair: trial.over.is_none() && Duration::from_millis(outages.max()) >= unrepaired,
            lost: runs.iter().map(|run| run.measures.lost).max().unwrap_or(0),
            broken,
        })
    }
}
