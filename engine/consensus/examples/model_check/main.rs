//! Runs the model check with one more fault than `cargo test` allows, and prints the state counts.
//!
//! `cargo run --release -p baton-consensus --example model_check -- [FILTER]` runs the scenarios whose name contains
//! `FILTER`, on one thread. It fails on a violation, an unreached goal or an incomplete search.

#![expect(clippy::disallowed_methods, reason = "the elapsed time is only printed")]

mod model;

use std::process::ExitCode;
use std::time::Instant;

use self::model::build_scenarios;

const MAX_TRANSITION_COUNT: usize = 500_000_000;

fn main() -> ExitCode {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let (scenarios, others): (Vec<_>, Vec<_>) =
        build_scenarios().into_iter().partition(|scenario| scenario.name.contains(&filter));
    if scenarios.is_empty() {
        let names: Vec<_> = others.iter().map(|scenario| scenario.name).collect();
        eprintln!("no scenario name contains {filter:?}; the names are {names:?}");
        return ExitCode::FAILURE;
    }
    let mut exit_code = ExitCode::SUCCESS;
    for mut scenario in scenarios {
        scenario.bounds.fault_count += 1;
        let started_at = Instant::now();
        let report = scenario.check_model(MAX_TRANSITION_COUNT);
        println!("{report}\n  {:.1?}", started_at.elapsed());
        if !report.is_success() {
            exit_code = ExitCode::FAILURE;
        }
    }
    exit_code
}
