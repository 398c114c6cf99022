use super::*;

/// A led until second 5, when it crashed. Everyone has its one message.
pub fn after_a_crash() -> Script {
    let mut script = Script::new();
    script.lead(A, 6.0).commit(0, &[A, B, C]).at(5.0).fault("crash", "a crashes").process(A, Process::Crashed);
    script
}

impl Script {
    /// A client is refused at `node` once a second.
    pub fn refusals(&mut self, node: NodeId, seconds: std::ops::RangeInclusive<u32>) -> &mut Self {
        seconds.fold(self, |script, second| script.at(second.into()).refuse(node))
    }
}

#[test]
fn a_stall_breaks_progress_at_the_bound_and_not_before() {
    let mut timely = after_a_crash();
    timely.refusals(B, 6..=15).at(15.5).lead(B, 60.0).commit(1, &[B]);
    let run = timely.finish();
    assert_eq!((run.verdicts.violations(), run.verdicts.exercised(Invariant::Progress)), (&[][..], 1));
    assert_eq!((run.measures.outage, run.measures.refused), (Duration::from_millis(9_500), 10));

    let mut late = after_a_crash();
    late.refusals(B, 6..=16);
    assert_eq!(late.causes(), ["progress/lock-not-taken"]);
}

#[test]
fn the_clock_waits_for_redis_and_starts_again_at_each_change() {
    let until = |second| {
        let mut script = after_a_crash();
        script.say(Event::RedisHealth { well: false }).refusals(B, 6..=40);
        script.say(Event::RedisHealth { well: true }).refusals(B, 41..=second);
        script.causes()
    };
    assert_eq!(until(49), NONE);
    assert_eq!(until(50), ["progress/lock-not-taken"]);
}

#[test]
fn failures_at_a_node_without_a_path_to_the_leader_prove_nothing() {
    let mut script = after_a_crash();
    script.at(6.0).lead(B, 60.0).health(C, true, NodeSet::EMPTY).refusals(C, 7..=40);
    assert_eq!(script.causes(), NONE);
}

#[test]
fn a_broken_leader_must_make_way() {
    let mut script = Script::new();
    script.lead(A, 60.0).health(A, false, NodeSet::ALL).refusals(A, 1..=20);
    assert_eq!(script.causes(), ["progress/broken-leader-stays"]);
}

#[test]
fn nothing_is_owed_while_only_a_dead_node_has_the_whole_log() {
    let judge = |flushed: bool| {
        let mut script = Script::new();
        script.lead(A, 1.0).commit(0, &[A]).process(A, Process::Crashed);
        if flushed {
            script.say(Event::Reloaded { server: REDIS });
        }
        script.refusals(B, 2..=30);
        script.causes()
    };
    assert_eq!(judge(true), NONE);
    assert_eq!(judge(false), ["progress/lock-not-taken"]);
}

#[test]
fn a_status_that_names_a_dead_member_excuses_no_wait() {
    let mut script = after_a_crash();
    let report = Report { waiting_for: [A].into_iter().collect(), member: true, ..Report::default() };
    script.say(Event::Reloaded { server: REDIS }).report(B, report).refusals(B, 6..=30);
    assert_eq!(script.causes(), ["progress/lock-not-taken"]);
}

#[test]
fn a_flapping_follower_does_not_restart_the_timer() {
    let mut script = after_a_crash();
    for second in 6..=20 {
        script.at(second.into()).health(C, second % 2 == 1, NodeSet::ALL).refuse(B);
    }
    assert_eq!(script.causes(), ["progress/lock-not-taken"]);
}

#[test]
fn a_subject_that_never_answers_violates_progress_before_healing() {
    let mut script = after_a_crash();
    (6..=27).for_each(|second| _ = script.at(second.into()).submit(B));
    assert_eq!(script.causes(), ["progress/lock-not-taken"]);
}

#[test]
fn a_node_that_still_copies_or_executes_is_not_blamed() {
    let list_causes = |last_activity: Option<Event>| {
        let mut script = Script::new();
        script.say(Event::Healed).lead(B, 60.0).commit(0, &[B, C]).commit(1, &[B, C]).at(15.0);
        last_activity.into_iter().for_each(|event| _ = script.say(event));
        script.at(20.0);
        script.causes()
    };
    let origin = Origin::Submission(SubmissionId(0));
    let message = Message { hash: Message::hash_of(origin.to_string().as_bytes()), origin };
    assert_eq!(list_causes(None), ["progress/log-stuck-on-steady-redis"]);
    assert_eq!(list_causes(Some(Event::Stored { node: A, index: Index(0), message })), NONE);
    assert_eq!(
        list_causes(Some(Event::ExecutionBacklog { node: A, backlog: Duration::from_secs(9), executed: Count(0) })),
        NONE
    );
}

#[test]
fn after_healing_the_top_node_leads_and_stragglers_are_named() {
    let healed = |leader, nodes: &[NodeId]| {
        let mut script = Script::new();
        script.say(Event::Healed).lead(leader, 60.0).commit(0, nodes).at(20.0);
        assert!(script.history.resumed());
        let settled = script.history.settled(script.now);
        (settled, script.finish().verdicts.violation(Invariant::Progress).map(|violation| violation.message.clone()))
    };
    let unsettled = |sentence: &str| (false, Some(sentence.to_owned()));
    assert_eq!(healed(A, &[A, B, C]), (true, None));
    assert_eq!(healed(B, &[B, A, C]), unsettled("After healing, a is first on the list but b leads."));
    assert_eq!(healed(A, &[A, B]), unsettled("After healing, the longest log has 1 messages, leaving c at 0."));
}

#[test]
fn submissions_that_are_never_answered_break_progress() {
    let mut script = Script::new();
    script.lead(A, 60.0).say(Event::Healed).at(1.0).submit(A);
    script.at(20.0);
    let run = script.finish();
    assert_eq!(run.verdicts.violations()[0].cause, "chosen-but-failing");
    assert_eq!(run.measures.outage, Duration::from_secs(19));
}
