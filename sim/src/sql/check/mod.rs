//! The checkers of the two SQL invariants.

mod convergence;
mod exactly_once;
mod replay;

use self::convergence::Convergence;
use self::exactly_once::ExactlyOnce;
use self::replay::Ledger;
use crate::check::{Checker, Facts, Invariant, Verdicts, has_converged};
use crate::history::sql::SqlEvent;
use crate::history::{Event, NodeId, SubmissionId, Time};

const INVARIANTS: [Invariant; 2] = [Invariant::SqlExactlyOnce, Invariant::SqlConvergence];

/// `sql-exactly-once` and `sql-convergence`.
pub struct SqlChecks {
    ledger: Ledger,
    exactly_once: ExactlyOnce,
    convergence: Convergence,
}

/// Where and when something was seen.
#[derive(Clone, Copy)]
struct Scene<'a> {
    at: Time,
    node: NodeId,
    facts: &'a Facts,
    ledger: &'a Ledger,
}

impl Scene<'_> {
    fn name(&self) -> &str {
        self.facts.cast.name(self.node)
    }
}

impl SqlChecks {
    /// For runtimes on the first so many nodes.
    pub fn new(participants: usize) -> Self {
        Self {
            ledger: Ledger::default(),
            exactly_once: ExactlyOnce::new(participants),
            convergence: Convergence::new(participants),
        }
    }
}

impl Checker for SqlChecks {
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        let (node, what) = match event {
            Event::Sql { node, what } => (*node, &**what),
            Event::Truncated { node, .. } => return self.exactly_once.forget_log(*node),
            _ => return,
        };
        match what {
            SqlEvent::Called(request) => drop(self.ledger.requests.insert(request.write, *request)),
            SqlEvent::Sending(writes) => {
                self.ledger.messages.insert(SubmissionId(facts.submissions().len() as u32), writes.clone());
            }
            _ => {}
        }
        let scene = Scene { at, node, facts, ledger: &self.ledger };
        self.exactly_once.observe(scene, what, verdicts);
        self.convergence.observe(scene, what, verdicts);
    }

    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        if verdicts.suspend_if_split(&INVARIANTS) || !facts.had_time_to_settle(at) {
        } else if !has_converged(facts.get_idle_start(), facts) {
            // SQL cannot settle on a log that has not. `progress` reports that.
            INVARIANTS.iter().for_each(|&invariant| verdicts.suspend(invariant, at, "the log did not converge"));
        } else {
            self.exactly_once.finish(at, facts, verdicts);
            self.convergence.finish(at, facts, verdicts);
        }
    }
}
