//! Outages, their causes, and the budget.

use baton_sim::check::OutageCause;

use super::progress::after_a_crash;
use super::*;

#[test]
fn outages_are_listed_with_cause_and_faults_whether_or_not_progress_is_required() {
    let mut script = after_a_crash();
    script.refusals(B, 6..=9).lead(B, 90.0).commit(1, &[B]);
    script.at(20.0).fault("redis-stall", "Redis stalls").say(Event::RedisHealth { well: false }).refusals(B, 20..=50);
    script.say(Event::RedisHealth { well: true }).refusals(B, 51..=52).commit(2, &[B]);
    let run = script.finish();
    let outages = run.measures.outages.iter();
    let outages: Vec<_> = outages.map(|it| (it.start, it.duration.as_secs(), it.cause, it.faults.as_str())).collect();
    let expected = [
        (time(6.0), 3, OutageCause::LockNotTaken, "a crashes"),
        (time(20.0), 32, OutageCause::RedisUnavailable, "a crashes; Redis stalls"),
    ];
    assert_eq!((&outages[..], run.verdicts.violations()), (&expected[..], &[][..]));
}

#[test]
fn failures_at_a_node_that_is_cut_off_from_a_working_leader_are_no_outage() {
    let mut script = Script::new();
    script.lead(A, 90.0).commit(0, &[A, B, C]).health(C, false, NodeSet::EMPTY).refusals(C, 1..=9).commit(1, &[A, B]);
    let measures = script.finish().measures;
    assert_eq!((measures.outage, measures.refused), (Duration::ZERO, 9));
}

#[test]
fn outages_with_a_working_leader_between_them_are_not_merged() {
    let mut script = Script::new();
    script.lead(A, 900.0).commit(0, &[A, B, C]);
    for start in [1, 60] {
        script.at(start.into()).say(Event::RedisHealth { well: false }).refusals(A, start..=start + 10);
        script.say(Event::RedisHealth { well: true });
    }
    let durations: Vec<_> = script.finish().measures.outages.iter().map(|outage| outage.duration.as_secs()).collect();
    assert_eq!(durations, [10, 10]);
}

#[test]
fn budget_is_violated_even_while_progress_is_not_required() {
    let list_causes = |max_outage: Option<u64>, min_ack_ratio| {
        let budget = Budget { max_outage: max_outage.map(Duration::from_secs), min_ack_ratio };
        let mut script = Script::configure(Keep::Nothing, |cast| cast.budget = budget);
        script.lead(A, 90.0).commit(0, &[A, B, C]).say(Event::RedisHealth { well: false }).refusals(A, 1..=6);
        script.commit(1, &[A, B, C]);
        script.causes()
    };
    assert_eq!(list_causes(Some(5), Some(0.25)), NONE);
    assert_eq!(list_causes(Some(4), None), ["budget/max-outage"]);
    assert_eq!(list_causes(None, Some(0.26)), ["budget/min-ack-ratio"]);
}

#[test]
fn an_outage_counts_from_the_longest_wait_whoever_is_answered_first() {
    let mut script = after_a_crash();
    script.at(6.0).submit(B);
    script.at(9.0).lead(B, 90.0).commit(1, &[B]);
    assert_eq!(script.finish().measures.outage, Duration::from_secs(3));
}

#[test]
fn an_idle_spell_is_no_outage() {
    let mut script = after_a_crash();
    script.at(6.0).refuse(B).at(7.0).lead(B, 90.0).at(60.0).commit(1, &[B]);
    assert_eq!(script.finish().measures.outage, Duration::ZERO);
}

#[test]
fn only_a_released_lock_makes_a_handoff_gap() {
    let mut script = Script::new();
    script.lead(A, 5.0).at(1.0).commit(0, &[A, B, C]).claim(A, 0.0);
    script.write(A, Change::Lock { holder: Holder::Nobody, until: Time::NEVER });
    script.at(1.25).lead(B, 5.0).commit(1, &[B, C]).at(6.0).lead(C, 9.0).commit(2, &[C]);
    assert_eq!(script.finish().measures.handoff_gaps, [Duration::from_millis(250)]);
}
