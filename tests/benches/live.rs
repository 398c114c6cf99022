//! Plays every built-in scenario for real and in simulation, and prints how each ends. It fails if they differ.
//!
//! Arguments name scenarios or groups; `--nitro` plays them on the `nitro` subject.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use baton_sim::campaign::{ScenarioResult, Summary, pool};
use baton_tests::{baton, baton_node, finish, nitro_node};
use clap::Parser;
use tempfile::TempDir;

const NITRO_ADAPTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/adapters/nitro-node.toml");
const SIMULATED_SEEDS: &str = "30";

#[derive(Parser)]
struct Arguments {
    names: Vec<String>,
    #[arg(long)]
    nitro: bool,
    #[arg(long, default_value = "6")]
    jobs: NonZeroUsize,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Compared {
    live: Summary,
    same_seed: Summary,
    many_seeds: Summary,
}

/// What `baton` said, if it wrote no summary.
fn summary(args: &[&[&str]]) -> Result<Summary, String> {
    let out = TempDir::new().unwrap();
    let finished = finish(baton().args(args.concat()).arg("--out").arg(out.path()));
    Summary::read(out.path()).map_err(|_| finished.stderr)
}

fn compare(name: &str, nitro: bool) -> Result<Compared, String> {
    let subject: &[_] = if nitro { &["--subject", "nitro"] } else { &["--subject", "baton"] };
    let live = summary(&[&["live", name, "--adapter", NITRO_ADAPTER], subject])?;
    let simulate = |seeds| summary(&[&["run", name, "--no-shrink", "--jobs", "1", "--seeds", seeds], subject]);
    Ok(Compared { live, same_seed: simulate("1")?, many_seeds: simulate(SIMULATED_SEEDS)? })
}

/// In words, and how many scripted steps took effect.
fn ending(summary: &Summary) -> (String, usize) {
    let broken: BTreeSet<_> =
        summary.scenarios[0].causes.iter().map(|cause| format!("`{}`", cause.invariant)).collect();
    let ScenarioResult { cut_short, steps_reached, .. } = &summary.scenarios[0];
    let ending = match Vec::from_iter(broken).join(", ") {
        _ if cut_short.runs > 0 => "is cut short".to_owned(),
        broken if broken.is_empty() => "holds".to_owned(),
        broken => format!("breaks {broken}"),
    };
    (ending, steps_reached.len())
}

fn main() -> ExitCode {
    let Arguments { names, nitro, jobs, .. } = Arguments::parse();
    let _built = (baton(), baton_node(), nitro_node());
    let is_wanted = |file: &baton_scenarios::BuiltIn| {
        names.is_empty() || names.iter().any(|name| name == file.name || name == file.group)
    };
    let files: Vec<_> = baton_scenarios::all().filter(is_wanted).collect();
    let results = pool::map(jobs, &files, |file| compare(&file.path(), nitro));

    println!(
        "| Scenario | Simulated and real | Real outage, ms | Simulated, same seed | Simulated, {SIMULATED_SEEDS} seeds |"
    );
    println!("| --- | --- | ---: | ---: | ---: |");
    let (mut refused, mut agree) = (Vec::new(), true);
    for (file, result) in files.iter().zip(results) {
        match result {
            Ok(Compared { live, same_seed, many_seeds }) => {
                let (real, simulated) = (ending(&live), ending(&same_seed));
                agree &= real == simulated;
                let ends =
                    if real == simulated { real.0 } else { format!("DIFFER: {simulated:?}; for real, {real:?}") };
                let [real, same, many] = [&live, &same_seed, &many_seeds].map(|summary| &summary.total.outage_ms);
                let range = format!("{} to {}", many.percentile(1), many.max());
                println!("| `{}` | {ends} | {} | {} | {range} |", file.name, real.max(), same.max());
            }
            Err(said) if said.contains("cannot be done for real") => refused.push(format!("`{}`", file.name)),
            Err(said) => panic!("{}: {said}", file.name),
        }
    }
    println!("\nRefused: {}.", refused.join(", "));
    if agree { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
