//! `foreign-directory` and `foreign-redis`.

use std::collections::BTreeSet;

use baton_sim::history::{Actor, Event, Origin, Process, ServerId};
use baton_sim::world::{Run, ServerSnapshot};

use super::*;

const FOREIGN_DIRECTORY: &str = "at = '5s', do = 'foreign-directory', node = 'a', for = '4s'";
const FOREIGN_REDIS: &str = "at = '5s', do = 'foreign-redis', node = 'c', for = '4s'";

fn find_foreign_count(run: &Run) -> u64 {
    let count = run.judged.events.iter().find_map(|(_, event)| match *event {
        Event::ForeignDirectory { node: TWIN, count } => Some(count.0),
        _ => None,
    });
    count.unwrap()
}

fn has_same_key(run: &Run) -> bool {
    let is_same =
        |event: &Event| matches!(event, Event::FaultBegan { fault, .. } if fault.about.0.contains("the same"));
    !find_times(run, is_same).is_empty()
}

#[test]
fn foreign_directory_replaces_node_until_undone() {
    for (store, subject) in [("model", "baton"), ("real", "baton"), ("model", "nitro")] {
        let plan = create_plan(0, store, &format!("subject = '{subject}'"), &[FOREIGN_DIRECTORY]);
        let run = run_until(&plan, 11.0);
        let [start, end] = [5.0, 9.0].map(convert_seconds);
        assert_eq!(find_process_times(&run, A, Process::Crashed), [start]);
        assert_eq!(find_process_times(&run, A, Process::Started), [Time::ZERO, end]);
        assert_eq!(find_process_times(&run, TWIN, Process::Started), [start]);
        assert_eq!(find_process_times(&run, TWIN, Process::Crashed), [end]);
        assert!(!is_healthy_at(&run, TWIN, 7.0) && is_healthy_at(&run, A, 10.0));

        let count = find_foreign_count(&run);
        let is_preloaded = |event: &Event| matches!(*event, Event::Stored { node: TWIN, index, .. } if index.0 < count);
        assert_eq!(find_times(&run, is_preloaded), []);
        let nodes = run_until(&plan, 5.01).snapshot.unwrap().nodes;
        assert_eq!(nodes[3].status.as_ref().unwrap().message_count.0, count, "{store}, {subject}");
        if subject == "baton" {
            assert!(nodes[3].saved_state.is_some() && nodes[3].saved_state != nodes[0].saved_state);
        }
    }
}

#[test]
fn seed_selects_foreign_log_length_and_signing_key() {
    let variants = (0..16).map(|seed| {
        let run = run_until(&create_plan(seed, "model", "", &[FOREIGN_DIRECTORY]), 5.0005);
        (find_foreign_count(&run) > find_store_times(&run, A).len() as u64, has_same_key(&run))
    });
    assert_eq!(variants.collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn foreign_redis_reconnects_node_until_undone() {
    let plan = create_plan(0, "model", "", &[FOREIGN_REDIS]);
    let run = run_until(&plan, 11.0);
    assert_eq!(find_process_times(&run, C, Process::Started), [0.0, 5.0, 9.0].map(convert_seconds));
    assert_eq!([4.0, 7.0, 10.0].map(|seconds| is_healthy_at(&run, C, seconds)), [true, false, true]);
    let writes_to_own_redis =
        find_times(&run, |event| matches!(event, Event::Applied { server: ServerId(0), by: Actor::Node(C), .. }));
    assert!(!writes_to_own_redis.iter().any(|time| (convert_seconds(5.1)..convert_seconds(9.0)).contains(time)));

    let servers = run_until(&plan, 5.0005).snapshot.unwrap().servers;
    let get_value = |server: &ServerSnapshot, key: &str| {
        server.keys.iter().find(|stored| stored.key == key).unwrap_or_else(|| panic!("no {key}")).value.clone()
    };
    let [own, foreign] = [&servers[0], &servers[1]];
    assert_eq!(get_value(own, "coordinator.priorities"), get_value(foreign, "coordinator.priorities"));
    assert_ne!(get_value(own, "baton.record"), get_value(foreign, "baton.record"));
    assert!(own.in_use && !foreign.in_use);
}

/// A Nitro follower with an empty log copies whatever its Redis holds, if the signatures verify.
#[test]
fn foreign_messages_have_unknown_origin_and_verify_only_with_same_key() {
    let steps = ["at = '0s', do = 'foreign-redis', node = 'c'"];
    let variants = (0..8).map(|seed| {
        let run = run_until(&create_plan(seed, "model", "subject = 'nitro'", &steps), 3.0);
        let origins = run.judged.events.iter().filter_map(|(_, event)| match *event {
            Event::Stored { node: C, index, message } if index.0 > 0 => Some(message.origin),
            _ => None,
        });
        let origins: Vec<_> = origins.collect();
        assert!(origins.iter().all(|origin| *origin == Origin::Unknown), "seed {seed}: {origins:?}");
        assert_eq!(!origins.is_empty(), has_same_key(&run), "seed {seed}");
        has_same_key(&run)
    });
    assert_eq!(variants.collect::<BTreeSet<_>>().len(), 2);
}

#[test]
fn switch_redis_does_not_move_cluster_to_foreign_redis() {
    let steps =
        ["at = '1s', do = 'switch-redis', gap = '1s'", "at = '2s', do = 'foreign-redis', node = 'c', for = '1ms'"];
    let plan = create_plan(0, "model", "config = { safe-shutdown-delay = '100ms' }", &steps);
    let servers = run_until(&plan, 11.9).snapshot.unwrap().servers;
    assert_eq!(servers.iter().map(|server| server.in_use).collect::<Vec<_>>(), [false, false, true]);
}
