//! A result claims only what its runs support.

use baton_sim::campaign::{Campaign, Control, Extent, Outcome};
use baton_sim::plan::Plan;
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::Subjects;
use serde_json::json;

use super::{Desk, assert_has};

const SHORT_RUN: &str = "format = 1\nduration = \"2s\"\ncluster.nodes = 2\n";
const PAUSE_STEP: &str = "[[step]]\nat = \"1s\"\ndo = \"pause\"\nnode = \"b\"\nfor = \"10ms\"\n";

#[test]
fn shard_without_runs_is_inconclusive_but_merges() {
    let desk = Desk::new();
    desk.exits(0, "baton run hiccup --seeds 1 --shard 1/2 --out first");
    assert_has(&desk.prints(3, "baton run hiccup --seeds 1 --shard 2/2 --out second"), "No run took place.");
    assert_has(&desk.prints(3, "baton verify second"), "INCONCLUSIVE");
    assert_has(&desk.read("second/junit.xml"), "<error");
    desk.exits(0, "baton report first second --out merged && baton verify merged");
}

#[test]
fn random_faults_that_never_take_effect_are_inconclusive() {
    let desk = Desk::new();
    for steps in ["", PAUSE_STEP] {
        desk.write("feed.toml", format!("{SHORT_RUN}random.faults = [\"feed-outage\"]\n{steps}"));
        let output = desk.prints(3, "baton run feed.toml --seeds 3 --out out");
        assert_has(&output, "feed: no fault from [random] took effect.");
        assert_has(&desk.read("out/report.md"), "| `feed` | **inconclusive** |");
    }
}

#[test]
fn bound_counts_only_runs_in_which_every_fault_took_effect() {
    let base_plan =
        Scenario::parse("base", &format!("{SHORT_RUN}{PAUSE_STEP}")).unwrap().plan(0, &Overrides::default());
    let get_bound = |seed_count: u64, edit_plan: fn(&mut Plan)| {
        let base_plan = base_plan.clone();
        let scenario = Scenario::generated("generated", "", seed_count, move |seed| {
            let mut plan = Plan { seed, ..base_plan.clone() };
            edit_plan(&mut plan);
            plan
        });
        let summary = Campaign::new(vec![scenario]).run(&Subjects::builtin(), &Control::default()).unwrap();
        assert_eq!((summary.total.runs, summary.total.failed_runs), (seed_count, 0));
        (summary.scenarios[0].effective_runs, summary.scenarios[0].fails_at_most_one_in)
    };
    // On every fourth seed, a second step comes after the faults have healed.
    let add_late_step = |plan: &mut Plan| {
        if plan.seed.is_multiple_of(4) {
            plan.steps.push(plan.steps[0].clone());
            plan.steps[1].at = plan.duration * 2;
        }
    };
    assert_eq!(get_bound(136, add_late_step), (102, Some(34)));
    assert_eq!(get_bound(100, add_late_step), (75, None));
    assert_eq!(get_bound(100, |plan| plan.steps.clear()), (0, None));
}

#[test]
fn baseline_that_matches_no_runs_is_inconclusive() {
    let desk = Desk::new();
    desk.write("mine.toml", SHORT_RUN);
    desk.write("renamed.toml", SHORT_RUN);
    desk.exits(3, "baton run mine.toml --seeds 1 --shard 2/2 --out empty");
    desk.exits(0, "baton run renamed.toml --seeds 1 --out renamed");
    for baseline in ["empty", "renamed"] {
        let output = desk.prints(3, &format!("baton run mine.toml --seeds 1 --baseline {baseline} --out out"));
        assert_has(&output, "Nothing was compared");
        desk.exits(3, "baton report out --out merged");
    }
    let output = desk.prints(0, "baton run mine.toml renamed.toml --seeds 1 --baseline renamed --out out");
    for text in [output, desk.read("out/report.md"), desk.read("out/job-summary.md"), desk.read("out/junit.xml")] {
        assert_has(&text, "Compared: renamed. Not compared: mine. Too few runs to compare means: renamed.");
    }
    desk.exits(0, "baton verify out");
}

#[test]
fn second_baseline_keeps_recorded_regressions() {
    let desk = Desk::new();
    desk.write("mine.toml", format!("{SHORT_RUN}{PAUSE_STEP}"));
    desk.exits(0, "baton run mine.toml --seeds 2 --out before");
    desk.exits(3, "baton run mine.toml --seeds 1 --shard 2/2 --out empty");
    desk.write("mine.toml", SHORT_RUN);
    let regressions = desk.json(1, "baton run mine.toml --seeds 2 --baseline before --out after")["regressions"].take();
    assert_has(&regressions.to_string(), "pause no longer takes effect");
    for baseline in ["empty", "before", "after"] {
        assert_eq!(desk.json(1, &format!("baton report after --baseline {baseline}"))["regressions"], regressions);
    }
}

#[test]
fn result_names_subjects_that_ran() {
    let desk = Desk::new();
    for (overridden_nodes, expected) in [(&["a", "b"][..], json!(["nitro"])), (&["a"], json!(["nitro", "nitro-2024"]))]
    {
        let overrides: String =
            overridden_nodes.iter().map(|node| format!("cluster.node.{node}.subject = \"nitro\"\n")).collect();
        desk.write("mine.toml", format!("{SHORT_RUN}{overrides}"));
        let summary = desk.json(0, "baton run mine.toml --subject nitro-2024 --seeds 1 --out out");
        assert_eq!(summary["scenarios"][0]["subjects"], expected);
        let names: Vec<String> = serde_json::from_value(expected).unwrap();
        assert_eq!(summary["scenarios"][0]["subject"], *names.last().unwrap());
        assert_has(&desk.read("out/job-summary.md"), &format!("1 run of {}, 0 with", names.join(", ")));
        assert_has(&desk.read("out/report.md"), &format!("# Audit report: {}\n", names.join(", ")));
    }
}

#[test]
fn plan_past_simulator_limit_is_inconclusive_and_other_runs_are_kept() {
    let source = format!("{SHORT_RUN}[[step]]\nat = \"1s\"\ndo = \"redis-failover\"\n");
    let base_plan = Scenario::parse("base", &source).unwrap().plan(0, &Overrides::default());
    let scenario = Scenario::generated("failovers", "", 20, move |seed| {
        let steps = vec![base_plan.steps[0].clone(); if seed == 11 { 260 } else { 0 }];
        Plan { seed, steps, ..base_plan.clone() }
    });
    let campaign = Campaign { extent: Extent::Seeds(20), ..Campaign::new(vec![scenario]) };
    let summary = campaign.run(&Subjects::builtin(), &Control::default()).unwrap();
    assert_eq!((summary.outcome, summary.total.runs), (Outcome::Inconclusive, 19));
    assert_has(&summary.doubts[0], "1 run was not started, the first on seed 11: the plan needs 261 Redis servers");
}
