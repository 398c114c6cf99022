//! A disk that fills up, and a data directory that is damaged.

use std::fs;

use baton_tests::{Cluster, Load, Redis, finish};

/// A limit on file size fails writes as a full disk does, and needs no privileges.
#[cfg(target_os = "linux")]
#[test]
fn a_leader_whose_disk_is_full_steps_aside_until_there_is_room() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let redis = Redis::model();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    let pid = Pid::from_raw(cluster.nodes[0].process().id() as i32);
    let limit = |bytes| prlimit(pid, Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
    limit(Some(fs::metadata(cluster.nodes[0].data_dir().join("log.baton")).unwrap().len()));
    baton_tests::until("another node to lead", || {
        cluster.nodes[0].post("/messages", &[0; 100_000]);
        cluster.nodes[1..].iter().any(|node| node.is_chosen())
    });
    cluster.nodes[0].process().wait_for_log("log.baton: File too large");
    load.wait_for_progress();
    limit(None);
    cluster.wait_for_leader(0);
    load.verify(&cluster);
}

#[test]
fn a_damaged_directory_is_refused_and_its_advice_works() {
    let redis = Redis::model();
    let mut cluster = Cluster::start(&redis.url(), 3);
    let load = Load::start(&cluster);
    let node = &mut cluster.nodes[0];
    node.kill();
    let file = node.data_dir().join("log.baton");
    let mut bytes = fs::read(&file).unwrap();
    bytes[4_096..].iter_mut().step_by(512).for_each(|byte| *byte ^= 1);
    fs::write(&file, &bytes).unwrap();
    finish(&mut node.command()).failed_with("Move the data directory aside");

    fs::rename(node.data_dir(), node.data_dir().with_extension("damaged")).unwrap();
    node.start();
    cluster.wait_for_leader(0);
    load.verify(&cluster);
}
