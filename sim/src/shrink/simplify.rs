//! Edits that make a case easier to read: earlier, shorter and rounded times, fewer fields, and fewer messages.

use std::time::Duration;

use super::fields::list_simpler_actions;
use super::search::Counterexample;
use super::{Edit, edit_plan, edit_step};
use crate::plan::{Action, EventKind, Plan, Shift, Step, Target};

const SECOND: Duration = Duration::from_secs(1);

/// Shortens each interval before a step, and moves everything after it earlier by as much.
pub(super) fn compact_schedule(best: &Counterexample) -> Vec<Edit> {
    let mut times: Vec<_> = best.plan.steps.iter().map(|step| step.at).chain([Duration::ZERO]).collect();
    times.sort();
    times.dedup();
    let shifts = times
        .array_windows()
        .flat_map(|&[start, end]| list_shorter_spans(end - start).map(move |interval| (end, end - start - interval)));
    shifts.map(|(from, shift)| edit_plan(move |plan| advance_steps(plan, from, shift))).collect()
}

fn advance_steps(plan: &mut Plan, from: Duration, shift: Duration) {
    plan.steps.iter_mut().filter(|step| step.at >= from).for_each(|step| step.at -= shift);
    plan.duration = plan.duration.saturating_sub(Duration::from_secs(shift.as_secs()));
}

/// Shorter and rounded spans, the largest change first.
fn list_shorter_spans(span: Duration) -> impl Iterator<Item = Duration> {
    let choices =
        [2 * SECOND, 5 * SECOND, 10 * SECOND, round_down(span / 2, 1), round_down(span, 1), round_down(span, 2)];
    // Halving a span that is already short would make it no easier to read.
    choices.into_iter().filter(move |&choice| choice < span && (choice >= SECOND || choice > span / 2))
}

/// Shorter spans, and a longer one if `span` has more than two significant digits.
fn list_rounded_spans(span: Duration) -> impl Iterator<Item = Duration> {
    list_shorter_spans(span).chain((round_down(span, 2) != span).then(|| round_down(span * 3 / 2, 1)))
}

fn round_down(span: Duration, significant_digits: u32) -> Duration {
    let micros = span.as_micros() as u64;
    let unit = 10u64.pow((micros.max(1).ilog10() + 1).saturating_sub(significant_digits));
    Duration::from_micros(micros / unit * unit)
}

/// Removes or rounds one field of one step.
pub(super) fn simplify_steps(best: &Counterexample) -> Vec<Edit> {
    let resets: [fn(&mut Step); 5] = [
        |step| step.lasts = None,
        |step| step.on.iter_mut().for_each(|event| event.nth = 1),
        |step| step.on.iter_mut().for_each(|event| event.delay = Duration::ZERO),
        remove_counting_event,
        |step| set_span(step, Duration::ZERO),
    ];
    let mut edits = Vec::new();
    for (index, step) in best.plan.steps.iter().enumerate() {
        edits.extend(resets.map(|reset| edit_step(index, reset)));
        for action in list_simpler_actions(&step.action).into_iter().chain(list_smaller_clock_steps(&step.action)) {
            edits.push(edit_step(index, move |step| step.action.clone_from(&action)));
        }
        for lasts in step.lasts.into_iter().flat_map(list_rounded_spans) {
            edits.push(edit_step(index, move |step| step.lasts = Some(lasts)));
        }
        for span in step.action.clone().span_mut().into_iter().flat_map(|span| list_rounded_spans(*span)) {
            edits.push(edit_step(index, move |step| set_span(step, span)));
        }
    }
    edits
}

fn set_span(step: &mut Step, value: Duration) {
    step.action.span_mut().into_iter().for_each(|span| *span = value);
}

/// An event that only counts round trips is the one kind that an extra command would shift.
fn remove_counting_event(step: &mut Step) {
    if step.on.take_if(|event| event.kind == EventKind::RoundTrip && event.command.is_none()).is_some() {
        let targets = step.action.targets_mut().into_iter().flat_map(Target::list_members_mut);
        targets.filter(|target| **target == Target::Trigger).for_each(|target| *target = Target::Leader);
    }
}

fn list_smaller_clock_steps(action: &Action) -> Vec<Action> {
    let Action::ClockStep { node, by } = action else { return Vec::new() };
    let size = Duration::from_micros(by.micros.unsigned_abs());
    let sizes = [60 * SECOND].into_iter().filter(|&minute| minute < size).chain(list_shorter_spans(size));
    let shifts = sizes.map(|size| Shift { micros: by.micros.signum() * size.as_micros() as i64 });
    shifts.map(|by| Action::ClockStep { node: node.clone(), by }).collect()
}

pub(super) fn reduce_load(best: &Counterexample) -> Vec<Edit> {
    let rates = [1.0, 2.0, 10.0].into_iter().filter(|&rate| rate < best.plan.load.rate);
    rates.map(|rate| edit_plan(move |plan| plan.load.rate = rate)).collect()
}
