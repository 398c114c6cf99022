//! What a CI job needs: budgets, seeds from commits, interruption, baselines, and files that its server reads.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{Desk, TWINS, assert_has};

#[test]
fn a_budget_ends_a_campaign_with_no_gap_in_its_seeds() {
    let summary = Desk::new().json(0, "baton run hiccup --for 200ms --seed 7 --jobs 2");
    let seeds = serde_json::json!([{ "first": 7, "count": summary["runs"], "step": 1 }]);
    assert_eq!(summary["scenarios"][0]["seeds"], seeds);
}

#[test]
fn time_limit_favors_open_ended_scenario_and_completes_saved_cases() {
    let desk = Desk::new();
    desk.write("search.toml", "format = 1\nduration = \"3s\"\nrandom.faults = [\"pause\"]\n");
    desk.write("scripted/case.toml", "format = 1\nduration = \"1s\"\nseed = 5\nseeds = 3\n");
    (0..4).for_each(|index| desk.write(&format!("scripted/{index}.toml"), "format = 1\nduration = \"1s\"\n"));
    desk.shell("baton run search.toml scripted --for 500ms --no-shrink --out out").output().unwrap();
    let summary: Value = serde_json::from_str(&desk.read("out/summary.json")).unwrap();
    let run_counts: Vec<_> =
        summary["scenarios"].as_array().unwrap().iter().map(|result| result["runs"].as_u64().unwrap()).collect();
    // The first seed of each scripted scenario, and every seed of the case, run whatever their share.
    let optional_count = run_counts[1..].iter().sum::<u64>() - (4 + 3);
    assert!(optional_count * 4 <= run_counts[0], "{run_counts:?}");
    assert_eq!(run_counts.last(), Some(&3));
    desk.exits(0, "baton verify out --sample 1");
}

#[test]
fn a_campaign_can_stop_at_its_first_failure() {
    let desk = Desk::new();
    desk.write("twins.toml", TWINS);
    let summary = desk.json(1, "baton run twins.toml --subject nitro --seeds 1000000 --fail-fast --jobs 1 --no-shrink");
    assert_eq!((&summary["runs"], summary["findings"].as_array().unwrap().len()), (&1.into(), 1));
    desk.exits(0, "baton verify reports/latest");
}

#[test]
fn a_commit_picks_the_first_seed() {
    let desk = Desk::new();
    let first =
        |hash| desk.json(0, &format!("baton run hiccup --seeds 1 --seed {hash}"))["parts"][0]["first_seed"].clone();
    assert_eq!(first("9fceb02d0ae598e95dc970b74767f19372d61af8"), first("9fceb02"));
    assert_eq!(first("1234567d0ae598e95dc970b74767f19372d61af8"), first("1234567"));
    assert_eq!(first("0123456789012345678901234567890123456789"), first("0123456"));
    assert_eq!(first("1234567890ab98e95dc970b74767f19372d61af8"), first("commit:1234567890"));
    assert_eq!(first("1234567890"), 1_234_567_890);
    assert!(first("9fceb03").as_u64().unwrap() >= first("9fceb02").as_u64().unwrap() + 1_000_000);
}

#[test]
fn an_interrupted_campaign_keeps_its_results() {
    let desk = Desk::new();
    let mut command = desk.shell("exec baton run hiccup --for 1h --jobs 1 --out out");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut remarks = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_has(&remarks.next().unwrap().unwrap(), "baton run hiccup");
    std::thread::sleep(Duration::from_secs(1));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    let summary: Value = serde_json::from_str(&desk.read("out/summary.json")).unwrap();
    assert_eq!(summary["doubts"][0], "The campaign was interrupted.");
    assert!(summary["runs"].as_u64().unwrap() > 0);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_the_number_of_seeds() {
    let desk = Desk::new();
    desk.write("brief.toml", "format = 1\nduration = \"1s\"\n[cluster]\nnodes = 1\n");
    let peak_kibibytes = |seeds: u32| {
        let mut command = desk.shell(&format!("exec baton run brief.toml --jobs 1 --seeds {seeds}"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut peak = 0;
        while child.try_wait().unwrap().is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let value = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
            peak = value.map_or(peak, |value| value.parse::<u64>().unwrap());
            std::thread::sleep(Duration::from_millis(2));
        }
        assert!(child.wait().unwrap().success());
        peak
    };
    let (few, many) = (peak_kibibytes(1_000), peak_kibibytes(10_000));
    assert!(many < few + 6_000, "{few} KiB, then {many} KiB");
}

#[test]
fn a_baseline_fails_lost_coverage_and_slower_failover() {
    let desk = Desk::new();
    let crash = desk.prints(0, "baton list leader-crash");
    desk.write("mine.toml", &crash);
    desk.exits(0, "baton run mine.toml --seeds 15 --out before");
    desk.exits(0, "baton run mine.toml --seeds 15 --seed 500 --baseline before");
    assert_has(&desk.prints(1, "baton run mine.toml --seeds 15 --subject nitro --baseline before"), "Slower failover");
    desk.write("mine.toml", "format = 1\nduration = \"5s\"\n");
    desk.exits(0, "baton run mine.toml --seeds 15 --out after");
    let compared = desk.prints(1, "baton report after --out compared --baseline before/summary.json");
    assert_has(&compared, "Lost coverage: crash no longer takes effect.");
    assert_has(&desk.read("compared/junit.xml"), "Lost coverage");
}

#[test]
fn a_baseline_fails_higher_costs_and_other_paths_but_not_other_seeds_or_savings() {
    let desk = Desk::new();
    let polling = |interval: &str| {
        desk.write(
            "mine.toml",
            format!("format = 1\nduration = \"5s\"\ncluster.config.update-interval = \"{interval}\"\n"),
        )
    };
    polling("200ms");
    desk.exits(0, "baton run mine.toml --seeds 30 --out before");
    desk.exits(0, "baton run mine.toml --seeds 60 --seed 500 --baseline before");
    polling("100ms");
    let compared = desk.prints(1, "baton run mine.toml --seeds 30 --baseline before");
    assert_has(&compared, "Higher cost in mine: redis-requests went from");
    assert!(!compared.contains("copy-us"), "{compared}");
    desk.write("mine.toml", "format = 1\nduration = \"5s\"\n[[step]]\nat = \"2s\"\ndo = \"handoff\"\nnode = \"b\"\n");
    let compared = desk.prints(1, "baton run mine.toml --seeds 30 --baseline before");
    assert_has(&compared, "Other path in mine: hits of the probe handed-off went from 0 to 1.00 a run.");
}

#[test]
fn junit_and_the_job_summary_tell_failed_from_untested_and_keep_names_as_text() {
    let desk = Desk::new();
    desk.write("a<b>&c.toml", TWINS);
    desk.exits(1, "baton run 'a<b>&c.toml' --subject nitro --seeds 2 --no-shrink --out out");
    let junit = desk.read("out/junit.xml");
    let test =
        |name: &str| junit.split("<testcase ").find(|case| case.starts_with(&format!("name=\"{name}\""))).unwrap();
    assert_has(test("single-chosen"), "<failure");
    assert_has(test("single-chosen"), "baton replay out/cases/");
    assert_has(test("delayed-order"), "<skipped");
    assert!(!test("agreement").contains("<failure") && !test("agreement").contains("<skipped"), "{junit}");
    let page = desk.read("out/job-summary.md");
    assert_has(&page, "| single-chosen | violated |");
    assert_has(&page, "baton replay out/cases/");
    assert!(!junit.contains("<b>") && !page.contains("a<b>"), "{junit}{page}");
}

/// The attributes that `junit-10.xsd` of Jenkins's xUnit plugin allows, and of those the ones that it requires.
#[test]
fn junit_attributes_follow_jenkins_schema() {
    let desk = Desk::new();
    desk.write("twins.toml", TWINS);
    desk.exits(1, "baton run twins.toml --subject nitro --seeds 1 --no-shrink --out out");
    let junit = desk.read("out/junit.xml");
    let suite_attributes = ["name", "tests", "failures", "errors"];
    for (element, required, optional) in [
        ("testsuites", &[][..], &["name", "time", "tests", "failures", "errors"][..]),
        ("testsuite", &suite_attributes, &["time", "skipped", "timestamp"]),
        ("testcase", &["name"], &["time", "classname"]),
        ("failure", &[], &["type", "message"]),
        ("skipped", &[], &["type", "message"]),
    ] {
        let opening = format!("<{element} ");
        assert_has(&junit, &opening);
        for tag in junit.split(&opening).skip(1).map(|rest| rest.split_once('>').unwrap().0) {
            let names: Vec<_> = tag.split('"').step_by(2).filter_map(|name| name.trim().strip_suffix('=')).collect();
            assert!(required.iter().all(|name| names.contains(name)), "{element} {tag}");
            assert!(names.iter().all(|name| required.contains(name) || optional.contains(name)), "{element} {tag}");
        }
    }
}
