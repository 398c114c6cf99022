//! Every node and every Redis key at one moment.

use std::fmt;

use baton_engine::log::Count;
use baton_engine::subject::Status;
use serde::Serialize;

use super::state::World;
use crate::history::{NodeId, ServerId, Time};

/// How much of a value is shown to people.
const SHOWN_BYTES: usize = 96;
/// Of more numbered keys than this, only the first and the last are shown.
const SHOWN_SERIES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Snapshot {
    pub at: Time,
    pub nodes: Vec<NodeSnapshot>,
    pub servers: Vec<ServerSnapshot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NodeSnapshot {
    pub name: String,
    pub subject: &'static str,
    /// `running`, `paused`, `stopping` or `down`.
    pub process: &'static str,
    /// When its claim runs out, if it is chosen.
    pub chosen_until: Option<Time>,
    pub stored: Count,
    /// How far its wall clock is ahead of true time.
    pub wall_error_micros: i64,
    /// What it says about itself, if it is up.
    pub status: Option<Status>,
    /// The coordinator's own saved state, with escapes for bytes that are not plain text.
    pub saved_state: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ServerSnapshot {
    pub name: String,
    pub up: bool,
    /// Whether it is the primary that the cluster should be using.
    pub in_use: bool,
    /// In order of name, with numbers in order of size.
    pub keys: Vec<KeySnapshot>,
}

/// Bytes that are not plain text are escaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct KeySnapshot {
    pub key: String,
    pub value: String,
    pub expires_in_millis: Option<i64>,
}

impl Snapshot {
    pub(super) fn of(world: &World, statuses: Vec<Option<Status>>) -> Self {
        let started = world.node_ids().zip(statuses).filter(|&(node, _)| world.node(node).lives > 0);
        Self {
            at: world.now(),
            nodes: started.map(|(node, status)| NodeSnapshot::of(world, node, status)).collect(),
            servers: world.redis.ids().map(|server| ServerSnapshot::of(world, server)).collect(),
        }
    }
}

impl NodeSnapshot {
    fn of(world: &World, id: NodeId, status: Option<Status>) -> Self {
        let node = world.node(id);
        Self {
            name: world.history.cast().name(id).to_owned(),
            subject: node.subject.profile.name,
            process: match &node.process {
                None => "down",
                Some(process) if process.paused => "paused",
                Some(process) if process.stopping => "stopping",
                Some(_) => "running",
            },
            chosen_until: node
                .process
                .as_ref()
                .map(|process| process.chosen_until)
                .filter(|&until| world.now() < until),
            stored: node.disk.count(),
            wall_error_micros: node.clocks.wall_error(world.now()),
            status,
            saved_state: node.disk.state().map(|state| escaped(&state)),
        }
    }
}

impl ServerSnapshot {
    fn of(world: &World, id: ServerId) -> Self {
        let host = world.redis.host(id);
        let now = host.clocks.wall(world.now()).unix_millis();
        let keys = host.server.keys().map(|stored| KeySnapshot {
            key: escaped(stored.key),
            value: escaped(stored.value),
            expires_in_millis: stored.expires.map(|expires| expires.unix_millis() - now),
        });
        let mut keys: Vec<_> = keys.filter(|key| key.expires_in_millis.is_none_or(|left| left >= 0)).collect();
        keys.sort_by_cached_key(|stored| (stored.stem().to_owned(), stored.key.len(), stored.key.clone()));
        let name = world.history.cast().server_name(id).to_owned();
        Self { name, up: host.up, in_use: id == world.redis.primary(), keys }
    }
}

pub(super) fn escaped(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string().replace("\\\"", "\"")
}

/// Escaped text, cut to fit a line.
pub(super) fn shortened(text: &str) -> String {
    text.get(..SHOWN_BYTES)
        .filter(|start| *start != text)
        .map_or_else(|| text.to_owned(), |start| format!("{start}..."))
}

impl fmt::Display for Snapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "At {}:", self.at)?;
        self.nodes.iter().try_for_each(|node| node.fmt(out))?;
        self.servers.iter().try_for_each(|server| server.fmt(out))
    }
}

impl fmt::Display for NodeSnapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({}) is {} and stores {} messages", self.name, self.subject, self.process, self.stored)?;
        self.chosen_until.map_or(Ok(()), |until| write!(out, ", chosen until {until}"))?;
        if self.wall_error_micros != 0 {
            write!(out, ", with its wall clock off by {:+.3}s", self.wall_error_micros as f64 / 1e6)?;
        }
        writeln!(out)?;
        if let Some(status) = &self.status {
            writeln!(out, "  status {}", serde_json::to_string(status).map_err(|_| fmt::Error)?)?;
        }
        self.saved_state.as_ref().map_or(Ok(()), |state| writeln!(out, "  saved {state}"))
    }
}

impl fmt::Display for ServerSnapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (state, used) = (if self.up { "up" } else { "down" }, if self.in_use { "in use" } else { "not in use" });
        writeln!(out, "{} is {state} and {used}, with {} keys", self.name, self.keys.len())?;
        for series in self.keys.chunk_by(|one, next| one.stem() == next.stem()) {
            match series {
                [first, between @ .., last] if series.len() > SHOWN_SERIES => {
                    writeln!(out, "{first}  ({} more like these, which --json shows)", between.len())?;
                    last.fmt(out)?;
                }
                _ => series.iter().try_for_each(|key| key.fmt(out))?,
            }
        }
        Ok(())
    }
}

impl KeySnapshot {
    /// The key without the number that it ends in.
    fn stem(&self) -> &str {
        self.key.trim_end_matches(|letter: char| letter.is_ascii_digit())
    }
}

impl fmt::Display for KeySnapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "  {} = {}", self.key, shortened(&self.value))?;
        self.expires_in_millis.map_or(Ok(()), |left| write!(out, " (expires in {:.3}s)", left as f64 / 1e3))?;
        writeln!(out)
    }
}
