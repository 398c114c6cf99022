//! Input past a stated limit is refused before it can take time or memory, and input within the limits fits in memory.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

/// Any of these inputs would pass the caps if it were run.
const CAPPED: &str = r#"ulimit -v 262144 && ulimit -t 5 && exec "$0" "$@""#;

#[track_caller]
fn assert_refused(folder: &Path, arguments: &[&str], limit: &str) {
    let mut command = Command::new("sh");
    let output = command.args(["-c", CAPPED, env!("CARGO_BIN_EXE_baton"), "run"]).args(arguments).current_dir(folder);
    let output = output.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains(limit), "{}: {said}", output.status);
}

#[test]
fn a_scenario_past_a_limit_is_refused_under_a_memory_cap() {
    let folder = tempfile::tempdir().unwrap();
    let steps = "[[step]]\nat = '1s'\ndo = 'redis-flush'\n".repeat(1_001);
    for (text, limit) in [
        ("cluster.nodes = 33", "limit of 32"),
        ("cluster.nodes = 4000000000", "limit of 32"),
        ("duration = '25h'", "limit of 24h"),
        ("load.rate = 100001", "limit of 100000"),
        ("duration = '24h'\nload.rate = 100", "limit of 2000000"),
        ("duration = '24h'\nsql.rate = 1000", "limit of 2000000"),
        ("duration = '24h'\nstep = [{ at = '0s', every = '1ms', do = 'finalize' }]", "limit is 1000"),
        ("step = [{ at = '0s', every = '100ms', do = 'redis-failover' }]", "limit is 255"),
        ("load.waiting = 1001", "limit is 1000"),
        ("load.size = 262145", "limit is 262144"),
        ("load.rate = 100\nload.size = 262144", "limit of 256 MiB"),
        ("random.count = 101", "limit is 100"),
        (&steps, "1000"),
    ] {
        fs::write(folder.path().join("large.toml"), format!("format = 1\n{text}\n")).unwrap();
        assert_refused(folder.path(), &["large.toml"], limit);
    }
}

#[test]
fn a_file_past_the_limit_is_refused_without_being_read_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::File::create(folder.path().join("huge")).unwrap().set_len(8 << 30).unwrap();
    assert_refused(folder.path(), &["huge"], "1 MiB");
    assert_refused(folder.path(), &["--config", "huge"], "1 MiB");
}

/// Runs `baton` with 256 MiB of address space, and returns its standard output.
#[track_caller]
fn run_with_memory_limit(directory: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 262144 && exec "$0" "$@""#, env!("CARGO_BIN_EXE_baton")]);
    let output = command.args(arguments).current_dir(directory).output().unwrap();
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn shrinking_the_maximum_step_count_fits_the_memory_limit() {
    let directory = tempfile::tempdir().unwrap();
    let steps =
        "{ at = '1s', every = '1ms', repeat-count = 999, do = 'finalize' }, { at = '3s', do = 'twin', node = 'a' }";
    fs::write(directory.path().join("long.toml"), format!("format = 1\nduration = '5s'\nstep = [{steps}]")).unwrap();
    let case = run_with_memory_limit(directory.path(), &["shrink", "long.toml", "--subject", "nitro"]);
    assert_eq!(case.matches("[[step]]").count(), 1, "{case}");
}

#[test]
fn tracing_one_second_of_a_day_fits_the_memory_limit() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("day.toml"), "format = 1\nduration = '24h'").unwrap();
    let trace = run_with_memory_limit(directory.path(), &["replay", "day.toml", "--from", "10s", "--to", "11s"]);
    assert!(trace.lines().count() > 10 && trace.trim_start().starts_with("10."), "{trace}");
}
