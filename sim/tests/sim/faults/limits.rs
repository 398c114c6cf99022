//! `redis-maxmemory` and `redis-output-limit`.

use baton_sim::history::{Actor, Event};

use super::harness::{Client, OK, assert_contains, count_keys, find_events, run_steps};

fn build_set_command(key: &str, value_bytes: usize) -> String {
    format!("SET {key} {}", "v".repeat(value_bytes))
}

#[test]
fn noeviction_refuses_writes_until_a_deletion_frees_memory() {
    let run = run_steps(r#"{ at = "1s", do = "redis-maxmemory", percent = 50, for = "2s" }"#, |boot| async move {
        let mut client = Client::connect_at(100, &boot).await;
        client.send_at(200, &build_set_command("large", 10_000)).await;
        assert_contains(&client.send_at(1_100, "SET k v").await, "OOM");
        assert_eq!(client.send_at(1_500, "DEL large").await, "Integer(1)");
        assert_eq!(client.send_at(2_000, &build_set_command("large", 10_000)).await, OK);
        assert_contains(&client.send_at(2_100, "SET k v").await, "OOM");
        assert_eq!(client.send_at(3_100, "SET k v").await, OK);
    });
    assert_eq!(find_events(&run, |event| *event == Event::RedisHealth { well: false }), [1_000, 2_002]);
    assert_eq!(find_events(&run, |event| *event == Event::RedisHealth { well: true }), [0, 1_502, 3_000]);
}

#[test]
fn eviction_policy_evicts_as_writes_arrive() {
    let step = r#"{ at = "1s", do = "redis-maxmemory", percent = 100, policy = "volatile-lru" }"#;
    let run = run_steps(step, |boot| async move {
        let mut client = Client::connect_at(100, &boot).await;
        client.send_at(200, "SET persistent v").await;
        for index in 10..50 {
            let command = format!("{} EX 100", build_set_command(&format!("volatile{index}"), 100));
            assert_eq!(client.send_at(if index < 30 { 300 } else { 2_000 }, &command).await, OK);
        }
        client.send_at(2_500, "PING").await;
    });
    assert_eq!((count_keys(&run, "volatile"), count_keys(&run, "persistent")), (20, 1));
    let evictions = find_events(&run, |event| matches!(event, Event::Applied { by: Actor::Damage, .. }));
    assert!(evictions.len() == 20 && evictions[0] >= 2_000, "{evictions:?}");
    assert_eq!(find_events(&run, |event| *event == Event::RedisHealth { well: false }), [0; 0]);
}

#[test]
fn output_limit_disconnects_after_the_transaction_is_applied() {
    run_steps(r#"{ at = "1s", do = "redis-output-limit", bytes = 30000, for = "1s" }"#, |boot| async move {
        let mut client = Client::connect_at(100, &boot).await;
        client.send_at(200, &build_set_command("large", 20_000)).await;
        assert_contains(&client.send_at(1_100, "GET large").await, "Bulk");
        let commands = "MULTI\nGET large\nGET large\nSET inside 1\nEXEC\nSET after 1";
        assert_eq!(client.send_at(1_200, commands).await, "cannot reach Redis: connection reset");
        let mut client = Client::connect_at(1_300, &boot).await;
        assert_eq!(client.send_at(1_400, "MGET inside after").await, "Array(2), Bulk(\"1\"), Null");
        assert!(client.send_at(2_100, commands).await.ends_with(OK));
    });
}

#[test]
fn replies_that_wait_for_a_slow_link_count_towards_the_output_limit() {
    let steps = r#"{ at = "1s", do = "redis-output-limit", bytes = 30000 },
        { at = "1s", do = "bandwidth", node = "redis", bytes-per-second = 50000 },
        { at = "1s", do = "segment", node = "a", bytes = 24 }"#;
    run_steps(steps, |boot| async move {
        let mut client = Client::connect_at(100, &boot).await;
        client.send_at(200, &build_set_command("large", 20_000)).await;
        assert_contains(&client.send_at(1_100, &"GET large\n".repeat(3)).await, "Bulk");
        assert_eq!(client.send_at(3_000, &"GET large\n".repeat(8)).await, "cannot reach Redis: connection reset");
    });
}
