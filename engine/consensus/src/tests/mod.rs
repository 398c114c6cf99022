//! The tests are inside the crate, because only there can they disable a safety rule.

mod election;
mod lease;
mod membership;
#[path = "../../examples/model_check/model/mod.rs"]
mod model;
mod model_check;
mod node;
mod replication;
mod simulation;
mod transfer;
mod witness;

use std::collections::BTreeSet;
use std::time::Duration;

use crate::NodeId;

const fn from_millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn collect_ids(ids: impl IntoIterator<Item = usize>) -> BTreeSet<NodeId> {
    ids.into_iter().map(|id| NodeId(id as u64)).collect()
}
