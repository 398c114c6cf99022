//! When the majority rule requires progress.

use baton_sim::check::OutageCause;

use super::*;

/// A booted cluster of `voters` under the majority rule, at second 20.
fn create_cluster(voters: &[NodeId]) -> Script {
    let mut script = Script::configure(Keep::Nothing, |cast| cast.progress_rule = ProgressRule::Majority);
    script.set_list(voters).lead(A, 90.0).commit(0, &[A, B, C]).at(20.0).commit(1, &[A, B, C]);
    script
}

impl Script {
    fn crash(&mut self, node: NodeId) -> &mut Self {
        self.process(node, Process::Crashed)
    }

    fn get_candidates(&self) -> Result<Vec<NodeId>, OutageCause> {
        self.history.facts().availability.candidates.map(|nodes| nodes.iter().collect())
    }
}

const RELOAD: Event = Event::Reloaded { server: REDIS };

#[test]
fn a_majority_must_serve_whatever_redis_has_lost() {
    let mut script = create_cluster(&[A, B, C]);
    assert_eq!(script.crash(C).say(RELOAD).get_candidates(), Ok(vec![A, B]));
    assert_eq!(script.crash(B).get_candidates(), Err(OutageCause::NoMajority));
}

#[test]
fn a_node_that_reaches_no_majority_is_no_candidate() {
    let (mut script, others) = (create_cluster(&[A, B, C]), [B, C].into_iter().collect());
    script.health(A, true, [A].into_iter().collect()).health(B, true, others).health(C, true, others);
    assert_eq!(script.get_candidates(), Ok(vec![B, C]));
}

#[test]
fn a_node_that_cannot_execute_still_votes() {
    let mut script = create_cluster(&[A, B, C]);
    script.crash(A).say(Event::Health { node: B, well: false, can_vote: true, reaches: NodeSet::ALL });
    assert_eq!(script.get_candidates(), Ok(vec![C]));
    script.say(Event::Health { node: C, well: false, can_vote: true, reaches: NodeSet::ALL });
    assert_eq!(script.get_candidates(), Err(OutageCause::NoMemberCanLead));
}

#[test]
fn one_of_two_voters_must_serve_while_redis_is_intact() {
    let mut script = create_cluster(&[A, B]);
    assert_eq!(script.crash(A).get_candidates(), Ok(vec![B]));
    assert_eq!(script.say(RELOAD).get_candidates(), Err(OutageCause::NoMajority));
}

#[test]
fn old_voters_count_until_an_edit_has_had_a_whole_bound() {
    let crash_at = |second| {
        let mut script = create_cluster(&[A]);
        script.set_list(&[B, C]).at(second).commit(2, &[A, B, C]).crash(A).get_candidates()
    };
    assert_eq!(crash_at(29.0), Err(OutageCause::NoMajority));
    assert_eq!(crash_at(30.0), Ok(vec![B, C]));
}

#[test]
fn a_list_without_a_known_node_removes_no_voter() {
    let mut script = create_cluster(&[A, B, C]);
    script.say(Event::Listed { order: [].into(), unknown_count: 2 }).crash(A);
    assert_eq!(script.get_candidates(), Ok(vec![B, C]));
}

#[test]
fn a_first_boot_needs_every_listed_node() {
    let mut script = Script::configure(Keep::Nothing, |cast| cast.progress_rule = ProgressRule::Majority);
    assert_eq!(script.crash(C).get_candidates(), Err(OutageCause::FirstBootIncomplete));
}

#[test]
fn nitro_promises_nothing_without_a_list() {
    assert_eq!(Script::new().say(Event::ListMissing).get_candidates(), Err(OutageCause::ListMissing));
    let mut script = create_cluster(&[A, B, C]);
    assert!(script.say(Event::ListMissing).get_candidates().is_ok());
}

#[test]
fn nodes_that_follow_nitro_cannot_lead() {
    let mut script = create_cluster(&[A, B, C]);
    let mut follow =
        |nodes: &[_]| script.say(Event::BesideNitro { followers: nodes.iter().copied().collect() }).get_candidates();
    assert_eq!(follow(&[A, B]), Ok([C].into_iter().collect()));
    assert_eq!(follow(&[A, B, C]), Err(OutageCause::NoListedNode));
}
