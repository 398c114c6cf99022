//! The model of Nitro's coordinator under the harness, and other people's subjects.

mod alarms;
mod cases;
mod flaws;
#[path = "../../../examples/naive_lock.rs"]
#[expect(dead_code, reason = "the example has a main")]
mod naive_lock;

use baton_sim::campaign::{Campaign, Control, Extent, Outcome, Summary};
use baton_sim::check::Invariant;
use baton_sim::history::{Judged, Keep};
use baton_sim::plan::Plan;
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::{self, Options, Subjects};

const VERSIONS: [&str; 2] = ["nitro-2024", "nitro"];

pub fn built_in(name: &str) -> Scenario {
    Scenario::built_in(name).unwrap().remove(0)
}

pub fn on(subject: &str) -> Overrides {
    Overrides { subject: Some(subject.to_owned()), ..Overrides::default() }
}

pub fn play(plan: &Plan, keep: Keep) -> Judged {
    world::run(plan, &Subjects::builtin(), Options { keep, ..Options::default() }).unwrap().judged
}

fn campaign(scenarios: Vec<Scenario>, subject: &str, seeds: u64) -> Campaign {
    let mut campaign = Campaign { extent: Extent::Seeds(seeds), shrink: false, ..Campaign::new(scenarios) };
    campaign.setup.overrides = on(subject);
    campaign
}

pub fn summary(scenarios: Vec<Scenario>, subject: &str, seeds: u64) -> Summary {
    campaign(scenarios, subject, seeds).run(&Subjects::builtin(), &Control::default()).unwrap()
}

#[track_caller]
pub fn assert_passed(summary: &Summary) {
    let unexpected = summary.findings.iter().filter(|finding| !finding.expected);
    let told: Vec<_> = unexpected.map(|finding| (finding.title(), finding.circumstances())).collect();
    assert_eq!(summary.outcome, Outcome::Passed, "{told:#?} {:#?}", summary.doubts);
}

#[test]
fn a_rolling_replacement_by_baton_loses_nothing() {
    for version in VERSIONS {
        let summary = summary(vec![built_in("rolling-replacement")], version, 10);
        assert_passed(&summary);
        let (total, submissions) = (&summary.total, summary.total.submissions);
        assert!(total.tested(Invariant::SingleWriter).exercised >= total.runs, "Baton's nodes take over");
        assert_eq!(submissions.lost, 0);
        assert!(submissions.acknowledged * 100 >= submissions.submitted * 97, "{submissions:?}");
    }
}

#[test]
fn a_naive_lock_works_in_calm_and_breaks_under_faults() {
    let run = |name, seeds| {
        campaign(vec![built_in(name)], "naive-lock", seeds).run(&naive_lock::subjects(), &Control::default()).unwrap()
    };
    let (calm, rough) = (run("calm", 3), run("flaky-network", 40));
    assert_passed(&calm);
    assert!(calm.total.submissions.acknowledged > 100);
    assert!(rough.total.tested(Invariant::Agreement).violated_runs > 0);
    assert!(rough.findings.iter().all(|finding| finding.standing.is_none()));
}
