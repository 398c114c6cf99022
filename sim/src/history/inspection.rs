//! What Nitro's keys hold when a settled cluster is inspected.

use baton_engine::log::{Count, Index};
use serde::Serialize;

use super::{Holder, NodeSet};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Inspection {
    pub lock: Holder,
    /// `coordinator.msgCount`.
    pub count: Option<Count>,
    /// The nodes whose URL has a liveliness key.
    pub advertised: NodeSet,
    /// The first message that has a key in Redis. `None` also if some node is set not to prune.
    pub oldest_prunable: Option<Index>,
}
