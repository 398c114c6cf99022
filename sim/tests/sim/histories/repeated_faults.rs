//! Repeated faults hide no violation of `progress`, and the time that they cost a correct subject is not counted.

use std::ops::RangeInclusive;

use super::*;

const STALL: [&str; 1] = ["progress/lock-not-taken"];
const RELOAD: Event = Event::Reloaded { server: REDIS };

/// Three voters with a progress bound of 15 s. A has led since second 0, and it is second 20.
fn create_cluster(lease_end: f64) -> Script {
    let mut script = Script::configure(Keep::Nothing, |cast| {
        (cast.progress_rule, cast.progress_bound) = (ProgressRule::Majority, Duration::from_secs(15));
    });
    script.lead(A, lease_end).commit(0, &[A, B, C]).at(20.0).commit(1, &[A, B, C]);
    script
}

impl Script {
    fn inject_fault(&mut self, kind: &'static str, node: NodeId) -> &mut Self {
        let fault = Fault { kind, target: Target::Node(node), phase: None, about: kind.into() };
        self.say(Event::FaultBegan { id: FaultId(0), fault: fault.into() })
    }

    fn crash_node(&mut self, node: NodeId) -> &mut Self {
        self.inject_fault("crash", node).process(node, Process::Crashed)
    }

    fn restart_node(&mut self, node: NodeId) -> &mut Self {
        self.process(node, Process::Started).health(node, true, NodeSet::ALL)
    }

    /// Calls `step` at each of `seconds`, with the number of seconds since the first.
    fn run_seconds(&mut self, seconds: RangeInclusive<u32>, mut step: impl FnMut(&mut Self, u32)) -> &mut Self {
        seconds.clone().for_each(|second| step(self.at(second.into()), second - seconds.start()));
        self
    }

    fn commit_next(&mut self, leader: NodeId) -> &mut Self {
        let index = self.history.facts().logs.longest().0;
        let followers = [A, B, C].into_iter().filter(|&node| node != leader);
        let nodes: Vec<_> = [leader].into_iter().chain(followers).collect();
        self.commit(index, &nodes)
    }
}

/// C is down, nobody leads, and B refuses a submission each second for two minutes. `step` injects the faults.
fn create_stall(mut step: impl FnMut(&mut Script, u32)) -> Script {
    let mut script = create_cluster(21.0);
    script.crash_node(C).run_seconds(21..=140, |script, second| {
        step(script, second);
        script.refuse(B);
    });
    script
}

#[test]
fn repeated_resets_of_a_required_follower_hide_no_stall() {
    for period in [1, 2, 4] {
        let script = create_stall(|script, second| {
            if second % period == 0 {
                script.inject_fault("reset", B);
            }
        });
        assert_eq!(script.causes(), STALL, "period {period}");
    }
}

#[test]
fn repeated_major_disruptions_hide_no_stall() {
    let disruptions: [fn(&mut Script) -> &mut Script; 5] = [
        |script| script.say(RELOAD),
        |script| script.set_list(&[A, B, C]),
        |script| script.inject_fault("lose-reply", A),
        |script| script.crash_node(A).restart_node(A),
        |script| script.say(Event::RedisHealth { well: false }).say(Event::RedisHealth { well: true }),
    ];
    for (index, disrupt) in disruptions.into_iter().enumerate() {
        let script = create_stall(|script, second| {
            if second % 6 == 0 {
                disrupt(script);
            }
        });
        assert_eq!(script.causes(), STALL, "disruption {index}");
    }
}

#[test]
fn faults_on_a_redundant_follower_hide_no_stall_at_any_frequency() {
    let mut script = create_cluster(21.0);
    script.run_seconds(21..=45, |script, _| _ = script.inject_fault("lose-reply", C).refuse(B));
    assert_eq!(script.causes(), STALL);
}

#[test]
fn faults_on_both_followers_are_not_ignored() {
    let mut script = create_cluster(21.0);
    script.run_seconds(21..=60, |script, second| {
        script.inject_fault("lose-reply", [B, C][second as usize % 2]).refuse(B);
    });
    assert_eq!(script.causes(), NONE);
}

#[test]
fn a_stall_under_overlapping_allowances_is_reported_as_unchecked() {
    let verdicts = create_stall(|script, _| _ = script.say(RELOAD)).finish().verdicts;
    assert_eq!(verdicts.violations(), []);
    let reasons: Vec<_> = verdicts.suspensions().iter().map(|suspension| &*suspension.reason).collect();
    assert_eq!(reasons, ["faults recurred too often to require an acknowledgement"]);
}

#[test]
fn the_first_disruption_from_each_source_restarts_the_timer() {
    let list_causes = |last_second| {
        let mut script = create_cluster(21.0);
        script.refusals(B, 21..=35).say(RELOAD).refusals(B, 36..=49).set_list(&[A, B, C]);
        script.refusals(B, 50..=last_second);
        script.causes()
    };
    assert_eq!(list_causes(63), NONE);
    assert_eq!(list_causes(64), STALL);
}

#[test]
fn no_time_accumulates_while_progress_is_not_required() {
    let script = create_stall(|script, second| match second % 40 {
        0 => _ = script.say(Event::RedisHealth { well: false }),
        30 => _ = script.say(RELOAD),
        35 => _ = script.say(Event::RedisHealth { well: true }),
        _ => {}
    });
    let verdicts = script.finish().verdicts;
    assert_eq!((verdicts.violations(), verdicts.suspensions()), (&[][..], &[][..]));
}

/// Every 14 s a node is elected. It acknowledges nothing, and crashes after `term_seconds`.
fn crash_each_leader(term_seconds: u32) -> Vec<String> {
    let mut script = create_cluster(21.0);
    script.run_seconds(21..=300, |script, second| {
        let leader = [A, B][(second / 14) as usize % 2];
        if second % 14 == 0 {
            script.lead(leader, f64::from(21 + second + term_seconds));
        } else if second % 14 == term_seconds {
            script.crash_node(leader).restart_node(leader);
        }
        script.refuse(C);
    });
    script.causes()
}

#[test]
fn each_crash_of_a_new_leader_restarts_the_timer() {
    assert_eq!(crash_each_leader(1), NONE);
}

#[test]
fn repeated_crashes_do_not_excuse_leaders_that_had_time_to_acknowledge() {
    assert_eq!(crash_each_leader(12), ["progress/chosen-but-failing"]);
}

#[test]
fn repeated_lost_replies_hide_no_leader_that_does_not_execute() {
    for period in [1, 10] {
        let mut script = create_cluster(500.0);
        script.say(Event::Health { node: A, well: false, can_vote: true, reaches: NodeSet::ALL });
        script.run_seconds(21..=60, |script, second| {
            if second % period == 0 {
                // The lease lapses, and the same node is elected again.
                script.inject_fault("lose-reply", A).claim(A, 0.0).lead(A, 500.0);
            }
            let backlog = Duration::from_hours(1);
            script.commit_next(A).say(Event::ExecutionBacklog { node: A, backlog, executed: Count(2) });
        });
        assert_eq!(script.causes(), ["progress/leader-not-executing"], "period {period}");
    }
}

/// A has a slow disk, and there is no majority while C is down, for 2 s of every 8 s. `is_refused` takes the second
/// of that cycle.
fn serve_during_follower_crashes(is_refused: fn(u32) -> bool) -> Vec<String> {
    let mut script = create_cluster(500.0);
    script.health(A, false, NodeSet::ALL).run_seconds(21..=140, |script, second| {
        match second % 8 {
            0 => _ = script.crash_node(C),
            2 => _ = script.restart_node(C),
            _ => {}
        }
        if is_refused(second % 8) {
            script.refuse(A);
        }
        script.commit_next(A);
    });
    script.causes()
}

#[test]
fn repeated_loss_of_the_majority_hides_no_leader_that_refuses_load() {
    assert_eq!(serve_during_follower_crashes(|_| true), ["progress/leader-refuses-load"]);
}

#[test]
fn a_disruption_explains_no_failure_of_a_submission_that_was_already_slow() {
    let (mut script, mut pending) = (create_cluster(500.0), Vec::new());
    script.run_seconds(21..=140, |script, second| {
        match second % 8 {
            0 => _ = script.say(RELOAD).lead(A, 500.0),
            1 => pending.drain(..).for_each(|id| _ = script.answer(id, Outcome::Unknown)),
            4..=6 => pending.extend([script.submit(A), script.submit(A)]),
            _ => {}
        }
        script.commit_next(A);
    });
    assert_eq!(script.causes(), ["progress/leader-refuses-load"]);
}

#[test]
fn failures_during_the_recovery_allowance_are_not_counted() {
    assert_eq!(serve_during_follower_crashes(|second| second <= 5), NONE);
}

#[test]
fn an_acceptable_window_gives_an_unhealthy_leader_no_new_bound() {
    let mut script = create_cluster(500.0);
    script.health(A, false, NodeSet::ALL).run_seconds(21..=300, |script, second| match second % 40 {
        0 => _ = script.say(RELOAD).lead(A, 500.0),
        1..=14 => _ = script.refuse(A),
        _ => _ = script.commit_next(A),
    });
    assert_eq!(script.causes(), ["progress/leader-refuses-load"]);
}

#[test]
fn a_disruption_after_correct_service_gets_a_whole_bound_again() {
    let mut script = create_cluster(500.0);
    script.run_seconds(21..=300, |script, second| match second % 40 {
        0 => _ = script.say(RELOAD).lead(A, 500.0),
        1..=14 => _ = script.refuse(A),
        _ => _ = script.commit_next(A),
    });
    assert_eq!(script.causes(), NONE);
}

/// A new term begins every 3 s, and `node` is reset every 4 s.
fn change_leader_during_resets(node: NodeId) -> Vec<String> {
    let mut script = create_cluster(21.0);
    script.run_seconds(21..=80, |script, second| {
        if second % 4 == 0 {
            script.inject_fault("reset", node);
        }
        if second % 3 == 0 {
            script.lead(A, f64::from(22 + second));
        }
    });
    script.causes()
}

#[test]
fn resets_explain_new_terms_only_if_the_cluster_depends_on_the_node() {
    assert_eq!(change_leader_during_resets(C), ["progress/leader-keeps-changing"]);
    assert_eq!(change_leader_during_resets(A), NONE);
}
