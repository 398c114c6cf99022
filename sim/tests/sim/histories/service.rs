//! The invariants of service, each cause beside the history that just avoids it.

use baton_engine::log::{Count, Index};
use baton_engine::subject::Outcome;
use baton_sim::check::{Cost, Invariant};
use baton_sim::history::{Duty, Event, Holder, Inspection, NodeId, NodeSet, Origin, Process, Report, ReportedCounts};

use super::{A, B, C, NONE, REFUSED, Script, time};

fn following(leader: NodeId) -> Report {
    Report { member: true, leader: Some(leader), reason: Some("it follows".into()), ..Report::default() }
}

impl Script {
    fn assign(&mut self, node: NodeId, duty: Duty, executed: u64) -> &mut Self {
        self.say(Event::Assigned { node, duty, executed: Count(executed) })
    }

    fn resign(&mut self, node: NodeId) -> &mut Self {
        self.claim(node, 0.0).assign(node, Duty::Paused, 0)
    }

    /// The first node leads for good, everyone says so, and every log holds two messages.
    fn in_service() -> Self {
        let mut script = Self::promising_service();
        script.lead(A, 1e6).say(Event::BacklogFilled { node: A }).assign(A, Duty::Active, 0);
        script.report(A, Report { reason: None, ..following(A) });
        for node in [B, C] {
            script.assign(node, Duty::ForwardTo(Some(A)), 0).report(node, following(A));
        }
        script.commit(0, &[A, B, C]).commit(1, &[A, B, C]);
        script
    }
}

fn causes_after(events: impl FnOnce(&mut Script) -> &mut Script) -> Vec<String> {
    let mut script = Script::in_service();
    events(&mut script);
    script.causes()
}

#[test]
fn an_answer_is_due_within_twelve_seconds_unless_the_node_was_paused() {
    let answered_at = |seconds, paused: bool| {
        causes_after(|script| {
            let id = script.submit(B);
            if paused {
                script.at(1.0).process(B, Process::Paused).at(2.0).process(B, Process::Resumed);
            }
            script.at(seconds).answer(id, Outcome::Unknown)
        })
    };
    assert_eq!([answered_at(12.0, false), answered_at(20.0, true)], [NONE; 2]);
    assert_eq!(answered_at(12.1, false), ["timely-answer/answer-overdue"]);
    let never = causes_after(|script| {
        script.submit(B);
        script.at(13.0)
    });
    assert_eq!(never, ["timely-answer/answer-overdue"]);
}

#[test]
fn a_new_leader_must_be_willing_and_prepared() {
    let takeover = |before: Event, fills: bool, executed| {
        causes_after(|script| {
            script.at(1.0).resign(A).say(before).lead(B, 60.0);
            if fills {
                script.say(Event::BacklogFilled { node: B });
            }
            script.assign(B, Duty::Active, executed)
        })
    };
    let avoiding = |node| Event::Avoiding { node, more: true };
    assert_eq!(takeover(avoiding(A), true, 2), NONE);
    assert_eq!(takeover(avoiding(B), true, 2), ["fit-leader/took-lock-while-avoiding"]);
    assert_eq!(takeover(avoiding(A), true, 1), ["fit-leader/not-executed"]);
    assert_eq!(takeover(avoiding(A), false, 2), ["fit-leader/backlog-empty"]);
    assert_eq!(takeover(Event::Delayed { count: 1 }, true, 2), ["fit-leader/delayed-waiting"]);
    let delayed_first = causes_after(|script| {
        script.resign(A).say(Event::Delayed { count: 1 }).lead(B, 60.0).store(B, 2, Origin::Delayed(0));
        script.say(Event::BacklogFilled { node: B }).assign(B, Duty::Active, 2)
    });
    assert_eq!(delayed_first, NONE);
    assert_eq!(causes_after(|script| script.claim(A, 0.0).at(1.0).refuse(B)), ["fit-leader/stays-active"]);
}

#[test]
fn a_quiet_cluster_keeps_its_leader_and_fails_nothing() {
    assert_eq!(causes_after(|script| script.at(11.0).resign(A)), ["steady-lead/needless-lapse"]);
    assert_eq!(causes_after(|script| script.at(11.0).refuse(B)), ["steady-lead/needless-failure"]);
    assert_eq!(causes_after(|script| script.at(9.0).refuse(B).resign(A).at(15.0).refuse(B)), NONE);
    assert_eq!(causes_after(|script| script.at(5.0).fault("reset", "").at(11.0).refuse(B)), NONE);
    assert_eq!(causes_after(|script| script.say(Event::HeldBack { until: time(11.0) }).at(11.0).refuse(B)), NONE);
    assert_eq!(causes_after(|script| script.health(C, false, NodeSet::ALL).at(11.0).refuse(B)), NONE);
}

#[test]
fn statuses_and_duties_must_be_true_in_a_quiet_spell() {
    let later = |report| causes_after(|script| script.report(B, report).at(11.0).commit(2, &[A]));
    assert_eq!(later(following(A)), NONE);
    assert_eq!(later(following(C)), ["true-status/wrong-leader"]);
    let waiting = Report { waiting_for: [C].into_iter().collect(), ..following(A) };
    assert_eq!(later(waiting), ["true-status/waits-for-nothing"]);
    assert_eq!(later(Report { reason: None, ..following(A) }), ["true-status/wrong-reason"]);
    let paused = causes_after(|script| script.assign(B, Duty::Paused, 2).at(11.0).commit(2, &[A]));
    assert_eq!(paused, ["true-status/wrong-duty"]);
}

#[derive(Clone)]
struct RestState {
    counts: Vec<ReportedCounts>,
    keys: Inspection,
}

fn create_rest_state() -> RestState {
    let all = Count(2);
    let get_counts = |node| ReportedCounts {
        node,
        chosen: node == A,
        message_count: all,
        cluster_count: Some(all),
        finalized_count: all,
    };
    let keys = Inspection { lock: Holder::Node(A), count: Some(all), advertised: NodeSet::ALL, oldest_prunable: None };
    RestState { counts: [A, B, C].map(get_counts).into(), keys }
}

impl Script {
    fn inspect(&mut self, state: &RestState) -> &mut Self {
        self.history.record_counts(state.counts.clone());
        self.say(Event::Finalized { count: Count(2) }).say(Event::Inspected { found: state.keys.clone().into() })
    }
}

#[test]
fn a_settled_cluster_has_a_whole_bound_to_come_to_rest() {
    let flaws: [(fn(&mut RestState), _); 7] = [
        (|state| state.counts[1].chosen = true, "true-status/wrong-chosen"),
        (|state| state.counts[1].cluster_count = None, "true-status/wrong-count"),
        (|state| state.counts[1].finalized_count = Count(3), "true-status/wrong-finalized"),
        (|state| state.keys.lock = Holder::Nobody, "tidy-redis/wrong-lock"),
        (|state| state.keys.count = Some(Count(1)), "tidy-redis/wrong-count"),
        (|state| state.keys.advertised.set(C, false), "tidy-redis/liveliness-missing"),
        (|state| state.keys.oldest_prunable = Some(Index(1)), "tidy-redis/not-pruned"),
    ];
    for (corrupt, cause) in flaws {
        let mut flawed = create_rest_state();
        corrupt(&mut flawed);
        let twice = |then| causes_after(|script| script.inspect(&flawed).at(10.0).inspect(then));
        assert_eq!(twice(&flawed), [cause]);
        assert_eq!(twice(&create_rest_state()), NONE);
        let mut cut_short = Script::in_service();
        cut_short.inspect(&flawed).at(9.0);
        let verdicts = cut_short.finish().verdicts;
        assert_eq!((verdicts.violations(), verdicts.exercised(Invariant::TidyRedis)), (&[][..], 0));
    }
    let left_out = Report { member: false, ..following(A) };
    let causes = causes_after(|script| script.report(B, left_out).inspect(&create_rest_state()).at(10.0));
    assert_eq!(causes, ["true-status/wrong-membership"]);
}

#[test]
fn service_checkers_report_when_and_why_they_stop() {
    let mut script = Script::in_service();
    script.at(2.0).commit(2, &[A]).store(B, 2, Origin::Unknown).at(11.0).refuse(B);
    let verdicts = script.finish().verdicts;
    assert_eq!(verdicts.violation(Invariant::SteadyLead), None);
    let suspension = verdicts.suspensions().iter().find(|found| found.invariant == Invariant::SteadyLead).unwrap();
    assert_eq!((suspension.at, suspension.reason.as_str()), (time(2.0), "no-lost-message was violated"));
}

#[test]
fn a_subject_that_does_not_promise_service_is_not_judged_on_it() {
    let mut script = Script::new();
    script.lead(A, 60.0).assign(A, Duty::Active, 0).at(11.0).refuse(B);
    let verdicts = script.finish().verdicts;
    assert_eq!((verdicts.violations(), verdicts.exercised(Invariant::FitLeader)), (&[][..], 0));
}

#[test]
fn costs_count_waits_terms_and_the_time_without_a_leader() {
    let mut script = Script::new();
    let (first, second) = (script.submit(A), script.submit(A));
    script.at(1.0).lead(A, 3.0).store(A, 0, Origin::Submission(first)).answer(first, Outcome::Accepted(Index(0)));
    script.at(1.5).store(B, 0, Origin::Submission(first)).answer(second, REFUSED).claim(A, 4.0);
    script.at(6.0).lead(B, 60.0).at(7.0).process(B, Process::Crashed).at(8.0);
    let costs = script.finish().measures.costs;
    let counted = [Cost::WaitUs, Cost::CopyUs, Cost::Refusals, Cost::Terms, Cost::LeaderlessMs].map(|cost| costs[cost]);
    assert_eq!(counted, [1_000_000, 500_000, 1, 2, 4_000]);
}
