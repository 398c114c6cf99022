//! What is refused before anything starts.

use baton_tests::finish;

use super::{Folder, NITRO_ADAPTER};

#[track_caller]
fn refused(files: &[(&str, &str)], args: &[&str], complaint: &str) -> String {
    let folder = Folder::with(files);
    let finished = finish(&mut folder.command(args));
    assert_eq!(finished.code, Some(2), "{finished:#?}");
    assert!(!folder.path("out/logs").exists());
    folder.assert_nothing_is_left();
    finished.failed_with(complaint)
}

#[test]
fn every_impossible_step_and_setting_is_named() {
    let scenario = r#"
        format = 1
        cluster = { feed = true, subject = "nitro" }
        step = [
            { at = "1s", do = "crash", node = "a" },
            { at = "2s", do = "clock-step", node = "b", by = "1h" },
            { at = "3s", do = "disk-full", node = "c" },
        ]"#;
    let said = refused(&[("it.toml", scenario)], &["it.toml"], "cannot be done for real");
    for named in ["step 2 (at 2s: clock-step", "step 3 (at 3s: disk-full", "cluster.feed", "subject nitro"] {
        assert!(said.contains(named), "{said}");
    }
    assert!(!said.contains("step 1"), "{said}");
}

#[test]
fn simulation_only_faults_are_refused_by_name() {
    let scenario = r#"
        format = 1
        cluster = { store = "real" }
        step = [
            { at = "1s", do = "sync-failure", node = "a" },
            { at = "2s", do = "torn-write", node = "a" },
            { at = "3s", do = "bit-flip", node = "a" },
            { at = "4s", do = "foreign-directory", node = "a" },
            { at = "5s", do = "foreign-redis", node = "a" },
            { at = "6s", do = "redis-maxmemory", percent = 50 },
        ]"#;
    let error = refused(&[("it.toml", scenario)], &["it.toml"], "cluster.store");
    for verb in ["sync-failure", "torn-write", "bit-flip", "foreign-directory", "foreign-redis", "redis-maxmemory"] {
        assert!(error.contains(verb), "{error}");
    }
}

#[test]
fn a_bad_adapter_is_refused_with_its_place() {
    let edits = [
        ("format = 1", "format = 2", "it.toml:2:10: this baton reads adapters with `format = 1`"),
        ("\"nitro\"", "\"nitor\"", "it.toml:3:11: there is no subject `nitor`: did you mean `nitro`?"),
        ("{{data}}", "{{date}}", "it.toml:4:9: there is no placeholder `date`: did you mean `data`?"),
        ("{{data}}", "{{data", "must close with }}"),
        ("{{data}}", "{{index}}", "there is no placeholder `index`"),
        ("[health]", "[helth]", "did you mean `health`?"),
        ("{{port-health}}/", "1/", "it.toml:8:7: a URL starts with http://127.0.0.1:{{port}}/"),
        ("{{port-health}}/", "{{port-health}}0/", "a URL starts with"),
        ("post =", "run = [\"true\"]\npost =", "exactly one of"),
        ("\"/index\"", "\"index\"", "it.toml:13:9: a field is a JSON pointer"),
        ("\"nitro-node\"", "\"./absent\"", "cannot find the program ./absent"),
    ];
    for (from, to, complaint) in edits {
        let saved_on_windows = format!("\u{feff}{}", NITRO_ADAPTER.replacen(from, to, 1).replace('\n', "\r\n"));
        refused(&[("it.toml", &saved_on_windows)], &["calm", "--adapter", "it.toml"], complaint);
    }
}
