//! Unusual paths give commands that work, and output that is safe to display.

use super::{Desk, TWINS, assert_has};

#[track_caller]
fn assert_printable(text: &str) {
    let is_unprintable = |character: char| character.is_control() && character != '\n' || character == '\u{ffff}';
    assert!(!text.contains(is_unprintable), "{text:?}");
}

#[test]
fn paths_with_leading_dash_give_working_commands() {
    let desk = Desk::new();
    desk.write("-twins.toml", TWINS);
    desk.write("-config.json", r#"{"node": {"seq-coordinator": {"retry-interval": "70ms"}}}"#);
    desk.exits(1, "baton run --subject nitro --config=-config.json --seeds 1 --no-shrink --out=-out -- -twins.toml");
    let summary: serde_json::Value = serde_json::from_str(&desk.read("-out/summary.json")).unwrap();
    desk.exits(1, summary["findings"][0]["reproduce"].as_str().unwrap());
    desk.exits(1, &format!("{} --no-shrink", summary["parts"][0]["command"].as_str().unwrap()));
    desk.exits(0, "baton verify ./-out");
}

#[test]
fn control_characters_in_paths_are_escaped() {
    let (desk, name) = (Desk::new(), "a\u{1b}[2J\u{9b}\r\nPASSED\u{ffff}");
    desk.write(&format!("{name}.toml"), TWINS);
    let (stdout, stderr) =
        desk.exits(1, &format!("baton run '{name}.toml' --subject nitro --seeds 1 --no-shrink --out '{name}'"));
    assert_has(&stdout, r"a\u001b[2J\u009b\u000d\u000aPASSED\uffff");
    [stdout, stderr].iter().for_each(|text| assert_printable(text));
    for file in ["summary.json", "report.html", "report.md", "junit.xml", "job-summary.md"] {
        assert_printable(&desk.read(&format!("{name}/{file}")));
    }
    let summary: serde_json::Value = serde_json::from_str(&desk.read(&format!("{name}/summary.json"))).unwrap();
    desk.exits(1, summary["findings"][0]["reproduce"].as_str().unwrap());
    desk.exits(1, &format!("{} --no-shrink", summary["parts"][0]["command"].as_str().unwrap()));
    desk.exits(0, &format!("baton verify '{name}'"));

    assert_printable(&desk.prints(1, &format!("baton replay '{name}.toml' --subject nitro --svg run.svg")));
    assert_printable(&desk.read("run.svg"));
    assert_printable(&desk.exits(2, &format!("baton run 'missing-{name}.toml'")).1);
}
