//! A plan names one history.

use baton_sim::backend::BackendKind;
use baton_sim::history::{Event, Keep, Target};
use baton_sim::plan::{self, Action, Direction, Plan, Step};
use baton_sim::world::Options;

use super::{midway, millis, moment, node, plan, play, recorded, seconds, times};

fn eventful(subject: &str) -> Plan {
    let steps = [
        Step::at(seconds(2), Action::Crash { node: plan::Target::Leader }).lasting(seconds(1)),
        Step::at(seconds(4), Action::Partition { node: node("b"), from: None, direction: Direction::Inbound }),
        Step::at(seconds(6), Action::RedisFailover { lag: millis(500), stale: vec![node("c")] }),
    ];
    Plan { subject: subject.to_owned(), duration: seconds(8), feed: true, ..plan(steps) }
}

#[test]
fn the_digest_depends_on_the_plan_and_the_backend_alone() {
    for (subject, backend) in
        [("baton", BackendKind::Fast), ("nitro", BackendKind::Fast), ("baton", BackendKind::Turmoil)]
    {
        let digest = |seed, keep| {
            play(&Plan { seed, ..eventful(subject) }, Options { backend, keep, stop_at: None }).judged.digest
        };
        let first = digest(1, Keep::Nothing);
        assert_ne!(digest(2, Keep::Nothing), first);
        assert_eq!(digest(1, Keep::Everything), first, "{subject} on {backend}");
        let elsewhere = std::thread::scope(|scope| scope.spawn(|| digest(1, Keep::Events)).join().unwrap());
        assert_eq!(elsewhere, first, "{subject} on {backend}");
    }
}

#[test]
fn a_fault_leaves_the_load_as_it_was() {
    let submissions = |plan: Plan| {
        let mut all = times(&recorded(&plan), |event| matches!(event, Event::Submitted { .. }));
        all.retain(|&at| at < moment(plan.duration));
        all
    };
    let undisturbed = submissions(plan([]));
    assert!((100..140).contains(&undisturbed.len()));
    assert_eq!(submissions(plan([midway(Action::Crash { node: node("a") }), midway(Action::RedisStall)])), undisturbed);
}

#[test]
fn a_stopped_run_is_a_prefix_with_a_snapshot() {
    let (plan, stop) = (plan([midway(Action::Crash { node: node("c") })]), moment(seconds(15)));
    let stopped = play(&plan, Options { keep: Keep::Events, stop_at: Some(stop), ..Options::default() });
    assert_eq!(stopped.judged.ended, stop);
    assert!(recorded(&plan).judged.events.starts_with(&stopped.judged.events));
    let snapshot = stopped.snapshot.unwrap();
    let states: Vec<_> = snapshot.nodes.iter().map(|node| (node.process, node.chosen_until.is_some())).collect();
    assert_eq!(states, [("running", true), ("running", false), ("down", false)]);
    assert!(snapshot.to_string().contains("  coordinator.chosen = http://a (expires in "), "{snapshot}");
}

#[test]
fn a_full_trace_has_round_trips_and_log_lines_by_host() {
    let run = play(&eventful("baton"), Options { keep: Keep::Everything, ..Options::default() });
    for expected in ["INFO ", "asks redis: PUBLISH"] {
        let says = |event: &Event| matches!(event, Event::Remark { host: Target::Node(_), text } if text.0.starts_with(expected));
        assert!(!times(&run, says).is_empty(), "{expected}");
    }
}
