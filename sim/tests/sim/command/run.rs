//! `baton run`, `list` and `shrink`.

use super::{Desk, TWINS, assert_has};

#[test]
fn a_campaign_prints_and_saves_the_same_summary() {
    let desk = Desk::new();
    let printed = desk.prints(0, "baton run leader-crash --seeds 4 --json");
    assert_eq!(printed, desk.read("reports/latest/summary.json"));
    let summary: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((&summary["format"], &summary["runs"], &summary["failed_runs"]), (&1.into(), &4.into(), &0.into()));
    assert_eq!(summary["invariants"]["single-chosen"]["verdict"], "held");
    assert_eq!(summary["invariants"]["delayed-order"]["verdict"], "not-exercised");
    assert!(summary["simulated_seconds"].as_f64().unwrap() >= 120.0);
    assert!(summary["outage_ms"]["p50"].as_u64().unwrap() > 1_000);
}

#[test]
fn the_digest_depends_on_the_seeds_and_not_on_the_jobs() {
    let desk = Desk::new();
    let digest = |flags| desk.json(0, &format!("baton run hiccup --seeds 6 {flags}"))["digest"].clone();
    assert_eq!(digest("--jobs 1"), digest("--jobs 3"));
    assert_ne!(digest("--seed 1"), digest("--seed 0"));
}

#[test]
fn a_violation_comes_with_a_case_that_fails_from_its_file_alone() {
    let (desk, elsewhere) = (Desk::new(), Desk::new());
    desk.write("twins.toml", TWINS);
    let summary = desk.json(1, "baton run twins.toml --subject nitro --seeds 3 --out 'my results'");
    let finding = &summary["findings"][0];
    assert_eq!((&finding["invariant"], &finding["runs"]), (&"single-chosen".into(), &3.into()));
    assert_eq!((&finding["standing"]["confirmed"], &finding["with_feed"]), (&"same-url".into(), &true.into()));
    assert_has(&desk.prints(1, finding["reproduce"].as_str().unwrap()), "they share a URL");

    elsewhere.write("case.toml", desk.read(&format!("my results/{}", finding["case"].as_str().unwrap())));
    assert_eq!(elsewhere.json(1, "baton replay case.toml")["history_digest"], finding["digest"]);
    assert_eq!(elsewhere.json(1, "baton run case.toml --seeds 50")["runs"], 1);
}

#[test]
fn an_expected_violation_must_occur() {
    let desk = Desk::new();
    desk.write("known.toml", format!("{TWINS}[expect]\nnitro = [\"single-chosen\"]\nbaton = [\"agreement\"]\n"));
    assert_has(&desk.prints(0, "baton run known.toml --subject nitro --seeds 2 --no-shrink"), "(expected)");
    assert_has(
        &desk.prints(3, "baton run known.toml --seeds 2"),
        "expects baton to violate agreement, which no run did",
    );
    desk.exits(1, "baton replay known.toml --subject nitro");
}

#[test]
fn a_scenario_that_never_reaches_its_point_is_inconclusive() {
    let desk = Desk::new();
    desk.write("a.toml", "format = 1\n[[step]]\non = { phase = \"switch\" }\ndo = \"crash\"\nnode = \"a\"\n");
    assert_has(&desk.prints(3, "baton run a.toml --seeds 1"), "step 1 never took effect");
    desk.write("b.toml", "format = 1\n[reach]\ninvariants = [\"delayed-order\"]\n");
    assert_has(&desk.prints(3, "baton run b.toml --seeds 1"), "delayed-order was never put to the test");
}

#[test]
fn a_folder_runs_every_scenario_in_it() {
    let desk = Desk::new();
    desk.write("mine/one.toml", desk.prints(0, "baton list hiccup"));
    desk.write("mine/deeper/one.toml", desk.prints(0, "baton list calm"));
    desk.write("mine/notes.txt", "not a scenario");
    let summary = desk.json(0, "baton run mine mine/one.toml --seeds 2");
    assert_eq!((summary["scenarios"].as_array().unwrap().len(), &summary["runs"]), (2, &4.into()));
}

#[test]
fn a_config_gives_its_timings_and_never_its_secrets() {
    let (desk, key) = (Desk::new(), "5ec2e7".repeat(10) + "abcd");
    let coordinator = serde_json::json!({
        "redis-url": "redis://:hunter2@redis.invalid:6379",
        "lockout-duration": "8s",
        "lockout-spare": "4s",
        "signer": { "symmetric-sign": true, "symmetric": { "signing-key": key } },
    });
    desk.write("nitro.json", serde_json::json!({ "node": { "seq-coordinator": coordinator } }).to_string());
    desk.write("twins.toml", format!("{TWINS}[cluster.config]\nlockout-spare = \"2s\"\n"));
    let plan = desk.prints(0, "baton replay twins.toml --config nitro.json --plan");
    assert_has(&plan, "lockout-duration = \"8s\"");
    assert_has(&plan, "lockout-spare = \"2s\"");
    desk.exits(1, "baton run twins.toml --config nitro.json --subject nitro --seeds 1 --no-shrink --out out");
    desk.exits(1, "grep -r -e hunter2 -e 5ec2e7 -e redis.invalid out");
}

#[test]
fn bad_input_is_named() {
    let desk = Desk::new();
    desk.write("typo.toml", "format = 1\nduraton = \"10s\"\n");
    desk.write("empty/notes.txt", "");
    desk.write("config.json", r#"{"node": {"seq-coordinator": {"lockout-duration": "soon"}}}"#);
    for (arguments, complaint) in [
        ("run leader-crush", "did you mean `leader-crash`?"),
        ("run missing.toml", "missing.toml: there is no such file"),
        ("run typo.toml", "typo.toml:2:1: there is no key `duraton`"),
        ("run empty", "holds no .toml file"),
        ("run --subject nitor", "did you mean `nitro`?"),
        ("run --config config.json", "lockout-duration"),
        ("run --seeds 0", "--seeds"),
        ("run --seed 9007199254740991 --seeds 2", "past the largest"),
        ("run --seed main", "a commit's hash"),
        ("run --for 10", "--for"),
        ("run --for 1m --seeds 5", "cannot be used with"),
        ("run --jobs 0", "from 1 to"),
        ("run --shard 0/3", "from 1 to N"),
        ("run --shard 4/3", "from 1 to N"),
        ("run --baseline typo.toml", "not a summary"),
        ("run --out typo.toml/results", "cannot write"),
        ("replay flaws", "name one of them"),
        ("replay calm --host nobody", "nobody"),
        ("replay calm --at 5h", "the run is over"),
        ("shrink same-url --subject nitro --invariant agreement", "but not agreement"),
        ("list nothing-like-it", "there is no built-in scenario"),
    ] {
        desk.refuses(&format!("baton {arguments}"), complaint);
    }
}

#[test]
fn the_list_names_scenarios_subjects_and_invariants() {
    let listed = Desk::new().prints(0, "baton list");
    ["flaws/lost-reply", "nitro-2024", "single-chosen"].into_iter().for_each(|name| assert_has(&listed, name));
}

#[test]
fn shrinking_on_demand_drops_what_does_not_matter() {
    let desk = Desk::new();
    let noise = "[[step]]\nat = \"1.234s\"\ndo = \"pause\"\nnode = \"c\"\nfor = \"77ms\"\n";
    desk.write("noisy.toml", format!("{TWINS}{noise}{noise}"));
    desk.exits(0, "baton shrink noisy.toml --subject nitro --out small.toml");
    let case = desk.read("small.toml");
    assert_eq!(case.matches("[[step]]").count(), 1, "{case}");
    assert_has(&case, "nodes = [\"a\"]");
    desk.exits(1, "baton replay small.toml");
    assert_has(&desk.exits(3, "baton shrink noisy.toml").1, "nothing to shrink");
}
