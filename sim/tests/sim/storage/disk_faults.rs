//! `slow-disk`, `sync-failure`, `torn-write` and `bit-flip`.

use std::collections::BTreeSet;

use baton_sim::check::Invariant;

use super::*;

#[test]
fn slow_sync_completes_when_fault_ends() {
    for store in STORES {
        let run =
            run_plan(&create_plan(0, store, "", &["at = '3s', do = 'slow-disk', node = 'c', by = '4m', for = '5s'"]));
        let first_time = find_store_times(&run, C).into_iter().find(|time| *time > convert_seconds(3.01)).unwrap();
        assert!((convert_seconds(8.0)..=convert_seconds(8.02)).contains(&first_time), "{store}: {first_time}");
        assert_no_violations(&run, store);
    }
}

#[test]
fn sync_failure_takes_effect_at_next_sync_and_node_recovers() {
    for store in STORES {
        let run = run_until(&create_plan(0, store, "nodes = 1", &["at = '4s', do = 'sync-failure', node = 'a'"]), 11.0);
        let control = run_until(&create_plan(0, store, "nodes = 1", &[]), 11.0);
        let failure_time = run.struck[0].unwrap();
        assert!(find_store_times(&control, A).contains(&failure_time), "{store}: it takes effect at the next sync");
        assert_ne!(find_store_times(&run, A), find_store_times(&control, A), "{store}");
        assert!(find_store_times(&run, A).last().is_some_and(|time| *time > convert_seconds(10.0)), "{store}");
    }
}

/// The restarted store finds the failed commit in the page cache, and writes it again before it counts it.
#[test]
fn pages_of_failed_sync_survive_power_loss_once_counted() {
    let create_run = |seed, fault: &str| {
        let steps = [
            "at = '2s', do = 'submit', node = 'a', count = 1",
            "at = '3s', do = 'sync-failure', node = 'c'",
            "at = '4s', do = 'submit', node = 'a', count = 1",
            "at = '4500ms', do = 'crash', node = 'c', for = '100ms'",
            "at = '4550ms', do = 'partition', node = 'c'",
            &format!("at = '4800ms', do = '{fault}', node = 'c', for = '100ms'"),
        ];
        run_until(&create_plan(seed, "real", "[load]\nrate = 0", &steps), 5.0)
    };
    let (crashed, powered_off) = (create_run(0, "crash"), create_run(0, "disk-loss"));
    assert_eq!((find_store_times(&crashed, C).len(), find_truncations(&crashed, C).len()), (3, 0));
    assert_eq!((find_store_times(&powered_off, C).len(), find_truncations(&powered_off, C).len()), (3, 0));
    let impairments = find_times(&powered_off, |event| matches!(event, Event::Impaired { .. }));
    assert_eq!(impairments, [], "a failed sync excuses nothing");
}

#[test]
fn torn_write_crashes_node_at_next_write_and_loses_nothing_synced() {
    for store in STORES {
        let mut outcomes = BTreeSet::new();
        for seed in 0..10 {
            let plan = create_plan(seed, store, "", &["at = '2s', do = 'torn-write', node = 'c', for = '2s'"]);
            let run = run_until(&plan, 4.5);
            let failure_time = run.struck[0].unwrap();
            assert!(failure_time > convert_seconds(2.0));
            assert_eq!(find_process_times(&run, C, Process::Crashed), [failure_time], "{store}, seed {seed}");
            assert_eq!(find_process_times(&run, C, Process::Started), [0.0, 4.0].map(convert_seconds));
            assert_eq!(find_truncations(&run, C), [0; 0], "{store}, seed {seed}");
            outcomes.insert(find_store_times(&run, C).contains(&failure_time));
        }
        assert_eq!(outcomes.len(), 2, "{store}: the torn write is stored under some seeds only");
    }
}

#[test]
fn faults_without_effect_are_not_recorded() {
    let steps = [
        "at = '5s', do = 'bit-flip', node = 'c'",
        "at = '5s', do = 'sync-failure', node = 'c'",
        "at = '5s', do = 'torn-write', node = 'c', for = '2s'",
    ];
    // Without load there is no write before healing, which disarms the faults.
    let run = run_plan(&create_plan(0, "model", "[load]\nrate = 0", &steps));
    assert_eq!(run.struck, [None; 3]);
    assert_no_violations(&run, "idle cluster");
}

#[test]
fn bit_flip_impairs_node_while_damage_lasts_and_restart_reports_loss() {
    let steps = ["at = '5s', do = 'bit-flip', node = 'c'", "at = '8s', do = 'crash', node = 'c', for = '1s'"];
    let (mut overwritten_count, mut exit_count) = (0, 0);
    for seed in 0..16 {
        let run = run_until(&create_plan(seed, "real", "", &steps), 11.0);
        assert_eq!(run.struck[0], Some(convert_seconds(5.0)));
        assert_eq!(run.judged.verdicts.violation(Invariant::NoPanic), None, "seed {seed}");
        let has_exited = find_process_times(&run, C, Process::Crashed).len() == 2;
        assert_eq!(find_process_times(&run, C, Process::Started).len(), 2, "seed {seed}: no restart loop");
        if has_exited {
            assert!(!is_healthy_at(&run, C, 7.9), "seed {seed}");
            assert_eq!(find_truncations(&run, C), [0], "seed {seed}");
            exit_count += 1;
        } else if !is_healthy_at(&run, C, 5.0) && is_healthy_at(&run, C, 7.9) {
            assert_eq!(find_truncations(&run, C), [0; 0], "seed {seed}");
            overwritten_count += 1;
        }
    }
    assert!(exit_count > 0 && overwritten_count > 0, "{exit_count} exits, {overwritten_count} overwritten flips");
}

/// `verdicts.rs` checks that these scenarios pass. This checks that their faults still reach the store.
#[test]
fn store_regression_scenarios_reach_their_faults() {
    let cases: [(&str, &[&str]); 3] = [
        ("failed-sync-counts-as-durable", &["the store closes its file", "the kernel evicts"]),
        ("bit-flip-panics-store", &["the store closes its file", "fails its checksum"]),
        ("bit-flip-reverts-commit", &["exits: ", "fails its checksum"]),
    ];
    for (name, expected_texts) in cases {
        let scenario = Scenario::built_in(name).unwrap().remove(0);
        let has_texts = |seed| {
            let options = Options { keep: Keep::Everything, ..Options::default() };
            let run = run_with_options(&scenario.plan(seed, &Overrides::default()), options);
            expected_texts.iter().all(|expected| {
                !find_times(&run, |event| matches!(event, Event::Remark { text, .. } if text.0.contains(expected)))
                    .is_empty()
            })
        };
        assert!((0..scenario.usual_seeds()).any(has_texts), "{name}");
    }
}
