use baton_engine::log::Count;

use super::*;

#[test]
fn claims_that_only_touch_do_not_overlap_but_a_nanosecond_does() {
    let mut touching = Script::new();
    touching.lead(A, 4.0).at(4.0).lead(B, 8.0).at(6.0).claim(C, 9.0).claim(B, 0.0).at(20.0);
    assert_eq!(touching.causes(), NONE);

    let mut overlapping = Script::new();
    overlapping.lead(A, 4.000_000_001).at(4.0).lead(B, 8.0).at(20.0);
    let run = overlapping.finish();
    assert_eq!(run.verdicts.violations()[0].at, time(4.0));
    assert_eq!(run.verdicts.violations()[0].cause, "lock-overwritten");
    assert_eq!(run.measures.overlap, Duration::from_nanos(1));
}

#[test]
fn a_paused_claim_counts_only_if_it_outlasts_the_pause() {
    let resuming_at = |seconds| {
        let mut script = Script::new();
        script.lead(A, 10.0).at(1.0).process(A, Process::Paused).at(2.0).lead(B, 30.0);
        script.at(seconds).process(A, Process::Resumed).at(20.0);
        script.causes()
    };
    assert_eq!(resuming_at(10.0), NONE);
    assert_eq!(resuming_at(9.0), ["single-chosen/lock-overwritten"]);
}

#[test]
fn a_crash_ends_a_claim() {
    let mut script = Script::new();
    script
        .lead(A, 60.0)
        .at(1.0)
        .process(A, Process::Crashed)
        .lead(B, 60.0)
        .at(2.0)
        .process(A, Process::Started)
        .at(3.0);
    assert_eq!(script.causes(), NONE);
}

#[test]
fn samples_fail_only_on_an_overlap_that_they_prove() {
    let judge = |samples: &[(NodeId, f64, f64)]| {
        let mut script = Script::new();
        for &(node, asked, answered) in samples {
            script.at(answered).say(Event::Sampled { node, asked: time(asked), chosen: true });
        }
        script.at(9.0);
        script.causes()
    };
    // The last answer of a was slow, and may date from before b took over.
    assert_eq!(judge(&[(A, 1.0, 1.1), (B, 2.1, 2.2), (B, 2.3, 2.4), (A, 2.0, 2.5)]), NONE);
    assert_eq!(
        judge(&[(A, 1.0, 1.1), (B, 2.1, 2.2), (B, 2.3, 2.4), (A, 2.4, 2.5)]),
        ["single-chosen/lock-never-passed"]
    );
}

#[test]
fn a_fork_after_redis_forgets_loses_the_acknowledged_messages() {
    let mut script = Script::new();
    script.lead(B, 5.0).commit(0, &[B]).commit(1, &[B]).at(6.0).say(Event::Reloaded { server: REDIS });
    script.lead(A, 9.0).commit(0, &[A]).commit(1, &[A]);
    let run = script.finish();
    let causes: Vec<_> = run.verdicts.violations().iter().map(|violation| violation.cause.as_str()).collect();
    assert_eq!(causes, ["replaced-after-redis-loss", "fork-after-redis-loss"]);
    assert_eq!(run.measures.lost, 2);
}

#[test]
fn an_acknowledgement_at_another_messages_index_is_a_loss() {
    let mut script = Script::new();
    let [one, other] = [script.submit(A), script.submit(A)];
    script.store(A, 0, Origin::Submission(one)).answer(other, Outcome::Accepted(Index(0)));
    assert_eq!(script.causes(), ["no-lost-message/replaced-on-steady-redis"]);

    let mut wild = Script::new();
    let id = wild.submit(A);
    wild.answer(id, Outcome::Accepted(Index(u64::MAX)));
    assert_eq!(wild.causes(), ["no-lost-message/index-out-of-reach"]);
}

#[test]
fn what_a_disk_lost_is_no_fork_but_may_be_a_loss() {
    let mut script = Script::new();
    script.lead(A, 60.0).commit(0, &[A]).say(Event::Truncated { node: A, count: Count(0) }).commit(0, &[A, B, C]);
    assert_eq!(script.causes(), ["no-lost-message/replaced-on-steady-redis"]);

    let mut gone = Script::new();
    gone.lead(A, 60.0)
        .commit(0, &[A])
        .say(Event::Truncated { node: A, count: Count(0) })
        .at(1.0)
        .say(Event::Healed)
        .at(20.0);
    assert_eq!(gone.causes(), ["no-lost-message/in-no-log"]);
}

#[test]
fn only_the_holder_may_write_a_new_message_but_anyone_a_copy() {
    let mut copy = Script::new();
    copy.lead(A, 5.0).commit(0, &[A, B]).write(A, Change::Count(Some(Count(1)))).write(B, Change::Message(Index(0)));
    assert_eq!(copy.causes(), NONE);

    let mut projection = Script::new();
    projection.lead(A, 5.0).commit(0, &[A, B]).write(A, Change::Count(Some(Count(0))));
    projection.write(B, Change::Message(Index(0)));
    assert_eq!(projection.causes(), ["single-writer/lock-held-by-another"]);

    let mut intruder = Script::new();
    intruder.lead(A, 5.0).write(B, Change::Message(Index(0)));
    assert_eq!(intruder.causes(), ["single-writer/lock-held-by-another"]);

    let mut late = Script::new();
    late.lead(A, 5.0).at(5.0).write(A, Change::Message(Index(0)));
    assert_eq!(late.causes(), ["single-writer/lock-not-held"]);
}

#[test]
fn a_message_must_be_submitted_unrefused_and_single() {
    let judge = |write: fn(&mut Script, SubmissionId) -> &mut Script| {
        let mut script = Script::new();
        let id = script.submit(A);
        write(&mut script, id);
        script.causes()
    };
    assert_eq!(judge(|s, id| s.answer(id, Outcome::Unknown).store(A, 0, Origin::Submission(id))), NONE);
    let revived = ["only-submitted/refused-but-sequenced"];
    assert_eq!(judge(|s, id| s.answer(id, REFUSED).store(A, 0, Origin::Submission(id))), revived);
    assert_eq!(judge(|s, id| s.store(A, 0, Origin::Submission(id)).answer(id, REFUSED)), revived);
    assert_eq!(
        judge(|s, id| s.store(A, 0, Origin::Submission(id)).store(A, 1, Origin::Submission(id))),
        ["only-submitted/sequenced-twice"]
    );
    assert_eq!(judge(|s, _| s.store(A, 0, Origin::Unknown)), ["only-submitted/never-submitted"]);
    assert_eq!(judge(|s, _| s.store(A, 0, Origin::Placeholder)), ["only-submitted/not-invalidated"]);
    assert_eq!(judge(|s, _| s.write(A, Change::Invalidated(Index(0))).store(A, 0, Origin::Placeholder)), NONE);
}

#[test]
fn delayed_messages_come_once_each_in_order() {
    let judge = |numbers: &[u32]| {
        let mut script = Script::new();
        script.lead(A, 60.0).say(Event::Delayed { count: 2 });
        for (index, &number) in (0..).zip(numbers) {
            [A, B, C].into_iter().for_each(|node| _ = script.store(node, index, Origin::Delayed(number)));
        }
        script.say(Event::Healed).at(20.0);
        script.causes()
    };
    assert_eq!(judge(&[0, 1]), NONE);
    assert_eq!(judge(&[0, 0, 1]), ["delayed-order/repeated"]);
    assert_eq!(judge(&[1]), ["delayed-order/skipped"]);
    assert_eq!(judge(&[0, 1, 2]), ["delayed-order/not-yet-sent"]);
    assert_eq!(judge(&[0]), ["delayed-order/never-sequenced"]);
}

#[test]
fn pruning_stays_within_what_is_final_and_counted() {
    let judge = |changes: &[Change]| {
        let mut script = Script::new();
        script.say(Event::Finalized { count: Count(5) }).write(A, Change::Count(Some(Count(4)))).at(1.0);
        changes.iter().for_each(|&change| _ = script.write(A, change));
        script.causes()
    };
    let finalized = |count| Change::FinalizedCount(Some(Count(count)));
    assert_eq!(judge(&[finalized(5), Change::Count(Some(Count(5))), Change::MessageDeleted(Index(4))]), NONE);
    assert_eq!(judge(&[Change::MessageDeleted(Index(5))]), ["safe-pruning/deleted-before-final"]);
    assert_eq!(judge(&[finalized(3), finalized(2)]), ["safe-pruning/finalized-lowered"]);
    assert_eq!(judge(&[finalized(5)]), ["safe-pruning/finalized-past-count"]);
}

#[test]
fn without_a_parent_chain_a_majority_makes_a_message_final() {
    let pruning_after = |nodes: &[NodeId]| {
        let mut script = Script::with(Finality::Majority, Keep::Nothing);
        script.lead(A, 60.0).commit(0, nodes).write(A, Change::MessageDeleted(Index(0)));
        script.causes()
    };
    assert_eq!(pruning_after(&[A, C]), NONE);
    assert_eq!(pruning_after(&[A]), ["safe-pruning/deleted-before-final"]);
}

#[test]
fn pruning_on_real_nodes_is_judged_by_what_their_logs_may_have_held() {
    let pruning = |index, stored_late: bool| {
        let mut script = Script::with(Finality::Majority, Keep::Nothing);
        script.say(Event::ReadThrough { node: C, asked: time(0.0) }).lead(A, 60.0).at(1.0);
        script.commit(0, &[A]).write(A, Change::Count(Some(Count(1)))).process(C, Process::Crashed);
        script.commit(1, &[A]).write(A, Change::Count(Some(Count(2)))).write(A, Change::MessageDeleted(Index(index)));
        for number in (0..2).filter(|_| stored_late) {
            script.at(2.0).store(B, number.into(), Origin::Submission(SubmissionId(number)));
        }
        for node in [A, B] {
            script.at(3.0).say(Event::ReadThrough { node, asked: time(2.5) });
        }
        script.causes()
    };
    assert_eq!(pruning(0, false), NONE);
    assert_eq!(pruning(1, true), NONE);
    assert_eq!(pruning(1, false), ["safe-pruning/deleted-before-final"]);
}

#[test]
fn panics_are_grouped_without_their_numbers() {
    let mut script = Script::new();
    script.say(Event::Panicked { node: Some(A), message: "index 17 out of range for slice of length 3".into() });
    script.say(Event::Livelocked { node: None });
    assert_eq!(script.causes(), ["no-panic/index-out-of-range-for-slice", "no-livelock/time-stands-still"]);
}
