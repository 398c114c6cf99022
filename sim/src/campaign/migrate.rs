//! Fills in the fields that a summary from version 0.1.0 lacks.

use super::gather::list_subjects;
use super::{ScenarioResult, Summary};
use crate::scenario::Scenario;

impl Summary {
    pub(super) fn migrate(&mut self) {
        let lacks_fields = |result: &&mut ScenarioResult| result.subjects.is_empty() && result.tally.runs > 0;
        for result in self.scenarios.iter_mut().filter(lacks_fields) {
            let Ok(scenario) = Scenario::parse(&result.name, &result.source) else { continue };
            let plan = scenario.plan(0, &self.setup.overrides);
            result.subjects =
                list_subjects(&plan, |index| result.steps_reached.contains(&index)).map(str::to_owned).collect();
            // `fully_struck` also counts runs without a step, so it applies only if every run had a scripted fault.
            if super::gather::has_fault(&plan) && !scenario.is_open_ended() && result.tally.submissions.acknowledged > 0
            {
                result.effective_runs = result.fully_struck;
            }
        }
    }
}
