//! From a failing plan to a small one that fails in the same way, and keeps doing so when unrelated code changes.
//!
//! Any change to the code reshuffles latencies and arrivals much as a change of seed does. So the shrinker has three
//! stages: it removes all that it can, looks for a form of the remainder that fails on other seeds too, and then accepts
//! only simplifications that fail on as many. Its limit is simulated work, so the result is the same on every machine.

mod fields;
mod remove;
mod search;
mod simplify;
mod stabilize;
mod targets;

use self::search::{AcceptanceRule, Pass, Search};
use crate::backend::BackendKind;
use crate::check::{Invariant, Measures, Violation};
use crate::history::{Judged, Time};
use crate::nitro::flaws;
use crate::plan::{Plan, Step};
use crate::world::{Options, Run, SetupError, Subjects};

/// A [`Constraints::max_work`] that is enough for the plans that `random` draws.
pub const DEFAULT_MAX_WORK: u64 = 1_200_000;
/// The cost of a simulated second on turmoil, relative to the default backend.
const TURMOIL_COST_FACTOR: u64 = 100;

const STAGES: [(AcceptanceRule, &[Pass]); 3] = [
    (
        AcceptanceRule::Fails,
        &[
            remove::remove_unused_steps,
            remove::shorten_duration,
            remove::remove_steps,
            targets::simplify_targets,
            remove::reset_settings,
            remove::remove_nodes,
        ],
    ),
    (AcceptanceRule::MoreStable, &[stabilize::increase_amounts, stabilize::attach_events]),
    (
        AcceptanceRule::AsStable,
        &[
            remove::remove_steps,
            targets::simplify_targets,
            remove::remove_nodes,
            simplify::compact_schedule,
            simplify::simplify_steps,
            remove::reset_settings,
            simplify::reduce_load,
            remove::shorten_duration,
        ],
    ),
];

/// What failures must share to count as the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub invariant: Invariant,
    pub cause: String,
    /// The known flaw that it is an instance of.
    pub flaw: Option<&'static str>,
}

impl Failure {
    pub fn of(plan: &Plan, run: &Judged, violation: &Violation) -> Self {
        let flaw = flaws::recognise(plan, violation, &run.measures).map(|flaw| flaw.name);
        Self { invariant: violation.invariant, cause: violation.cause.clone(), flaw }
    }

    /// What it shares with other failures of one origin: a fork also replaces messages, and a log that is stuck also
    /// lacks some.
    pub fn origin(&self) -> String {
        let kin = || self.cause.replacen("replaced-", "fork-", 1).replacen("never-copied-", "log-stuck-", 1);
        self.flaw.map_or_else(kin, str::to_owned)
    }

    pub fn shown_by<'a>(&self, plan: &Plan, run: &'a Judged) -> Option<&'a Violation> {
        run.verdicts.violation(self.invariant).filter(|violation| Self::of(plan, run, violation) == *self)
    }
}

#[derive(Clone, Debug)]
pub struct Shrunk {
    /// Its seed may differ from the first plan's.
    pub plan: Plan,
    /// How many seeds, from the plan's on, make it all but sure that one fails after an unrelated change.
    pub seeds: u64,
    /// How many runs the search took.
    pub runs: u32,
}

/// What bounds a search.
#[derive(Clone, Copy)]
pub struct Constraints<'a> {
    /// The sum of [`measure_work`] over the search's runs. Each stage gets an equal share, which its last run may exceed.
    pub max_work: u64,
    /// Polled before each run. Once it returns true, the search returns the smallest plan so far.
    pub is_cancelled: &'a dyn Fn() -> bool,
    /// The assumptions that a plan breaks. A candidate is rejected if it breaks one that the original plan does not.
    pub list_broken_assumptions: fn(&Plan, &Measures) -> Vec<String>,
}

/// Returns `plan` unchanged if it does not show `failure`.
pub fn shrink_within(
    plan: &Plan,
    failure: &Failure,
    subjects: &Subjects,
    options: Options,
    constraints: Constraints<'_>,
) -> Result<Shrunk, SetupError> {
    let stage_work = constraints.max_work / STAGES.len() as u64;
    if stage_work == 0 || (constraints.is_cancelled)() {
        return Ok(Shrunk { plan: plan.clone(), seeds: 1, runs: 0 });
    }
    let Some(mut search) = Search::start(plan, failure, subjects, options, constraints)? else {
        return Ok(Shrunk { plan: plan.clone(), seeds: 1, runs: 1 });
    };
    for (rule, passes) in STAGES {
        search.run_stage(rule, passes, stage_work);
    }
    Ok(search.into_result())
}

/// The simulated work of one run: a node's simulated second, a submission and a step each count one.
pub fn measure_work(plan: &Plan, run: &Run, backend: BackendKind) -> u64 {
    let second_cost = if backend == BackendKind::Turmoil { TURMOIL_COST_FACTOR } else { 1 };
    let node_seconds = ((run.judged.ended - Time::ZERO).as_secs() + 1) * plan.nodes.len() as u64;
    node_seconds * second_cost + run.judged.measures.submitted + plan.steps.len() as u64
}

/// One change to a plan. Passes return edits rather than plans, so that memory is linear in the number of steps.
type Edit = Box<dyn Fn(&mut Plan)>;

fn edit_plan(edit: impl Fn(&mut Plan) + 'static) -> Edit {
    Box::new(edit)
}

fn edit_step(index: usize, edit: impl Fn(&mut Step) + 'static) -> Edit {
    edit_plan(move |plan| edit(&mut plan.steps[index]))
}
