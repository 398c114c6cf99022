//! `baton assess`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use baton_engine::config::duration;
use clap::Args;

use super::flags::{self, Jobs};
use super::print;
use crate::assess::{Question, assess};
use crate::campaign::{Outcome, write_file};
use crate::scenario::OperatorConfig;

const EXAMPLES: &str = "\
Examples:
  baton assess nitro.json
  baton assess nitro.json --rate 50 --lag 200ms --out assessment

It exits 0 with an answer, whatever the answer is.";

const MAX_RATE: f64 = 200.0;
const MAX_LAG: Duration = Duration::from_secs(30);

/// Measure what a Nitro config means for Nitro and for Baton: skew, outages, loss and safer settings
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Assess {
    /// A Nitro config file, whose node.seq-coordinator timings and signing mode are used
    #[arg(value_name = "NITRO.json")]
    config: PathBuf,
    /// Submissions a second while Redis fails over
    #[arg(long, value_name = "N", default_value = "10", value_parser = rate)]
    rate: f64,
    /// How far Redis's replica is behind when it is promoted
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = lag)]
    lag: Duration,
    /// The most runs behind each figure; fewer give a quicker and rougher answer
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u64).range(1..=64))]
    runs: u64,
    /// Also write assessment.html, assessment.md and assessment.json into this directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (1.0..=MAX_RATE).contains(rate));
    rate.ok_or_else(|| format!("give a number from 1 to {MAX_RATE}"))
}

fn lag(text: &str) -> Result<Duration, String> {
    let lag = flags::time(text)?;
    if lag > MAX_LAG { Err(format!("the limit is {}", duration::format(MAX_LAG))) } else { Ok(lag) }
}

impl Assess {
    pub fn execute(self) -> anyhow::Result<Outcome> {
        let question =
            Question { config: OperatorConfig::read(&self.config)?, rate: self.rate, lag: self.lag, runs: self.runs };
        let assessment = assess(question, self.jobs.count()).with_context(|| self.config.display().to_string())?;
        let document = assessment.document(&self.config.file_name().unwrap_or_default().to_string_lossy());
        let json = serde_json::to_string_pretty(&assessment)? + "\n";
        print(&if self.json { json.clone() } else { document.plain() })?;
        if let Some(directory) = &self.out {
            for (extension, text) in [("html", document.html()), ("md", document.markdown()), ("json", json)] {
                write_file(&directory.join("assessment").with_extension(extension), &text)?;
            }
        }
        Ok(Outcome::Passed)
    }
}
