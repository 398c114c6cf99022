//! Edits that may make a failure less dependent on the seed: steps triggered by round trips, and longer intervals.

use std::time::Duration;

use super::search::Counterexample;
use super::{Edit, edit_plan, edit_step};
use crate::plan::{Action, Event, EventKind, Phase, Plan, Side, Step, span};

/// Round trips that mean the same whatever else a subject sends: a command, and a prefix of a key that it names.
const STABLE_ROUND_TRIPS: [(&str, Option<&str>); 6] = [
    ("SET", Some("coordinator.msg.")),
    ("EXEC", None),
    ("DEL", None),
    ("WATCH", None),
    ("SET", Some("coordinator.chosen")),
    ("SET", Some("coordinator.liveliness.")),
];
const HIGH_LOAD_RATE: f64 = 30.0;

/// Triggers each step by each stable round trip of the phase in which it took effect.
pub(super) fn attach_events(best: &Counterexample) -> Vec<Edit> {
    let mut edits = Vec::new();
    for index in 0..best.plan.steps.len() {
        for (at, phase) in list_phases(best, index) {
            for (command, key) in STABLE_ROUND_TRIPS {
                edits.extend([Side::Before, Side::After].map(|side| {
                    edit_step(index, move |step| {
                        let (command, key) = (Some(command.to_owned()), key.map(str::to_owned));
                        (step.at, step.on) = (at, Some(Event { phase, command, key, side, ..Event::default() }));
                    })
                }));
            }
        }
    }
    edits
}

/// The phases to try for the step at `index`, each with the time from which its event is awaited.
fn list_phases(best: &Counterexample, index: usize) -> Vec<(Duration, Option<Phase>)> {
    let step = &best.plan.steps[index];
    match &step.on {
        Some(event) if event.kind == EventKind::RoundTrip => return vec![(step.at, event.phase)],
        // It is already independent of the commands that a subject sends.
        Some(_) => return Vec::new(),
        None => {}
    }
    let previous_time = best.plan.steps[..index].iter().map(|earlier| earlier.at).filter(|&at| at <= step.at).max();
    let observed = best.phases.iter().filter(|(kind, _)| *kind == <&str>::from(step.action.kind()));
    let get_start = |phase| if phase == Phase::Commit { step.at } else { previous_time.unwrap_or(step.at) };
    observed.map(|&(_, phase)| (get_start(phase), Some(phase))).chain([(step.at, None)]).collect()
}

/// Increases the load, the length of faults, and the intervals between steps.
pub(super) fn increase_amounts(best: &Counterexample) -> Vec<Edit> {
    let mut edits = vec![
        edit_plan(|plan| plan.load.rate = plan.load.rate.max(Plan::default().load.rate)),
        edit_plan(|plan| plan.load.rate = plan.load.rate.max(HIGH_LOAD_RATE)),
        edit_plan(|plan| plan.load.waiting = plan.load.waiting.max(1)),
        edit_plan(|plan| plan.duration = double_span(plan.duration)),
    ];
    let step_edits: [fn(&mut Step); 3] = [
        |step| step.lasts = step.lasts.map(double_span),
        |step| step.action.span_mut().into_iter().for_each(|span| *span = double_span(*span)),
        |step| {
            if let Action::ClockStep { by, .. } = &mut step.action {
                by.micros = by.micros.checked_mul(2_000).map_or(by.micros, |nanos| nanos / 1_000);
            }
        },
    ];
    for index in 0..best.plan.steps.len() {
        edits.extend(step_edits.map(|edit| edit_step(index, edit)));
        edits.push(edit_plan(move |plan| postpone_steps(plan, index, Duration::from_secs(2))));
    }
    edits
}

fn double_span(span: Duration) -> Duration {
    (span * 2).max(Duration::from_secs(1)).min(span::MAX)
}

fn postpone_steps(plan: &mut Plan, first_index: usize, delay: Duration) {
    if plan.duration + delay <= span::MAX {
        plan.steps[first_index..].iter_mut().for_each(|step| step.at += delay);
        plan.duration += delay;
    }
}
