//! `baton shrink`.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;

use super::flags::{self, Selection};
use super::progress::CONTROL;
use super::{print, remark, replay};
use crate::campaign::{Example, Outcome, counted, explain, replay_command, write_file};
use crate::check::Invariant;
use crate::scenario::no_such;
use crate::shrink::Failure;
use crate::world::Subjects;

const EXAMPLES: &str = "\
Examples:
  baton shrink random --subject nitro --seed 17              print the case
  baton shrink my-scenario.toml --out regressions/fork.toml

It exits 0 with a case, and 3 if the run breaks no invariant.";

/// Cut a failing run down to a small case: a scenario file that fails by itself
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Shrink {
    /// A file or a built-in name
    scenario: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// The seed that fails [default: a saved case's own, or 0]
    #[arg(long, value_parser = flags::seed)]
    seed: Option<u64>,
    /// The violation to keep [default: a saved case's own, or the first]
    #[arg(long, value_name = "NAME", value_parser = invariant)]
    invariant: Option<Invariant>,
    /// A .toml file or a folder to save the case in, instead of printing it
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Print the finding as JSON, with the case as its `source`
    #[arg(long)]
    json: bool,
}

fn invariant(text: &str) -> Result<Invariant, String> {
    text.parse().map_err(|_| no_such("invariant", text, Invariant::ALL.iter().map(|invariant| invariant.name())))
}

impl Shrink {
    pub fn execute(self, subjects: &Subjects) -> anyhow::Result<Outcome> {
        let (scenario, setup) = (flags::one_scenario(&self.scenario)?, self.selection.setup(subjects)?);
        let (plan, run) = replay::choose_run(&scenario, self.seed, &setup, subjects)?;
        let verdicts = &run.judged.verdicts;
        let Some(first) = verdicts.violations().first() else {
            remark(&format!(
                "Seed {} of {} breaks no invariant, so there is nothing to shrink.",
                plan.seed, scenario.name
            ));
            return Ok(Outcome::Inconclusive);
        };
        let violation = match self.invariant.map(|wanted| verdicts.violation(wanted).ok_or(wanted)) {
            Some(Ok(violation)) => violation,
            Some(Err(wanted)) => bail!("--invariant: seed {} breaks {}, but not {wanted}", plan.seed, first.invariant),
            None => scenario.found().and_then(|found| verdicts.violation(found.invariant)).unwrap_or(first),
        };
        let example =
            Example { failure: Failure::of(&plan, &run.judged, violation), seed: plan.seed, runs: 1, expected: false };
        let mut finding = explain(&scenario, &example, &setup, subjects, Some(&CONTROL.stop))?;
        let (before, after) = (counted(plan.steps.len() as u64, "step"), finding.steps.len());
        remark(&format!("{}: from {before} to {after}.", finding.title()));
        if let Some(out) = &self.out {
            let is_file = out.extension().is_some_and(|extension| extension == "toml");
            let path = if is_file { out.clone() } else { out.join(&finding.case) };
            write_file(&path, &finding.source)?;
            finding.reproduce = replay_command(&path, setup.backend);
        }
        print(&match (self.json, &self.out) {
            (true, _) => serde_json::to_string_pretty(&finding)? + "\n",
            (false, Some(_)) => format!("$ {}\n", finding.reproduce),
            (false, None) => finding.source,
        })?;
        Ok(Outcome::Passed)
    }
}
