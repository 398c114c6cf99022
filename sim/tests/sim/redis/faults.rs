//! The ways in which a server fails, as observed on real ones.

use std::time::Duration;

use baton_sim::redis::{Condition, Eviction, Keep, MemoryLimit, Server};

use super::Bench;

const SECOND: Duration = Duration::from_secs(1);

/// `run_id` and `master_replid`.
fn ids(bench: &mut Bench) -> (String, String) {
    let info = bench.say("info");
    let field = |name| info.split(' ').find_map(|line| line.strip_prefix(name)).unwrap().to_owned();
    (field("run_id:"), field("master_replid:"))
}

fn restart(bench: &mut Bench, keep: Keep) {
    bench.server.restart(keep);
    assert_eq!(bench.say("ping"), "", "the old connection is dead");
    bench.close("main");
}

#[test]
fn each_error_state_refuses_what_it_does_for_real() {
    let first_word = |reply: String| reply.split(' ').next().unwrap().to_owned();
    for (condition, get, set, del, ping) in [
        (Condition::ReadOnly, "$-1", "-READONLY", "-READONLY", "+PONG"),
        (Condition::OutOfMemory, "$-1", "-OOM", ":0", "+PONG"),
        (Condition::Loading, "-LOADING", "-LOADING", "-LOADING", "-LOADING"),
        (Condition::FailedSave, "$-1", "-MISCONF", "-MISCONF", "-MISCONF"),
        (Condition::TooFewReplicas, "$-1", "-NOREPLICAS", "-NOREPLICAS", "+PONG"),
        (Condition::Busy, "-BUSY", "-BUSY", "-BUSY", "-BUSY"),
        (Condition::NoPermission, "-NOPERM", "-NOPERM", "-NOPERM", "-NOPERM"),
        (Condition::UnknownCommand, "-ERR", "-ERR", "-ERR", "-ERR"),
        (Condition::NoAuth, "-NOAUTH", "-NOAUTH", "-NOAUTH", "-NOAUTH"),
    ] {
        let mut bench = Bench::new();
        bench.server.set_condition(condition, true);
        let replies = ["get k", "set k v", "del k", "ping"].map(|command| first_word(bench.say(command)));
        assert_eq!(replies, [get, set, del, ping], "{condition}");
    }
}

#[test]
fn a_state_that_begins_after_queueing_discards_the_transaction() {
    let mut bench = Bench::new();
    bench.say("multi\nset k v");
    bench.server.set_condition(Condition::Loading, true);
    assert!(bench.say("exec").starts_with("-EXECABORT Transaction discarded because of: LOADING"));
    bench.server.set_condition(Condition::Loading, false);
    assert_eq!(bench.say("get k"), "$-1");
}

#[test]
fn a_restart_keeps_what_its_persistence_would_and_changes_both_ids() {
    let snapshot = Keep::AsOf(Bench::new().time.elapsed + SECOND);
    for (keep, kept) in [(Keep::All, "*2 $3 new $1 1"), (snapshot, "*2 $3 old $-1"), (Keep::Nothing, "*2 $-1 $-1")] {
        let mut bench = Bench::new();
        bench.server.remember(60 * SECOND);
        bench.say("set a old\nset lease 1 ex 5");
        bench.wait(2 * SECOND);
        bench.say("multi\nset a new\nset b 1\nexec");
        let before = ids(&mut bench);
        restart(&mut bench, keep);
        let after = ids(&mut bench);
        assert!(before.0 != after.0 && before.1 != after.1);
        assert_eq!(bench.say("mget a b"), kept);
        bench.wait(4 * SECOND);
        assert_eq!(bench.say("exists lease"), ":0", "expiries keep running");
    }
}

#[test]
fn a_failover_leaves_two_primaries_until_the_old_one_rejoins() {
    let mut old = Bench::new();
    let alone = ids(&mut old);
    old.server.attach_replica();
    let attached = ids(&mut old);
    assert!(alone.0 == attached.0 && alone.1 != attached.1);

    old.say("set k shared");
    let mut new = Bench::around(old.server.replica(2, Keep::All));
    assert!(new.say("set k early").starts_with("-READONLY"));
    let following = ids(&mut new);
    new.server.promote();
    let promoted = ids(&mut new);
    assert!(following.1 == attached.1 && promoted.0 == following.0 && promoted.1 != following.1);

    assert_eq!(old.say("set k doomed"), "+OK");
    assert_eq!(ids(&mut old), attached);
    old.server.demote(&new.server, old.time);
    assert_eq!(ids(&mut old), (attached.0, promoted.1));
    assert_eq!(old.say("get k"), "$6 shared");
}

#[test]
fn eviction_spares_keys_without_an_expiry_and_aborts_a_watch() {
    let mut bench = Bench::new();
    bench.say("set list a\nset lock a ex 60\nwatch lock");
    bench.server.evict(Eviction::VolatileLru, 10, bench.time, &mut ());
    assert_eq!(bench.say("multi\nexec\nmget list lock"), "+OK *-1 *2 $1 a $-1");
}

#[test]
fn used_memory_follows_writes_expiries_and_rollbacks() {
    let mut bench = Bench::new();
    bench.server.remember(60 * SECOND);
    bench.say("set kept 12345");
    let (snapshot, used_bytes) = (Keep::AsOf(bench.time.elapsed), bench.server.get_used_memory());
    bench.server.limit_memory(Some(MemoryLimit { bytes: used_bytes, policy: None }));
    bench.wait(SECOND);
    assert_eq!(bench.say("set temporary 1 ex 1"), "+OK");
    assert!(bench.server.is_full());
    bench.wait(2 * SECOND);
    assert_eq!(bench.say("set kept 1\ndel kept"), "+OK :1");
    assert_eq!(bench.server.get_used_memory(), 0);
    bench.server.roll_back(snapshot);
    assert_eq!(bench.server.get_used_memory(), used_bytes);
}

#[test]
fn keys_expire_by_the_wall_clock_alone() {
    let mut bench = Bench::around(Server::new(3));
    bench.say("set lock a px 1000");
    bench.time.elapsed = bench.time.elapsed + 60 * SECOND;
    bench.time.wall = bench.time.wall + SECOND;
    assert_eq!(bench.say("exists lock"), ":1");
    bench.time.wall = bench.time.wall + Duration::from_millis(1);
    assert_eq!(bench.say("exists lock"), ":0");
}

#[test]
fn a_password_guards_new_connections() {
    let mut bench = Bench::new();
    bench.server.require_password(Some(b"secret"));
    assert!(bench.say("get k").starts_with("-NOAUTH"));
    assert!(bench.say("auth wrong").starts_with("-WRONGPASS"));
    assert_eq!(bench.say("auth secret\nget k"), "+OK $-1");
}
