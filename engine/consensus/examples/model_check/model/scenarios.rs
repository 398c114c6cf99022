//! The clusters and bounds that are checked. Each initial state results from a script of real transitions.

use std::collections::BTreeSet;
use std::time::Duration;

use baton_consensus::{Config, NodeId, RoleKind};

use super::SetupStep::{Apply, RunUntilIdle, RunUntilLeader};
use super::action::Action::{ElectionTimeout, Isolate, Propose, Restart, RunNext};
use super::cluster::Cluster;
use super::properties::Goal;
use super::{Bounds, Scenario, SetupStep};

const MAX_SETUP_TASK_COUNT: usize = 1_000;
const ELECTION_SETUP: [SetupStep; 2] = [Apply(ElectionTimeout(0)), RunUntilIdle];

/// Returns the scenarios at the bounds of the quick check.
pub fn build_scenarios() -> Vec<Scenario> {
    let bounds = Bounds { fault_count: 1, timeout_count: 1, ..Bounds::default() };
    let build_scenario = |name, founder_count, member_count| Scenario {
        name,
        config: build_config(2),
        bounds,
        founder_count,
        member_count,
        has_witness: founder_count == 2,
        setup: ELECTION_SETUP.to_vec(),
        target_voters: BTreeSet::new(),
        goals: vec![Goal::LeaderChange],
    };
    let build_change = |name, founder_count, member_count, target: &[u64]| Scenario {
        bounds: Bounds { change_count: 1, ..bounds },
        target_voters: target.iter().copied().map(NodeId).collect(),
        goals: vec![Goal::LeaderChange, Goal::MembershipChange],
        ..build_scenario(name, founder_count, member_count)
    };
    vec![
        Scenario {
            bounds: Bounds { timeout_count: 2, ..bounds },
            setup: Vec::new(),
            ..build_scenario("three-members-first-election", 3, 3)
        },
        Scenario {
            bounds: Bounds { fault_count: 2, proposal_count: 1, ..bounds },
            goals: vec![Goal::PayloadCommit, Goal::LeaderChange],
            ..build_scenario("three-members-failover", 3, 3)
        },
        // Members 0 and 2 each hold an uncommitted no-op at index 2, as in figure 8 of the Raft paper.
        Scenario {
            config: build_config(1),
            bounds: Bounds { timeout_count: 2, ..bounds },
            setup: [0, 2]
                .into_iter()
                .flat_map(|index| {
                    let election = [Apply(ElectionTimeout(index)), RunUntilLeader(index)];
                    election.into_iter().chain([Apply(Isolate(Some(index))), RunUntilIdle, Apply(Restart(index))])
                })
                .collect(),
            ..build_scenario("three-members-divergent-logs", 3, 3)
        },
        Scenario { bounds: Bounds { transfer_count: 1, ..bounds }, ..build_scenario("three-members-transfer", 3, 3) },
        Scenario {
            bounds: Bounds { compaction_count: 1, heartbeat_count: 1, ..bounds },
            setup: build_lagging_setup(2),
            goals: vec![Goal::LeaderChange, Goal::CatchUp],
            ..build_scenario("three-members-compaction", 3, 3)
        },
        Scenario {
            bounds: Bounds { timeout_count: 2, ..bounds },
            setup: Vec::new(),
            ..build_scenario("witness-first-election", 2, 2)
        },
        Scenario {
            bounds: Bounds { fault_count: 2, proposal_count: 1, ..bounds },
            goals: vec![Goal::PayloadCommit, Goal::WitnessFailover, Goal::WitnessReplacement],
            ..build_scenario("witness-failover", 2, 2)
        },
        Scenario {
            bounds: Bounds { timeout_count: 2, ..bounds },
            setup: build_lagging_setup(1),
            goals: vec![Goal::WitnessFailover],
            ..build_scenario("witness-lagging-member", 2, 2)
        },
        Scenario {
            bounds: Bounds { compaction_count: 1, heartbeat_count: 1, ..bounds },
            setup: build_lagging_setup(1),
            goals: vec![Goal::WitnessFailover, Goal::CatchUp],
            ..build_scenario("witness-compaction", 2, 2)
        },
        build_change("change-two-to-three", 2, 3, &[0, 1, 2]),
        build_change("change-replace-one-of-two", 2, 3, &[0, 2]),
        build_change("change-three-to-one", 3, 3, &[0]),
        Scenario { has_witness: true, ..build_change("change-three-to-two", 3, 3, &[0, 1]) },
        build_change("change-replace-leader", 3, 4, &[1, 2, 3]),
    ]
}

/// Member 0 leads and has committed an entry that member `index` lacks.
fn build_lagging_setup(index: usize) -> Vec<SetupStep> {
    let steps = [Apply(Isolate(Some(index))), Apply(Propose(0)), RunUntilIdle, Apply(Isolate(None))];
    ELECTION_SETUP.into_iter().chain(steps).collect()
}

fn build_config(max_in_flight_entries: usize) -> Config {
    Config {
        heartbeat_interval: Duration::ZERO,
        min_election_timeout: Duration::ZERO,
        max_election_timeout: Duration::ZERO,
        priority_delay: Duration::ZERO,
        max_election_jitter: Duration::ZERO,
        max_batch_entries: 1,
        max_in_flight_entries,
        ..Config::default()
    }
}

impl Scenario {
    pub(super) fn build_initial_state(&self) -> Cluster {
        let mut cluster = Cluster::new(self);
        for step in &self.setup {
            match *step {
                Apply(action) => assert!(cluster.apply_action(self, action), "setup action {action:?} was rejected"),
                RunUntilIdle => self.run_until(&mut cluster, |cluster| cluster.queue.is_empty()),
                RunUntilLeader(index) => {
                    self.run_until(&mut cluster, |cluster| cluster.members[index].node.get_role() == RoleKind::Leader);
                }
            }
        }
        if self.member_count > self.founder_count {
            let get_ids = |range: std::ops::Range<usize>| range.map(|index| NodeId(index as u64)).collect();
            let (voters, learners) = (get_ids(0..self.founder_count), get_ids(self.founder_count..self.member_count));
            let result = cluster.update_node(self, 0, |node| node.change_membership(voters, learners));
            result.expect("member 0 leads after the setup");
            self.run_until(&mut cluster, |cluster| cluster.queue.is_empty());
        }
        cluster
    }

    fn run_until(&self, cluster: &mut Cluster, condition: impl Fn(&Cluster) -> bool) {
        let is_reached = (0..MAX_SETUP_TASK_COUNT).any(|_| condition(cluster) || !cluster.apply_action(self, RunNext));
        assert!(is_reached && condition(cluster), "the setup of {} did not reach its condition", self.name);
    }
}
