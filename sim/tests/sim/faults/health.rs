//! Which faults make Redis or a node unhealthy, which decides when progress is required.

use baton_sim::backend::BackendKind;
use baton_sim::history::{Event, NodeId};
use baton_sim::plan::Between;

use super::harness::{build_options, find_events, parse_plan, run_script};

#[test]
fn only_faults_that_no_client_survives_are_unhealthy() {
    // Each with the payload size, and whether Redis and node a stay healthy.
    let cases = [
        (r#"do = "segment", node = "a", bytes = 1"#, 32, [true, true]),
        (r#"do = "bandwidth", node = "a", bytes-per-second = 100000"#, 32, [true, true]),
        (r#"do = "bandwidth", node = "a", bytes-per-second = 100000"#, 20_000, [true, false]),
        (r#"do = "bandwidth", node = "redis", bytes-per-second = 1000"#, 32, [true, false]),
        (r#"do = "redis-attach-replica""#, 32, [true, true]),
        (r#"do = "redis-demote""#, 32, [true, true]),
        (r#"do = "redis-rollback", lag = "1s""#, 32, [true, true]),
        (r#"do = "redis-failover", stale = ["a"]"#, 32, [true, false]),
        (r#"do = "redis-failover", stale = ["b"]"#, 32, [true, true]),
        (r#"do = "redis-output-limit", bytes = 4096"#, 32, [true, true]),
        (r#"do = "redis-output-limit", bytes = 4096"#, 4_096, [false, true]),
        (r#"do = "redis-maxmemory", percent = 20_000"#, 32, [true, true]),
        (r#"do = "redis-maxmemory", percent = 50"#, 32, [false, true]),
        (r#"do = "redis-maxmemory", percent = 50, policy = "volatile-ttl""#, 32, [false, true]),
        (r#"do = "redis-maxmemory", percent = 50, policy = "allkeys-random""#, 32, [false, true]),
        (r#"do = "redis-error", error = "BUSY""#, 32, [false, false]),
        (r#"do = "redis-error", error = "BUSY", percent = 1"#, 32, [true, true]),
        (r#"do = "redis-error", error = "NOPERM", node = "a""#, 32, [true, false]),
        (r#"do = "redis-error", error = "READONLY", command = "GET""#, 32, [true, true]),
        (r#"do = "redis-error", error = "READONLY", command = "EXEC""#, 32, [true, true]),
        (r#"do = "redis-stall""#, 32, [false, true]),
    ];
    for (fault, payload_bytes, expected) in cases {
        let mut plan = parse_plan(&format!(r#"{{ at = "1s", {fault} }}"#));
        plan.load.size = Between::exactly(payload_bytes);
        let run = run_script(plan, build_options(BackendKind::Fast, 2_000), |_| async {});
        let redis_failures = find_events(&run, |event| *event == Event::RedisHealth { well: false });
        let node_failures =
            find_events(&run, |event| matches!(event, Event::Health { node: NodeId(0), well: false, .. }));
        assert!(run.struck[0].is_some(), "{fault}");
        assert_eq!([redis_failures, node_failures].map(|times| !times.contains(&1_000)), expected, "{fault}");
    }
}
