//! The caller's part of a witness transaction, on a server in memory.

use std::collections::BTreeMap;

use baton_consensus::{Entry, LogIndex, NodeId, ServerId, WitnessInput, WitnessRequest, WitnessResponse};
use baton_consensus::{WitnessState, apply_witness_request};

use super::Value;

const FIRST_WITNESS_ID: u64 = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct WitnessStore {
    pub state: Option<WitnessState>,
    pub entries: BTreeMap<LogIndex, Entry<Value>>,
    pub server_id: u128,
    /// Stands in for the random source of ids.
    pub created_count: u64,
}

impl WitnessStore {
    pub fn run_transaction(&mut self, request: WitnessRequest<Value>) -> WitnessResponse<Value> {
        let ranges = self.state.iter().map(|state| state.get_read_range(&request));
        let input = WitnessInput {
            entries: ranges.flat_map(|range| self.entries.range(range)).map(|(_, entry)| entry.clone()).collect(),
            entry_count: self.entries.len(),
            state: self.state.take(),
            server_id: ServerId(self.server_id),
            fresh_id: NodeId(FIRST_WITNESS_ID + self.created_count),
        };
        let output = apply_witness_request(input, request);
        let retained = output.state.get_retained_range();
        self.entries.retain(|index, _| !output.is_replaced && retained.contains(index));
        self.entries.extend(output.entries.into_iter().map(|entry| (entry.position.index, entry)));
        self.created_count += u64::from(output.is_replaced);
        self.state = Some(output.state);
        output.response
    }
}
