//! An output directory holds the result of its last command, or none.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::{Desk, TWINS, assert_has};

const PASSING_COMMAND: &str = "baton run calm --seeds 1 --out out";
const FAILING_COMMAND: &str = "baton run twins.toml --subject nitro --seeds 1 --no-shrink --out out";

/// Kills its process when it is dropped.
struct RunningCampaign(Child);

impl RunningCampaign {
    /// Returns once the campaign has printed its header.
    fn start(desk: &Desk, flags: &str) -> Self {
        let mut command = desk.shell(&format!("exec baton run calm --for 1h --jobs 1 --out out {flags}"));
        let mut campaign = Self(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
        let header = BufReader::new(campaign.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        assert_has(&header, "baton run calm");
        campaign
    }
}

impl Drop for RunningCampaign {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn list_files(desk: &Desk) -> String {
    desk.prints(0, "find out -type f | sort")
}

#[test]
fn second_writer_is_refused_and_sigkill_leaves_no_earlier_result() {
    let desk = Desk::new();
    desk.write("twins.toml", TWINS);
    desk.exits(1, FAILING_COMMAND);
    desk.exits(0, "baton run calm --seeds 1 --out other");
    let campaign = RunningCampaign::start(&desk, "");
    for command in [PASSING_COMMAND, "baton report other --out out"] {
        desk.refuses(command, "another baton process is writing to out");
    }
    drop(campaign);
    assert_eq!(list_files(&desk), "");
    desk.exits(2, "baton verify out");
    desk.exits(0, PASSING_COMMAND);
}

#[test]
fn failed_write_leaves_no_earlier_result() {
    let desk = Desk::new();
    desk.write("twins.toml", TWINS);
    desk.exits(0, PASSING_COMMAND);
    let stdout = desk.prints(2, &format!("trap '' XFSZ; ulimit -f 1; {FAILING_COMMAND}"));
    assert_has(&stdout, "FAILED");
    assert_has(&stdout, "The results were not saved.");
    assert_eq!(list_files(&desk), "");
}

#[test]
fn inputs_and_user_files_in_output_directory_are_kept() {
    let desk = Desk::new();
    desk.write("twins.toml", TWINS);
    let case = format!("out/{}", desk.json(1, FAILING_COMMAND)["findings"][0]["case"].as_str().unwrap());
    desk.write("out/cases/mine.toml", TWINS);
    desk.exits(0, &format!("baton run {case} --subject baton --out out"));
    assert!(desk.path(&case).exists() && desk.path("out/cases/mine.toml").exists());

    desk.exits(0, PASSING_COMMAND);
    desk.exits(0, "baton report out --out out && baton verify out");
    assert!(!list_files(&desk).contains("previous-summary.json"));
    drop(RunningCampaign::start(&desk, "--baseline out"));
    desk.exits(2, "baton verify out");
    desk.exits(0, &format!("{PASSING_COMMAND} --baseline out/previous-summary.json"));
}
