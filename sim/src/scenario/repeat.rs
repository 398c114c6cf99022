//! Expands steps that have `every`.

use std::time::Duration;

use super::file::Scripted;
use crate::plan::{Plan, Step};

impl Scripted {
    /// How many times the step occurs in a run of `duration`, including the first.
    pub fn count_occurrences(&self, duration: Duration) -> u64 {
        match (self.every, self.repeat_count) {
            (None, _) => 1,
            (Some(_), Some(count)) => count.into(),
            (Some(every), None) => duration.saturating_sub(self.step.at).as_nanos().div_ceil(every.0.as_nanos()) as u64,
        }
    }
}

/// Appends every occurrence but the first, so that a scripted step has the same index in every plan.
pub(super) fn append_repeats(steps: &[Scripted], plan: &mut Plan) {
    let first_index = plan.steps.len();
    for scripted in steps {
        let Some(every) = scripted.every else { continue };
        let times =
            (1..scripted.count_occurrences(plan.duration) as u32).map(|index| scripted.step.at + every.0 * index);
        plan.steps.extend(times.map(|at| Step { at, ..scripted.step.clone() }));
    }
    plan.steps[first_index..].sort_by_key(|step| step.at);
}
