//! Sweeps hit what they aim at, find no fork in our engine, and find Nitro's lost reply.

use std::collections::BTreeSet;

use baton_sim::campaign::Setup;
use baton_sim::plan::{Action, ActionKind};
use baton_sim::sweep::{Depth, Stage, Sweep};
use baton_sim::world::{self, Options, Subjects};
use strum::VariantArray;

use super::Desk;

fn sweep(stage: Stage, depth: Depth) -> Sweep {
    Sweep::new(stage, depth, &Setup::default(), &Subjects::builtin()).unwrap()
}

#[test]
fn a_fault_strikes_at_each_listed_round_trip_of_each_phase() {
    for &stage in Stage::VARIANTS {
        let sweep = sweep(stage, Depth::Singly);
        let plans = (0..sweep.coverage.cases).map(|case| sweep.plan(case));
        let losses = plans.filter(|plan| matches!(plan.steps.last().unwrap().action, Action::LoseRequest { .. }));
        let moments = losses.map(|plan| {
            let run = world::run(&plan, &Subjects::builtin(), Options::default()).unwrap();
            run.struck.last().unwrap().expect("it takes effect").to_string()
        });
        let listed: Vec<_> = sweep.coverage.round_trips.iter().map(|trip| trip.split(' ').next().unwrap()).collect();
        assert!(!listed.is_empty(), "{stage}");
        assert_eq!(moments.collect::<Vec<_>>(), listed, "{stage}");
    }
}

#[test]
fn every_kind_of_fault_inside_the_assumptions_is_swept() {
    use ActionKind::*;
    let sweep = sweep(Stage::Commit, Depth::Singly);
    let actions: Vec<_> = (0..sweep.coverage.cases).map(|case| sweep.plan(case).steps.pop().unwrap().action).collect();
    assert!(actions.iter().all(|action| action.breaks().is_none()));
    let swept: BTreeSet<_> = actions.iter().map(Action::kind).collect();
    let left: Vec<_> = ActionKind::VARIANTS.iter().copied().filter(|kind| !swept.contains(kind)).collect();
    // These break an assumption, need a cluster of another shape, or are load.
    assert_eq!(left, [AddNode, Replace, ForceRecovery, BesideNitro, Submit, Delayed, Finalize, FeedOutage]);
}

#[test]
fn a_commit_is_exhausted_on_our_engine_only_once_every_shard_is_in() {
    let desk = Desk::new();
    for shard in [1, 2] {
        desk.baton(0, &format!("sweep commit --shard {shard}/2 --no-shrink --out {shard}"));
    }
    assert!(!desk.read("1/report.md").contains("**exhausted**"));
    desk.baton(0, "report 1 2 --out out");
    let markdown = desk.read("out/report.md");
    assert!(markdown.contains("| `sweep-commit` | **exhausted** |") && !markdown.contains("clean runs"), "{markdown}");
    desk.baton(0, "verify out --sample 5");
}

#[test]
fn a_share_of_every_sweep_holds() {
    let desk = Desk::new();
    desk.baton(0, "sweep --shard 1/61 --no-shrink --out singly");
    desk.baton(0, "sweep commit --pairs --shard 1/499 --out pairs");
    let pairs = desk.read_json("pairs/summary.json");
    assert!(pairs["scenarios"].as_array().unwrap().iter().any(|result| result["fully_struck"].as_u64() > Some(0)));
}

#[test]
fn the_single_sweep_finds_the_lost_reply_on_nitro() {
    let desk = Desk::new();
    desk.baton(1, "sweep lone-commit --subject nitro --no-shrink --out out");
    let summary = desk.read_json("out/summary.json");
    let found =
        summary["findings"].as_array().unwrap().iter().find(|each| each["standing"]["confirmed"] == "lost-reply");
    desk.baton(1, &format!("replay out/{}", found.expect("it is found")["case"].as_str().unwrap()));
}
