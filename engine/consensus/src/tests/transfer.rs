//! Leadership transfer.

use super::from_millis;
use super::simulation::Simulation;
use crate::{Config, NodeId, RequestError};

fn request_transfer(simulation: &mut Simulation, target: u64) -> Result<(), RequestError> {
    simulation.update_node(0, |node, now| node.transfer_leadership(now, NodeId(target))).unwrap()
}

#[test]
fn transfer_bypasses_refusals_and_keeps_pending_entries() {
    for member_count in [2, 3] {
        let mut simulation = Simulation::start_cluster(Config::default(), member_count, member_count);
        let position = simulation.try_propose(0).unwrap();
        request_transfer(&mut simulation, 1).unwrap();
        assert_eq!(simulation.try_propose(0), None);
        simulation.wait_until(from_millis(50), |simulation| simulation.find_chosen() == Some(1));
        assert!(simulation.is_committed(position));
        assert_eq!(simulation.lease_overlap, None);
    }
}

#[test]
fn transfer_to_lagging_member_expires_without_losing_lease() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
    simulation.stop_member(1);
    simulation.commit_entry(0);
    request_transfer(&mut simulation, 1).unwrap();
    assert!(!simulation.run_until(from_millis(1_700), |simulation| simulation.find_chosen() != Some(0)));
    simulation.commit_entry(0);
}

#[test]
fn leader_is_chosen_only_in_new_term_after_timeout_now() {
    for member_count in [2, 3] {
        let mut simulation = Simulation::start_cluster(Config::default(), member_count, member_count);
        let term = simulation.get_node(0).get_term();
        simulation.stop_member(1);
        request_transfer(&mut simulation, 1).unwrap();
        assert_eq!(simulation.find_chosen(), None);
        simulation.wait_until(from_millis(4_000), |simulation| simulation.find_chosen() == Some(0));
        assert!(simulation.get_node(0).get_term() > term);
    }
}

#[test]
fn transfer_target_must_be_another_voter() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
    for id in [0, 7] {
        let expected = RequestError::InvalidTransferTarget { target: NodeId(id) };
        assert_eq!(request_transfer(&mut simulation, id), Err(expected));
    }
}
