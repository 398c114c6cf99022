//! The entries of `[allow]` and `[expect]`.

use baton_sim::check::Invariant;
use baton_sim::scenario::Scenario;
use baton_sim::shrink::Failure;

use super::errors::assert_refused;
use crate::command::{Desk, assert_has};

fn parse_allowed(pattern: &str) -> Scenario {
    Scenario::parse("test", &format!("format = 1\nallow.nitro = ['{pattern}']")).unwrap()
}

#[test]
fn unknown_causes_are_refused_with_a_suggestion() {
    for (pattern, expected) in [
        ("progress/typo-here", "there is no progress cause `typo-here`"),
        ("progress/lock-not-takn", "did you mean `lock-not-taken`?"),
        ("progress/lock-expired", "did you mean `single-chosen/lock-expired`?"),
        ("lock-expired", "did you mean `single-chosen/lock-expired`?"),
        ("handof-race", "did you mean `handoff-race`?"),
        ("late-write", "violates no invariant"),
    ] {
        for table in ["allow", "expect"] {
            assert_refused(&format!("[{table}] | nitro = ['{pattern}'] #"), expected);
        }
    }
}

#[test]
fn a_flaw_pattern_matches_only_that_flaw() {
    let is_tolerated = |pattern, flaw| {
        let scenario = Scenario::parse("copy", &parse_allowed(pattern).source()).unwrap();
        let failure = Failure { invariant: Invariant::SingleChosen, cause: "lock-released".to_owned(), flaw };
        scenario.tolerates_failure("nitro", &failure)
    };
    for pattern in ["handoff-race", "single-chosen/handoff-race"] {
        let matches = [Some("handoff-race"), Some("clock-skew"), None].map(|flaw| is_tolerated(pattern, flaw));
        assert_eq!(matches, [true, false, false], "{pattern}");
    }
    assert!(!is_tolerated("progress/handoff-race", Some("handoff-race")));
    assert!(is_tolerated("single-chosen/lock-released", Some("handoff-race")));
}

#[test]
fn a_campaign_passes_with_an_expected_flaw() {
    let directory = Desk::new();
    let twin = "format = 1\nduration = '10s'\nstep = [{ at = '3s', do = 'twin', node = 'a' }]\n";
    directory.write("flaw.toml", format!("{twin}expect.nitro = ['same-url']\nallow.nitro = ['progress']"));
    assert_has(&directory.prints(0, "baton run flaw.toml --subject nitro --seeds 1 --no-shrink"), "PASSED");
}

#[test]
fn retired_and_free_form_causes_parse() {
    assert_has(&parse_allowed("progress/halted").source(), "progress/halted");
    assert_has(&parse_allowed("no-panic/any-message").source(), "no-panic/any-message");
    let case = Scenario::parse("case", "format = 1\nfound = { invariant = 'progress', cause = 'removed-cause' }");
    assert_eq!(case.unwrap().found().unwrap().cause, "removed-cause");
}

#[test]
fn list_shows_every_cause_and_flaw_that_parses() {
    let directory = Desk::new();
    let (table, listing) = (directory.prints(0, "baton list"), directory.json(0, "baton list"));
    for invariant in Invariant::ALL {
        assert_eq!(listing["causes"][invariant.name()], serde_json::json!(invariant.list_causes()));
        for cause in invariant.list_causes() {
            assert_has(&table, &cause);
            parse_allowed(&format!("{invariant}/{cause}"));
        }
    }
    assert_has(&listing["flaws"].to_string(), "handoff-race");
    for flaw in listing["flaws"].as_array().unwrap() {
        parse_allowed(flaw["name"].as_str().unwrap());
    }
}
