//! Elections happen when the leader fails, and only then.

use super::from_millis;
use super::simulation::Simulation;
use crate::{Config, Event, RoleKind, Term};

const FIRST_LEADER_TERM: Term = Term(2);

#[test]
fn single_member_commits_alone() {
    Simulation::start_cluster(Config::default(), 1, 1).commit_entry(0);
}

#[test]
fn highest_priority_survivor_is_chosen_within_two_seconds() {
    for expected in [1, 2] {
        let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
        for index in [1, 2] {
            let rank = u32::from(index != expected);
            simulation.update_node(index, |node, now| node.handle_event(now, Event::SetPriority { rank }));
        }
        simulation.commit_entry(0);
        simulation.stop_member(0);
        simulation.wait_until(from_millis(2_000), |simulation| simulation.find_chosen() == Some(expected));
        simulation.commit_entry(expected);
    }
}

#[test]
fn synchronized_members_do_not_split_the_vote() {
    let config = Config { priority_delay: from_millis(0), max_election_jitter: from_millis(0), ..Config::default() };
    let mut simulation = Simulation::new(config, 2, 2);
    (0..2).for_each(|index| simulation.restart_member(index));
    simulation.wait_until(from_millis(10_000), |simulation| simulation.find_chosen().is_some());
    assert_eq!(simulation.get_node(0).get_term(), FIRST_LEADER_TERM);
}

#[test]
fn isolated_follower_does_not_raise_term() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
    simulation.blocked_links.insert((0, 2));
    simulation.run_for(from_millis(10_000));
    assert_eq!(simulation.get_node(2).get_role(), RoleKind::PreCandidate);
    simulation.blocked_links.clear();
    simulation.run_for(from_millis(500));
    assert_eq!(simulation.get_node(2).get_role(), RoleKind::Follower);
    assert_eq!((simulation.find_chosen(), simulation.get_node(0).get_term()), (Some(0), FIRST_LEADER_TERM));
}

#[test]
fn leader_that_receives_nothing_is_replaced() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
    simulation.blocked_links.extend([(1, 0), (2, 0)]);
    simulation.wait_until(from_millis(6_000), |simulation| simulation.find_chosen() == Some(1));
}

fn has_campaign(simulation: &Simulation) -> bool {
    simulation.get_node(0).get_role() != RoleKind::Leader
        || (1..simulation.members.len()).any(|index| simulation.get_node(index).get_role() != RoleKind::Follower)
}

#[test]
fn stalled_transport_causes_no_election() {
    for (member_count, stall_millis) in [(2, 5_000), (3, 5_000), (3, 60_000)] {
        let mut simulation = Simulation::start_cluster(Config::default(), member_count, member_count);
        simulation.stalled_until = simulation.now + from_millis(stall_millis);
        assert!(!simulation.run_until(from_millis(stall_millis + 5_000), has_campaign));
        assert_eq!(simulation.find_chosen(), Some(0));
    }
}

#[test]
fn slow_transport_causes_no_election_and_raises_timeout() {
    for member_count in [2, 3] {
        let mut simulation = Simulation::start_cluster(Config::default(), member_count, member_count);
        simulation.members.iter_mut().for_each(|member| member.latency = from_millis(1_000));
        assert!(!simulation.run_until(from_millis(15_000), has_campaign));
        assert!(!simulation.run_until(from_millis(30_000), |simulation| simulation.find_chosen() != Some(0)));
        assert!(simulation.members[1].disk.hard_state.election_timeout > from_millis(4_000));

        simulation.members.iter_mut().for_each(|member| member.latency = from_millis(1));
        assert!(!simulation.run_until(from_millis(140_000), |simulation| simulation.find_chosen() != Some(0)));
        assert_eq!(simulation.members[1].disk.hard_state.election_timeout, from_millis(1_500));
    }
}

#[test]
fn leader_is_elected_on_slow_transport() {
    for member_count in [2, 3] {
        let mut simulation = Simulation::new(Config::default(), member_count, member_count);
        for index in 0..member_count {
            simulation.members[index].latency = from_millis(1_000);
            simulation.restart_member(index);
        }
        simulation.wait_until(from_millis(40_000), |simulation| simulation.find_chosen().is_some());
    }
}

#[test]
fn stalled_disks_block_commits_but_not_lease() {
    let mut simulation = Simulation::start_cluster(Config::default(), 3, 3);
    simulation.members.iter_mut().for_each(|member| member.sync_time = from_millis(10_000));
    let position = simulation.try_propose(0).unwrap();
    assert!(!simulation.run_until(from_millis(9_900), |simulation| simulation.find_chosen() != Some(0)));
    assert!(!simulation.is_committed(position));
    simulation.wait_until(from_millis(200), |simulation| simulation.is_committed(position));
}
