//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use baton_engine::config::duration;
use clap::Args;

use crate::backend::BackendKind;
use crate::campaign::{Campaign, Extent, Seeds, Setup, Shard, pool, quote_path, shell_word};
use crate::plan::span;
use crate::scenario::{OperatorConfig, Overrides, Scenario, no_such};
use crate::verify::{Invocation, ScenarioArguments};
use crate::world::Subjects;

const MAX_JOBS: usize = 1_024;
/// How many digits of a commit's hash pick the seed, so that its short and long forms agree.
const COMMIT_DIGITS: usize = 7;
/// Longer strings of digits are hashes. Shorter ones above the largest seed are more likely mistyped numbers.
const MAX_SEED_DIGITS: usize = 20;
/// The distance between the first seeds of two commits whose prefixes contain a letter.
const SEEDS_A_COMMIT: u64 = 10_000_000;

/// What runs, and on what.
#[derive(Args)]
pub(super) struct Selection {
    /// The coordinator under test; `baton list` names them [default: the scenario's, or baton]
    #[arg(long, value_name = "NAME")]
    pub subject: Option<String>,
    /// A Nitro config file, whose node.seq-coordinator timings and signing mode are used
    #[arg(long, value_name = "NITRO.json")]
    pub config: Option<PathBuf>,
    /// Fail a run in which clients wait longer than this for an acknowledgement [default: the scenario's budget]
    #[arg(long, value_name = "TIME", value_parser = parse_max_outage)]
    pub max_outage: Option<Duration>,
    /// What schedules tasks and carries packets
    #[arg(long, value_enum, default_value_t)]
    pub backend: BackendKind,
}

impl Selection {
    pub fn setup(&self, subjects: &Subjects) -> anyhow::Result<Setup> {
        if let Some(name) = self.subject.as_ref().filter(|name| subjects.get(name).is_none()) {
            bail!("--subject: {}", no_such("subject", name, subjects.profiles().map(|profile| profile.name)));
        }
        let config = self.config.as_deref().map(OperatorConfig::read).transpose()?;
        let overrides = Overrides { subject: self.subject.clone(), config, max_outage: self.max_outage };
        Ok(Setup { overrides, backend: self.backend })
    }

    /// With every other flag at its default.
    pub fn to_invocation(&self, scenarios: ScenarioArguments) -> Invocation {
        Invocation {
            scenarios,
            first_seed: 0,
            extent: Extent::Usual,
            shard: Shard::WHOLE,
            fail_fast: false,
            subject: self.subject.clone(),
            has_config: self.config.is_some(),
            max_outage: self.max_outage,
            backend: self.backend,
        }
    }

    /// These flags as they are typed, each after a space.
    pub fn spelled(&self) -> String {
        let subject = self.subject.as_ref().map(|name| format!(" --subject {}", shell_word(name)));
        let config = self.config.as_ref().map(|path| format!(" --config {}", quote_path(path)));
        let backend = (self.backend != BackendKind::default()).then(|| format!(" --backend {}", self.backend));
        let max_outage = self.max_outage.map(|limit| format!(" --max-outage {}", duration::format(limit)));
        [subject, config, max_outage, backend].into_iter().flatten().collect()
    }
}

#[derive(Args)]
pub(super) struct Jobs {
    /// How many runs go on at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = jobs)]
    jobs: Option<NonZeroUsize>,
}

#[derive(Args)]
pub(super) struct Conduct {
    /// Do only this part of the runs, counting from 1; `baton report` merges the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    pub jobs: Jobs,
    /// Stop at the first violation that is not expected
    #[arg(long)]
    fail_fast: bool,
    /// Save cases as they were drawn
    #[arg(long)]
    no_shrink: bool,
}

impl Conduct {
    pub fn campaign(&self, scenarios: Vec<Scenario>) -> Campaign {
        Campaign {
            shard: self.shard.unwrap_or(Shard::WHOLE),
            jobs: self.jobs.count(),
            fail_fast: self.fail_fast,
            shrink: !self.no_shrink,
            ..Campaign::new(scenarios)
        }
    }

    /// The flags that decide which runs there are, each after a space.
    pub fn spelled(&self) -> String {
        let shard = self.shard.map(|shard| format!(" --shard {shard}")).unwrap_or_default();
        shard + if self.fail_fast { " --fail-fast" } else { "" }
    }

    pub fn to_invocation(&self, selection: &Selection, scenarios: ScenarioArguments) -> Invocation {
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        Invocation { shard, fail_fast: self.fail_fast, ..selection.to_invocation(scenarios) }
    }
}

impl Jobs {
    pub fn count(&self) -> NonZeroUsize {
        self.jobs.unwrap_or_else(pool::default_jobs)
    }
}

fn jobs(text: &str) -> Result<NonZeroUsize, String> {
    let jobs = text.parse::<NonZeroUsize>().ok().filter(|jobs| jobs.get() <= MAX_JOBS);
    jobs.ok_or_else(|| format!("give a whole number from 1 to {MAX_JOBS}"))
}

/// A number, or the hash of a commit. Text that could be either is a number, unless it follows `commit:`.
pub(super) fn seed(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let seed = match text.strip_prefix("commit:") {
        Some(hash) => parse_commit_seed(hash),
        None if text.len() > MAX_SEED_DIGITS => parse_commit_seed(text),
        None if text.bytes().all(|byte| byte.is_ascii_digit()) => text.parse().ok().filter(|&seed| seed <= Seeds::MAX),
        None => parse_commit_seed(text),
    };
    seed.ok_or_else(|| format!("give a whole number from 0 to {}, or a commit's hash", Seeds::MAX))
}

/// A prefix of decimal digits maps to its own value, since that short hash is also read as a number.
fn parse_commit_seed(hash: &str) -> Option<u64> {
    let is_hash = (COMMIT_DIGITS..=64).contains(&hash.len()) && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    let prefix = is_hash.then(|| &hash[..COMMIT_DIGITS])?;
    prefix.parse().ok().or_else(|| Some(u64::from_str_radix(prefix, 16).ok()? * SEEDS_A_COMMIT))
}

pub(super) fn time(text: &str) -> Result<Duration, String> {
    let time = duration::parse(text).map_err(|error| error.to_string())?;
    if time > span::MAX { Err(format!("the limit is {}", duration::format(span::MAX))) } else { Ok(time) }
}

pub(super) fn parse_max_outage(text: &str) -> Result<Duration, String> {
    Some(time(text)?).filter(|limit| !limit.is_zero()).ok_or_else(|| "it must be more than zero".to_owned())
}

/// The one scenario that `given` stands for.
pub(super) fn one_scenario(given: &Path) -> anyhow::Result<Scenario> {
    match <[_; 1]>::try_from(Scenario::find(given)?) {
        Ok([scenario]) => Ok(scenario),
        Err(all) => {
            bail!("{} holds {} scenarios: name one of them, such as {}", given.display(), all.len(), all[0].name)
        }
    }
}
