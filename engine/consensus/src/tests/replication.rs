//! Asynchronous persistence, flow control and compaction.

use super::from_millis;
use super::simulation::Simulation;
use crate::Config;

#[test]
fn followers_commit_while_leader_syncs() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
    simulation.members[0].sync_time = from_millis(60_000);
    let position = simulation.commit_entry(0);
    assert!(simulation.members[0].disk.entries.iter().all(|entry| entry.position != position));
}

#[test]
fn flow_control_limits_unsynced_entries() {
    let entry_limit = Config { max_in_flight_entries: 10, max_batch_entries: 3, ..Config::default() };
    let byte_limit = Config { max_in_flight_bytes: 10 * size_of::<u32>(), ..Config::default() };
    for config in [entry_limit, byte_limit] {
        let mut simulation = Simulation::start_cluster(config, 3, 3);
        let start = simulation.get_node(2).get_last_position().index;
        simulation.members[2].sync_time = from_millis(2_000);
        (0..50).for_each(|_| _ = simulation.commit_entry(0));
        assert_eq!(simulation.get_node(2).get_last_position().index, start + 10);
        simulation.members[2].sync_time = from_millis(2);
        simulation.wait_until(from_millis(3_000), |simulation| simulation.get_node(2).get_commit_index() == start + 50);
    }
}

#[test]
fn member_behind_base_catches_up_in_bulk() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
    simulation.stop_member(2);
    simulation.commit_entry(0);
    let base = simulation.commit_entry(0);
    simulation.compact_log(0);
    simulation.run_for(from_millis(100));
    assert_eq!((simulation.members[0].disk.base.position, simulation.members[0].disk.entries.len()), (base, 0));

    simulation.restart_member(2);
    simulation.stop_member(1);
    let position = simulation.commit_entry(0);
    assert!(simulation.catch_up_count > 0);
    simulation.restart_member(2);
    assert_eq!(simulation.members[2].disk.base.position, base);
    assert_eq!(simulation.get_node(2).get_last_position(), position);
}
