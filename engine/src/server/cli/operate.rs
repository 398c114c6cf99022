//! The operator's commands. They act through Redis alone, so Redis's password is what guards them.

use std::io::{self, BufRead, Read};

use anyhow::{Context, bail};
use clap::{Args, Subcommand, ValueEnum};
use reqwest::Url;

use super::sources::Sources;
use super::status::render;
use crate::config::{Config, ConfigError, redact_url};
use crate::log::Index;
use crate::operator::{Mode, Operator, OperatorError, RecoveryCost};
use crate::redis::RedisError;
use crate::server::TokioEnv;
use crate::server::node::check_redis_url;

const LONGEST_ANSWER: u64 = 100;

#[derive(Subcommand)]
pub(super) enum Operation {
    /// Show who leads, who wants to, and who lags
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sources: Sources<false>,
    },
    /// Show or set the list of nodes that may lead, best first
    Priorities {
        #[command(subcommand)]
        edit: Option<Edit>,
        #[command(flatten)]
        sources: Sources<false>,
    },
    /// Move a node to the top of the list, and wait until it leads
    Handoff {
        /// The next leader [default: the best node that is ready, other than the leader]
        #[arg(value_name = "URL")]
        to: Option<String>,
        #[command(flatten)]
        sources: Sources<false>,
    },
    /// Commit a placeholder at the next index
    Invalidate {
        index: u64,
        #[command(flatten)]
        risky: Risky,
    },
    /// Move the cluster to the Redis that every node has as its new-redis-url
    SwitchRedis {
        /// The new Redis [default: the config's new-redis-url]
        #[arg(value_name = "NEW_URL")]
        new: Option<String>,
        #[command(flatten)]
        risky: Risky,
    },
    /// Go on after a majority of the members is gone for good, which may lose acknowledged messages
    Recover(Risky),
    /// Turn on to have Baton nodes follow Nitro nodes, and off to take over from them for good
    BesideNitro {
        mode: Switch,
        #[command(flatten)]
        risky: Risky,
    },
}

#[derive(Subcommand)]
pub(super) enum Edit {
    /// Replace the list. The best node that is running takes over
    Set {
        /// Each node's my-url, best first
        #[arg(required = true, value_name = "URL,URL", value_delimiter = ',')]
        urls: Vec<String>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Switch {
    On,
    Off,
}

#[derive(Args)]
pub(super) struct Risky {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    sources: Sources<false>,
}

impl Risky {
    fn confirm(&self, warning: &str) -> anyhow::Result<()> {
        if self.yes {
            return Ok(());
        }
        eprint!("{warning}\nType yes to go on: ");
        let mut answer = String::new();
        if io::stdin().lock().take(LONGEST_ANSWER).read_line(&mut answer)? == 0 {
            eprintln!();
        }
        if !answer.trim().eq_ignore_ascii_case("yes") {
            bail!("not confirmed, so nothing was changed (a script can pass --yes)");
        }
        Ok(())
    }
}

type Tool = Operator<TokioEnv>;

impl Operation {
    /// Gives what to print.
    pub async fn perform(&self) -> anyhow::Result<String> {
        let config = self.sources().load()?;
        check_redis_url("redis-url", &config.redis_url)?;
        let mut operator = Operator::new(TokioEnv::default(), &config.redis_url);
        let performed = self.perform_with(&mut operator, &config).await;
        performed.map_err(|error| error.downcast().map_or_else(|other| other, |own| explain(own, &config.redis_url)))
    }

    fn sources(&self) -> &Sources<false> {
        match self {
            Self::Status { sources, .. } | Self::Priorities { sources, .. } | Self::Handoff { sources, .. } => sources,
            Self::Invalidate { risky, .. }
            | Self::SwitchRedis { risky, .. }
            | Self::Recover(risky)
            | Self::BesideNitro { risky, .. } => &risky.sources,
        }
    }

    async fn perform_with(&self, operator: &mut Tool, config: &Config) -> anyhow::Result<String> {
        match self {
            Self::Status { json: true, .. } => Ok(serde_json::to_string_pretty(&operator.status().await?)?),
            Self::Status { json: false, .. } => Ok(render(&operator.status().await?)),
            Self::Priorities { edit: None, .. } => match operator.priorities().await?.join(",") {
                list if list.is_empty() => bail!("Redis has no priority list: set one with `priorities set URL,URL`"),
                list => Ok(list.escape_debug().to_string()),
            },
            Self::Priorities { edit: Some(Edit::Set { urls }), .. } => set_priorities(operator, urls).await,
            Self::Handoff { to, .. } => Ok(format!("{} leads.", operator.hand_off(to.as_deref()).await?)),
            Self::Invalidate { index, risky } => invalidate(operator, Index(*index), risky).await,
            Self::SwitchRedis { new, risky } => {
                switch_redis(operator, new.as_ref().unwrap_or(&config.new_redis_url), risky).await
            }
            Self::Recover(risky) => recover(operator, risky).await,
            Self::BesideNitro { mode, risky } => set_beside_nitro(operator, *mode, risky).await,
        }
    }
}

pub(super) fn explain(error: OperatorError, redis_url: &str) -> anyhow::Error {
    let url = redact_url(redis_url);
    match error {
        OperatorError::Redis(RedisError::Io(cause)) => anyhow::anyhow!("cannot reach Redis at {url}: {cause}"),
        OperatorError::Redis(other) => anyhow::anyhow!("{url}: {other}"),
        other => anyhow::anyhow!("{other}"),
    }
}

async fn set_priorities(operator: &mut Tool, urls: &[String]) -> anyhow::Result<String> {
    let urls: Vec<_> = urls.iter().map(|url| url.trim()).filter(|url| !url.is_empty()).collect();
    // Nitro's nodes may have other schemes than Baton's.
    let is_node_url = |url: &&&str| Url::parse(url).is_ok_and(|url| url.has_host() && url.password().is_none());
    if let Some(url) = urls.iter().find(|url| !is_node_url(url)) {
        bail!("{:?} is not a node's my-url, such as http://HOST:PORT; nothing was changed", redact_url(url));
    }
    operator.set_priorities(&urls).await?;
    let status = operator.status().await.context("the list is set, but the nodes could not be read")?;
    let absent = status.nodes.iter().filter(|node| node.priority.is_some() && !node.alive && !node.wants_lock);
    let notes = absent.map(|node| format!("\nNo node is running yet whose my-url is exactly {}.", node.url));
    Ok(format!("The list is {}.{}", urls.join(","), notes.collect::<String>()))
}

async fn invalidate(operator: &mut Tool, index: Index, risky: &Risky) -> anyhow::Result<String> {
    risky.confirm(&format!("Index {index} will hold a placeholder for good."))?;
    operator.invalidate(index).await?;
    Ok(format!("Index {index} is invalidated."))
}

async fn switch_redis(operator: &mut Tool, new_url: &str, risky: &Risky) -> anyhow::Result<String> {
    if new_url.is_empty() {
        return Err(ConfigError::option("new-redis-url", "is required: write switch-redis NEW_URL").into());
    }
    check_redis_url("new-redis-url", new_url)?;
    let shown = redact_url(new_url);
    risky.confirm(&format!("Every node will leave this Redis for {shown}. Nitro nodes that lag may lose messages."))?;
    operator.switch_redis(new_url).await?;
    Ok(format!("The cluster runs on {shown}. Make that each node's redis-url before its next switch."))
}

async fn recover(operator: &mut Tool, risky: &Risky) -> anyhow::Result<String> {
    eprintln!("Watching for a few seconds, to see who is gone.");
    let mut agreed = None;
    if !risky.yes {
        let cost = agreed.insert(operator.recovery_cost().await?);
        risky.confirm(&describe(cost))?;
    }
    let cost = operator.recover_within(agreed.as_ref()).await?;
    Ok(format!("The cluster goes on from {} messages, without {}.", cost.kept, cost.without.join(", ")))
}

fn describe(RecoveryCost { without, survivors, kept, highest_known }: &RecoveryCost) -> String {
    let (without, survivors, known) = (without.join(", "), survivors.join(", "), highest_known.beyond(*kept));
    format!(
        "{survivors} will go on from {kept} messages, without {without}.\n\
         Any later message will be lost, even if it was acknowledged. Redis shows {known} of those, and may have \
         forgotten others."
    )
}

async fn set_beside_nitro(operator: &mut Tool, mode: Switch, risky: &Risky) -> anyhow::Result<String> {
    if mode == Switch::On {
        risky.confirm("Baton nodes will only follow Nitro's keys. None will lead until the mode is turned off.")?;
    }
    operator.set_beside_nitro(mode == Switch::On).await?;
    let mode = if mode == Switch::On { Mode::BesideNitro } else { operator.status().await?.mode };
    Ok(format!("The cluster is {mode}."))
}
