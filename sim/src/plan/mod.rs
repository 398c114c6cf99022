//! Everything that one run needs, spelled out, so that it can be shrunk, edited and saved as a scenario.
//!
//! Only latencies, the arrival of submissions and [`Target::Any`] are left to the seed. Times count from the start of
//! the run, on the simulator's true clock.

mod action;
mod between;
mod budget;
mod load;
pub mod span;
mod sql;
mod step;
mod target;

use std::time::Duration;

use baton_engine::config::{Config, ConfigError, Options};
use serde::{Deserialize, Serialize};

pub use self::action::{
    Action, ActionKind, Assumption, Clock, DataDirectory, Direction, Eviction, Keep, KeyClass, RedisError,
};
pub use self::between::Between;
pub use self::budget::Budget;
pub use self::load::{Bursts, IdleSpells, Load, ParentChain};
pub use self::span::Shift;
pub use self::sql::{SqlLoad, SqlPlan};
pub use self::step::{Event, EventKind, Phase, Side, Step};
pub use self::target::Target;

/// Coordinator options by Nitro's dotted names under `node.seq-coordinator`, such as `lockout-duration`. It never
/// holds a URL, key or address: the simulator supplies its own.
pub type Settings = Options;

/// One run.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub seed: u64,
    /// When every fault heals. The cluster must then settle.
    pub duration: Duration,
    /// The subject of every node that names none.
    pub subject: String,
    /// The listed ones are on the first priority list in this order, best first.
    pub nodes: Vec<Node>,
    pub config: Settings,
    pub signing: Signing,
    /// One way, on every link.
    pub latency: Between<Duration>,
    /// How long a disk takes to sync.
    pub disk_sync: Between<Duration>,
    pub store: Store,
    /// How long a stored message takes to execute.
    pub execution: Duration,
    /// Whether nodes also get messages from each other's broadcast.
    pub feed: bool,
    pub parent_chain: ParentChain,
    pub load: Load,
    pub sql: Option<SqlPlan>,
    pub budget: Budget,
    /// Steps that are due at the same moment happen in this order.
    pub steps: Vec<Step>,
}

impl Default for Plan {
    /// Three of our nodes under a light load for a minute, with no faults.
    fn default() -> Self {
        Self {
            seed: 0,
            duration: Duration::from_secs(60),
            subject: "baton".to_owned(),
            nodes: ["a", "b", "c"].map(Node::listed).into(),
            config: Settings::new(),
            signing: Signing::default(),
            latency: Between { min: Duration::from_millis(1), max: Duration::from_millis(5) },
            disk_sync: Between { min: Duration::from_micros(100), max: Duration::from_millis(1) },
            store: Store::default(),
            execution: Duration::ZERO,
            feed: false,
            parent_chain: ParentChain::default(),
            load: Load::default(),
            sql: None,
            budget: Budget::default(),
            steps: Vec::new(),
        }
    }
}

impl Plan {
    /// The largest `lag` by which a step takes a disk back.
    pub fn find_max_disk_rollback(&self) -> Duration {
        let lags = self.steps.iter().filter_map(|step| match step.action {
            Action::DiskLoss { lag, .. } => Some(lag),
            Action::RestoreDisk { lag, .. } => lag,
            _ => None,
        });
        lags.max().unwrap_or_default()
    }

    /// The position in [`Plan::nodes`] of the node with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.name == name)
    }

    /// A node's options. The simulator adds its URLs and keys.
    pub fn config(&self, node: &Node) -> Result<Config, ConfigError> {
        Config::from_layers([&self.config, &node.config])
    }

    /// The subject that a node starts with.
    pub fn subject_of<'a>(&'a self, node: &'a Node) -> &'a str {
        node.subject.as_deref().unwrap_or(&self.subject)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub role: Role,
    pub subject: Option<String>,
    /// Wins over [`Plan::config`].
    pub config: Settings,
    /// Wins over [`Plan::signing`].
    pub signing: Option<Signing>,
}

impl Node {
    /// On a priority list, a name that starts like this stands for a URL at which nothing runs.
    pub const ABSENT: &str = "absent";

    /// The name of a node that was given none: `a` to `z`, then `a2` and so on.
    pub fn name_at(place: usize) -> String {
        let letter = char::from(b'a' + (place % 26) as u8);
        if place < 26 { letter.to_string() } else { format!("{letter}{}", place / 26 + 1) }
    }

    pub fn new(name: &str, role: Role) -> Self {
        Self { name: name.to_owned(), role, subject: None, config: Settings::new(), signing: None }
    }

    pub fn listed(name: &str) -> Self {
        Self::new(name, Role::Listed)
    }
}

/// Every node runs from the start, whatever its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// On the first priority list.
    Listed,
    /// Has a URL, but is off the list until a step adds it.
    Spare,
    /// Has no URL, so it can never lead.
    FollowOnly,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signing {
    Unsigned,
    #[default]
    Hmac,
    Ecdsa,
}

/// What holds a node's log and saved state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Store {
    /// An in-memory model of a disk.
    #[default]
    Model,
    /// The store of `baton-node`, on a simulated file.
    Real,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
