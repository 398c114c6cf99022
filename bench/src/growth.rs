//! Whether cost is linear: each load at a usual size, and at ten times that.

use anyhow::Result;

use crate::load::{Load, by_turns, median};
use crate::simulator::Simulator;

const UNPRUNED: &str = "config.delete-finalized-msgs = false";
const EXPIRING: &str = "config = { delete-finalized-msgs = false, seq-num-duration = '2m' }";
const NITRO: &str = "subject = 'nitro'";
const NODE_DOWN: &str = "feed = true\n[[step]]\nat = '10s'\ndo = 'crash'\nnode = 'a'";

pub fn print() -> Result<()> {
    let longer = |more| anyhow::Ok([Load::steady(3, 4, "1h", more)?, Load::steady(3, 4, "10h", more)?]);
    let busier = |more| anyhow::Ok([Load::steady(3, 100, "3m", more)?, Load::steady(3, 1000, "3m", more)?]);
    let rows = [
        ("3 minutes to 30", [Load::steady(3, 4, "3m", "")?, Load::steady(3, 4, "30m", "")?]),
        ("1 hour to 10", longer("")?),
        ("1 hour to 10, a node down until the end", longer(NODE_DOWN)?),
        ("1 hour to 10, nothing pruned", longer(UNPRUNED)?),
        ("1 hour to 10, `nitro`", longer(NITRO)?),
        ("100 messages a second to 1,000", busier("")?),
        ("100 messages a second to 1,000, left to expire", busier(EXPIRING)?),
        ("3 nodes to 30", [Load::steady(3, 4, "3m", "")?, Load::steady(30, 4, "3m", "")?]),
    ];
    println!("| From and to | Usual, ms | Ten times, ms | Growth |\n| --- | ---: | ---: | ---: |");
    for (name, sizes) in rows {
        let rounds = by_turns(sizes.each_ref().map(|load| (load, Simulator::Fast)), 1)?;
        let [usual, large] = [0, 1].map(|size| median(rounds.iter().map(|round| 1e3 / round[size].runs_a_second())));
        println!("| {name} | {usual:.1} | {large:.1} | {:.1}x |", large / usual);
    }
    Ok(())
}
