//! `segment`, `bandwidth` and the default bandwidth, on both backends.

use baton_engine::env::{Environment, Stream};
use baton_engine::peers::{PeerError, Peers};
use baton_sim::backend::BackendKind;
use baton_sim::world::{Boot, Run};
use bytes::Bytes;
use futures::FutureExt;
use futures::future::{join, join_all};

use super::harness::{
    BACKENDS, Client, NOT_CHOSEN, OK, Script, TIMED_OUT, assert_contains, build_options, build_pipeline, count_keys,
    get_millis, parse_plan, run_script, sleep_until,
};

const SEGMENT: &str = r#"{ at = "500ms", do = "segment", node = "a", bytes = 30 }"#;
const BANDWIDTH: &str = r#"{ at = "500ms", do = "bandwidth", node = "a", bytes-per-second = 1000000 }"#;

#[track_caller]
fn run_on<F: Script>(backend: BackendKind, steps: &str, script: impl Fn(Boot) -> F + Send + Sync + 'static) -> Run {
    run_script(parse_plan(steps), build_options(backend, 3_000), script)
}

fn build_set_commands(count: usize, value_bytes: usize) -> String {
    (0..count).map(|index| format!("SET key{index} {}\n", "v".repeat(value_bytes))).collect()
}

#[track_caller]
fn assert_near(actual_ms: u64, expected_ms: u64) {
    assert!(actual_ms.abs_diff(expected_ms) <= 25, "expected about {expected_ms} ms, got {actual_ms} ms");
}

#[test]
fn reply_arrives_in_segments_and_in_order() {
    for backend in BACKENDS {
        run_on(backend, r#"{ at = "500ms", do = "segment", node = "redis", bytes = 7 }"#, move |boot| async move {
            sleep_until(boot.env, 1_000).await;
            let mut stream = boot.env.connect(&boot.config.redis_url).await.unwrap();
            stream.send(build_pipeline("ECHO abcdefghijklmnopqrstuvwxyz").bytes()).await.unwrap();
            let (mut reply, mut read_sizes) = (Vec::new(), Vec::new());
            while !reply.ends_with(b"z\r\n") {
                read_sizes.push(stream.receive(&mut reply).await.unwrap());
            }
            assert_eq!(reply, b"$26\r\nabcdefghijklmnopqrstuvwxyz\r\n");
            // turmoil delivers the segments of one millisecond together.
            assert!(read_sizes == [7, 7, 7, 7, 5] || backend == BackendKind::Turmoil && read_sizes.len() > 1);
        });
    }
}

#[test]
fn crash_reset_and_partition_cut_a_segmented_request() {
    let faults = [
        r#"{ at = "1002ms", do = "crash", node = "a" }"#,
        r#"{ at = "1004ms", do = "reset", node = "a" }"#,
        r#"{ at = "1004ms", do = "partition", node = "a" }"#,
        r#"{ at = "0s", on = { command = "SET" }, do = "crash", node = "trigger" }"#,
    ];
    for backend in BACKENDS {
        let count_applied = |steps: &str, commands: String| {
            let run = run_on(backend, steps, move |boot| {
                let pipeline = build_pipeline(&commands);
                async move {
                    let mut stream = boot.env.connect(&boot.config.redis_url).await.unwrap();
                    sleep_until(boot.env, 1_000).await;
                    stream.send(pipeline.bytes()).await.unwrap();
                }
            });
            count_keys(&run, "key")
        };
        let commands = build_set_commands(100, 1);
        assert_eq!(count_applied(SEGMENT, commands.clone()), 100);
        for fault in faults {
            let steps = format!("{SEGMENT}, {fault}");
            let applied_count = count_applied(&steps, commands.clone());
            assert!((1..100).contains(&applied_count), "{backend}, {fault}: {applied_count}");
            assert_eq!(count_applied(&steps, format!("MULTI\n{commands}EXEC")), 0, "{backend}, {fault}");
        }
    }
}

#[test]
fn triggers_and_traps_see_the_whole_of_a_segmented_request() {
    let faults = [
        (r#"{ at = "1s", do = "lose-request", node = "a", command = "EXEC" }"#, 0),
        (r#"{ at = "1s", do = "lose-reply", node = "a", command = "MULTI" }"#, 20),
        (r#"{ at = "1s", on = { command = "MULTI", side = "after" }, do = "partition", node = "trigger" }"#, 20),
    ];
    for backend in BACKENDS {
        for (fault, expected_count) in faults {
            let run = run_on(backend, &format!("{SEGMENT}, {fault}"), |boot| async move {
                let commands = format!("MULTI\n{}EXEC", build_set_commands(20, 1));
                assert_eq!(Client::connect_at(100, &boot).await.send_at(1_100, &commands).await, TIMED_OUT);
            });
            assert_eq!(count_keys(&run, "key"), expected_count, "{backend}, {fault}");
        }
    }
}

#[test]
fn bandwidth_limits_both_directions_and_blocks_the_writer() {
    for backend in BACKENDS {
        run_on(backend, BANDWIDTH, |boot| async move {
            let mut stream = boot.env.connect(&boot.config.redis_url).await.unwrap();
            sleep_until(boot.env, 1_000).await;
            stream.send(build_pipeline(&build_set_commands(1, 500_000)).bytes()).await.unwrap();
            // The send buffer takes the last 64 KiB.
            assert_near(get_millis(boot.env), 1_435);
            stream.receive(&mut Vec::new()).await.unwrap();
            assert_near(get_millis(boot.env), 1_504);
            assert_contains(&Client::connect_at(1_900, &boot).await.send_at(2_000, "GET key0").await, "Bulk");
            assert_near(get_millis(boot.env), 2_504);
        });
    }
}

#[test]
fn connections_share_a_limited_link() {
    for backend in BACKENDS {
        run_on(backend, BANDWIDTH, |boot| async move {
            let time_request = async |commands: String| {
                assert_eq!(Client::connect_at(900, &boot).await.send_at(1_000, &commands).await, OK);
                get_millis(boot.env)
            };
            let (large, small) = (build_set_commands(1, 500_000), build_set_commands(1, 100_000));
            let (large_end_ms, small_end_ms) = join(time_request(large), time_request(small)).await;
            assert_near(small_end_ms, 1_210);
            assert_near(large_end_ms, 1_604);
        });
    }
}

#[test]
fn abandoned_write_delivers_only_what_the_send_buffer_accepted() {
    for backend in BACKENDS {
        let run = run_on(backend, BANDWIDTH, |boot| async move {
            let mut stream = boot.env.connect(&boot.config.redis_url).await.unwrap();
            sleep_until(boot.env, 1_000).await;
            assert!(stream.send(build_pipeline(&build_set_commands(50, 10_000)).bytes()).now_or_never().is_none());
        });
        assert_eq!(count_keys(&run, "key"), 6, "{backend}");
    }
}

#[test]
fn bandwidth_limits_peer_calls() {
    let reset = r#"{ at = "1200ms", do = "reset", node = "b" }"#;
    for backend in BACKENDS {
        // The callee takes 100 ms to answer.
        for (fault, expected, expected_ms) in [("", Ok(NOT_CHOSEN), 1_604), (reset, Err(PeerError::Lost), 1_200)] {
            run_on(backend, &format!("{BANDWIDTH}, {fault}"), move |boot| async move {
                sleep_until(boot.env, 1_000).await;
                assert_eq!(boot.peers.forward("http://b", vec![0; 500_000].into()).await, expected);
                assert_near(get_millis(boot.env), expected_ms);
            });
        }
    }
}

#[test]
fn default_bandwidth_is_one_gigabit() {
    for backend in BACKENDS {
        run_on(backend, "", |boot| async move {
            // 200 calls make 6 KiB or 50 MiB, and the callee takes 100 ms to answer.
            for (start_ms, payload_bytes, expected_ms) in [(1_000, 32, 104), (2_000, 256 << 10, 523)] {
                sleep_until(boot.env, start_ms).await;
                let payload = Bytes::from(vec![0; payload_bytes]);
                join_all((0..200).map(|_| boot.peers.forward("http://b", payload.clone()))).await;
                assert_near(get_millis(boot.env) - start_ms, expected_ms);
            }
        });
    }
}
