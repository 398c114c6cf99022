//! A scenario to be timed.

use std::iter::Sum;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::sql;
use baton_sim::world::{self, Options, Subjects};
use cpu_time::ThreadTime;

use crate::simulator::Simulator;

const TURN: Duration = Duration::from_millis(100);
const MOST_ROUNDS: usize = 9;
/// No round starts once a comparison has taken this much CPU time.
const ENOUGH: Duration = Duration::from_secs(3);

pub struct Load {
    scenario: Scenario,
    subjects: Subjects,
}

/// What some runs did, and the CPU time that they took.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub cpu: Duration,
    pub runs: u64,
    pub simulated_seconds: f64,
    pub messages: u64,
    pub digest: u64,
}

impl Cost {
    pub fn speed(&self) -> f64 {
        self.simulated_seconds / self.cpu.as_secs_f64()
    }

    pub fn runs_a_second(&self) -> f64 {
        self.runs as f64 / self.cpu.as_secs_f64()
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self {
            cpu: sum.cpu + cost.cpu,
            runs: sum.runs + cost.runs,
            simulated_seconds: sum.simulated_seconds + cost.simulated_seconds,
            messages: sum.messages + cost.messages,
            digest: sum.digest.wrapping_add(cost.digest),
        })
    }
}

impl Load {
    pub fn new(scenario: Scenario) -> Self {
        Self { scenario, subjects: Subjects::builtin() }
    }

    /// A cluster without faults. `more` continues its `[cluster]` table.
    pub fn steady(nodes: usize, rate: u32, duration: &str, more: &str) -> Result<Self> {
        let text =
            format!("format = 1\nduration = '{duration}'\nload.rate = {rate}\n[cluster]\nnodes = {nodes}\n{more}");
        Ok(Self::new(Scenario::parse("steady", &text)?))
    }

    pub fn built_in(name: &str) -> Result<Self> {
        Ok(Self::new(Scenario::built_in(name)?.remove(0)))
    }

    /// Times all that a campaign does for a seed: drawing the plan, setting up, running, checking and cleaning up.
    fn play_one(&self, simulator: Simulator, seed: u64) -> Result<Cost> {
        let start = ThreadTime::now();
        let plan = self.scenario.plan(seed, &Overrides::default());
        let run =
            world::run_on(simulator.backend(), sql::application(&plan), &plan, &self.subjects, Options::default())?;
        let (cpu, judged) = (start.elapsed(), run.judged);
        // A run that went wrong did other work, so its time would mean nothing.
        let (name, violations) = (&self.scenario.name, judged.verdicts.violations());
        ensure!(violations.is_empty(), "seed {seed} of {name} on {simulator}: {violations:?}");
        ensure!(run.cut_short.is_none(), "seed {seed} of {name} on {simulator} was cut short");
        let (simulated_seconds, messages) = (judged.ended.seconds(), judged.measures.acknowledged);
        Ok(Cost { cpu, runs: 1, simulated_seconds, messages, digest: judged.digest })
    }

    pub fn play(&self, simulator: Simulator, seeds: Range<u64>) -> Result<Cost> {
        seeds.map(|seed| self.play_one(simulator, seed)).sum()
    }

    /// Plays the first `seeds` seeds over and over, for one turn.
    fn repeat(&self, simulator: Simulator, seeds: u64) -> Result<Cost> {
        let mut total = Cost::default();
        while total.cpu < TURN {
            total = [total, self.play(simulator, 0..seeds)?].into_iter().sum();
        }
        Ok(total)
    }
}

/// The sides take turns, so that a busy machine slows both alike.
pub fn by_turns(sides: [(&Load, Simulator); 2], seeds: u64) -> Result<Vec<[Cost; 2]>> {
    let mut rounds: Vec<[Cost; 2]> = Vec::new();
    while rounds.len() < MOST_ROUNDS && rounds.iter().flatten().map(|cost| cost.cpu).sum::<Duration>() < ENOUGH {
        let [first, second] = sides.map(|(load, simulator)| load.repeat(simulator, seeds));
        rounds.push([first?, second?]);
    }
    Ok(rounds)
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
