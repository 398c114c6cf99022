//! `baton-node run` around the model of Nitro's coordinator, for comparing against it and running beside it.

use std::sync::Arc;

use baton_engine::config::Config;
use baton_engine::server::cli::{RunArgs, stop_signal};
use baton_engine::server::{DiskHost, Node, Router};
use baton_engine::signing::Signer;
use baton_sim::nitro::{self, Version};
use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    Run {
        /// Behave as Nitro did in October 2024
        #[arg(long)]
        of_2024: bool,
        #[command(flatten)]
        args: RunArgs,
    },
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Command::Run { of_2024, args } = Command::parse();
    let version = if of_2024 { Version::Of2024 } else { Version::Of2026 };
    let settings = args.prepare()?;
    let signer = Signer::as_nitro_does(&settings.config.signer, settings.ecdsa_key.clone())?;
    let (host, stop) = (DiskHost::open(&args.data_dir)?, stop_signal()?);
    let start = |env, host, peers, config: Arc<Config>, _| nitro::start(env, host, peers, config, signer, version);
    Node::with_subject(settings, host.clone(), start).await?.serve(Router::new(), stop).await;
    host.close().await;
    Ok(())
}
