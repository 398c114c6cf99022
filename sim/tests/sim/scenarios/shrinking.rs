//! What bounds the shrinker, and what it simplifies.

use std::cell::Cell;

use baton_sim::plan::{Action, ActionKind, Plan, Target};
use baton_sim::shrink::{self, Constraints, Failure, Shrunk};
use baton_sim::world::{self, Options, Subjects};

use super::plan_of;

const SMALL_SEARCH: Constraints<'static> =
    Constraints { max_work: 6_000, is_cancelled: &|| false, list_broken_assumptions: |_, _| Vec::new() };

/// The twin violates `single-chosen`, and the other steps are irrelevant.
fn build_twin_plan() -> Plan {
    plan_of(
        "format = 1\nduration = '10s'\ncluster.subject = 'nitro'\nstep = [
            { at = '1s', do = 'finalize' },
            { at = '2s', do = 'reset', node = 'c' },
            { at = '3s', do = 'twin', node = 'a' },
        ]",
    )
}

fn shrink_plan(plan: &Plan, constraints: Constraints<'_>) -> Shrunk {
    let (subjects, options) = (Subjects::builtin(), Options::default());
    let run = world::run(plan, &subjects, options).unwrap().judged;
    let failure = Failure::of(plan, &run, &run.verdicts.violations()[0]);
    shrink::shrink_within(plan, &failure, &subjects, options, constraints).unwrap()
}

fn list_kinds(plan: &Plan) -> Vec<ActionKind> {
    plan.steps.iter().map(|step| step.action.kind()).collect()
}

#[test]
fn work_limit_bounds_the_runs_deterministically() {
    let plan = build_twin_plan();
    let [none, minimal, small, again] =
        [0, 3, 6_000, 6_000].map(|max_work| shrink_plan(&plan, Constraints { max_work, ..SMALL_SEARCH }));
    assert_eq!((none.runs, &none.plan), (0, &plan));
    assert!(minimal.runs <= 4, "one run at the start, and one for each stage: {}", minimal.runs);
    assert_eq!(list_kinds(&small.plan), [ActionKind::Twin]);
    assert_eq!((small.runs, small.plan), (again.runs, again.plan));
}

#[test]
fn cancellation_is_polled_before_each_run() {
    let poll_count = Cell::new(0);
    let is_cancelled = || poll_count.replace(poll_count.get() + 1) >= 12;
    let shrunk = shrink_plan(&build_twin_plan(), Constraints { is_cancelled: &is_cancelled, ..SMALL_SEARCH });
    assert!((2..=12).contains(&shrunk.runs), "{}", shrunk.runs);
}

#[test]
fn a_candidate_may_break_only_the_assumptions_that_the_original_breaks() {
    let list_broken_assumptions = |plan: &Plan, _: &baton_sim::check::Measures| {
        let lacks_finalize = !list_kinds(plan).contains(&ActionKind::Finalize);
        ["always broken".to_owned()].into_iter().chain(lacks_finalize.then(|| "has finalize".to_owned())).collect()
    };
    let shrunk =
        shrink_plan(&build_twin_plan(), Constraints { list_broken_assumptions, max_work: 60_000, ..SMALL_SEARCH });
    assert_eq!(list_kinds(&shrunk.plan), [ActionKind::Finalize, ActionKind::Twin]);
}

#[test]
fn lists_and_any_become_named_nodes() {
    let plan = plan_of(
        "format = 1\nduration = '8s'\nbudget.max-outage = '1s'\ncluster.nodes = ['a', 'b', 'c', 'd', 'e']
        step = [{ at = '3s', do = 'partition', node = ['a', 'any'], from = ['redis', 'any'] }]",
    );
    let mut steps = shrink_plan(&plan, SMALL_SEARCH).plan.steps;
    let targets = steps[0].list_targets_mut();
    assert!(matches!(targets[0], Target::Node(_)), "{targets:?}");
    assert!(targets.iter().all(|target| !matches!(target, Target::Any | Target::List(_))), "{targets:?}");
}

#[test]
fn a_budget_case_keeps_the_cause_of_its_outage() {
    let plan = plan_of(
        "format = 1\nduration = '10s'\nbudget.max-outage = '1200ms'\nstep = [{ at = '3s', do = 'crash', node = 'leader' }]",
    );
    let shrunk = shrink_plan(&plan, SMALL_SEARCH).plan;
    let [expected, actual] = [&plan, &shrunk].map(|plan| {
        let run = world::run(plan, &Subjects::builtin(), Options::default()).unwrap();
        run.judged.measures.outages.iter().max_by_key(|outage| outage.duration).unwrap().cause
    });
    assert_eq!(actual, expected);
    assert!(shrunk.nodes.len() > 1, "a single node has no failover to measure: {shrunk:?}");
}

#[test]
fn optional_fields_of_any_verb_are_removed() {
    let plan = plan_of(
        "format = 1\nduration = '8s'\nbudget.max-outage = '3s'
        step = [{ at = '2s', do = 'redis-error', error = 'BUSY', percent = 100 }]",
    );
    let steps = shrink_plan(&plan, SMALL_SEARCH).plan.steps;
    assert!(matches!(steps[0].action, Action::RedisError { percent: None, .. }), "{steps:?}");
}
