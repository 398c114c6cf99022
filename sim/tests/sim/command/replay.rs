//! `baton replay`.

use serde_json::Value;

use super::{Desk, TWINS, assert_has};

#[test]
fn a_story_fits_a_screen() {
    let story = Desk::new().prints(1, "baton replay redis-rollback --subject nitro");
    assert!(story.lines().count() <= 60, "{story}");
    ["is cut off", "keeps nothing", "The logs fork"].into_iter().for_each(|part| assert_has(&story, part));
}

#[test]
fn a_trace_is_filtered_and_comes_as_json_lines() {
    let trace = Desk::new().prints(0, "baton replay leader-crash --host b --from 9s --to 11s --json");
    let lines: Vec<Value> = trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.len() > 10, "{trace}");
    assert!(!trace.contains(r#""host":"c""#));
    for line in lines {
        assert!(
            line["host"] == "b" || line["text"].as_str().unwrap().split(' ').any(|word| word == "b" || word == "b)"),
            "{line}"
        );
        assert!((9_000_000_000..=11_000_000_000).contains(&line["at_ns"].as_u64().unwrap()), "{line}");
    }
}

#[test]
fn a_run_stops_at_a_moment_and_shows_nodes_and_keys() {
    let desk = Desk::new();
    assert_has(&desk.prints(0, "baton replay leader-crash --at 20s"), "coordinator.chosen");
    let state = &desk.json(0, "baton replay leader-crash --at 20s")["state"];
    let chosen: Vec<_> =
        state["nodes"].as_array().unwrap().iter().map(|node| node["status"]["chosen"] == true).collect();
    assert_eq!(chosen, [false, true, false], "{state}");
}

#[test]
fn a_printed_plan_is_the_same_run() {
    let desk = Desk::new();
    desk.write("plan.toml", desk.prints(0, "baton replay flaky-network --seed 5 --plan"));
    let digest = |line: &str| {
        let printed = desk.shell(line).output().unwrap().stdout;
        serde_json::from_slice::<Value>(&printed).unwrap()["history_digest"].as_str().unwrap().to_owned()
    };
    assert_eq!(digest("baton replay plan.toml --json"), digest("baton replay flaky-network --seed 5 --json"));
}

#[test]
fn a_case_that_no_longer_reproduces_says_so() {
    let desk = Desk::new();
    desk.write("twins.toml", TWINS);
    desk.exits(0, "baton shrink twins.toml --subject nitro --out case.toml");
    assert!(!desk.prints(1, "baton replay case.toml").contains("no longer reproduces"));
    assert_has(&desk.prints(0, "baton replay case.toml --subject baton"), "This case no longer reproduces");
}

#[test]
fn a_reader_may_leave_early() {
    let (out, err) = Desk::new().exits(0, "baton replay leader-crash --trace | head -1");
    assert_eq!((out.lines().count(), err.as_str()), (1, ""));
}

#[test]
fn replay_saves_the_given_seed_of_a_pinned_case() {
    let directory = Desk::new();
    directory.write("case.toml", "format = 1\nseed = 0\nseeds = 3\nduration = '5s'");
    let shown = directory.json(0, "baton replay case.toml --seed 4 --out results");
    let summary: Value = serde_json::from_str(&directory.read("results/summary.json")).unwrap();
    let expected = serde_json::json!([{ "seed": 4, "digest": shown["history_digest"] }]);
    assert_eq!(summary["scenarios"][0]["samples"], expected);
    let rerun = directory.json(0, summary["parts"][0]["command"].as_str().unwrap());
    assert_eq!(rerun["history_digest"], shown["history_digest"]);
    assert_has(&directory.prints(0, "baton verify results --all"), "VERIFIED");
}

#[test]
fn a_trace_stops_the_run_at_its_end_and_lacks_no_line() {
    let directory = Desk::new();
    directory.write("twins.toml", TWINS);
    let replay = "baton replay twins.toml --subject nitro --from 1s";
    let (before_twin, notes) = directory.exits(0, &format!("{replay} --to 2s"));
    assert_has(&notes, "stopped at 2.000s");
    assert!(before_twin.lines().count() > 10, "{before_twin}");
    assert!(directory.prints(1, replay).starts_with(&before_twin));
    assert_has(directory.prints(0, &format!("{replay} --to 3s")).as_str(), "gets a second process");
    assert_eq!(directory.prints(1, &format!("{replay} --to 2s --svg run.svg")), before_twin);
    assert_has(&directory.read("run.svg"), "single-chosen");
    assert_has(&directory.prints(1, &format!("{replay} --host a-twin-1")), "a-twin-1");
    directory.refuses(&format!("{replay} --host a,z"), "no host `z`");
    directory.refuses(&format!("{replay} --to 500ms"), "--from must not be later than --to");
}
