//! Runs a search and summarizes its result.

use std::fmt;

use stateright::{Checker, Expectation, HasDiscoveries, Model};

use super::action::Action;
use super::{Bounds, Scenario};

pub struct Report {
    name: &'static str,
    bounds: Bounds,
    state_count: usize,
    transition_count: usize,
    is_limit_reached: bool,
    /// Each violated property, with the actions that lead to the violation.
    pub violations: Vec<(&'static str, Vec<Action>)>,
    unreached_goals: Vec<&'static str>,
}

impl Scenario {
    /// Searches on one thread until it has visited every state, found a violation or taken `max_transition_count`
    /// transitions. That limit serves as a timeout that does not depend on the machine.
    pub fn check_model(self, max_transition_count: usize) -> Report {
        let (name, bounds, properties) = (self.name, self.bounds, self.properties());
        let builder = self.checker().threads(1).target_state_count(max_transition_count);
        let checker = builder.finish_when(HasDiscoveries::AnyFailures).spawn_dfs().join();
        let mut discoveries = checker.discoveries();
        let (mut violations, mut unreached_goals) = (Vec::new(), Vec::new());
        for property in properties {
            match (property.expectation, discoveries.remove(property.name)) {
                (Expectation::Always, Some(path)) => violations.push((property.name, path.into_actions())),
                (Expectation::Sometimes, None) => unreached_goals.push(property.name),
                _ => {}
            }
        }
        let (state_count, transition_count) = (checker.unique_state_count(), checker.state_count());
        let is_limit_reached = transition_count >= max_transition_count;
        Report { name, bounds, state_count, transition_count, is_limit_reached, violations, unreached_goals }
    }
}

impl Report {
    pub fn is_success(&self) -> bool {
        !self.is_limit_reached && self.violations.is_empty() && self.unreached_goals.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, bounds, state_count, transition_count, .. } = self;
        write!(formatter, "{name}: {state_count} states, {transition_count} transitions\n  {bounds:?}")?;
        if self.is_limit_reached {
            write!(formatter, "\n  INCOMPLETE: the transition limit was reached")?;
        }
        for (property, actions) in &self.violations {
            write!(formatter, "\n  VIOLATED: {property}, after {actions:?}")?;
        }
        if self.violations.is_empty() && !self.unreached_goals.is_empty() {
            write!(formatter, "\n  UNREACHED: {:?}", self.unreached_goals)?;
        }
        Ok(())
    }
}
