//! `budget`: no wait for an acknowledgement exceeds `max-outage`, and at least `min-ack-ratio` of the submissions is
//! acknowledged. It applies whether or not progress was required.
//!
//! Not checked: a run without a budget or without a submission before healing. It is put to the test by each other run.

use baton_engine::config::duration;

use super::{Facts, Invariant, Measures, Verdicts};
use crate::history::Time;
use crate::plan::Budget;

/// `outage_start` is when the run's longest wait began, and `end` is when the run ended.
pub(super) fn check_budget(facts: &Facts, measures: &Measures, outage_start: Time, end: Time, verdicts: &mut Verdicts) {
    let budget = facts.cast.budget;
    let has_load = facts.submissions().first().is_some_and(|first| facts.healed.is_none_or(|healed| first.at < healed));
    if budget == Budget::default() || !has_load {
        return;
    }
    verdicts.exercise(Invariant::Budget);
    if let Some(limit) = budget.max_outage.filter(|&limit| measures.outage > limit) {
        verdicts.violate(Invariant::Budget, outage_start + limit, "max-outage", || {
            let outage = measures.outages.iter().find(|outage| outage.start == outage_start);
            let cause = outage.map(|outage| format!(": {}", outage.cause.describe())).unwrap_or_default();
            let (seconds, limit) = (measures.outage.as_secs_f64(), duration::format(limit));
            format!("Nothing is acknowledged for {seconds:.3} s, and max-outage is {limit}{cause}.")
        });
    }
    let (acknowledged, submitted) = (measures.acknowledged, measures.submitted);
    let ratio = acknowledged as f64 / submitted as f64;
    if let Some(limit) = budget.min_ack_ratio.filter(|&limit| ratio < limit) {
        verdicts.violate(Invariant::Budget, end, "min-ack-ratio", || {
            format!(
                "{acknowledged} of {submitted} submissions ({ratio:.3}) are acknowledged, and min-ack-ratio is {limit}."
            )
        });
    }
}
