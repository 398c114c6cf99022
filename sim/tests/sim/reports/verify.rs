//! `baton verify` passes a true report, and fails an edited or a forged one.

use baton_sim::campaign::{Digest, Extent, ScenarioResult, Summary, Tally, Verdict};
use baton_sim::report;
use serde_json::json;

use super::Desk;

fn failing_report(seeds: u64) -> Desk {
    let desk = Desk::with_skew();
    desk.baton(1, &format!("run skew.toml --subject nitro --seeds {seeds} --no-shrink --out out"));
    desk
}

/// Changes the results in `out` and saves them in `forged`, with totals, pages and checksum to match.
fn forge(desk: &Desk, edit: impl FnOnce(&mut Summary)) {
    let mut summary = Summary::read(&desk.path("out")).unwrap();
    edit(&mut summary);
    let mut summary = Summary::merge(&[(String::new(), summary)]).unwrap();
    summary.write(&desk.path("forged")).unwrap();
    report::write(&summary, &desk.path("forged")).unwrap();
}

#[test]
fn a_true_report_of_violations_is_verified_from_its_folder_alone() {
    let desk = Desk::with_skew();
    desk.write("nitro.json", r#"{"node": {"seq-coordinator": {"update-interval": "100ms"}}}"#);
    for shard in [1, 2] {
        desk.baton(
            1,
            &format!("run skew.toml --subject nitro --config nitro.json --seeds 6 --shard {shard}/2 --out {shard}"),
        );
    }
    desk.baton(1, "report 1 2 --out merged");
    let elsewhere = Desk::new();
    for folder in ["2", "merged"] {
        std::fs::rename(desk.path(folder), elsewhere.path(folder)).unwrap();
    }
    assert!(elsewhere.baton(0, "verify 2").contains("3 runs of 3 came out the same"));
    assert!(elsewhere.baton(0, "verify merged --all").contains("6 runs of 6 came out the same"));
}

#[test]
fn an_edit_to_any_file_is_named() {
    let desk = failing_report(2);
    let case = desk.read_json("out/summary.json")["findings"][0]["case"].as_str().unwrap().to_owned();
    for (name, from, to) in [
        ("report.html", "broke", "held"),
        ("report.md", "broke", "held"),
        ("job-summary.md", "violated", "held"),
        ("junit.xml", "failure", "skipped"),
        (&case, "partition", "crash"),
        ("summary.json", "\"violated\"", "\"held\""),
        ("summary.json", "\"p50\": ", "\"p50\": 1"),
        ("summary.json", "\"jobs\": ", "\"jobs\": 1"),
    ] {
        let path = format!("out/{name}");
        let original = desk.read(&path);
        desk.write(&path, original.replace(from, to));
        assert!(desk.baton(1, "verify out").contains(&format!("{name}: ")), "{name}: {from}");
        desk.write(&path, format!("\u{feff}{}", original.replace('\n', "\r\n")));
    }
    desk.baton(0, "verify out");
    std::fs::remove_file(desk.path("out/report.md")).unwrap();
    assert!(desk.baton(1, "verify out").contains("report.md: it is missing"));
    assert!(desk.baton(2, "verify nowhere").contains("summary.json"));
}

#[test]
fn a_forgery_whose_files_agree_is_caught_by_the_runs() {
    let desk = failing_report(40);
    let caught = |flags: &str, complaint: &str, edit: fn(&mut Summary)| {
        forge(&desk, edit);
        let said = desk.baton(1, &format!("verify forged {flags}"));
        assert!(said.contains(complaint) && !said.contains("checksum"), "{said}");
    };
    forge(&desk, |_| {});
    assert!(desk.baton(0, "verify forged --sample 2").contains("--all repeats the rest"));
    caught("--sample 2", "no finding says so", |summary| summary.findings.clear());
    caught("--sample 2", "message is", |summary| summary.findings[0].message = "All is well.".to_owned());
    caught("--sample 2", "seed 99 of skew did not run", |summary| summary.findings[0].seed = 99);
    caught("--sample 2", "`expected`", |summary| summary.findings[0].expected = true);
    caught("--sample 2", "samples.0.digest", |summary| summary.scenarios[0].samples[0].digest = Digest(1));
    caught("--sample 2", "its seeds number 40", |summary| summary.scenarios[0].tally.runs *= 10);
    caught("--sample 2", "causes.single-chosen", |summary| {
        let result = &mut summary.scenarios[0];
        let Tally { invariants, failed_runs, .. } = &mut result.tally;
        invariants.values_mut().for_each(|tested| (tested.verdict, tested.violated_runs) = (Verdict::Held, 0));
        (*failed_runs, result.causes, summary.findings) = (0, Vec::new(), Vec::new());
    });
    caught("--all", "submissions.acknowledged", |summary| summary.scenarios[0].tally.submissions.acknowledged += 1);
}

#[test]
fn report_and_baseline_refuse_edited_summary() {
    let desk = failing_report(1);
    let original = desk.read_json("out/summary.json");
    desk.write("reformatted/summary.json", original.to_string());
    desk.baton(1, "report reformatted --out merged");
    for (pointer, value) in [
        ("/parts/0/interrupted", json!(true)),
        ("/parts/0/command", json!("baton run random --seeds 100000")),
        ("/scenarios/0/about", json!("Something else.")),
    ] {
        let mut edited = original.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        desk.write("edited/summary.json", edited.to_string());
        desk.refuses("baton report edited --out rejected", "the summary was edited");
        desk.refuses("baton report out --baseline edited --out rejected", "the summary was edited");
        assert!(!desk.path("rejected").exists());
    }
}

#[test]
fn result_of_replayed_case_with_other_seed_is_verified() {
    let desk = Desk::new();
    desk.write("case.toml", "format = 1\nduration = \"2s\"\nseed = 0\nseeds = 3\n");
    desk.baton(0, "replay case.toml --seed 4 --out out");
    desk.baton(0, "verify out");
    forge(&desk, |summary| summary.parts[0].command = summary.parts[0].command.replace("--seed 4", "--seed 5"));
    assert!(desk.baton(1, "verify forged").contains("first_seed is 4, but the command gives 5"));
}

#[test]
fn command_that_does_not_match_runs_is_detected() {
    let desk = Desk::with_skew();
    desk.baton(0, "run skew.toml hiccup --seeds 2 --out out");
    let assert_detected = |expected_message: &str, edit: &dyn Fn(&mut Summary)| {
        forge(&desk, edit);
        let output = desk.baton(1, "verify forged --all");
        assert!(output.contains(expected_message) && !output.contains("checksum"), "{output}");
    };
    let edit_command = |summary: &mut Summary, from: &str, to: &str| {
        summary.parts[0].command = summary.parts[0].command.replace(from, to);
    };
    for (from, to, expected_message) in [
        ("--seeds 2", "--seeds 2000", "extent is"),
        ("--seed 0", "--seed 9", "first_seed is"),
        ("--seed 0", "--subject nitro", "subject is"),
        ("--seed 0", "--config nitro.json", "has_config is"),
        ("--seed 0", "--max-outage 1s", "max_outage is"),
        ("--seed 0", "--shard 1/2", "shard is"),
        ("hiccup", "hiccup random", "it runs the scenario random"),
        ("skew.toml", "other.toml", "it runs the scenario other"),
        ("hiccup", "", "it does not run the scenario hiccup"),
        ("baton run", "baton sweep", "it is invalid"),
    ] {
        assert_detected(expected_message, &|summary| edit_command(summary, from, to));
    }
    assert_detected("it runs 2000 seeds of skew, but the summary has 2", &|summary| {
        edit_command(summary, "--seeds 2", "--seeds 2000 --fail-fast");
        summary.parts[0].extent = Extent::Seeds(2000);
    });
    assert_detected("is not marked as interrupted", &|summary| {
        edit_command(summary, "--seeds 2", "--for 1h");
        summary.parts[0].extent = Extent::For(std::time::Duration::from_secs(3600));
    });
    assert_detected("no command runs all its seeds", &|summary| {
        edit_command(summary, "--seeds 2", "--seeds 1");
        summary.parts[0].extent = Extent::Seeds(1);
    });
    assert_detected("name different scenarios", &|summary| drop(summary.scenarios.pop()));
    assert_detected("has with other content", &|summary| {
        summary.scenarios[1] = ScenarioResult { name: "hiccup".to_owned(), ..summary.scenarios[0].clone() };
    });
}
