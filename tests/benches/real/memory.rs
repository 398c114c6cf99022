//! Resident memory while a million messages pass through three nodes.

use std::time::Instant;

use baton_tests::{Cluster, Redis};

use crate::{WRITERS, http};

const STEP: u64 = 100_000;
const STEPS: u64 = 10;
const MIB: f64 = 1024.0 * 1024.0;

pub fn report(redis: &Redis) {
    redis.command::<()>("FLUSHALL");
    let mut cluster = Cluster::start_with(&redis.url(), 3, &[]);
    println!("| Messages | Leader, MiB | Follower, MiB | Keys in Redis | Log file, MiB | Messages a second |");
    println!("| ---: | ---: | ---: | ---: | ---: | ---: |");
    for step in 1..=STEPS {
        let began = Instant::now();
        let accepted = http::write(cluster.nodes[0].url(), WRITERS, |accepted| accepted < STEP);
        let rate = accepted as f64 / began.elapsed().as_secs_f64();
        let [leader, follower] = [0, 1].map(|place| cluster.nodes[place].process().resident_kib() / 1024);
        let file = cluster.nodes[0].data_dir().join("log.baton").metadata().unwrap().len() as f64 / MIB;
        let keys: u64 = redis.command("DBSIZE");
        println!("| {} | {leader} | {follower} | {keys} | {file:.0} | {rate:.0} |", step * STEP);
    }
    cluster.nodes[2].wait_for_count(STEPS * STEP);
    let began = Instant::now();
    cluster.nodes[2].start();
    println!("\nA node with that log answers {:.1?} after kill -9.", began.elapsed());
}
