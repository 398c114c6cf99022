//! What the engine promises besides safety and progress. Only a run whose subjects all make these promises is judged.
//!
//! They presume one leader and one log, so they are suspended once a run has forked or had two leaders.

mod fit_leader;
mod steady_lead;
mod tidy_redis;
mod timely_answer;
mod true_status;

use baton_engine::log::Count;

use super::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Event, NodeId, Report, ReportedCounts, Time};

const INVARIANTS: [Invariant; 5] =
    [Invariant::TimelyAnswer, Invariant::FitLeader, Invariant::SteadyLead, Invariant::TrueStatus, Invariant::TidyRedis];

/// What is wrong: a cause, and a sentence.
type Flaw = (&'static str, String);

/// The result of the latest inspection of a settled cluster.
struct RestState {
    first_inspected: Time,
    /// How many messages were final then. Pruning may trail what the parent chain has made final since.
    final_count: Count,
    flaws: Vec<(Invariant, Flaw)>,
}

pub(super) struct Service {
    timely_answer: timely_answer::TimelyAnswer,
    fit_leader: fit_leader::FitLeader,
    true_status: true_status::TrueStatus,
    rest: Option<RestState>,
}

impl Service {
    pub fn new(node_count: usize) -> Self {
        Self {
            timely_answer: timely_answer::TimelyAnswer::new(node_count),
            fit_leader: fit_leader::FitLeader::new(node_count),
            true_status: true_status::TrueStatus::new(node_count),
            rest: None,
        }
    }

    pub fn is_at_rest(&self) -> bool {
        self.rest.as_ref().is_some_and(|rest| rest.flaws.is_empty())
    }

    pub fn record_report(&mut self, node: NodeId, report: Report) {
        self.true_status.record_report(node, report);
    }

    pub fn record_counts(&mut self, counts: Vec<ReportedCounts>) {
        self.true_status.record_counts(counts);
    }
}

impl Checker for Service {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        if !(facts.cast.promises_service || facts.cast.executes_before_leading) || verdicts.find_split().is_some() {
            return;
        }
        fit_leader::check_execution(at, event, facts, verdicts);
        if !facts.cast.promises_service {
            return;
        }
        self.timely_answer.observe(at, event, facts, verdicts);
        self.fit_leader.observe(at, event, facts, verdicts);
        steady_lead::SteadyLead.observe(at, event, facts, verdicts);
        self.true_status.observe(at, event, facts, verdicts);
        if let Event::Inspected { found } = event {
            let (first_inspected, final_count) = match &self.rest {
                Some(rest) => (rest.first_inspected, rest.final_count),
                None => (at, facts.finality.get_certain_final_count(facts)),
            };
            let flaws = match facts.chosen(at).iter().next() {
                None => [Some((Invariant::SteadyLead, ("no-rest", "After settling, nobody leads.".to_owned()))), None],
                Some(leader) => [
                    self.true_status.find_flaw_at_rest(leader, facts).map(|flaw| (Invariant::TrueStatus, flaw)),
                    tidy_redis::find_flaw_at_rest(leader, found, final_count, facts)
                        .map(|flaw| (Invariant::TidyRedis, flaw)),
                ],
            };
            self.rest = Some(RestState { first_inspected, final_count, flaws: flaws.into_iter().flatten().collect() });
        }
    }

    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        if facts.cast.executes_before_leading && !facts.cast.promises_service {
            verdicts.suspend_if_split(&[Invariant::FitLeader]);
        }
        if !facts.cast.promises_service || verdicts.suspend_if_split(&INVARIANTS) {
            return;
        }
        self.timely_answer.finish(at, facts, verdicts);
        let is_due =
            |rest: &RestState| rest.flaws.is_empty() || at - rest.first_inspected >= facts.get_progress_bound();
        let Some(rest) = self.rest.take().filter(is_due) else { return };
        verdicts.exercise(Invariant::TrueStatus);
        verdicts.exercise(Invariant::TidyRedis);
        for (invariant, (cause, sentence)) in rest.flaws {
            verdicts.violate(invariant, at, cause, || sentence);
        }
    }
}
