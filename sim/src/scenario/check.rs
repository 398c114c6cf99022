//! What a scenario must satisfy once the subjects and the operator's config are known.

use super::error::Complaint;
use super::file::File;
use super::validate::config_complaint;
use super::{Overrides, Scenario, ScenarioError, no_such, resolve};
use crate::plan::Action;
use crate::world::Subjects;

/// Scenarios in format 1 may name these probes of the first coordinator. They parse, and demand nothing.
const RETIRED_PROBES: &[&str] = &[
    "commit-aborted",
    "doubt-applied",
    "doubt-killed",
    "doubt-unresolved",
    "invalidation-refused",
    "led-beside-nitro",
    "lock-given-up",
    "lock-retaken",
    "message-unobtainable",
    "record-foreign",
    "record-outdated",
    "roster-outdated",
    "says-deferring",
    "says-no-record",
    "says-only-elsewhere",
    "says-opening",
    "says-recovery",
    "says-unchecked",
    "successor-skipped",
    "tail-checked",
    "takeover-lost",
];

impl Scenario {
    /// Refuses unknown subjects and probes, and options that do not fit together.
    pub fn check(&self, overrides: &Overrides, subjects: &Subjects) -> Result<(), ScenarioError> {
        let checked = self.check_names(subjects).and_then(|()| {
            check_configs(&self.file, overrides)?;
            self.file.check_range_ends(|file| check_configs(file, overrides))
        });
        checked.map_err(|complaint| complaint.locate(&self.origin, &self.text))
    }

    fn check_names(&self, subjects: &Subjects) -> Result<(), Complaint> {
        let file = &self.file;
        let mut named: Vec<_> = file.cluster.subject.iter().map(|name| ("cluster.subject".to_owned(), name)).collect();
        for (node, own) in &file.cluster.node {
            named.extend(own.subject.iter().map(|name| (format!("cluster.node.{node}.subject"), name)));
        }
        for (place, scripted) in file.steps.iter().enumerate() {
            if let Action::Replace { subject, .. } = &scripted.step.action {
                named.push((format!("step.{place}.subject"), subject));
            }
        }
        for (table, patterns) in [("expect", &file.expect), ("allow", &file.allow)] {
            named.extend(patterns.keys().map(|name| (format!("{table}.{name}"), name)));
        }
        if let Some((path, name)) = named.into_iter().find(|(_, name)| subjects.get(name).is_none()) {
            return Err(Complaint::about(
                &path,
                no_such("subject", name, subjects.profiles().map(|profile| profile.name)),
            ));
        }
        let known = || {
            subjects
                .profiles()
                .flat_map(|profile| profile.probes)
                .chain(self.application_probes())
                .map(|probe| probe.name)
        };
        let is_unknown = |name: &str| !RETIRED_PROBES.contains(&name) && known().all(|known| known != name);
        match file.reach.probes.iter().enumerate().find(|(_, name)| is_unknown(name)) {
            Some((place, name)) => {
                Err(Complaint::about(&format!("reach.probes.{place}"), no_such("probe", name, known())))
            }
            None => Ok(()),
        }
    }
}

fn check_configs(file: &File, overrides: &Overrides) -> Result<(), Complaint> {
    let plan = resolve::fixed_part(file, overrides);
    plan.nodes.iter().try_for_each(|node| {
        let table = if node.config.is_empty() {
            "cluster.config".to_owned()
        } else {
            format!("cluster.node.{}.config", node.name)
        };
        plan.config(node).map(drop).map_err(|error| config_complaint(&table, &error))
    })
}
