//! Evidence beyond sampling: every fault, or every pair of faults, at every Redis round trip of one phase.
//!
//! A [`Sweep`] numbers its cases from 0, and becomes a scenario whose seeds are those numbers. So it is run, sharded,
//! shrunk, reported and verified like any other.

mod faults;
mod stage;
mod survey;

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::stage::Stage;
use self::survey::Survey;
use crate::campaign::{Setup, Summary, counted};
use crate::plan::{Action, Event, Plan, Side, Step, Target};
use crate::scenario::{self, Scenario};
use crate::world::{SetupError, Subjects};

/// How many faults each case has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Depth {
    Singly,
    #[strum(to_string = "in pairs")]
    Pairs,
}

/// What a sweep is made of, for its report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub stage: Stage,
    pub depth: Depth,
    pub round_trips: Vec<String>,
    pub faults: Vec<String>,
    pub cases: u64,
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [faults, trips, cases] =
            [(self.faults.len() as u64, "fault"), (self.round_trips.len() as u64, "round trip"), (self.cases, "case")]
                .map(|(count, noun)| counted(count, noun));
        write!(formatter, "{}: {faults}, {}, at {trips} make {cases}", self.stage, self.depth)
    }
}

#[derive(Clone, Debug)]
pub struct Sweep {
    pub coverage: Coverage,
    undisturbed: Plan,
    /// Each fault at each moment, earliest first.
    blows: Vec<Step>,
}

impl Sweep {
    /// Makes the undisturbed run, to learn its round trips.
    pub fn new(stage: Stage, depth: Depth, setup: &Setup, subjects: &Subjects) -> Result<Self, SetupError> {
        let Survey { plan, start, long, trips } = Survey::take(stage, depth, setup, subjects)?;
        let nodes: Vec<_> = plan.nodes.iter().map(|node| Target::Node(node.name.clone())).collect();
        let faults = match depth {
            Depth::Singly => faults::every_form(&nodes, long),
            Depth::Pairs => faults::one_of_each(long),
        };
        let moments =
            trips.iter().flat_map(|trip| [Side::Before, Side::After].map(|side| Event { side, ..trip.event.clone() }));
        let at_moment = |event: Event| {
            let fitting = faults.iter().filter(move |fault| strikes_on(&fault.action, event.side, depth));
            fitting.map(move |fault| Step { at: start, on: Some(event.clone()), ..fault.clone() })
        };
        let blows: Vec<_> = moments.flat_map(at_moment).collect();
        let count = blows.len() as u64;
        let coverage = Coverage {
            stage,
            depth,
            round_trips: trips.into_iter().map(|trip| trip.about).collect(),
            faults: faults.iter().map(without_time).collect(),
            cases: if depth == Depth::Pairs { count * count.saturating_sub(1) / 2 } else { count },
        };
        Ok(Self { coverage, undisturbed: plan, blows })
    }

    /// The case with this number. Past the last, it is the undisturbed run.
    pub fn plan(&self, case: u64) -> Plan {
        let mut plan = self.undisturbed.clone();
        if case < self.coverage.cases {
            let places = if self.coverage.depth == Depth::Pairs { nth_pair(case).to_vec() } else { vec![case] };
            plan.steps.extend(places.into_iter().map(|place| self.blows[place as usize].clone()));
        }
        plan
    }

    pub fn into_scenario(self) -> Scenario {
        let Coverage { stage, depth, cases, .. } = self.coverage;
        let (suffix, every) = match depth {
            Depth::Singly => ("", "Every fault at every Redis round trip"),
            Depth::Pairs => ("-pairs", "Every pair of faults among the Redis round trips"),
        };
        let (name, about) = (format!("sweep-{stage}{suffix}"), format!("{every} of {}.", stage.about()));
        Scenario::generated(&name, &about, cases, move |case| self.plan(case))
    }
}

/// Tells the results of a campaign of sweeps what each sweep was made of.
pub fn annotate(summary: &mut Summary, coverages: Vec<Coverage>) {
    summary.scenarios.iter_mut().zip(coverages).for_each(|(result, coverage)| result.sweep = Some(coverage));
    summary.judge();
}

/// A request can be lost or held up only before Redis has it, and a reply only after. Pairs take the rest after
/// alone: until the next round trip is applied, Redis holds the same.
fn strikes_on(action: &Action, side: Side, depth: Depth) -> bool {
    match action {
        Action::LoseRequest { .. } | Action::DelayRequest { .. } => side == Side::Before,
        Action::LoseReply { .. } | Action::DelayReply { .. } => side == Side::After,
        _ => side == Side::After || depth == Depth::Singly,
    }
}

fn without_time(fault: &Step) -> String {
    let brief = scenario::in_brief(&Step { at: Duration::ZERO, ..fault.clone() });
    brief.split_once(": ").map_or(brief.as_str(), |(_, action)| action).to_owned()
}

/// The pairs of different numbers in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.
fn nth_pair(place: u64) -> [u64; 2] {
    let second = (8 * place + 1).isqrt().div_ceil(2);
    [place - second * (second - 1) / 2, second]
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pair_is_numbered_once() {
        let pairs = (1..200).flat_map(|second| (0..second).map(move |first| [first, second]));
        assert!((0..).zip(pairs).all(|(place, pair)| super::nth_pair(place) == pair));
    }
}
