//! Published messages under the faults of links and of Redis.

use std::time::Duration;

use baton_engine::env::{Environment, before};
use baton_engine::redis::{Push, RedisError, Subscriber};
use baton_sim::backend::BackendKind;
use baton_sim::plan::Plan;
use baton_sim::world::{Boot, SimEnv, SimStream};

use super::harness::{
    BACKENDS, Client, TIMED_OUT, assert_contains, build_options, get_millis, parse_plan, run_script,
    run_script_on_nodes, run_steps, sleep_until,
};

const TIMEOUT: Duration = Duration::from_secs(1);
const RESET: &str = "cannot reach Redis: connection reset";

struct TestSubscriber(SimEnv, Subscriber<SimStream>);

impl TestSubscriber {
    async fn open_at(millis: u64, boot: &Boot) -> Result<Self, RedisError> {
        sleep_until(boot.env, millis).await;
        Ok(Self(boot.env, Subscriber::open(&boot.env, &boot.config.redis_url, &[b"x", b"y"], TIMEOUT).await?))
    }

    /// The next message as `channel payload`, `pong`, or the error.
    async fn receive_within(&mut self, timeout: Duration) -> String {
        match before(&self.0, self.0.now() + timeout, self.1.receive_push()).await.unwrap_or(Err(RedisError::TimedOut))
        {
            Ok(Push::Message { channel, payload }) => String::from_utf8([channel, b" ", payload].concat()).unwrap(),
            Ok(Push::Pong) => "pong".to_owned(),
            Err(error) => error.to_string(),
        }
    }

    async fn receive_text(&mut self) -> String {
        self.receive_within(TIMEOUT).await
    }

    /// The number of messages before the next error, and that error.
    async fn count_messages(&mut self) -> (usize, String) {
        let mut message_count = 0;
        loop {
            match self.receive_text().await {
                text if text.starts_with("x ") => message_count += 1,
                error => return (message_count, error),
            }
        }
    }
}

fn build_publish_command(payload_bytes: usize) -> String {
    format!("PUBLISH x {}", "v".repeat(payload_bytes))
}

#[test]
fn messages_arrive_in_order_on_subscribed_channels_of_any_database() {
    run_steps("", |boot| async move {
        let mut subscriber = TestSubscriber::open_at(100, &boot).await.unwrap();
        let mut client = Client::connect_at(200, &boot).await;
        let replies = client.send_at(300, "SELECT 3\nPUBLISH x 1\nPUBLISH z 2\nMULTI\nPUBLISH y 3\nEXEC").await;
        assert_contains(&replies, "Integer(1), Integer(0)");
        client.send_at(400, "MULTI\nPUBLISH x 4\nDISCARD").await;
        subscriber.1.send_ping(&boot.env, TIMEOUT).await.unwrap();
        for expected in ["x 1", "y 3", "pong", TIMED_OUT] {
            assert_eq!(subscriber.receive_text().await, expected);
        }
        drop(subscriber);
        assert_eq!(client.send_at(2_000, "PUBLISH x 5").await, "Integer(0)");
    });
}

#[test]
fn link_fault_delays_only_the_subscriber_on_that_link() {
    for (fault, expected_ms) in [
        (r#"do = "partition", node = "b", from = "redis", for = "1s""#, 2_000..2_201),
        (r#"do = "latency", node = "b", by = "300ms""#, 1_404..1_405),
        (r#"do = "bandwidth", node = "b", bytes-per-second = 10000"#, 2_104..2_110),
    ] {
        for backend in BACKENDS {
            let (plan, expected_ms) = (parse_plan(&format!(r#"{{ at = "1s", {fault} }}"#)), expected_ms.clone());
            run_script_on_nodes(&["a", "b", "c"], plan, build_options(backend, 4_900), move |boot| {
                let expected_ms =
                    if boot.config.url() == Some("http://b") { expected_ms.clone() } else { 1_104..1_105 };
                async move {
                    if boot.config.url() == Some("http://a") {
                        let mut client = Client::connect_at(100, &boot).await;
                        return assert_eq!(client.send_at(1_100, &build_publish_command(10_000)).await, "Integer(2)");
                    }
                    let mut subscriber = TestSubscriber::open_at(100, &boot).await.unwrap();
                    assert_eq!(subscriber.receive_within(3 * TIMEOUT).await.len(), 10_002);
                    let tolerance_ms = if backend == BackendKind::Turmoil { 5 } else { 0 };
                    let arrival_ms = get_millis(boot.env);
                    assert!((expected_ms.start..expected_ms.end + tolerance_ms).contains(&arrival_ms), "{arrival_ms}");
                }
            });
        }
    }
}

#[test]
fn cancelled_receive_loses_no_segment() {
    run_steps(r#"{ at = "0s", do = "segment", node = "a", bytes = 1 }"#, |boot| async move {
        let mut subscriber = TestSubscriber::open_at(100, &boot).await.unwrap();
        let mut client = Client::connect_at(200, &boot).await;
        boot.env.spawn(async move { _ = client.send_at(300, "PUBLISH x first\nPUBLISH y second").await });
        let mut messages = Vec::new();
        while get_millis(boot.env) < 400 {
            messages.push(subscriber.receive_within(Duration::from_micros(200)).await);
        }
        messages.retain(|text| text != TIMED_OUT);
        assert_eq!(messages, ["x first", "y second"]);
    });
}

#[test]
fn stall_holds_messages_until_it_ends() {
    run_steps(r#"{ at = "1s", do = "redis-stall", for = "2s" }"#, |boot| async move {
        let mut subscriber = TestSubscriber::open_at(100, &boot).await.unwrap();
        assert_eq!(Client::connect_at(200, &boot).await.send_at(1_100, "PUBLISH x 1").await, TIMED_OUT);
        assert_eq!(subscriber.receive_within(2 * TIMEOUT).await, "x 1");
        assert!(get_millis(boot.env) >= 3_000);
    });
}

#[test]
fn lost_connection_ends_the_subscription() {
    for fault in [
        r#"do = "redis-restart", for = "100ms""#,
        r#"do = "redis-failover""#,
        r#"do = "redis-rollback", lag = "100ms""#,
        r#"do = "reset", node = "a""#,
    ] {
        run_steps(&format!(r#"{{ at = "1s", {fault} }}"#), |boot| async move {
            assert_eq!(TestSubscriber::open_at(100, &boot).await.unwrap().receive_text().await, RESET);
            let mut client = Client::connect_at(1_500, &boot).await;
            assert_eq!(client.send_at(1_600, "PUBLISH x lost").await, "Integer(0)");
            let mut subscriber = TestSubscriber::open_at(1_700, &boot).await.unwrap();
            assert_eq!(client.send_at(1_800, "PUBLISH x new").await, "Integer(1)");
            assert_eq!(subscriber.receive_text().await, "x new");
        });
    }
}

#[test]
fn stale_primary_has_its_own_channels() {
    let plan = parse_plan(r#"{ at = "1s", do = "redis-failover", stale = ["a"] }"#);
    run_script_on_nodes(&["a", "b"], plan, build_options(BackendKind::Fast, 4_900), |boot| async move {
        let (mut subscriber, url) = (TestSubscriber::open_at(1_100, &boot).await.unwrap(), &boot.config.my_url);
        let mut client = Client::connect_at(1_200, &boot).await;
        assert_eq!(client.send_at(1_300, &format!("PUBLISH x {url}")).await, "Integer(1)");
        assert_eq!(subscriber.receive_text().await, format!("x {url}"));
        assert_eq!(subscriber.receive_text().await, TIMED_OUT);
    });
}

#[test]
fn messages_propagate_to_a_demoted_replica_but_not_from_it() {
    run_steps(r#"{ at = "1s", do = "redis-demote", for = "3s" }"#, |boot| async move {
        let mut old_subscriber = TestSubscriber::open_at(100, &boot).await.unwrap();
        let mut old_client = Client::connect_at(200, &boot).await;
        let mut new_subscriber = TestSubscriber::open_at(1_100, &boot).await.unwrap();
        assert_eq!(old_client.send_at(1_200, "PUBLISH x replica").await, "Integer(1)");
        assert_eq!(Client::connect_at(1_300, &boot).await.send_at(1_400, "PUBLISH x primary").await, "Integer(1)");
        assert_eq!(new_subscriber.receive_text().await, "x primary");
        for expected in ["x replica", "x primary", RESET] {
            assert_eq!(old_subscriber.receive_within(3 * TIMEOUT).await, expected);
        }
    });
}

#[test]
fn stalled_replica_holds_propagated_messages() {
    let steps = r#"{ at = "1s", do = "redis-stall", for = "2s" }, { at = "1100ms", do = "redis-demote" }"#;
    run_steps(steps, |boot| async move {
        let mut subscriber = TestSubscriber::open_at(100, &boot).await.unwrap();
        assert_eq!(Client::connect_at(1_200, &boot).await.send_at(1_300, "PUBLISH x 1").await, "Integer(0)");
        assert_eq!(subscriber.receive_within(2 * TIMEOUT).await, "x 1");
        assert!(get_millis(boot.env) >= 3_000);
    });
}

#[test]
fn only_some_errors_refuse_pubsub() {
    let allowing = ["OOM", "READONLY", "LOADING", "MISCONF", "NOREPLICAS"].map(|error| (error, true));
    for (error, is_allowed) in allowing.into_iter().chain(["BUSY", "NOAUTH", "NOPERM"].map(|error| (error, false))) {
        run_steps(&format!(r#"{{ at = "1s", do = "redis-error", error = "{error}" }}"#), move |boot| async move {
            let subscriber = TestSubscriber::open_at(1_100, &boot).await;
            let reply = Client::connect_at(1_200, &boot).await.send_at(1_300, "PUBLISH x 1").await;
            if is_allowed {
                assert_eq!(subscriber.unwrap().receive_text().await, "x 1");
            } else {
                assert_contains(&subscriber.err().unwrap().to_string(), error);
                assert_contains(&reply, error);
            }
        });
    }
}

#[test]
fn subscriber_survives_a_refused_ping() {
    run_steps(r#"{ at = "1s", do = "redis-error", error = "MISCONF" }"#, |boot| async move {
        let mut subscriber = TestSubscriber::open_at(1_100, &boot).await.unwrap();
        subscriber.1.send_ping(&boot.env, TIMEOUT).await.unwrap();
        assert_contains(&subscriber.receive_text().await, "MISCONF");
        Client::connect_at(1_200, &boot).await.send_at(1_300, "PUBLISH x 1").await;
        assert_eq!(subscriber.receive_text().await, "x 1");
    });
}

#[test]
fn hard_limit_disconnects_only_the_subscriber_that_does_not_read() {
    run_steps("", |boot| async move {
        let mut idle = TestSubscriber::open_at(100, &boot).await.unwrap();
        let mut active = TestSubscriber::open_at(100, &boot).await.unwrap();
        let (mut client, command) = (Client::connect_at(200, &boot).await, build_publish_command(1 << 20));
        for index in 0..35 {
            let expected = if index <= 32 { "Integer(2)" } else { "Integer(1)" };
            assert_eq!(client.send_at(300 + 100 * index, &command).await, expected, "message {index}");
            assert!(active.receive_text().await.starts_with("x "));
        }
        assert_eq!(idle.count_messages().await, (0, RESET.to_owned()));
    });
}

#[test]
fn soft_limit_disconnects_after_a_minute_without_further_messages() {
    let plan = Plan { duration: Duration::from_secs(70), ..parse_plan("") };
    run_script(plan, build_options(BackendKind::Fast, 69_000), |boot| async move {
        let mut recovering = TestSubscriber::open_at(100, &boot).await.unwrap();
        let _idle = TestSubscriber::open_at(100, &boot).await.unwrap();
        let mut client = Client::connect_at(200, &boot).await;
        assert_eq!(client.send_at(1_000, &build_publish_command(9 << 20)).await, "Integer(2)");
        sleep_until(boot.env, 60_500).await;
        assert_eq!(recovering.receive_text().await.len(), (9 << 20) + 2);
        assert_eq!(client.send_at(60_900, "PUBLISH x 1").await, "Integer(2)");
        assert_eq!(client.send_at(61_500, "PUBLISH x 2").await, "Integer(1)");
        assert_eq!(recovering.count_messages().await, (2, TIMED_OUT.to_owned()));
    });
}

#[test]
fn output_limit_discards_the_messages_that_a_partition_holds() {
    let steps = r#"{ at = "1s", do = "redis-output-limit", bytes = 30000 },
        { at = "1s", do = "partition", node = "b", from = "redis", for = "1s" }"#;
    run_script_on_nodes(
        &["a", "b", "c"],
        parse_plan(steps),
        build_options(BackendKind::Fast, 4_900),
        |boot| async move {
            if boot.config.url() == Some("http://a") {
                let mut client = Client::connect_at(100, &boot).await;
                for index in 0..20 {
                    let expected = if index < 10 { "Integer(2)" } else { "Integer(1)" };
                    assert_eq!(client.send_at(1_100 + 10 * index, &build_publish_command(10_000)).await, expected);
                }
                return;
            }
            let mut subscriber = TestSubscriber::open_at(100, &boot).await.unwrap();
            // Six messages fit the kernel's buffer of 64 KiB.
            let (message_count, error) =
                if boot.config.url() == Some("http://b") { (6, RESET) } else { (20, TIMED_OUT) };
            sleep_until(boot.env, if error == RESET { 1_900 } else { 1_000 }).await;
            assert_eq!(subscriber.count_messages().await, (message_count, error.to_owned()));
        },
    );
}
