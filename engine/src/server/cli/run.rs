//! `baton-node run`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::pin::pin;

use anyhow::Context;
use clap::Args;
use futures::future::{FutureExt, select};
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use super::sources::Sources;
use crate::config::read_text;
use crate::server::{DiskHost, Node, Router, Settings, SqlService};
use crate::signing::EcdsaKey;

pub(super) const MORE_HELP: &str = "\
Flags override the config file, and variables such as NITRO_NODE_SEQ__COORDINATOR_MY__URL override both.
--help lists all of Nitro's options.

Example:
  baton-node run --data-dir a --config nitro.json --node.seq-coordinator.my-url=http://127.0.0.1:8541";

#[derive(Args)]
pub struct RunArgs {
    /// Where the log is kept. It is this node's identity too: never copy or restore it
    #[arg(long, value_name = "DIR")]
    pub data_dir: PathBuf,
    /// HOST:PORT, a bare port for loopback, or :PORT for every interface [default: my-url's port, on loopback]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// A file with a private key as 64 hex digits, for signing with ECDSA
    #[arg(long, value_name = "FILE")]
    ecdsa_key_file: Option<PathBuf>,
    /// Serve nothing below /sql. Otherwise SQL starts at its first request, and keeps its files in DIR/sql
    #[arg(long)]
    no_sql: bool,
    /// off, error, warn, info, debug or trace
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    #[command(flatten)]
    sources: Sources<true>,
}

impl RunArgs {
    /// Readies this process for being a node, and checks the settings before anything is created.
    pub fn prepare(&self) -> anyhow::Result<Settings> {
        let logs = tracing_subscriber::fmt().with_max_level(self.log_level).with_target(false);
        logs.with_writer(io::stderr).with_ansi(io::stderr().is_terminal()).log_internal_errors(false).init();
        let files = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: files, maximum: files }).ok();
        // With a handler, a limit on file size is a failed write, as a full disk is, and not the end of the process.
        drop(signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?);

        let ecdsa_key = self.ecdsa_key_file.as_deref().map(read_ecdsa_key).transpose()?;
        let mut settings = Settings { config: self.sources.load()?, listen: self.listen.clone(), ecdsa_key };
        settings.resolve()?;
        Ok(settings)
    }
}

pub(super) async fn run(args: RunArgs) -> anyhow::Result<()> {
    let settings = args.prepare()?;
    let host = DiskHost::open(&args.data_dir)?;
    let stop = stop_signal()?;
    let node = Node::new(settings, host.clone()).await?;
    if args.no_sql {
        node.serve(Router::new(), stop).await;
    } else {
        let sql = SqlService::new(&node, args.data_dir.join("sql"));
        node.serve(sql.routes(), stop.then(|()| sql.shutdown())).await;
    }
    host.close().await;
    tracing::info!("stopped");
    Ok(())
}

pub(super) fn read_ecdsa_key(path: &Path) -> anyhow::Result<EcdsaKey> {
    // The path is not quoted, in case the key itself was given.
    let text = read_text(path).context("--ecdsa-key-file must name a file that can be read")?;
    EcdsaKey::from_hex(text.trim()).with_context(|| path.display().to_string())
}

/// Ends at the first SIGTERM or SIGINT. The second ends the process.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut next = async move || _ = select(pin!(terminate.recv()), pin!(interrupt.recv())).await;
    Ok(async move {
        next().await;
        tracing::info!("stopping, after a handoff if this node leads; a second signal stops it at once");
        tokio::spawn(async move {
            next().await;
            std::process::exit(1);
        });
    })
}
