//! `fast` and a peer on the same seeds.

use anyhow::Result;

use crate::load::{Load, by_turns, median};
use crate::simulator::Simulator;

/// Each load with its number of seeds. turmoil gets shorter runs and fewer, or it would take an hour.
fn loads(peer: Simulator) -> Result<Vec<(&'static str, Load, u64)>> {
    let is_slow = peer == Simulator::Turmoil;
    let (duration, seeds, random_seeds, sql_seeds) = if is_slow { ("1m", 1, 8, 4) } else { ("3m", 4, 200, 30) };
    let steady = |nodes, rate| Load::steady(nodes, rate, duration, "");
    let mut loads = vec![
        ("3 nodes, idle", steady(3, 0)?, seeds),
        ("3 nodes, 4 messages a second", steady(3, 4)?, seeds),
        ("3 nodes, 100 messages a second", steady(3, 100)?, seeds),
        ("7 nodes, 4 messages a second", steady(7, 4)?, seeds),
        ("25 nodes, 4 messages a second", steady(25, 4)?, seeds),
        ("3 `nitro` nodes, 4 messages a second", Load::steady(3, 4, duration, "subject = 'nitro'")?, seeds),
        ("`random`", Load::built_in("random")?, random_seeds),
        ("`sql`", Load::built_in("sql")?, sql_seeds),
    ];
    if !is_slow {
        loads.push(("3 nodes, 4 messages a second, one day", Load::steady(3, 4, "24h", "")?, 1));
    }
    Ok(loads)
}

pub fn print(peer: Simulator) -> Result<()> {
    println!("| Load | Runs per CPU second on `fast` | `fast` | {peer} | Ratio |\n| --- | ---: | ---: | ---: | ---: |");
    for (name, load, seeds) in loads(peer)? {
        let rounds = by_turns([(&load, Simulator::Fast), (&load, peer)], seeds)?;
        let runs = median(rounds.iter().map(|[fast, _]| fast.runs_a_second()));
        let [ours, theirs] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side].speed())));
        let ratio = median(rounds.iter().map(|[fast, peer]| fast.speed() / peer.speed()));
        println!("| {name} | {runs:.1} | {ours:.0} | {theirs:.0} | {ratio:.1}x |");
    }
    Ok(())
}
