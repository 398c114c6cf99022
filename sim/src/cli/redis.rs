//! `baton redis`.

use std::time::SystemTime;

use anyhow::Context;
use clap::Args;
use tokio::net::TcpListener;

use super::print;
use crate::campaign::Outcome;
use crate::redis::{Server, serve};

/// Serve the simulator's model of Redis on a real port, in memory and with no password
#[derive(Args)]
#[command(after_help = "Example:\n  baton redis --listen 127.0.0.1:6379")]
pub(super) struct Redis {
    /// Port 0 takes any that is free
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:6379")]
    listen: String,
}

impl Redis {
    pub fn execute(self) -> anyhow::Result<Outcome> {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let listener = TcpListener::bind(&self.listen).await;
            let listener =
                listener.with_context(|| format!("--listen: cannot listen on {} (write HOST:PORT)", self.listen))?;
            print(&format!("Listening on redis://{}\n", listener.local_addr()?))?;
            // A restarted server must have a new identity, as a real one has.
            serve(listener, Server::new(SystemTime::UNIX_EPOCH.elapsed()?.as_nanos() as u64)).await;
            Ok(Outcome::Passed)
        })
    }
}
