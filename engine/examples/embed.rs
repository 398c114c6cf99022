//! A service with the coordinator inside it: it sequences each line of its input, and prints every message of the
//! log as it arrives, whichever node sequenced it.
//!
//! ```sh
//! baton-node priorities set http://127.0.0.1:8547 --redis-url redis://127.0.0.1:6379
//! cargo run -p baton-engine --example embed -- redis://127.0.0.1:6379 http://127.0.0.1:8547 ./data
//! ```

use anyhow::bail;
use baton_engine::config::Config;
use baton_engine::host::{Host, HostError};
use baton_engine::log::Count;
use baton_engine::server::{DiskHost, Node, Router, Settings};
use baton_engine::subject::Subject;
use baton_engine::wire::message;
use tokio::runtime::Handle;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Ok([_, redis_url, my_url, data_dir]) = <[String; 4]>::try_from(Vec::from_iter(std::env::args())) else {
        bail!("usage: embed REDIS_URL MY_URL DATA_DIR");
    };
    let config = Config { redis_url, my_url, ..Config::default() };
    let host = DiskHost::open(data_dir.as_ref())?;
    let node = Node::new(Settings { config, ..Settings::default() }, host.clone()).await?;
    tokio::spawn(execute(host.clone()));

    let (coordinator, runtime) = (node.subject().clone(), Handle::current());
    let input = tokio::task::spawn_blocking(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            eprintln!("{:?}", runtime.block_on(coordinator.submit(line.into())));
        }
    });
    node.serve(Router::new(), async { drop(input.await) }).await;
    host.close().await;
    Ok(())
}

async fn execute(host: impl Host) -> Result<(), HostError> {
    let mut done = Count(0);
    loop {
        host.grown_past(done).await;
        // A log that was taken over from Nitro starts at the first message that Redis held.
        done = done.max(host.get_first_index().preceding());
        for entry in host.read(done.next_index(), 1_000).await? {
            println!("{done}: {}", String::from_utf8_lossy(&message::payload(&entry.json).unwrap_or_default()));
            done = done + 1;
        }
    }
}
