//! What each fault looks like from inside a process, measured by a script that runs in place of node a's coordinator.

use std::collections::BTreeSet;
use std::time::Duration;

use baton_engine::env::{Environment, before};
use baton_engine::host::Host;
use baton_engine::log::{Count, Index};
use baton_engine::peers::{PeerError, Peers};
use baton_sim::plan::{Action, Between, Clock, Direction, Keep, Plan, Shift, Step, Target};
use baton_sim::world::{Boot, Options, Run};
use bytes::Bytes;

use super::{midway, millis, moment, node, plan, seconds};
use crate::faults::harness::{Client, LATENCY, NOT_CHOSEN, Script, TIMED_OUT, run_script, sleep_until};

const SYNC: Duration = millis(4);

#[track_caller]
fn observe<F: Script>(
    seed: u64,
    steps: impl IntoIterator<Item = Step>,
    script: impl Fn(Boot) -> F + Send + Sync + 'static,
) -> Run {
    let plan = Plan { seed, disk_sync: Between::exactly(SYNC), ..plan(steps) };
    run_script(plan, Options { stop_at: Some(moment(seconds(29))), ..Options::default() }, script)
}

#[track_caller]
fn under<F: Script>(action: Action, script: impl Fn(Boot) -> F + Send + Sync + 'static) {
    observe(0, [midway(action)], script);
}

#[test]
fn a_write_whose_client_gave_up_lands_or_not_as_the_fault_says() {
    let (a, by) = (|| node("a"), seconds(8));
    let cut = |direction| Action::Partition { node: a(), from: Some(Target::Redis), direction };
    let cases = [
        (Action::LoseRequest { node: a(), command: None }, None),
        (Action::LoseReply { node: a(), command: Some("SET".to_owned()) }, Some(11)),
        (Action::DelayRequest { node: a(), command: None, by }, Some(19)),
        (Action::DelayReply { node: a(), command: None, by }, Some(11)),
        (cut(Direction::Inbound), Some(11)),
        (cut(Direction::Outbound), Some(20)),
        (Action::RedisStall, Some(20)),
        (Action::Latency { node: a(), from: None, by: seconds(3) }, Some(14)),
    ];
    for (action, lands) in cases {
        let run = observe(0, [midway(action.clone())], |boot| async move {
            assert_eq!(Client::connect_at(9_000, &boot).await.send_at(11_000, "SET k v EX 100").await, TIMED_OUT);
        });
        let keys = run.snapshot.unwrap().servers.remove(0).keys;
        let left = keys.iter().find(|key| key.key == "k").and_then(|key| key.expires_in_millis);
        assert_eq!(left.map(|left| 29 + left / 1_000 - 100), lands, "{action:?}");
    }
}

#[test]
fn a_round_trip_takes_two_latencies_and_a_reset_ends_the_connection() {
    under(Action::Reset { node: node("a") }, |boot| async move {
        let mut client = Client::connect_at(1_000, &boot).await;
        assert_eq!(client.send_at(2_000, "PING").await, "Simple(\"PONG\")");
        assert_eq!(boot.env.true_time(), moment(seconds(2) + 2 * LATENCY));
        assert_eq!(client.send_at(11_000, "PING").await, "cannot reach Redis: broken pipe");
    });
}

#[test]
fn a_restart_or_failover_keeps_what_it_should() {
    let lag = seconds(3);
    let cases = [
        (Action::RedisRestart { keep: Keep::All, lag }, "Bulk(\"new\")"),
        (Action::RedisRestart { keep: Keep::Snapshot, lag }, "Bulk(\"old\")"),
        (Action::RedisRestart { keep: Keep::None, lag }, "Null"),
        (Action::RedisFailover { lag, stale: vec![] }, "Bulk(\"old\")"),
    ];
    for (action, kept) in cases {
        under(action, move |boot| async move {
            let mut client = Client::connect_at(1_000, &boot).await;
            client.send_at(6_000, "SET k old").await;
            client.send_at(8_000, "SET k new").await;
            assert!(client.send_at(11_000, "GET k").await.starts_with("cannot reach Redis"));
            assert_eq!(Client::connect_at(21_000, &boot).await.send_at(22_000, "GET k").await, kept);
        });
    }
}

#[test]
fn an_old_primary_takes_writes_and_then_discards_them() {
    under(Action::RedisFailover { lag: Duration::ZERO, stale: vec![node("a")] }, |boot| async move {
        assert_eq!(Client::connect_at(11_000, &boot).await.send_at(12_000, "SET k v").await, "Simple(\"OK\")");
        assert_eq!(Client::connect_at(13_000, &boot).await.send_at(14_000, "GET k").await, "Bulk(\"v\")");
        assert_eq!(Client::connect_at(21_000, &boot).await.send_at(22_000, "GET k").await, "Null");
    });
}

#[test]
fn clocks_step_drift_and_stop() {
    let a = || node("a");
    // What a sleep of 14 s from 1 s takes on the true, monotonic and wall clocks, in milliseconds.
    let cases = [
        (Action::ClockStep { node: a(), by: Shift { micros: -60_000_000 } }, (14_000, 14_000, -46_000)),
        (Action::ClockDrift { node: a(), clock: Clock::Both, ppm: 250_000 }, (13_000, 14_000, 14_000)),
        (Action::ClockDrift { node: a(), clock: Clock::Wall, ppm: -200_000 }, (14_000, 14_000, 13_000)),
        (Action::Pause { node: a(), stop_clock: false }, (19_000, 19_000, 19_000)),
        (Action::Pause { node: a(), stop_clock: true }, (24_000, 14_000, 24_000)),
    ];
    for (action, expected) in cases {
        under(action, move |Boot { env, .. }| async move {
            sleep_until(env, 1_000).await;
            let (truly, monotonic, wall) = (env.true_time(), env.now(), env.wall());
            env.sleep(seconds(14)).await;
            let on_wall = env.wall().unix_millis() - wall.unix_millis();
            assert_eq!(((env.true_time() - truly).as_millis(), (env.now() - monotonic).as_millis(), on_wall), expected);
        });
    }
}

#[test]
fn a_crash_keeps_what_was_synced_and_any_prefix_of_what_was_not() {
    let steps = [Step::at(seconds(1), Action::Delayed { count: 3 }), midway(Action::Crash { node: node("a") })];
    let counts = (0..20).map(|seed| {
        let run = observe(seed, steps.clone(), |Boot { env, host, .. }| async move {
            if host.load_state().await.unwrap().is_none() {
                host.save_state(Bytes::from_static(b"synced")).await.unwrap();
                sleep_until(env, 10_000 - SYNC.as_millis() as u64 / 2).await;
                host.append(Index(1), host.delayed(1, 3)).await.unwrap();
                unreachable!("the process dies during the sync");
            }
        });
        run.snapshot.unwrap().nodes[0].stored.0
    });
    assert_eq!(counts.collect::<BTreeSet<_>>(), [1, 2, 3, 4].into());
}

#[test]
fn disks_are_slow_fail_and_fill_up() {
    let cases = [
        (Action::SlowDisk { node: node("a"), by: seconds(1) }, (true, true, seconds(1) + SYNC)),
        (Action::DiskError { node: node("a") }, (false, false, SYNC)),
        (Action::DiskFull { node: node("a") }, (true, false, SYNC)),
    ];
    for (action, expected) in cases {
        under(action, move |Boot { env, host, .. }| async move {
            sleep_until(env, 11_000).await;
            let (read, saved) = (host.read(Index(0), 1).await, host.save_state(Bytes::new()).await);
            assert_eq!((read.is_ok(), saved.is_ok(), env.true_time() - moment(seconds(11))), expected);
            sleep_until(env, 21_000).await;
            env.sync_disk().await.unwrap();
        });
    }
}

#[test]
fn slow_execution_lags_and_then_catches_up() {
    let steps = [Action::SlowExecution { node: node("a"), by: seconds(2) }, Action::Delayed { count: 9 }].map(midway);
    observe(0, steps, |Boot { env, host, .. }| async move {
        sleep_until(env, 11_000).await;
        host.append(Index(1), host.delayed(1, 100)).await.unwrap();
        sleep_until(env, 16_000).await;
        assert_eq!((host.executed(), host.count()), (Count(3), Count(10)));
        sleep_until(env, 21_000).await;
        assert_eq!(host.executed(), Count(10));
    });
}

#[test]
fn a_peer_call_says_whether_it_may_have_had_an_effect() {
    let cut = Action::Partition { node: node("a"), from: Some(node("b")), direction: Direction::Both };
    let cases = [
        (Action::Crash { node: node("b") }, [Some(Err(PeerError::Lost)), Some(Err(PeerError::Unreachable))]),
        (cut, [None, Some(Err(PeerError::Unreachable))]),
        (Action::Pause { node: node("b"), stop_clock: false }, [None, None]),
        (Action::Crash { node: node("c") }, [Some(Ok(NOT_CHOSEN)); 2]),
    ];
    for (action, expected) in cases {
        under(action, move |Boot { env, peers, .. }| async move {
            for (time, expected) in [9_950, 15_000].into_iter().zip(expected) {
                sleep_until(env, time).await;
                assert_eq!(
                    before(&env, env.now() + seconds(2), peers.forward("http://b", Bytes::new())).await,
                    expected
                );
            }
        });
    }
}
