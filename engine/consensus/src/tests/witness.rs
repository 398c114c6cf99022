//! Two members with the witness.

use super::from_millis;
use super::model::witness_store::WitnessStore;
use super::simulation::Simulation;
use crate::{Config, Event, NodeId};

/// Each way in which the witness becomes void.
const VOIDING_FAULTS: [fn(&mut WitnessStore); 3] =
    [|store| store.state = None, |store| store.server_id += 1, |store| drop(store.entries.pop_last())];

fn get_witness_id(simulation: &Simulation, index: usize) -> Option<NodeId> {
    simulation.get_node(index).get_membership().voters.witness
}

#[test]
fn survivor_is_chosen_within_two_seconds() {
    let mut simulation = Simulation::start_cluster(Config::default(), 2, 2);
    simulation.update_node(1, |node, now| node.handle_event(now, Event::SetPriority { rank: 0 }));
    simulation.stop_member(0);
    simulation.wait_until(from_millis(2_000), |simulation| simulation.find_chosen() == Some(1));
    simulation.commit_entry(1);
}

#[test]
fn survivor_copies_missing_entries_from_witness() {
    let mut simulation = Simulation::start_cluster(Config { max_batch_entries: 3, ..Config::default() }, 2, 2);
    simulation.stop_member(1);
    let positions: Vec<_> = (0..10).map(|_| simulation.commit_entry(0)).collect();
    simulation.compact_log(0);
    simulation.run_for(from_millis(1_000));
    assert_eq!(simulation.witness.entries.len(), positions.len());

    simulation.stop_member(0);
    simulation.restart_member(1);
    simulation.wait_until(from_millis(3_000), |simulation| simulation.find_chosen() == Some(1));
    let stored: Vec<_> = simulation.get_node(1).iter_entries().map(|entry| entry.position).collect();
    assert!(positions.iter().all(|position| stored.contains(position)));

    simulation.restart_member(0);
    simulation.wait_until(from_millis(1_000), |simulation| simulation.witness.entries.is_empty());
    assert_eq!(simulation.members[0].disk.entries.last(), simulation.members[1].disk.entries.last());
}

#[test]
fn witness_refuses_candidate_while_leader_sends_heartbeats() {
    let mut simulation = Simulation::start_cluster(Config::default(), 2, 2);
    simulation.blocked_links.extend([(0, 1), (1, 0)]);
    assert!(!simulation.run_until(from_millis(20_000), |simulation| simulation.find_chosen() != Some(0)));
    simulation.commit_entry(0);
}

#[test]
fn void_witness_has_no_vote_until_both_members_replace_it() {
    for inject_fault in VOIDING_FAULTS {
        let mut simulation = Simulation::start_cluster(Config::default(), 2, 2);
        let old_id = get_witness_id(&simulation, 0);
        simulation.stop_member(1);
        simulation.commit_entry(0);
        inject_fault(&mut simulation.witness);
        simulation.run_for(from_millis(1_300));
        for index in [1, 0] {
            simulation.stop_member(1 - index);
            simulation.restart_member(index);
            assert!(!simulation.run_until(from_millis(10_000), |simulation| simulation.find_chosen().is_some()));
        }

        simulation.restart_member(1);
        simulation.run_for(from_millis(3_000));
        assert_ne!(get_witness_id(&simulation, 1), old_id);
        simulation.stop_member(0);
        simulation.wait_until(from_millis(3_000), |simulation| simulation.find_chosen() == Some(1));
    }
}

#[test]
fn leader_detects_rollback_under_same_server_id() {
    let mut simulation = Simulation::start_cluster(Config::default(), 2, 2);
    let (old_id, snapshot) = (get_witness_id(&simulation, 0), simulation.witness.clone());
    simulation.commit_entry(0);
    simulation.run_for(from_millis(50));
    simulation.witness = snapshot;
    simulation.wait_until(from_millis(500), |simulation| get_witness_id(simulation, 1) != old_id);
}
