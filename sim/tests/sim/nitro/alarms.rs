//! The harness does not cry wolf: a fault that Nitro is built for shows nothing but its known flaws.

use std::time::Duration;

use baton_sim::check::Invariant;
use baton_sim::history::Keep;
use baton_sim::plan::{Action, Plan, Shift, Step, Target};
use baton_sim::scenario::Scenario;

use super::{VERSIONS, built_in, on, play, summary};

fn alone(kind: &str) -> Scenario {
    let vary = r#"["nodes", "config", "feed", "parent-chain"]"#;
    let text = format!("format = 1\nduration = '25s'\n[random]\nvary = {vary}\nfaults = ['{kind}']\ncount = 1");
    Scenario::parse(kind, &text).unwrap()
}

/// From 29 s behind to 29 s ahead, on each kind of host. The spare is 30 s.
fn skew(subject: &'static str) -> Scenario {
    Scenario::generated("skew", "", 60, move |seed| {
        let node = [Target::Leader, Target::Successor, Target::Redis][seed as usize % 3].clone();
        let by = Shift { micros: (seed as i64 % 59 - 29) * 1_000_000 };
        let steps = vec![Step::at(Duration::from_secs(5), Action::ClockStep { node, by })];
        Plan { seed, subject: subject.to_owned(), duration: Duration::from_secs(15), steps, ..Plan::default() }
    })
}

#[test]
fn a_crash_a_partition_or_skew_within_the_spare_shows_only_known_flaws() {
    for version in VERSIONS {
        let summary = summary(vec![alone("crash"), alone("partition"), skew(version)], version, 60);
        assert!(summary.total.tested(Invariant::Progress).exercised > 20);
        for cause in summary.scenarios.iter().flat_map(|result| &result.causes) {
            assert!(matches!(cause.flaw.as_deref(), Some("handoff-race" | "lost-reply")), "{version}: {cause:?}");
        }
    }
}

#[test]
fn the_progress_bound_follows_from_the_settings() {
    let bound = |name| play(&built_in(name).plan(0, &on("nitro")), Keep::Nothing).cast.progress_bound;
    let (short, usual) = (bound("dead-successor"), bound("calm"));
    assert_eq!(usual - short, Duration::from_secs((60 + 30) - (6 + 3)), "the lockout and the spare");
}

#[test]
fn the_parent_chain_supplies_pruned_messages_with_the_feed_off() {
    let plan = built_in("far-behind").plan(0, &on("nitro"));
    let run = play(&plan, Keep::Nothing);
    assert!(!plan.feed && run.verdicts.exercised(Invariant::SafePruning) > 20);
    assert_eq!(run.verdicts.violations(), []);
}
