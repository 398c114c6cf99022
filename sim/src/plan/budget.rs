//! Limits on a run's unavailability, which apply whatever the subject promises.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::span;

/// Exceeding a limit violates the invariant `budget`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Budget {
    /// The longest allowed wait for an acknowledgement.
    #[serde(with = "span::optional", skip_serializing_if = "Option::is_none")]
    pub max_outage: Option<Duration>,
    /// The lowest allowed share of a run's submissions that is acknowledged, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_ack_ratio: Option<f64>,
}
