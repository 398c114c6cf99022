//! Each flaw that was confirmed on the Go code shows on the model, and lasts about as long.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use baton_sim::campaign::Standing;
use baton_sim::check::Invariant;
use baton_sim::history::{Event, Judged, Keep, NodeId, Process};
use baton_sim::nitro::flaws;
use baton_sim::scenario::Scenario;

use super::{VERSIONS, assert_passed, built_in, on, play, summary};

fn all_scenarios() -> Vec<Scenario> {
    ["flaws", "nitro-versions"].into_iter().flat_map(|group| Scenario::built_in(group).unwrap()).collect()
}

fn runs(name: &str, subject: &str, seeds: u64) -> impl Iterator<Item = Judged> {
    let (scenario, overrides) = (built_in(name), on(subject));
    (0..seeds).map(move |seed| play(&scenario.plan(seed, &overrides), Keep::Events))
}

#[track_caller]
fn assert_median(spans: impl Iterator<Item = Duration>, seconds: RangeInclusive<f64>, what: &str) {
    let mut spans: Vec<_> = spans.collect();
    spans.sort();
    assert!(seconds.contains(&spans[spans.len() / 2].as_secs_f64()), "{what}: {spans:?}");
}

#[test]
fn each_scenario_shows_the_flaw_that_it_is_named_for() {
    for version in VERSIONS {
        let summary = summary(all_scenarios(), version, 12);
        assert_passed(&summary);
        for flaw in flaws::ALL {
            let result = summary.scenarios.iter().find(|result| result.name == flaw.name).unwrap();
            let shown = result.causes.iter().any(|cause| cause.flaw.as_deref() == Some(flaw.name));
            let fixed = (version, flaw.name) == ("nitro", "switch-alias");
            assert_eq!(shown, flaw.breaks_an_invariant() && !fixed, "{} on {version}", flaw.name);
        }
    }
}

#[test]
fn baton_survives_them_all() {
    let summary = summary(all_scenarios(), "baton", 12);
    assert_passed(&summary);
    // The one violation is that pruning leaves the signature key of the forgery in `unsigned-accepted`.
    assert_eq!(summary.total.failed_runs, summary.total.tested(Invariant::TidyRedis).violated_runs);
    assert!(summary.findings.iter().all(|finding| finding.invariant == Invariant::TidyRedis));
}

#[test]
fn outages_last_as_on_the_go_code() {
    let outages =
        [("late-write", 58.0..=61.0), ("lost-reply-with-follower", 59.0..=61.0), ("dead-successor", 5.5..=6.5)];
    for (name, seconds) in outages {
        for version in VERSIONS {
            assert_median(runs(name, version, 7).map(|run| run.measures.outage), seconds.clone(), name);
        }
    }
}

#[test]
fn two_nodes_are_chosen_for_as_long_as_on_the_go_code() {
    for (name, seconds) in [("handoff-race", 29.0..=30.0), ("clock-skew", 1.6..=2.0), ("same-url", 17.0..=20.0)] {
        for version in VERSIONS {
            let overlaps = runs(name, version, 20).map(|run| run.measures.overlap).filter(|span| !span.is_zero());
            assert_median(overlaps.take(5), seconds.clone(), name);
        }
    }
}

#[test]
fn only_nitro_2024_takes_a_failed_release_for_done() {
    let outages = |version| runs("failed-release", version, 5).map(|run| run.measures.outage);
    assert_median(outages("nitro-2024"), 59.0..=61.0, "it leaves the lock to expire");
    assert_median(outages("nitro"), 1.5..=3.0, "it tries again");
}

#[test]
fn only_nitro_2024_stops_before_its_successor_leads() {
    for (version, waits) in [("nitro-2024", false), ("nitro", true)] {
        let run = runs("slow-successor", version, 1).next().unwrap();
        let first = |wanted: fn(&Event) -> bool| run.events.iter().find(|(_, event)| wanted(event)).unwrap().0;
        let stopped = first(|event| matches!(event, Event::Process { state: Process::Stopped, .. }));
        let resumed = first(|event| matches!(event, Event::Process { node: NodeId(1), state: Process::Resumed }));
        assert_eq!(stopped > resumed, waits, "{version}");
    }
}

#[test]
fn a_finding_says_whether_the_feed_hides_it() {
    for (name, with_feed) in [("redis-gap", false), ("switch-alias", false), ("clock-skew", true), ("lost-reply", true)]
    {
        let findings = summary(vec![built_in(name)], "nitro-2024", 3).findings;
        let own = findings.iter().find(|finding| finding.standing == Some(Standing::Confirmed(name.to_owned())));
        assert_eq!(own.unwrap().with_feed, with_feed, "{name}");
    }
}

/// The rarer flaws take thousands of runs, so they are left to the `flaws` benchmark.
#[test]
fn a_short_blind_search_finds_the_common_flaws_and_sets_new_ones_apart() {
    let findings = summary(vec![built_in("random")], "nitro-2024", 200).findings;
    let standings: BTreeSet<_> = findings.into_iter().map(|finding| finding.standing.unwrap()).collect();
    for name in ["handoff-race", "redis-rollback", "redis-gap"] {
        assert!(standings.contains(&Standing::Confirmed(name.to_owned())), "no {name} in {standings:?}");
    }
    assert!(standings.contains(&Standing::ModelOnly));
}
