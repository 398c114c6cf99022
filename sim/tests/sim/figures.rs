//! What the engine gains over Nitro with Nitro's default settings, in simulated time and in round trips.

use std::time::Duration;

use baton_sim::campaign::Tally;
use baton_sim::check::Invariant;
use baton_sim::history::{Event, Judged, Keep, NodeId, Time};
use baton_sim::plan::{Action, Between, Load, Plan, Step, Target};

use crate::nitro::{assert_passed, built_in, play, summary};

const SECOND: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(250);

fn node(name: &str) -> Target {
    Target::Node(name.to_owned())
}

/// Runs whose steps start from 3 s on, each at another point of the nodes' polls.
fn tally(subject: &str, runs: u64, duration: Duration, steps: impl Fn(Duration) -> Vec<Step>) -> Tally {
    let mut tally = Tally::default();
    for seed in 0..runs {
        let steps = steps(3 * SECOND + Duration::from_millis(seed * 37 % 1_000));
        let load = Load { rate: 20.0, ..Load::default() };
        let plan = Plan { seed, subject: subject.to_owned(), duration, load, steps, ..Plan::default() };
        tally.add(seed, &play(&plan, Keep::Nothing));
    }
    tally
}

#[test]
fn a_leaders_crash_costs_at_most_two_seconds() {
    let crash = |at| vec![Step::at(at, Action::Crash { node: Target::Leader })];
    let (ours, theirs) = (tally("baton", 200, 15 * SECOND, crash), tally("nitro", 3, 70 * SECOND, crash));
    assert!(ours.failed_runs == 0 && ours.tested(Invariant::SingleChosen).exercised >= ours.runs);
    assert!(ours.outage_ms.percentile(99) <= 2_000, "{:?}", ours.outage_ms);
    assert!((59_000..=61_000).contains(&theirs.outage_ms.percentile(50)), "{:?}", theirs.outage_ms);
}

#[test]
fn brief_leader_outage_or_redis_stall_causes_no_failover() {
    for (action, duration) in [
        (Action::Partition { node: Target::Leader, from: None, direction: Default::default() }, SECOND),
        (Action::Pause { node: Target::Leader, stop_clock: false }, SECOND),
        (Action::RedisStall, 5 * SECOND),
    ] {
        let tally = tally("baton", 40, 12 * SECOND, |at| vec![Step::at(at, action.clone()).lasting(duration)]);
        assert_eq!(tally.faults[&action.kind().to_string()].total, tally.runs);
        assert_eq!((tally.failed_runs, tally.tested(Invariant::SingleChosen).exercised), (0, 0), "{action:?}");
    }
}

#[test]
fn a_planned_handoff_refuses_nothing() {
    let (successor, leader) = (Target::Successor, Target::Leader);
    for action in [
        Action::Handoff { node: successor },
        Action::Maintenance { node: leader.clone() },
        Action::Stop { node: leader },
    ] {
        let tally = tally("baton", 30, 12 * SECOND, |at| vec![Step::at(at, action.clone())]);
        assert!(tally.failed_runs == 0 && tally.handoff_ms.count() >= tally.runs, "{action:?}");
        assert_eq!(tally.submissions.acknowledged, tally.submissions.submitted, "{action:?}: {:?}", tally.submissions);
    }
}

#[test]
fn the_gap_of_a_planned_handoff_is_at_most_half_of_nitros() {
    let handoffs = |subject| summary(vec![built_in("planned-handoff")], subject, 25);
    let ours = handoffs("baton");
    assert_passed(&ours);
    for theirs in ["nitro-2024", "nitro"].map(handoffs) {
        let (ours, theirs) = (&ours.total.handoff_ms, theirs.total.handoff_ms);
        assert!(ours.count() >= 50 && theirs.count() >= 40);
        for percent in [50, 99] {
            assert!(2 * ours.percentile(percent) <= theirs.percentile(percent), "p{percent}: {ours:?}, {theirs:?}");
        }
    }
}

#[test]
fn taking_a_dead_node_off_the_list_stops_nothing() {
    let tally = tally("baton", 30, 20 * SECOND, |at| {
        vec![
            Step::at(at, Action::Crash { node: node("c") }),
            Step::at(at + 5 * SECOND, Action::RemoveNode { node: node("c") }),
        ]
    });
    assert_eq!((tally.failed_runs, tally.tested(Invariant::SingleChosen).exercised), (0, 0));
    assert_eq!((tally.faults["remove-node"].total, tally.submissions.refused), (tally.runs, 0));
    assert!(tally.outage_ms.max() < 100, "{:?}", tally.outage_ms);
}

/// Nodes with no load of their own, on instant disks and links of exactly 1 ms.
fn run_idle_cluster(subject: &str, node_count: usize, steps: Vec<Step>) -> Judged {
    let mut plan = Plan { subject: subject.to_owned(), duration: 20 * SECOND, steps, ..Plan::default() };
    (plan.load.rate, plan.disk_sync) = (0.0, Between::exactly(Duration::ZERO));
    plan.latency = Between::exactly(Duration::from_millis(1));
    plan.nodes.truncate(node_count);
    play(&plan, Keep::Everything)
}

/// What the follower sends to Redis from 5 s to 15 s.
fn followers_round_trips(run: &Judged) -> impl Iterator<Item = &str> {
    let during = run.events.iter().filter(|(at, _)| (5..15).contains(&(*at - Time::ZERO).as_secs()));
    during.filter_map(|(_, event)| match event {
        Event::RoundTrip { node: NodeId(1), commands, .. } => Some(&*commands.0),
        _ => None,
    })
}

#[test]
fn a_commit_takes_at_most_two_round_trips() {
    for (subject, node_count, round_trips) in [("baton", 3, 2), ("baton", 2, 1), ("nitro-2024", 2, 5), ("nitro", 2, 5)]
    {
        let submit = |place| Step::at(5 * SECOND + place * SECOND / 3, Action::Submit { node: node("a"), count: 1 });
        let run = run_idle_cluster(subject, node_count, (0..9).map(submit).collect());
        let times =
            |wanted: fn(&Event) -> bool| run.events.iter().filter(move |(_, event)| wanted(event)).map(|(at, _)| *at);
        let asked = times(|event| matches!(event, Event::Submitted { .. }));
        let answered = times(|event| matches!(event, Event::Answered { .. }));
        let mut waits: Vec<_> = asked.zip(answered).take(9).map(|(asked, answered)| answered - asked).collect();
        waits.sort();
        assert_eq!(waits[4].as_millis(), 2 * round_trips, "{subject}: {waits:?}");
    }
}

#[test]
fn an_idle_follower_sends_fewer_requests_than_nitro() {
    let polls = (10 * SECOND).div_duration_f64(POLL);
    for (subject, round_trips) in [("baton", 1.5), ("nitro-2024", 5.0), ("nitro", 5.0)] {
        let each = followers_round_trips(&run_idle_cluster(subject, 2, Vec::new())).count() as f64 / polls;
        assert!((each - round_trips).abs() < 0.1 * round_trips, "{subject}: {each}");
    }
}

#[test]
fn a_member_reads_no_messages_from_keys() {
    for (subject, round_trips) in [("baton", 0), ("nitro-2024", 100), ("nitro", 150)] {
        let away = Step::at(5 * SECOND, Action::Pause { node: node("b"), stop_clock: false }).lasting(2 * SECOND);
        let run = run_idle_cluster(
            subject,
            2,
            vec![away, Step::at(5 * SECOND, Action::Submit { node: node("a"), count: 50 })],
        );
        let reads = |commands: &&str| commands.contains("coordinator.msg.") || commands.contains("blockMetadata");
        assert_eq!(followers_round_trips(&run).filter(reads).count(), round_trips, "{subject}");
    }
}
