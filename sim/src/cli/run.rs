//! `baton run`.

use std::path::PathBuf;
use std::time::Duration;

use baton_engine::config::duration;
use clap::Args;

use super::flags::{self, Conduct, Selection};
use super::progress;
use super::results::Output;
use crate::campaign::{Campaign, CommandInputs, Extent, Outcome, Seeds, Summary, counted, quote_path};
use crate::scenario::{self, Scenario};
use crate::verify::{Invocation, ScenarioArguments};
use crate::world::Subjects;

const EXAMPLES: &str = "\
Examples:
  baton run --seeds 10000                          random clusters, loads and faults
  baton run flaws --subject nitro                  Nitro's known flaws, which must all show
  baton run my-scenarios/ --config nitro.json      your scenarios, with your settings
  baton run --seed $(git rev-parse HEAD) --for 10m --shard 2/4 --out shard-2";

/// Run many seeds of some scenarios, and check the invariants
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Run {
    /// A file, a directory of them, or a built-in name from `baton list` [default: random]
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// The first seed: a number, or a commit's hash
    #[arg(long, value_name = "FIRST", default_value = "0", value_parser = flags::seed)]
    seed: u64,
    /// How many runs of each scenario; a saved case keeps to its own seed [default: what the scenario says, or 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=Seeds::MAX))]
    seeds: Option<u64>,
    /// Start runs for this long, such as 10m
    #[arg(long = "for", value_name = "TIME", value_parser = flags::time, conflicts_with = "seeds")]
    budget: Option<Duration>,
    #[command(flatten)]
    conduct: Conduct,
    /// Earlier results; fail on lost coverage, slower failover or higher costs
    #[arg(long, value_name = "SUMMARY")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Run {
    pub fn execute(self, subjects: &Subjects) -> anyhow::Result<Outcome> {
        let default = [Scenario::make_built_in_argument(scenario::DEFAULT)];
        let resolved = Scenario::find_all(if self.scenarios.is_empty() { &default[..] } else { &self.scenarios })?;
        let arguments: Vec<_> = resolved.iter().map(|each| quote_path(&each.argument)).collect();
        let sources: String = resolved.iter().map(|each| format!("\n  {each}")).collect();
        let campaign = Campaign {
            setup: self.selection.setup(subjects)?,
            first_seed: self.seed,
            extent: self.get_extent(),
            command: self.format_command(&arguments),
            ..self.conduct.campaign(resolved.into_iter().flat_map(|each| each.scenarios).collect())
        };
        campaign.check(subjects)?;
        let baseline = self.baseline.as_deref().map(Summary::read).transpose()?;
        let directory = self.output.prepare(&CommandInputs {
            summaries: baseline.iter().collect(),
            scenario_sources: campaign.scenarios.iter().map(Scenario::source).collect(),
        })?;
        let runs = campaign.planned_runs().map_or_else(String::new, |runs| format!("{}, ", counted(runs, "run")));
        let header = format!("{} ({runs}{}){sources}", campaign.command, counted(campaign.jobs.get() as u64, "job"));
        progress::run(&campaign, subjects, &header, |mut summary| {
            baseline.iter().for_each(|baseline| summary.compare(baseline));
            self.output.publish(&directory, summary)
        })
    }

    pub fn to_invocation(&self) -> Invocation {
        let mut arguments: Vec<_> = self.scenarios.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        arguments.extend(arguments.is_empty().then(|| scenario::DEFAULT.to_owned()));
        let invocation = self.conduct.to_invocation(&self.selection, ScenarioArguments::Paths(arguments));
        Invocation { first_seed: self.seed, extent: self.get_extent(), ..invocation }
    }

    fn get_extent(&self) -> Extent {
        self.seeds.map(Extent::Seeds).or(self.budget.map(Extent::For)).unwrap_or_default()
    }

    /// The command, with only the flags that decide which runs there are.
    fn format_command(&self, quoted_arguments: &[String]) -> String {
        let extent = match self.get_extent() {
            Extent::Usual => String::new(),
            Extent::Seeds(count) => format!(" --seeds {count}"),
            Extent::For(limit) => format!(" --for {}", duration::format(limit)),
        };
        let (arguments, selection) = (quoted_arguments.join(" "), self.selection.spelled());
        format!("baton run {arguments}{selection} --seed {}{extent}{}", self.seed, self.conduct.spelled())
    }
}
