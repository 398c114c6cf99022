//! Which scenarios a SCENARIO argument selects.

use std::os::unix::fs::symlink;

use baton_sim::scenario::Scenario;

use super::{Desk, TWINS, assert_has};

const SHORT_RUN: &str = "format = 1\nduration = \"1s\"\n";

#[test]
fn symlinked_and_deeply_nested_scenarios_run_once() {
    let desk = Desk::new();
    desk.write("suite/1/2/3/4/5/6/7/8/9/deep.toml", TWINS);
    desk.write("elsewhere/linked.toml", TWINS);
    for (target, link) in [("elsewhere", "link"), ("elsewhere", "second-link"), ("suite", "loop"), ("gone", ".lock")] {
        symlink(desk.path(target), desk.path("suite").join(link)).unwrap();
    }
    let summary = desk.json(1, "baton run suite ./elsewhere/linked.toml --subject nitro --seeds 1 --no-shrink");
    assert_eq!(summary["parts"][0]["scenarios"], serde_json::json!(["deep", "linked"]));
    assert_eq!(summary["failed_runs"], 2);
    desk.exits(0, "baton verify reports/latest");
    symlink(desk.path("gone"), desk.path("suite/broken")).unwrap();
    desk.refuses("baton run suite", "suite/broken");
}

#[test]
fn directory_is_never_replaced_by_built_in() {
    let desk = Desk::new();
    desk.refuses("baton run ./regressions", "there is no such file or directory");
    desk.refuses("baton run regressions/", "there is no such file or directory");
    desk.write("regressions/notes.txt", "");
    desk.refuses("baton run regressions", "holds no .toml file");
    desk.write("regressions/mine.toml", SHORT_RUN);
    let (_, stderr) = desk.exits(0, "baton run regressions calm --seeds 1 --out out");
    assert_has(&stderr, "./regressions: 1 scenario from this directory");
    assert_has(&stderr, "calm: 1 built-in scenario");
    assert_has(&desk.read("out/report.md"), "baton run ./regressions calm");
    desk.exits(0, "baton verify out");
    desk.write("calm/notes.txt", "");
    desk.refuses("baton run calm", "write built-in:calm");
    desk.exits(0, "baton run built-in:calm --seeds 1 --out out && baton verify out");
}

/// With cubic name allocation, this test would take minutes.
#[test]
fn thousands_of_files_with_one_stem_get_unique_names() {
    let desk = Desk::new();
    (0..5_000).for_each(|index| desk.write(&format!("suite/issue-{index}/case.toml"), SHORT_RUN));
    desk.write("suite/0/3-case.toml", SHORT_RUN);
    let scenarios = Scenario::find_all(&[desk.path("suite")]).unwrap().remove(0).scenarios;
    let names: Vec<_> = scenarios.iter().map(|scenario| scenario.name.as_str()).collect();
    assert_eq!(names[..4], ["3-case", "case", "2-case", "4-case"]);
    assert_eq!(names.into_iter().collect::<std::collections::BTreeSet<_>>().len(), 5_001);
}
