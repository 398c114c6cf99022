//! Three nodes on the Redis model. Under the name `baton-node` this program is that one, so it is all there is to build.

use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use baton_engine::env::Environment;
use baton_engine::operator::Operator;
use baton_engine::server::{TokioEnv, cli};
use baton_sim::redis::{Server, serve};
use clap::Parser;
use futures::future::{Either, select, try_join, try_join_all};
use tokio::net::TcpListener;
use tokio::process::Command;

const NODE_PROGRAM: &str = "baton-node";
const NODES: [&str; 3] = ["a", "b", "c"];
/// Longer than a lease, so that a failover can be seen.
const RESTART_DELAY: Duration = Duration::from_secs(10);
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// Runs three nodes and the Redis model on loopback until Ctrl-C, then deletes their data
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The port of Redis, then of each node
    #[arg(long, num_args = 4, value_name = "PORT", default_values_t = [8540, 8541, 8542, 8543])]
    ports: Vec<u16>,
}

struct Demo {
    folder: PathBuf,
    redis_url: String,
    urls: Vec<String>,
}

fn main() -> ExitCode {
    if std::env::args_os().next().is_some_and(|program| Path::new(&program).ends_with(NODE_PROGRAM)) {
        return cli::main();
    }
    cli::conclude(run(Args::parse()))
}

async fn run(args: Args) -> anyhow::Result<()> {
    let stop = cli::stop_signal()?;
    let mut listeners = try_join_all(args.ports.iter().copied().map(bind)).await?;
    let addresses = listeners.iter().map(TcpListener::local_addr).collect::<Result<Vec<_>, _>>()?;
    tokio::spawn(serve(listeners.swap_remove(0), Server::new(TokioEnv::default().random())));
    drop(listeners);

    let folder = tempfile::Builder::new().prefix("baton-demo-").tempdir()?;
    std::os::unix::fs::symlink(std::env::current_exe()?, folder.path().join(NODE_PROGRAM))?;
    let demo = Demo {
        folder: folder.path().to_owned(),
        redis_url: format!("redis://{}", addresses[0]),
        urls: addresses[1..].iter().map(|address| format!("http://{address}")).collect(),
    };
    let mut operator = Operator::new(TokioEnv::default(), &demo.redis_url);
    operator.set_priorities(&demo.urls).await?;
    demo.introduce();
    let nodes = try_join_all(NODES.iter().zip(&demo.urls).map(|(name, url)| demo.keep_running(name, url)));
    match select(pin!(stop), pin!(try_join(nodes, announce_leaders(operator)))).await {
        Either::Left(_) => Ok(()),
        Either::Right((ended, _)) => ended.map(drop),
    }
}

async fn bind(port: u16) -> anyhow::Result<TcpListener> {
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address} (choose others with --ports)"))
}

impl Demo {
    fn introduce(&self) {
        let (Self { redis_url, urls, .. }, folder) = (self, self.folder.display());
        println!("Three nodes share the Redis model at {redis_url}. Their data and logs are in {folder}.");
        println!("In another terminal:\n");
        println!("  curl -d hello {}/messages", urls[1]);
        println!("  curl {}/messages/0", urls[2]);
        println!("  {folder}/{NODE_PROGRAM} status --redis-url {redis_url}");
        println!("  {folder}/{NODE_PROGRAM} handoff --redis-url {redis_url}\n");
        println!("Or kill -9 the leader, which restarts after {RESTART_DELAY:?}. Ctrl-C ends the demo.\n");
    }

    async fn keep_running(&self, name: &str, url: &str) -> anyhow::Result<()> {
        let log = self.folder.join(format!("{name}.log"));
        loop {
            let mut command = Command::new(self.folder.join(NODE_PROGRAM));
            command.args(["run", "--redis-url", &self.redis_url, "--my-url", url]);
            command.arg("--data-dir").arg(self.folder.join(name));
            // Variables would override the flags, and could send the demo to a real Redis.
            command.env_clear().stderr(File::options().create(true).append(true).open(&log)?);
            let mut node = command.kill_on_drop(true).spawn()?;
            println!("{url} is process {}", node.id().unwrap_or_default());
            let status = node.wait().await?;
            if status.code().is_some_and(|code| code != 0) {
                bail!("node {name} failed:\n{}", std::fs::read_to_string(&log)?);
            }
            println!("{url} has ended ({status})");
            tokio::time::sleep(RESTART_DELAY).await;
        }
    }
}

async fn announce_leaders(mut operator: Operator<TokioEnv>) -> anyhow::Result<()> {
    let mut announced = None;
    loop {
        if let Ok(status) = operator.status().await
            && let Some(leader) = status.leader
            && announced.as_ref() != Some(&leader)
        {
            println!("{leader} leads");
            announced = Some(leader);
        }
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
}
