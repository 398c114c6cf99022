//! Puts what subjects log through `tracing` into the history, where it gets a simulated time and a host.

use std::io;

use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::SubscriberExt;

use super::state::unless_finished;
use crate::history::{Keep, Target};

/// Takes one whole line at a time.
struct Remarks;

impl io::Write for Remarks {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        unless_finished(|world| {
            let host = world.watchdog.current.map_or(Target::Cluster, |node| world.host_of(node));
            world.remark(host, || String::from_utf8_lossy(line).trim().to_owned());
        });
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn capture(keep: Keep, run: impl FnOnce()) {
    if keep < Keep::Everything {
        return run();
    }
    let lines = tracing_subscriber::fmt::layer().without_time().with_ansi(false).with_target(false);
    let not_the_backend = filter_fn(|metadata| !metadata.target().starts_with("turmoil"));
    let subscriber = tracing_subscriber::registry().with(not_the_backend).with(lines.with_writer(|| Remarks));
    tracing::subscriber::with_default(subscriber, run);
}
