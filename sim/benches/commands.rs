//! How long each command of `baton` takes as a process, on a small input and on a large one.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

/// A command is repeated until it has used this much CPU time, or has run this often.
const CPU_BUDGET: Duration = Duration::from_secs(1);
const MAX_REPEATS: usize = 9;
const MANY: usize = 100;

/// Nitro breaks one invariant in it.
const TWINS: &str = "format = 1\nduration = \"10s\"\n[[step]]\nat = \"3s\"\ndo = \"twin\"\nnode = \"a\"\n";
const ONE_HOUR: &str = "format = 1\nduration = \"1h\"\n[[step]]\nat = \"30m\"\ndo = \"crash\"\nnode = \"a\"\n";
const THIN_SPARE: &str =
    r#"{"node": {"seq-coordinator": {"lockout-duration": "30s", "lockout-spare": "1s", "update-interval": "3s"}}}"#;

/// What is timed, its arguments, and the exit code that it must give.
const COMMANDS: &[(&str, &str, i32)] = &[
    ("Start-up", "--version", 0),
    ("One run, with its report", "run calm --seeds 1 --out out", 0),
    ("Replay, with a page", "replay leader-crash --html run.html", 0),
    ("Replay of an hour, with a page", "replay hour.toml --html run.html", 0),
    ("Shrinking", "shrink redis-rollback --subject nitro", 0),
    ("Sweep of a commit", "sweep commit -j 1 --out out", 0),
    ("Sweep of a recovery", "sweep recovery -j 1 --out out", 0),
    ("Assessment of Nitro's defaults", "assess defaults.json -j 1", 0),
    ("Assessment of a 30 s lockout", "assess thin-spare.json -j 1", 0),
    ("Merging 100 shards", "report shards/* --out out", 0),
    ("A report with 100 findings", "report findings --out out", 1),
    ("Verifying 100 findings", "verify findings -j 1", 0),
];

/// The CPU time of `baton` with these arguments, as the shell counts it.
fn cpu_time(folder: &Path, arguments: &str, code: i32) -> Duration {
    let line = format!("LC_ALL=C TIMEFORMAT='%3U %3S'; time \"$0\" {arguments} >/dev/null");
    let mut shell = Command::new("bash");
    let output =
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_baton")]).current_dir(folder).output().expect("bash runs");
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "baton {arguments}: {said}");
    let times = said.lines().last().unwrap_or_default().split(' ');
    times.map(|seconds| Duration::from_secs_f64(seconds.parse().expect("bash prints seconds"))).sum()
}

fn prepare(folder: &Path) -> std::io::Result<()> {
    fs::write(folder.join("hour.toml"), ONE_HOUR)?;
    fs::write(folder.join("defaults.json"), r#"{"node": {"seq-coordinator": {}}}"#)?;
    fs::write(folder.join("thin-spare.json"), THIN_SPARE)?;
    fs::create_dir(folder.join("twins"))?;
    for number in 1..=MANY {
        fs::write(folder.join(format!("twins/{number}.toml")), TWINS)?;
        cpu_time(folder, &format!("run basics --seeds {MANY} --shard {number}/{MANY} --out shards/{number}"), 0);
    }
    cpu_time(folder, "run twins --subject nitro --seeds 1 --no-shrink --out findings", 1);
    assert!(fs::read_dir(folder.join("findings/cases"))?.count() >= MANY);
    Ok(())
}

fn main() -> std::io::Result<()> {
    let folder = TempDir::new()?;
    prepare(folder.path())?;
    println!("Each is the median CPU time of the whole process, over up to {MAX_REPEATS} calls.\n");
    println!("| Task | `baton` | CPU ms |\n| --- | --- | ---: |");
    for &(task, arguments, code) in COMMANDS {
        let mut times = Vec::new();
        while times.len() < MAX_REPEATS && times.iter().sum::<Duration>() < CPU_BUDGET {
            times.push(cpu_time(folder.path(), arguments, code));
        }
        times.sort();
        let shown = arguments.trim_end_matches(" --out out");
        println!("| {task} | `{shown}` | {} |", times[times.len() / 2].as_millis());
    }
    Ok(())
}
