//! Data in flight when a fault ends, on both backends.

use baton_engine::env::{Environment, Stream};
use baton_sim::history::Event;
use futures::FutureExt;

use super::harness::{
    BACKENDS, build_options, build_pipeline, get_millis, parse_plan, run_script, sleep_until, to_time,
};

/// TCP's retransmission timeout in each direction, and ordinary latency.
const MAX_RELEASE_MS: u64 = 420;

#[test]
fn delayed_data_arrives_in_order_once_the_fault_ends() {
    let faults = [
        (r#"do = "delay-request", by = "1h""#, 5_000),
        (r#"do = "delay-reply", by = "1h""#, 5_000),
        (r#"do = "latency", by = "1h""#, 5_000),
        (r#"do = "bandwidth", bytes-per-second = 1"#, 5_000),
        (r#"do = "latency", by = "1h", for = "1s""#, 2_000),
        (r#"do = "bandwidth", bytes-per-second = 1, for = "1s""#, 2_000),
    ];
    for backend in BACKENDS {
        for (fault, end_ms) in faults {
            let plan = parse_plan(&format!(r#"{{ at = "1s", node = "a", {fault} }}"#));
            let run = run_script(plan, build_options(backend, end_ms + 500), move |boot| async move {
                let mut stream = boot.env.connect(&boot.config.redis_url).await.unwrap();
                for (millis, command) in [(1_100, "ECHO 1"), (1_200, "ECHO 2"), (end_ms + 1, "ECHO 3")] {
                    sleep_until(boot.env, millis).await;
                    let mut early_replies = Vec::new();
                    assert!(millis > end_ms || stream.receive(&mut early_replies).now_or_never().is_none());
                    stream.send(build_pipeline(command).bytes()).await.unwrap();
                }
                let mut replies = Vec::new();
                while replies.len() < 21 {
                    stream.receive(&mut replies).await.unwrap();
                }
                assert_eq!(replies, b"$1\r\n1\r\n$1\r\n2\r\n$1\r\n3\r\n");
                assert!(get_millis(boot.env) <= end_ms + MAX_RELEASE_MS);
            });
            let is_overstated = |event: &Event| matches!(event, Event::HeldBack { until } if *until > to_time(end_ms));
            assert!(!run.judged.events.iter().any(|(_, event)| is_overstated(event)), "{fault}");
        }
    }
}

#[test]
fn healing_resets_a_connection_that_lost_data() {
    for backend in BACKENDS {
        for verb in ["lose-request", "lose-reply"] {
            let plan = parse_plan(&format!(r#"{{ at = "1s", do = "{verb}", node = "a" }}"#));
            run_script(plan, build_options(backend, 5_100), |boot| async move {
                let mut stream = boot.env.connect(&boot.config.redis_url).await.unwrap();
                sleep_until(boot.env, 1_100).await;
                stream.send(build_pipeline("PING").bytes()).await.unwrap();
                assert!(stream.receive(&mut Vec::new()).await.is_err());
                assert!(get_millis(boot.env) >= 5_000);
            });
        }
    }
}
