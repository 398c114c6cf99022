//! What clients and the parent chain send.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Between, span};

/// Client submissions. Each goes to a running node that is drawn at random.
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    /// Submissions a second, sent whether or not earlier ones have been answered. May be zero.
    pub rate: f64,
    /// How many further clients each always have a submission waiting: they send the next on getting an answer.
    pub waiting: u32,
    /// Payload bytes. The simulator may round up to fit a submission's id.
    pub size: Between<u32>,
    pub bursts: Option<Bursts>,
    pub idle: Option<IdleSpells>,
}

impl Default for Load {
    fn default() -> Self {
        Self { rate: 4.0, waiting: 0, size: Between::exactly(32), bursts: None, idle: None }
    }
}

/// `count` extra submissions at once, at each multiple of `every`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bursts {
    #[serde(with = "span")]
    pub every: Duration,
    pub count: u32,
}

/// Clients send nothing during the last `lasts` of each period of `every`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IdleSpells {
    #[serde(with = "span")]
    pub every: Duration,
    #[serde(rename = "for", with = "span")]
    pub lasts: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParentChain {
    /// Delayed messages a second. May be zero.
    pub delayed_rate: f64,
    /// How long after being stored a message is posted and final. Every node can then get it from the chain.
    pub finality: Duration,
}

impl Default for ParentChain {
    fn default() -> Self {
        Self { delayed_rate: 0.0, finality: Duration::from_secs(15 * 60) }
    }
}
