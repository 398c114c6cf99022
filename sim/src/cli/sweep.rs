//! `baton sweep`.

use clap::Args;
use strum::VariantArray;

use super::flags::{Conduct, Selection};
use super::progress;
use super::results::Output;
use crate::campaign::{Campaign, CommandInputs, Outcome, counted};
use crate::sweep::{self, Depth, Stage};
use crate::verify::{Invocation, ScenarioArguments};
use crate::world::Subjects;

const EXAMPLES: &str = "\
Examples:
  baton sweep                                     every fault at every round trip of every phase
  baton sweep commit --subject nitro              finds the lost reply
  baton sweep handoff --pairs --shard 1/4 --out shard-1";

/// Inject every fault at every Redis round trip of a phase
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Sweep {
    /// What to sweep [default: all of them]
    #[arg(value_name = "PHASE", value_enum)]
    stages: Vec<Stage>,
    /// Inject every pair of faults within each phase
    #[arg(long)]
    pairs: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    conduct: Conduct,
    #[command(flatten)]
    output: Output,
}

impl Sweep {
    pub fn execute(self, subjects: &Subjects) -> anyhow::Result<Outcome> {
        let setup = self.selection.setup(subjects)?;
        let sweeps = self.list_stages().map(|stage| sweep::Sweep::new(stage, self.get_depth(), &setup, subjects));
        let sweeps = sweeps.collect::<Result<Vec<_>, _>>()?;
        let directory = self.output.prepare(&CommandInputs::default())?;
        let mut header = format!("{} ({})", self.spelled(), counted(self.conduct.jobs.count().get() as u64, "job"));
        let coverages: Vec<_> = sweeps.iter().map(|sweep| sweep.coverage.clone()).collect();
        header.extend(coverages.iter().map(|coverage| format!("\n  {coverage}")));
        let campaign = Campaign {
            setup,
            command: self.spelled(),
            ..self.conduct.campaign(sweeps.into_iter().map(sweep::Sweep::into_scenario).collect())
        };
        progress::run(&campaign, subjects, &header, |mut summary| {
            sweep::annotate(&mut summary, coverages);
            self.output.publish(&directory, summary)
        })
    }

    pub fn to_invocation(&self) -> Invocation {
        let sweeps = ScenarioArguments::Sweeps(self.list_stages().collect(), self.get_depth());
        self.conduct.to_invocation(&self.selection, sweeps)
    }

    fn list_stages(&self) -> impl Iterator<Item = Stage> {
        Stage::VARIANTS.iter().copied().filter(|stage| self.stages.is_empty() || self.stages.contains(stage))
    }

    fn get_depth(&self) -> Depth {
        if self.pairs { Depth::Pairs } else { Depth::Singly }
    }

    /// The command, with only the flags that decide which runs there are.
    fn spelled(&self) -> String {
        let stages: String = self.stages.iter().map(|stage| format!(" {stage}")).collect();
        let pairs = if self.pairs { " --pairs" } else { "" };
        format!("baton sweep{stages}{pairs}{}{}", self.selection.spelled(), self.conduct.spelled())
    }
}
