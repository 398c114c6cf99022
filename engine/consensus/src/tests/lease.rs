//! Seeded runs with clock errors and random faults: never two leases at once, and progress after healing.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::simulation::Simulation;
use super::{collect_ids, from_millis};
use crate::config::SafetyRule;
use crate::{Config, NodeId};

const SEEDS: Range<u64> = 0..1_000;
const FAULT_COUNT: usize = 40;

fn run_faults(seed: u64, disabled_rule: Option<SafetyRule>) -> Simulation {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    // Without election delays, a candidate campaigns as early as the refusals allow.
    let delay = from_millis(rng.random_range(0..2) * 100);
    let config = Config {
        priority_delay: delay,
        max_election_jitter: from_millis(20) + delay,
        max_batch_entries: rng.random_range(1..4),
        max_in_flight_entries: rng.random_range(2..10),
        disabled_rule,
        ..Config::default()
    };
    let member_count = rng.random_range(2..=5);
    let mut simulation = Simulation::new(config, rng.random_range(2..=member_count), member_count);
    for index in 0..member_count {
        simulation.members[index].clock_percent = [90, 110, rng.random_range(90..=110)][rng.random_range(0..3)];
        simulation.restart_member(index);
    }
    // Proposals make the log of a disconnected member too short to win, which would hide a missing refusal.
    let has_proposals = rng.random_bool(0.6);
    for _ in 0..FAULT_COUNT {
        let max_millis = [10, 500, 3_000][rng.random_range(0..3)];
        simulation.run_for(from_millis(rng.random_range(0..max_millis)));
        inject_fault(&mut simulation, rng);
        for index in (0..member_count).filter(|_| has_proposals) {
            simulation.try_propose(index);
        }
    }
    simulation
}

fn inject_fault(simulation: &mut Simulation, rng: &mut ChaCha8Rng) {
    let (now, member_count) = (simulation.now, simulation.members.len());
    let index = rng.random_range(0..member_count);
    let leader = simulation.find_chosen().unwrap_or(index);
    let target = if rng.random_bool(0.5) { leader } else { index };
    match rng.random_range(0..17) {
        0 => simulation.members[target].paused_until = now + from_millis(rng.random_range(0..4_000)),
        1 | 2 => simulation.restart_member(index),
        3 => simulation.stop_member(target),
        4 => simulation.blocked_links.extend([(leader, index), (index, leader)]),
        5 => simulation.blocked_links.extend((0..member_count).map(|to| (target, to))),
        6 => simulation.members[target].latency = from_millis(rng.random_range(0..1_000)),
        7 => simulation.members[target].sync_time = from_millis(rng.random_range(0..3_000)),
        8 => simulation.stalled_until = now + from_millis(rng.random_range(0..3_000)),
        9 => drop(simulation.update_node(leader, |node, now| node.transfer_leadership(now, NodeId(index as u64)))),
        10 => {
            let (voters, learners): (BTreeSet<_>, _) =
                collect_ids(0..member_count).into_iter().partition(|_| rng.random_bool(0.7));
            simulation.update_node(leader, |node, _| node.change_membership(voters, learners));
        }
        11 => simulation.compact_log(target),
        12 => simulation.witness.server_id += 1,
        // The voters that support the lease restart while a disconnected member campaigns.
        13 => {
            simulation.blocked_links.insert((leader, index));
            simulation.run_for(from_millis(rng.random_range(1_000..3_000)));
            let supporters = (0..member_count).filter(|other| ![leader, index].contains(other));
            supporters.for_each(|other| simulation.restart_member(other));
        }
        _ => heal_faults(simulation),
    }
}

fn heal_faults(simulation: &mut Simulation) {
    simulation.blocked_links.clear();
    for index in 0..simulation.members.len() {
        let member = &mut simulation.members[index];
        (member.latency, member.sync_time) = (from_millis(1), from_millis(2));
        if member.node.is_none() {
            simulation.restart_member(index);
        }
    }
}

/// Returns whether a chosen leader exists, and every voter has committed its whole log.
fn has_converged(simulation: &Simulation) -> bool {
    let Some(leader) = simulation.find_chosen().map(|index| simulation.get_node(index)) else { return false };
    let mut voters = leader.get_membership().voters.members.iter().map(|id| simulation.get_node(id.0 as usize));
    voters.all(|node| node.get_commit_index() == leader.get_last_position().index)
}

#[test]
fn leases_never_overlap_and_cluster_converges_after_healing() {
    let mut leader_term_count = 0;
    for seed in SEEDS {
        let mut simulation = run_faults(seed, None);
        heal_faults(&mut simulation);
        simulation.run_for(Duration::from_secs(4));
        assert!(simulation.run_until(Duration::from_secs(15), has_converged), "seed {seed} did not converge");
        assert_eq!(simulation.lease_overlap, None, "seed {seed}");
        let terms: BTreeSet<_> = simulation.committed.values().map(|entry| entry.position.term).collect();
        leader_term_count += terms.len() - 1;
    }
    println!("{leader_term_count} leaders committed");
    assert!(leader_term_count > 3 * SEEDS.count(), "only {leader_term_count} leaders committed");
}

#[test]
fn simulation_detects_each_missing_lease_rule() {
    for rule in [
        SafetyRule::LeaseClockMargin,
        SafetyRule::RefusalAfterRestart,
        SafetyRule::LeaseRevocationOnTransfer,
        SafetyRule::WitnessHeartbeatWait,
    ] {
        let seed = SEEDS.clone().find(|seed| run_faults(*seed, Some(rule)).lease_overlap.is_some());
        println!("{rule:?}: seed {seed:?}");
        assert!(seed.is_some(), "no leases overlap without {rule:?}");
    }
}
