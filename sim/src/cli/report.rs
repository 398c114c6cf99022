//! `baton report`.

use std::path::PathBuf;

use clap::Args;

use super::results::Output;
use crate::campaign::{CommandInputs, Outcome, Summary};
use crate::world::Subjects;

const EXAMPLES: &str = "\
Examples:
  baton report shard-1 shard-2 shard-3 --out merged
  baton report shard-* --out merged --baseline last-release/summary.json";

/// Merge results, such as those of shards, and write their reports
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Report {
    /// Result directories
    #[arg(value_name = "DIR", required = true)]
    directories: Vec<PathBuf>,
    /// Earlier results; fail on lost coverage, slower failover or higher costs
    #[arg(long, value_name = "SUMMARY")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Report {
    pub fn execute(self, _subjects: &Subjects) -> anyhow::Result<Outcome> {
        let read_input = |path: &PathBuf| Summary::read(path).map(|summary| (path.display().to_string(), summary));
        let inputs = self.directories.iter().map(read_input).collect::<Result<Vec<_>, _>>()?;
        let baseline = self.baseline.as_deref().map(Summary::read).transpose()?;
        let mut summary = Summary::merge(&inputs)?;
        baseline.iter().for_each(|baseline| summary.compare(baseline));
        let summaries = inputs.iter().map(|(_, input)| input).chain(&baseline).collect();
        let directory = self.output.prepare(&CommandInputs { summaries, ..CommandInputs::default() })?;
        self.output.publish(&directory, summary)
    }
}
