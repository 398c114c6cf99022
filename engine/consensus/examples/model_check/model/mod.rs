//! A stateright model of a cluster of real [`Node`](baton_consensus::Node)s.
//!
//! Deliveries, witness transactions and disk syncs wait in one FIFO queue. A fault departs from that order, and a
//! timeout, request or fault can occur between any two steps. The search is exhaustive within [`Bounds`].
//!
//! The clock stands still and all durations are zero, so no refusal ever blocks a vote. That allows more elections
//! than any real timing does, and says nothing about leases.

mod action;
mod cluster;
mod properties;
mod report;
mod scenarios;
pub mod witness_store;

use std::collections::BTreeSet;

use baton_consensus::{Config, NodeId, Payload};
use stateright::{Model, Property};

use self::action::Action;
use self::cluster::Cluster;
use self::properties::Goal;
pub use self::scenarios::build_scenarios;

/// A payload that is unique within one execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

impl Payload for Value {
    fn get_byte_count(&self) -> usize {
        size_of::<Self>()
    }
}

/// How often each kind of action can occur in one execution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// Delayed or lost tasks, repeated messages, restarts, changes of the isolated member and losses of the witness.
    pub fault_count: u8,
    pub timeout_count: u8,
    pub heartbeat_count: u8,
    pub proposal_count: u8,
    pub transfer_count: u8,
    pub compaction_count: u8,
    pub change_count: u8,
}

/// One step of the script that produces a scenario's initial state.
#[derive(Clone, Copy, Debug)]
enum SetupStep {
    Apply(Action),
    RunUntilLeader(usize),
    RunUntilIdle,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: &'static str,
    pub config: Config,
    pub bounds: Bounds,
    /// The members with lower ids found the cluster, and the others start as learners.
    founder_count: usize,
    member_count: usize,
    has_witness: bool,
    setup: Vec<SetupStep>,
    /// The voters that [`Action::ChangeMembership`] requests.
    target_voters: BTreeSet<NodeId>,
    goals: Vec<Goal>,
}

impl Model for Scenario {
    type State = Cluster;
    type Action = Action;

    fn init_states(&self) -> Vec<Cluster> {
        vec![self.build_initial_state()]
    }

    fn actions(&self, cluster: &Cluster, actions: &mut Vec<Action>) {
        cluster.list_actions(self, actions);
    }

    fn next_state(&self, cluster: &Cluster, action: Action) -> Option<Cluster> {
        let mut next = cluster.clone();
        if let Some(count) = action.get_budget(&mut next.budget) {
            *count -= 1;
        }
        next.apply_action(self, action).then_some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        properties::build_properties(&self.goals)
    }
}
