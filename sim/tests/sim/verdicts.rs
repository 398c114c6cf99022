//! The verdicts on whole runs of the coordinator.

use baton_sim::campaign::{Campaign, Control, Outcome, list_broken_assumptions};
use baton_sim::check::{Invariant, OutageCause};
use baton_sim::history::Keep;
use baton_sim::scenario::Scenario;
use baton_sim::world::Subjects;

use crate::command::{Desk, assert_has};
use crate::nitro::{assert_passed, built_in, on, play, summary};

#[test]
fn each_regression_gives_its_expected_result() {
    let campaign = Campaign { shrink: false, ..Campaign::new(Scenario::built_in("regressions").unwrap()) };
    assert_passed(&campaign.run(&Subjects::builtin(), &Control::default()).unwrap());
}

#[test]
fn max_outage_fails_a_leader_crash_on_nitro_alone() {
    let desk = Desk::new();
    desk.prints(0, "baton run leader-crash --seeds 10 --max-outage 10s");
    let summary = desk.json(1, "baton run leader-crash --seeds 10 --max-outage 10s --subject nitro");
    let invariants = summary["invariants"].as_object().unwrap().iter();
    let violated: Vec<_> =
        invariants.filter(|(_, tested)| tested["verdict"] == "violated").map(|(name, _)| name).collect();
    assert_eq!(violated, ["budget"]);
}

#[test]
fn an_outage_without_a_majority_is_shown_as_not_required() {
    let desk = Desk::new();
    let output = desk.prints(0, "baton run pruned-past-survivor --seeds 3 --out out");
    assert_has(&output, "3 outages with progress not required: the majority of the members is gone");
    assert_has(&output, "% of ");
    assert_has(&desk.read("out/report.md"), "cannot use its links or disks | not required | 3 |");
}

#[test]
fn a_list_of_unknown_urls_shows_its_outage_and_cause_on_nitro() {
    let output = Desk::new().prints(1, "baton run list-of-absentees --subject nitro --no-shrink");
    assert_has(&output, "progress not required: the priority list names no healthy node");
    assert_has(&output, "budget: max-outage");
}

#[test]
fn a_cluster_that_never_boots_is_inconclusive_and_the_list_is_named() {
    let scenario = Scenario::parse("never-boots", include_str!("../data/list-of-absentees-at-boot.toml")).unwrap();
    for subject in ["baton", "nitro"] {
        let summary = summary(vec![scenario.clone()], subject, 3);
        assert_eq!((summary.outcome, summary.total.failed_runs), (Outcome::Inconclusive, 0), "{subject}");
        assert_has(&summary.doubts.concat(), "sets the priorities to absent1, absent2");
    }
}

#[test]
fn random_finds_forks_and_stalls_in_nitro_and_none_in_baton() {
    let total = summary(vec![built_in("random")], "nitro", 150).total;
    for invariant in [Invariant::Agreement, Invariant::Progress] {
        assert!(total.tested(invariant).violated_runs > 0, "{invariant}");
    }
    assert_passed(&summary(vec![built_in("random")], "baton", 150));
}

fn list_causes(scenario: &str) -> Vec<String> {
    let summary = summary(vec![Scenario::parse("inline", &format!("format = 1\n{scenario}")).unwrap()], "baton", 1);
    summary.scenarios[0].causes.iter().map(|cause| format!("{}/{}", cause.invariant, cause.cause)).collect()
}

#[test]
fn a_cluster_has_booted_once_a_node_is_chosen() {
    let text = r#"format = 1
        duration = "40s"
        load.rate = 0
        step = [
            { at = "10s", do = "crash", node = ["b", "c"] },
            { at = "20s", every = "5s", do = "submit", node = "a", count = 1 },
        ]"#;
    let plan = Scenario::parse("late-load", text).unwrap().plan(0, &on("baton"));
    let causes: Vec<_> = play(&plan, Keep::Nothing).measures.outages.iter().map(|outage| outage.cause).collect();
    assert_eq!(causes, [OutageCause::NoMajority]);
}

#[test]
fn a_redis_that_no_protocol_could_use_requires_no_progress() {
    let faults = [
        r#"do = "redis-error", error = "NOPERM", command = "EXEC""#,
        r#"do = "redis-maxmemory", percent = 1, policy = "allkeys-random""#,
    ];
    for fault in faults {
        let causes = list_causes(&format!("duration = '60s'\nstep = [{{ at = '10s', {fault} }}]"));
        assert!(!causes.iter().any(|cause| cause.starts_with("progress/")), "{fault}: {causes:?}");
    }
}

#[test]
fn a_budget_without_load_is_inconclusive_and_one_of_zero_is_refused() {
    let desk = Desk::new();
    desk.write("idle.toml", "format = 1\nload.rate = 0\nstep = [{ at = '5s', do = 'crash', node = 'all' }]");
    assert_has(&desk.prints(3, "baton run idle.toml --seeds 2 --max-outage 1s"), "budget was never put to the test");
    desk.refuses("baton run idle.toml --max-outage 0s", "more than zero");
}

#[test]
fn a_rollback_is_outside_the_assumptions_only_with_two_members_and_one_absent() {
    let count_broken_assumptions = |node_count, crash_time| {
        let text = format!(
            r#"format = 1
            duration = "12s"
            cluster.nodes = {node_count}
            step = [
                {{ at = "{crash_time}", do = "crash", node = "a", for = "2s" }},
                {{ at = "8s", do = "redis-rollback", lag = "1s" }},
            ]"#
        );
        let plan = Scenario::parse("rollback", &text).unwrap().plan(0, &on("baton"));
        list_broken_assumptions(&plan, &play(&plan, Keep::Nothing).measures).len()
    };
    assert_eq!([(2, "8s"), (2, "2s"), (3, "8s")].map(|(nodes, time)| count_broken_assumptions(nodes, time)), [1, 0, 0]);
}
