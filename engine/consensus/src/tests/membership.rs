//! Learners and joint consensus.

use super::simulation::Simulation;
use super::{collect_ids, from_millis};
use crate::{Config, NodeId, RequestError, RoleKind};

fn request_change(simulation: &mut Simulation, voters: &[usize], learners: &[usize]) -> Result<(), RequestError> {
    let (voters, learners) = (collect_ids(voters.iter().copied()), collect_ids(learners.iter().copied()));
    simulation.update_node(0, |node, _| node.change_membership(voters, learners).map(drop)).unwrap()
}

#[test]
fn learner_is_promoted_only_after_catching_up() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 4);
    simulation.stop_member(3);
    request_change(&mut simulation, &[0, 1, 2], &[3]).unwrap();
    simulation.commit_entry(0);
    let expected = RequestError::LearnerNotReady { id: NodeId(3) };
    assert_eq!(request_change(&mut simulation, &[0, 1, 3], &[]), Err(expected));

    simulation.restart_member(3);
    simulation.run_for(from_millis(200));
    request_change(&mut simulation, &[0, 1, 3], &[]).unwrap();
    assert_eq!(request_change(&mut simulation, &[0], &[]), Err(RequestError::MembershipChangeInProgress));
    simulation.run_for(from_millis(200));
    assert_eq!(simulation.get_node(3).get_membership().outgoing, None);

    simulation.stop_member(1);
    simulation.stop_member(2);
    simulation.commit_entry(0);
}

#[test]
fn learner_neither_counts_nor_campaigns() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 4);
    request_change(&mut simulation, &[0, 1, 2], &[3]).unwrap();
    simulation.commit_entry(0);
    simulation.stop_member(1);
    simulation.stop_member(2);
    let position = simulation.try_propose(0).unwrap();
    simulation.run_for(from_millis(10_000));
    assert_eq!(simulation.get_node(3).get_last_position(), position);
    assert!(!simulation.is_committed(position));
    assert_eq!(simulation.get_node(3).get_role(), RoleKind::Follower);
}

#[test]
fn removed_leader_transfers_leadership() {
    let mut simulation = Simulation::start_cluster(Config::default(), 4, 4);
    request_change(&mut simulation, &[1, 2, 3], &[]).unwrap();
    simulation.wait_until(from_millis(100), |simulation| simulation.find_chosen().is_some_and(|index| index != 0));
    let chosen = simulation.find_chosen();
    assert!(!simulation.run_until(from_millis(10_000), |simulation| simulation.find_chosen() != chosen));
    assert_eq!(simulation.get_node(0).get_role(), RoleKind::Follower);
}

#[test]
fn invalid_memberships_are_rejected() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
    assert_eq!(request_change(&mut simulation, &[], &[0]), Err(RequestError::NoVoters));
    assert_eq!(request_change(&mut simulation, &[0, 1], &[1]), Err(RequestError::ConflictingRoles { id: NodeId(1) }));
}
