//! `progress`: while the faults leave the subject able to serve, it does.
//!
//! [`super::Availability`] decides when that is, and lists the disruptions. Acknowledgements must then resume within the
//! subject's bound, the leader must serve the load and execute it, leadership must be stable, and after healing the
//! cluster must converge. Each of the first four has its own [`timer::ProgressTimer`].
//!
//! Not checked: that every submission succeeds, or how fast; and service under faults whose allowances leave no time
//! between them. `budget` covers those. It is exercised whenever acknowledgements resume after a fault interrupted them.

mod convergence;
mod execution;
mod load;
mod stall;
mod terms;
mod timer;

use std::time::Duration;

use baton_engine::subject::Outcome;

pub use self::convergence::has_converged;
use self::execution::ExecutionCheck;
use self::load::LoadCheck;
use self::stall::Stall;
use self::terms::TermCheck;
use super::availability::Disruption;
use super::{Checker, Facts, Verdicts};
use crate::history::{Event, NodeId, Target, Time};

pub(super) struct Progress {
    stall: Stall,
    load: LoadCheck,
    execution: ExecutionCheck,
    terms: TermCheck,
    /// How many of the disruptions have been applied to the timers.
    disruption_count: usize,
    /// The leader and the start of the last term that was applied to the timers.
    term: (Option<NodeId>, Time),
    /// Whether a submission made since healing has been acknowledged.
    pub resumed: bool,
}

impl Progress {
    pub fn new(node_count: usize) -> Self {
        Self {
            stall: Stall::default(),
            load: LoadCheck::new(node_count),
            execution: ExecutionCheck::default(),
            terms: TermCheck::default(),
            disruption_count: 0,
            term: (None, Time::ZERO),
            resumed: false,
        }
    }

    /// Applies the effects of the previous event to the timers.
    #[inline]
    fn update_timers(&mut self, facts: &Facts) {
        for disruption in &facts.availability.disruptions[self.disruption_count..] {
            self.disruption_count += 1;
            self.stall.apply_disruption(disruption, facts);
            self.load.apply_disruption(disruption, facts);
            self.execution.apply_disruption(disruption);
            self.terms.apply_disruption(disruption, facts);
        }
        if self.term != (facts.last_chosen, facts.chosen_since) {
            self.apply_term(facts);
        }
    }

    /// A different leader gets a whole bound to adapt. One that is re-elected while it is degraded gets that once.
    fn apply_term(&mut self, facts: &Facts) {
        let (previous_leader, _) = std::mem::replace(&mut self.term, (facts.last_chosen, facts.chosen_since));
        if previous_leader == facts.last_chosen {
            let election = Disruption::new_major(facts.chosen_since, "re-election", Target::Cluster, facts);
            let election = Disruption { repeat_allowance: Duration::ZERO, ..election };
            self.load.apply_disruption(&election, facts);
            self.execution.apply_disruption(&election);
        } else {
            self.load.restart(facts.chosen_since);
            self.execution.restart(facts.chosen_since);
        }
    }
}

fn list_candidates(facts: &Facts) -> String {
    facts.cast.names(facts.availability.candidates.unwrap_or_default().iter())
}

impl Checker for Progress {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        self.update_timers(facts);
        self.stall.observe(at, event, facts, verdicts);
        self.load.observe(at, event, facts, verdicts);
        self.execution.observe(at, event, facts, verdicts);
        self.terms.observe(at, event, facts, verdicts);
        if let (Event::Answered { id, outcome: Outcome::Accepted(_) }, Some(healed)) = (event, facts.healed) {
            self.resumed |= facts.submission(*id).is_some_and(|submission| submission.at >= healed);
        }
    }

    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        self.update_timers(facts);
        self.stall.finish(at, facts, verdicts);
        convergence::check_convergence(at, facts, verdicts);
    }
}
