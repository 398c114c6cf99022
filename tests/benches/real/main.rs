//! The engine on real sockets and files, beside the model of Nitro's coordinator and bare SQLite. It needs
//! `redis-server`.
//!
//! `cargo bench -p baton-tests --bench real` prints the parts `engine`, `http`, `requests` and `applier`. Name some
//! after `--` to run only those. `memory` runs only when named, since it takes minutes.

#![allow(clippy::disallowed_methods, reason = "a benchmark runs in real time")]

mod applier;
mod delay;
mod engine;
mod http;
mod memory;
mod requests;

use baton_tests::Redis;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PAYLOAD: &[u8] = &[7; 200];
const WRITERS: u64 = 64;
const BACKLOG: u64 = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Nitro,
    Baton,
}

fn main() {
    let names: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let usual = ["engine", "http", "requests", "applier"].map(str::to_owned);
    let redis = Redis::real();
    for name in if names.is_empty() { &usual[..] } else { &names } {
        match name.as_str() {
            "engine" => compare("In-memory logs", &redis, 7, engine::ROWS, engine::measure),
            "http" => {
                compare("Three processes, HTTP and durable logs", &redis, 3, http::ROWS, http::measure);
                compare("The same, 1 ms from Redis each way", &redis, 3, http::ROWS, http::measure_with_delay);
            }
            "requests" => requests::report(&redis),
            "applier" => applier::report(),
            "memory" => memory::report(&redis),
            _ => panic!("there is no part named {name}: choose from {usual:?} and \"memory\""),
        }
    }
}

/// The sides take turns, so that a busy spell on the machine hits both. Each figure is a median over the rounds.
fn compare<const N: usize>(
    title: &str,
    redis: &Redis,
    rounds: usize,
    rows: [&str; N],
    measure: fn(&Redis, Side) -> [f64; N],
) {
    let afresh = |side| {
        redis.command::<()>("FLUSHALL");
        measure(redis, side)
    };
    let rounds: Vec<_> = (0..rounds).map(|_| [Side::Nitro, Side::Baton].map(afresh)).collect();
    println!("| {title}, messages a second | Nitro | Baton | Ratio (range) |\n| --- | ---: | ---: | ---: |");
    for (row, name) in rows.iter().enumerate() {
        print_ratio(name, &Vec::from_iter(rounds.iter().map(|[nitro, baton]| [nitro[row], baton[row]])));
    }
    println!();
}

/// Each round gives the other side's rate, then Baton's.
fn print_ratio(name: &str, rounds: &[[f64; 2]]) {
    let [other, baton] = [0, 1].map(|side| spread(rounds.iter().map(|round| round[side]))[1]);
    let [low, ratio, high] = spread(rounds.iter().map(|[other, baton]| baton / other));
    let digits = if ratio < 2.0 { 2 } else { 1 };
    println!("| {name} | {other:.0} | {baton:.0} | {ratio:.digits$}x ({low:.digits$} to {high:.digits$}) |");
}

/// The least, the median and the greatest.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    [0, values.len() / 2, values.len() - 1].map(|place| values[place])
}
