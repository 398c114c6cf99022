//! Steps that an event triggers, and the nodes that a step targets.

use std::collections::BTreeSet;

use baton_sim::history::{Event, Keep, NodeId, Process, Time};
use baton_sim::plan::{self, Action, Phase, Plan, Side, Step, Target};
use baton_sim::world::{Options, Run};

use super::{millis, moment, node, plan, play, recorded, seconds};

fn on(event: plan::Event, action: Action) -> Step {
    Step { on: Some(event), ..Step::at(seconds(10), action).lasting(seconds(1)) }
}

fn round_trips(plan: &Plan) -> Vec<(Time, NodeId)> {
    let events = play(plan, Options { keep: Keep::Everything, ..Options::default() }).judged.events;
    let sent = events.into_iter().filter_map(|(at, event)| match event {
        Event::RoundTrip { node, .. } if at >= moment(seconds(10)) => Some((at, node)),
        _ => None,
    });
    sent.collect()
}

#[test]
fn a_step_hits_exactly_the_round_trip_that_it_counts_to() {
    let all = round_trips(&plan([]));
    let of_b: Vec<_> = all.iter().copied().filter(|&(_, sender)| sender == NodeId(1)).collect();
    for (sender, sent) in [(None, all), (Some(node("b")), of_b)] {
        for (nth, (at, _)) in (1..).zip(&sent[..8]) {
            let event = plan::Event { sender: sender.clone(), nth, ..plan::Event::default() };
            let late = plan::Event { side: Side::After, delay: millis(7), ..event.clone() };
            let lose = || Action::LoseReply { node: Target::Trigger, command: None };
            assert_eq!(recorded(&plan([on(event, lose())])).struck, [Some(*at)]);
            assert_eq!(recorded(&plan([on(late, Action::RedisFlush)])).struck, [Some(*at + millis(7))]);
        }
    }
}

#[test]
fn a_fault_lands_inside_each_phase() {
    let causes = [
        (Phase::Commit, Action::Submit { node: node("a"), count: 1 }),
        (Phase::Handoff, Action::Handoff { node: node("b") }),
        (Phase::Takeover, Action::Crash { node: node("a") }),
        (Phase::Recovery, Action::RedisFlush),
        (Phase::Switch, Action::SwitchRedis { gap: millis(100) }),
    ];
    for subject in ["baton", "nitro"] {
        for (phase, cause) in causes.clone() {
            let aimed = on(plan::Event::round_trip(phase, 1, Side::Before), Action::Reset { node: Target::Trigger });
            let alone = Plan { subject: subject.to_owned(), duration: seconds(90), ..plan([aimed]) };
            let mut caused = alone.clone();
            caused.steps.push(Step::at(seconds(10), cause));
            assert_eq!(
                recorded(&caused).judged.measures.faults.get(&("reset", Some(phase))),
                Some(&1),
                "{subject} {phase}"
            );
            assert_eq!(recorded(&alone).struck[0].is_some(), phase == Phase::Commit, "{subject} {phase}");
        }
    }
}

/// The description of the fault that the step at `index` injected.
fn get_description(run: &Run, index: u32) -> Option<String> {
    run.judged.events.iter().find_map(|(_, event)| match event {
        Event::FaultBegan { id, fault } if id.0 == index => Some(fault.about.to_string()),
        _ => None,
    })
}

/// `a` leads first, then `b` from about 12 s, then `c` from about 20 s. `step` is at index 0.
fn run_with_handoffs(step: Step) -> Run {
    let hand_off = |at, name| Step::at(seconds(at), Action::Handoff { node: node(name) });
    recorded(&plan([step, hand_off(12, "b"), hand_off(20, "c")]))
}

#[test]
fn chosen_event_fires_when_a_matching_node_becomes_leader() {
    let chosen = plan::Event::chosen;
    for (event, expected) in [
        (chosen(), Some((1, "b"))),
        (plan::Event { delay: millis(7), ..chosen() }, Some((1, "b"))),
        (plan::Event { nth: 2, ..chosen() }, Some((2, "c"))),
        (plan::Event { sender: Some(Target::List(vec![node("a"), node("c")])), ..chosen() }, Some((2, "c"))),
        (plan::Event { sender: Some(Target::Any), ..chosen() }, Some((1, "b"))),
        (plan::Event { sender: Some(node("a")), ..chosen() }, None),
    ] {
        let run = run_with_handoffs(on(event.clone(), Action::SlowDisk { node: Target::Trigger, by: millis(1) }));
        let expected_time = expected.map(|(index, _)| {
            let is_claim = |(at, event): &&(Time, Event)| matches!(*event, Event::Claimed { node, until } if node == NodeId(index) && until > *at);
            run.judged.events.iter().find(is_claim).unwrap().0 + event.delay
        });
        assert_eq!(run.struck[0], expected_time, "{event:?}");
        assert_eq!(get_description(&run, 0), expected.map(|(_, name)| format!("{name} takes 1ms longer to sync")));
    }
}

#[test]
fn chosen_event_can_crash_its_trigger() {
    let run = run_with_handoffs(on(plan::Event::chosen(), Action::Crash { node: Target::Trigger }));
    let crash = (run.struck[0].unwrap(), Event::Process { node: NodeId(1), state: Process::Crashed });
    assert!(run.judged.events.contains(&crash));
    assert_eq!(run.judged.verdicts.violation(baton_sim::check::Invariant::NoPanic), None);
}

#[test]
fn previous_leader_is_the_node_chosen_before_the_latest() {
    let slow_disk = Action::SlowDisk { node: Target::PreviousLeader, by: millis(1) };
    for (step, expected) in [
        (Step::at(seconds(5), slow_disk.clone()), None),
        (on(plan::Event::chosen(), slow_disk.clone()), Some("a takes 1ms longer to sync")),
        (Step::at(seconds(28), slow_disk), Some("b takes 1ms longer to sync")),
    ] {
        assert_eq!(get_description(&run_with_handoffs(step), 0).as_deref(), expected);
    }
}

/// The distinct descriptions of the last of `actions`, over 20 seeds.
fn collect_descriptions(actions: &[Action]) -> Vec<String> {
    let steps = || actions.iter().map(|action| Step::at(seconds(1), action.clone()));
    let options = Options { keep: Keep::Events, stop_at: Some(moment(millis(1_001))), ..Options::default() };
    let runs = (0..20).map(|seed| play(&Plan { seed, ..plan(steps()) }, options));
    let descriptions: BTreeSet<_> = runs.map(|run| get_description(&run, actions.len() as u32 - 1).unwrap()).collect();
    descriptions.into_iter().collect()
}

#[test]
fn any_prefers_running_nodes_that_the_step_does_not_target() {
    let crash =
        |members: &[&str]| Action::Crash { node: Target::List(members.iter().map(|&name| name.into()).collect()) };
    assert_eq!(collect_descriptions(&[crash(&["any"])]), ["a crashes", "b crashes", "c crashes"]);
    assert_eq!(collect_descriptions(&[crash(&["any", "b"])]), ["a, b crashes", "b, c crashes"]);
    assert_eq!(collect_descriptions(&[crash(&["any"; 4])]), ["every node crashes"]);
    assert_eq!(collect_descriptions(&[crash(&["a"]), crash(&["any"])]), ["b crashes", "c crashes"]);
    let from = Some(Target::List(vec![node("a"), node("b"), Target::Redis]));
    let partition = Action::Partition { node: Target::Any, from, direction: plan::Direction::Both };
    assert_eq!(collect_descriptions(&[partition]), ["c is cut off from a, b, Redis"]);
}
