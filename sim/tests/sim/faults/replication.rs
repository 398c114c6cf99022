//! Rollbacks, demotions, replicas and the new server of a switch.

use baton_sim::history::{Change, Event, Keep, ServerId};
use baton_sim::plan::Plan;
use baton_sim::world::{self, Options, Subjects};

use super::harness::{Client, OK, assert_contains, find_events, parse_plan, run_steps, to_time};

#[test]
fn rollback_restores_old_data_under_the_same_identity() {
    let run = run_steps(r#"{ at = "3s", do = "redis-rollback", lag = "2s" }"#, |boot| async move {
        let mut client = Client::connect_at(100, &boot).await;
        client.send_at(500, "SET changed old\nSET deleted old").await;
        client.send_at(1_500, "SET changed new\nDEL deleted\nSET added new").await;
        let identity = client.get_identity_at(2_000).await;
        assert_contains(&client.send_at(3_100, "PING").await, "cannot reach Redis");
        let mut client = Client::connect_at(3_200, &boot).await;
        let values = client.send_at(3_300, "MGET changed deleted added").await;
        assert_eq!(values, "Array(3), Bulk(\"old\"), Bulk(\"old\"), Null");
        assert_eq!(client.get_identity_at(3_400).await, identity);
    });
    assert_eq!(find_events(&run, |event| matches!(event, Event::Reloaded { .. })), [3_000]);
}

#[test]
fn demotion_makes_only_open_connections_read_only() {
    run_steps(r#"{ at = "2s", do = "redis-demote", lag = "1s", for = "2s" }"#, |boot| async move {
        let mut old = Client::connect_at(100, &boot).await;
        old.send_at(500, "SET k replicated").await;
        old.send_at(1_500, "SET k lost").await;
        let [old_run_id, _] = old.get_identity_at(1_600).await;
        assert_contains(&old.send_at(2_100, "SET k refused").await, "READONLY");
        assert_eq!(old.send_at(2_200, "GET k").await, "Bulk(\"replicated\")");

        let mut new = Client::connect_at(2_300, &boot).await;
        assert_eq!(new.send_at(2_400, "SET k new").await, OK);
        assert_eq!(old.send_at(2_500, "GET k").await, "Bulk(\"new\")");
        let [new_run_id, new_replication_id] = new.get_identity_at(2_600).await;
        assert_ne!(new_run_id, old_run_id);
        assert_eq!(old.get_identity_at(2_700).await, [old_run_id, new_replication_id]);

        assert_contains(&old.send_at(4_100, "GET k").await, "cannot reach Redis");
        assert_eq!(new.send_at(4_200, "SET k v").await, OK);
    });
}

#[test]
fn first_replica_changes_only_the_replication_id() {
    let steps = r#"{ at = "1s", do = "redis-attach-replica" }, { at = "2s", do = "redis-attach-replica" }"#;
    let run = run_steps(steps, |boot| async move {
        let mut client = Client::connect_at(100, &boot).await;
        client.send_at(200, "SET k v\nWATCH k").await;
        let mut previous = client.get_identity_at(500).await;
        for millis in [1_500, 2_500] {
            let current = client.get_identity_at(millis).await;
            assert!(current[0] == previous[0] && current[1] != previous[1], "{previous:?} became {current:?}");
            previous = current;
        }
        assert_contains(&client.send_at(3_000, "MULTI\nGET k\nEXEC").await, "Array(1), Bulk(\"v\")");
    });
    assert_eq!(find_events(&run, |event| matches!(event, Event::Reloaded { .. })), [0; 0]);
}

#[test]
fn new_redis_outage_delays_a_switch_until_it_ends() {
    let run_switch = |outage: &str| {
        let plan = parse_plan(&format!(r#"{{ at = "3s", do = "switch-redis" }}, {outage}"#));
        let plan = Plan { duration: to_time(60_000) - to_time(0), ..plan };
        let run =
            world::run(&plan, &Subjects::builtin(), Options { keep: Keep::Events, ..Options::default() }).unwrap();
        let is_on_new_server =
            |event: &Event| matches!(event, Event::Applied { server: ServerId(1), change: Change::Message(_), .. });
        (
            find_events(&run, is_on_new_server)[0],
            find_events(&run, |event| *event == Event::RedisHealth { well: false }),
        )
    };
    let (first_write, unhealthy_times) = run_switch("");
    assert!(first_write < 40_000 && unhealthy_times.is_empty(), "{first_write} {unhealthy_times:?}");
    for (start_ms, expected_ms) in [(1_000, 3_000), (3_100, 3_100)] {
        let (first_write, unhealthy_times) =
            run_switch(&format!(r#"{{ at = "{start_ms}ms", do = "new-redis-outage", for = "45s" }}"#));
        assert!(first_write >= start_ms + 45_000, "{first_write}");
        assert_eq!(unhealthy_times, [expected_ms]);
    }
}

#[test]
fn new_redis_outage_has_no_effect_without_a_switch() {
    let run = run_steps(r#"{ at = "1s", do = "new-redis-outage" }"#, |boot| async move {
        assert_eq!(Client::connect_at(1_100, &boot).await.send_at(1_200, "SET k v").await, OK);
    });
    assert_eq!(run.struck, [None]);
}
