//! The existing faults and message routes on `store = "real"`.

use baton_sim::backend::BackendKind;
use baton_sim::check::Invariant;

use super::*;

#[test]
fn cluster_survives_process_and_disk_faults() {
    for fault in ["crash", "stop", "disk-error", "disk-full", "disk-loss", "torn-write"] {
        let step = format!("at = '4s', do = '{fault}', node = 'a', for = '3s'");
        let run = run_plan(&create_plan(0, "real", "", &[&step]));
        assert_no_violations(&run, fault);
        assert!(run.struck[0].is_some() && !is_healthy_at(&run, A, 6.9), "{fault}");
        assert_eq!(find_truncations(&run, A), [0; 0], "{fault}");
        assert_eq!(find_store_times(&run, A).len(), find_store_times(&run, C).len(), "{fault}");
    }
}

#[test]
fn digest_does_not_depend_on_rerun_or_trace_level() {
    let steps = [
        "at = '2s', do = 'sync-failure', node = 'a'",
        "at = '3s', do = 'torn-write', node = 'b', for = '2s'",
        "at = '4s', do = 'bit-flip', node = 'c'",
        "at = '6s', do = 'foreign-directory', node = 'b', for = '1s'",
    ];
    let plan = create_plan(1, "real", "", &steps);
    let get_run =
        |keep| run_with_options(&plan, Options { keep, stop_at: Some(convert_seconds(9.0)), ..Options::default() });
    let (traced, untraced) = (get_run(Keep::Everything), get_run(Keep::Nothing));
    assert_eq!(traced.judged.digest, untraced.judged.digest);
    let is_failure = |event: &Event| matches!(event, Event::Remark { text, .. } if text.0.contains("data/log.baton"));
    assert_ne!(find_times(&traced, is_failure), [], "the trace shows the store's own error");
}

#[test]
fn turmoil_backend_runs_real_store() {
    let mut plan = create_plan(0, "real", "", &["at = '1s', do = 'torn-write', node = 'a', for = '1s'"]);
    plan.duration = Duration::from_secs(3);
    let run = run_with_options(&plan, Options { backend: BackendKind::Turmoil, ..Options::default() });
    assert!(run.struck[0].is_some());
    assert_no_violations(&run, "turmoil");
}

#[test]
fn rollback_removes_exactly_the_messages_synced_during_lag() {
    for fault in ["disk-loss", "restore-disk"] {
        let step = format!("at = '8s', do = '{fault}', node = 'c', lag = '3s', for = '1s'");
        let run = run_until(&create_plan(0, "real", "", &[&step]), 9.01);
        let expected_count =
            find_store_times(&run, C).iter().filter(|time| **time <= convert_seconds(5.0)).count() as u64;
        assert_eq!(find_truncations(&run, C), [expected_count], "{fault}");
        assert_eq!(run.snapshot.unwrap().nodes[2].status.as_ref().unwrap().message_count.0, expected_count, "{fault}");
    }
}

#[test]
fn restore_without_lag_empties_directory() {
    let plan = create_plan(0, "real", "", &["at = '5s', do = 'restore-disk', node = 'c', for = '1s'"]);
    let node = run_until(&plan, 5.5).snapshot.unwrap().nodes.remove(2);
    assert_eq!((node.stored.0, node.saved_state), (0, None));
    let run = run_plan(&plan);
    assert_eq!(find_store_times(&run, C).last().map(|time| *time > convert_seconds(12.0)), Some(true));
}

#[test]
fn cloned_twin_opens_copy_of_log_and_state() {
    let plan = create_plan(0, "real", "", &["at = '5s', do = 'twin', node = 'c', data = 'cloned'"]);
    let nodes = run_until(&plan, 5.002).snapshot.unwrap().nodes;
    assert!(nodes[2].stored.0 > 10 && nodes[2].saved_state.is_some());
    assert_eq!((nodes[3].stored, &nodes[3].saved_state), (nodes[2].stored, &nodes[2].saved_state));
    assert_eq!(nodes[3].status.as_ref().unwrap().message_count, nodes[2].stored);
}

#[test]
fn messages_from_feed_and_parent_chain_survive_power_loss() {
    let steps = [
        "at = '2s', do = 'partition', node = 'c', from = 'redis'",
        "at = '9s', do = 'disk-loss', node = 'c', for = '1s'",
    ];
    for route in ["feed = true", "[parent-chain]\nfinality = '1s'"] {
        let run = run_until(&create_plan(0, "real", &format!("subject = 'nitro'\n{route}"), &steps), 10.002);
        let times = find_store_times(&run, C);
        assert!(times.iter().filter(|time| **time > convert_seconds(3.0)).count() > 10, "{route}");
        assert_eq!(find_truncations(&run, C), [0; 0], "{route}");
        assert_eq!(run.snapshot.unwrap().nodes[2].status.as_ref().unwrap().message_count.0, times.len() as u64);
    }
}

#[test]
fn crash_during_commit_stores_all_of_it_or_none() {
    let steps = [
        "at = '3s', do = 'slow-disk', node = 'c', by = '2s', for = '1500ms'",
        "at = '4s', do = 'crash', node = 'c', for = '1s'",
    ];
    let mut outcomes = std::collections::BTreeSet::new();
    for seed in 0..8 {
        let run = run_until(&create_plan(seed, "real", "", &steps), 5.002);
        let times = find_store_times(&run, C);
        outcomes.insert(times.contains(&convert_seconds(4.0)));
        assert_eq!(run.snapshot.unwrap().nodes[2].status.as_ref().unwrap().message_count.0, times.len() as u64);
    }
    assert_eq!(outcomes.len(), 2);
}

#[test]
fn process_exits_once_if_store_cannot_open_and_restarts_when_fault_ends() {
    let steps =
        ["at = '3s', do = 'disk-error', node = 'all', for = '5s'", "at = '4s', do = 'crash', node = 'all', for = '1s'"];
    let run = run_plan(&create_plan(0, "real", "", &steps));
    assert_eq!(find_process_times(&run, C, Process::Started), [0.0, 5.0, 8.0].map(convert_seconds));
    assert_eq!(find_process_times(&run, C, Process::Crashed).len(), 2);
    assert!(run.judged.verdicts.violation(Invariant::NoPanic).is_none());
    assert!(find_store_times(&run, C).last().is_some_and(|time| *time > convert_seconds(8.0)));
}
