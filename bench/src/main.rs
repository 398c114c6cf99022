//! Measures the simulator, and prints the tables of docs/benchmarks.md. `bench/run` puts the page together.

mod growth;
mod load;
mod madsim;
mod race;
mod simulator;

use anyhow::Context;
use baton_sim::scenario::Scenario;
use clap::Parser;

use self::load::Load;
use self::simulator::Simulator;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// `fast` against a peer, on every load
    Race { peer: Simulator },
    /// What ten times the size costs
    Growth,
    /// Play one scenario, for a profiler
    Play {
        simulator: Simulator,
        /// A file or a built-in name
        scenario: std::path::PathBuf,
        #[arg(default_value_t = 100)]
        seeds: u64,
    },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Race { peer } => race::print(peer),
        Command::Growth => growth::print(),
        Command::Play { simulator, scenario, seeds } => {
            let scenario = Scenario::find(&scenario)?.pop().context("there is no scenario there")?;
            let cost = Load::new(scenario).play(simulator, 0..seeds)?;
            println!("{:.0} simulated seconds per CPU second, {} messages", cost.speed(), cost.messages);
            println!("digest {:016x}", cost.digest);
            Ok(())
        }
    }
}
