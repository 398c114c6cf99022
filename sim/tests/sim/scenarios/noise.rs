//! No file makes the reader panic, and whatever it accepts can be saved, read back and run.

use std::time::Duration;

use baton_sim::history::Time;
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::{self, Options, Subjects};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::command::Desk;

/// Values at the edges of what some key takes.
const VALUES: &[&str] = &[
    "0",
    "1",
    "-1",
    "32",
    "4294967296",
    "9223372036854775807",
    "1e308",
    "1e-308",
    "nan",
    "inf",
    "true",
    "''",
    "'a'",
    "'all'",
    "'redis'",
    "'0s'",
    "'1ns'",
    "'24h'",
    "'-2562047h'",
    "'é\u{202e}'",
    "[]",
    "[[]]",
    "['a']",
    "[0, 1]",
    "[0.5, 1e308]",
    "['1s', '2s']",
    "['0s', '24h']",
    "['-2562047h', '2562047h']",
    "['any', 'previous-leader']",
    "{}",
    "1979-05-27",
];

fn built_in() -> impl Strategy<Value = &'static str> {
    select(baton_scenarios::all().map(|file| file.text).collect::<Vec<_>>())
}

/// A built-in scenario with other values on a few of its lines.
fn revalued() -> impl Strategy<Value = String> {
    (built_in(), prop::collection::vec((any::<Index>(), select(VALUES)), 1..3)).prop_map(|(text, edits)| {
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        let settings: Vec<_> = (0..lines.len()).filter(|&place| lines[place].contains(" = ")).collect();
        for (place, value) in edits {
            let line = &mut lines[*place.get(&settings)];
            *line = format!("{} = {value}", line.split_once(" = ").unwrap().0);
        }
        lines.join("\n")
    })
}

/// A built-in scenario with a stretch of its bytes replaced.
fn spliced() -> impl Strategy<Value = Vec<u8>> {
    (built_in(), any::<Index>(), 0..40usize, prop::collection::vec(any::<u8>(), 0..4)).prop_map(
        |(text, at, gone, new)| {
            let (bytes, at) = (text.as_bytes(), at.index(text.len()));
            [&bytes[..at], &new, &bytes[bytes.len().min(at + gone)..]].concat()
        },
    )
}

fn assert_usable(scenario: &Scenario) {
    let (overrides, subjects) = (Overrides::default(), Subjects::builtin());
    if scenario.check(&overrides, &subjects).is_ok() {
        let plan = scenario.plan(0, &overrides);
        assert_eq!(Scenario::parse("again", &scenario.source()).unwrap().plan(0, &overrides), plan);
        let stop_at = Some(Time::ZERO + Duration::from_secs(if plan.load.waiting > 0 { 0 } else { 12 }));
        let run = world::run(&plan, &subjects, Options { stop_at, ..Options::default() }).unwrap();
        assert_eq!(run.judged.verdicts.violation(baton_sim::check::Invariant::NoPanic), None);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_give_a_scenario_or_an_error(bytes in prop_oneof![any::<Vec<u8>>(), spliced()]) {
        let desk = Desk::new();
        desk.write("noise.toml", bytes);
        match Scenario::read(&desk.path("noise.toml")) {
            Ok(scenario) => assert_usable(&scenario),
            Err(error) => prop_assert!(error.file.ends_with("noise.toml") && !error.problem.is_empty()),
        }
    }

    #[test]
    fn any_values_give_a_scenario_or_an_error_on_some_line(text in revalued()) {
        match Scenario::parse("noise", &text) {
            Ok(scenario) => assert_usable(&scenario),
            Err(error) => prop_assert!(error.place.is_some_and(|(line, _)| line <= text.lines().count()), "{error}"),
        }
    }
}
