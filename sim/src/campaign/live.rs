//! The summary of one run on real processes.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::explain::describe_run;
use super::gather::Gathered;
use super::{Build, Finding, Part, ScenarioResult, Seeds, Setup, Standing, Summary};
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::world::{Run, Subjects};

/// A stall this long is a fault of its own.
const NOTICEABLE_STALL_MS: u64 = 500;

/// What a live run was played on, and how closely it was watched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampling {
    pub programs: Vec<String>,
    pub redis_version: String,
    pub interval_ms: u64,
    /// The longest time between two health checks of a running node.
    pub longest_gap_ms: u64,
    /// The longest time for which the proxies could not run.
    pub longest_stall_ms: u64,
    /// The flags that play another scenario on the same programs, each after a space.
    pub flags: String,
}

impl Sampling {
    /// Two nodes that were both chosen for longer than this have been caught. Each needs a sample to open its series,
    /// and then one more that was asked for after that.
    pub fn resolution_ms(&self) -> u64 {
        self.longest_gap_ms.saturating_mul(3)
    }
}

impl fmt::Display for Sampling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "This ran for real, on {} and redis-server {}. Health was sampled every {} ms, with gaps of up to {} ms, \
             so two nodes that were both chosen for less than {} ms may have been missed.",
            self.programs.join(", "),
            self.redis_version,
            self.interval_ms,
            self.longest_gap_ms,
            self.resolution_ms(),
        )?;
        if self.longest_stall_ms >= NOTICEABLE_STALL_MS {
            write!(
                formatter,
                " The machine was busy, and held all traffic up for as much as {} ms.",
                self.longest_stall_ms
            )?;
        }
        Ok(())
    }
}

impl Summary {
    /// Its cases are not shrunk, and it has no probes, since those are inside the processes.
    pub fn of_live_run(scenario: &Scenario, plan: &Plan, run: &Run, setup: Setup, part: Part) -> Self {
        let mut gathered = Gathered::blank(scenario, plan, &Subjects::default());
        gathered.add(scenario, plan.seed, plan, run);
        let to_finding =
            |(example, _)| Finding { standing: Some(Standing::Live), ..describe_run(scenario, &example, plan, 1, run) };
        let findings = gathered.select_examples().into_iter().map(to_finding).collect();
        let result = ScenarioResult { seeds: vec![Seeds { first: plan.seed, count: 1, step: 1 }], ..gathered.result };
        Self::new(Build::this(), setup, vec![part], vec![result], findings)
    }

    /// If it ran on real processes. Of several such runs, the one that was watched least closely.
    pub fn live(&self) -> Option<&Sampling> {
        self.parts.iter().filter_map(|part| part.live.as_ref()).max_by_key(|live| live.longest_gap_ms)
    }
}
