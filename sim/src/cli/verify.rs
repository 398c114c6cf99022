//! `baton verify`.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use clap::Args;

use super::flags::{self, Jobs};
use super::recorded::parse_recorded_command;
use super::{print, remark};
use crate::campaign::{Outcome, Seeds, Summary, counted};
use crate::verify::{Effort, Verification, verify};
use crate::world::Subjects;

const EXAMPLES: &str = "\
Examples:
  baton verify reports/nitro            every finding, and a sample of the runs
  baton verify reports/nitro --all      every run

It exits 0 if the report is true, whatever violations it tells of, 1 if it is not, and 3 if it has no runs.";

/// Check a report: rerun its findings and its seeds, and compare its files with each other
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Verify {
    /// A directory of results
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Repeat every run, and so check every figure
    #[arg(long, conflicts_with_all = ["sample", "seed"])]
    all: bool,
    /// How many runs of each scenario to pick at random, besides those whose digests the report keeps
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(..=1_000_000))]
    sample: u64,
    /// Picks the sample [default: from the clock]
    #[arg(long, value_parser = flags::seed)]
    seed: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
}

impl Verify {
    pub fn execute(self, subjects: &Subjects) -> anyhow::Result<Outcome> {
        let seed =
            self.seed.unwrap_or_else(|| UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64 % Seeds::MAX);
        let effort = if self.all { Effort::All } else { Effort::Sample { fresh: self.sample, seed } };
        let directory =
            self.directory.parent().filter(|_| self.directory.ends_with(Summary::FILE)).unwrap_or(&self.directory);
        let verification = verify(directory, effort, subjects, self.jobs.count(), parse_recorded_command)?;
        if !self.all {
            remark(&format!("The sample was picked with --seed {seed}."));
        }
        print(&if self.json { serde_json::to_string_pretty(&verification)? + "\n" } else { words(&verification) })?;
        Ok(match (verification.discrepancies.is_empty(), verification.runs) {
            (false, _) => Outcome::Failed,
            (true, 0) => Outcome::Inconclusive,
            (true, _) => Outcome::Passed,
        })
    }
}

fn words(verification: &Verification) -> String {
    let Verification { discrepancies, runs, runs_repeated, findings, made_by, checked_by, .. } = verification;
    if discrepancies.is_empty() && *runs == 0 {
        return "INCONCLUSIVE: the files agree, but the report has no runs to repeat.\n".to_owned();
    }
    if discrepancies.is_empty() {
        let extent = if runs_repeated < runs { " --all repeats the rest, and so checks every count." } else { "" };
        let (findings, repeated) = (counted(*findings, "finding"), counted(*runs_repeated, "run"));
        let runs = indicatif::HumanCount(*runs);
        return format!("VERIFIED: the files agree; {findings} and {repeated} of {runs} came out the same.{extent}\n");
    }
    let mut text: String = discrepancies.iter().map(|each| each.replace(char::is_control, " ") + "\n").collect();
    if made_by != checked_by {
        text += &format!(
            "The report is from baton {made_by}, and this is {checked_by}. Seeds mean the same only in the same code.\n"
        );
    }
    text + &format!("NOT VERIFIED: {} failed.\n", counted(discrepancies.len() as u64, "check"))
}
