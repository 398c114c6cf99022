//! The GitHub Actions workflow.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::{BATON, Desk, assert_has, in_project};

const WORKFLOW: &str = ".github/workflows/campaign.yml";

/// The text of each step of the job `name`.
fn list_steps(name: &str) -> Vec<String> {
    let workflow = std::fs::read_to_string(in_project(WORKFLOW)).unwrap();
    let job = workflow.split("\n\n").find(|block| block.starts_with(&format!("  {name}:"))).unwrap();
    job.split("\n      - ").skip(1).map(str::to_owned).collect()
}

/// GitHub cancels a step by sending SIGINT to its shell alone.
#[test]
fn cancelled_shard_step_saves_results_that_are_uploaded() {
    let (desk, steps) = (Desk::new(), list_steps("shard"));
    assert_has(&steps[0], "actions/checkout@");
    let script = steps.iter().find_map(|step| step.split_once("run: |\n")).unwrap().1;
    desk.write("scenarios/files/regressions/calm.toml", desk.prints(0, "baton list calm"));
    std::os::unix::fs::symlink(BATON, desk.path("baton")).unwrap();
    let mut command = desk.shell(script);
    command.envs([("GITHUB_SHA", "9fceb02"), ("SHARD", "1/4"), ("OUT", "shards/1")]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let header = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let exit_code = child.wait().unwrap().code();
    assert!(matches!(exit_code, Some(1 | 3)), "{exit_code:?}: {header}");
    assert_has(&desk.read("shards/1/summary.json"), "Shard 1/4 was interrupted.");

    for job in ["shard", "report"] {
        let upload = list_steps(job).pop().unwrap();
        assert!(upload.contains("actions/upload-artifact@") && upload.contains("if: always()"), "{upload}");
    }
}

#[test]
#[ignore = "needs actionlint"]
fn workflow_passes_actionlint() {
    let linted = Command::new("actionlint").arg(in_project(WORKFLOW)).output().unwrap();
    assert!(linted.status.success(), "{}", String::from_utf8_lossy(&linted.stdout));
}
