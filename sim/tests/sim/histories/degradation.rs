//! Degraded service violates `progress`, each form beside the history that just avoids it.

use super::*;

/// A leads for a minute, and of every four submissions at B `failed_count` get `outcome`.
fn serve_partly(failed_count: u32, outcome: Outcome, prepare: impl FnOnce(&mut Script)) -> Vec<String> {
    let (mut script, mut index) = (Script::new(), 0..);
    prepare(script.lead(A, 90.0));
    for second in 1..=60 {
        script.at(second.into());
        for _ in 0..failed_count {
            let id = script.submit(B);
            script.answer(id, outcome);
        }
        (failed_count..4).for_each(|_| _ = script.commit(index.next().unwrap(), &[A, B, C]));
    }
    script.causes()
}

#[test]
fn a_leader_that_fails_much_of_the_load_violates_progress() {
    assert_eq!(serve_partly(2, REFUSED, |_| ()), ["progress/leader-refuses-load"]);
    assert_eq!(serve_partly(2, Outcome::Unknown, |_| ()), ["progress/leader-refuses-load"]);
    assert_eq!(serve_partly(0, REFUSED, |_| ()), NONE);
    assert_eq!(serve_partly(2, REFUSED, |script| _ = script.health(B, false, NodeSet::ALL)), NONE);
}

#[test]
fn busy_is_the_right_answer_only_to_an_overload() {
    let (busy, backlog) = (Outcome::Refused(Refusal::Busy), Duration::from_secs(1));
    assert_eq!(serve_partly(2, busy, |_| ()), ["progress/leader-refuses-load"]);
    assert_eq!(
        serve_partly(2, busy, |script| _ =
            script.say(Event::ExecutionBacklog { node: A, backlog, executed: Count(0) })),
        NONE
    );
}

#[test]
fn a_leader_that_does_not_execute_must_make_way_if_another_node_can() {
    let list_causes = |unhealthy: &[NodeId], seconds: [f64; 2]| {
        let mut script = Script::new();
        script.lead(A, 90.0).commit(0, &[A, B]);
        unhealthy.iter().fold(&mut script, |script, &node| script.health(node, false, NodeSet::ALL));
        for second in seconds {
            let backlog = Duration::from_secs(60);
            script.at(second).say(Event::ExecutionBacklog { node: A, backlog, executed: Count(0) });
        }
        script.causes()
    };
    assert_eq!(list_causes(&[A], [1.0, 10.0]), ["progress/leader-not-executing"]);
    assert_eq!(list_causes(&[A], [1.0, 9.0]), NONE);
    assert_eq!(list_causes(&[A], [9.0, 10.0]), NONE, "the backlog has lasted less than a quarter of the bound");
    assert_eq!(list_causes(&[A, B], [1.0, 10.0]), NONE, "c has executed less than a");
}

#[test]
fn leadership_that_keeps_changing_violates_progress() {
    let list_causes = |last_second: u8| {
        let mut script = Script::new();
        for second in 1..=last_second {
            script.at(second.into()).lead(NodeId(second % 2), f64::from(second) + 0.5);
        }
        script.causes()
    };
    assert_eq!(list_causes(11), NONE);
    assert_eq!(list_causes(12), ["progress/leader-keeps-changing"]);
}
