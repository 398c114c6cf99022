//! `baton live`. Runs mostly sleep, so a test starts several before it waits for any.

mod adapters;
mod cleanup;
mod faults;
mod pubsub;
mod refusals;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use baton_sim::campaign::{Summary, Verdict};
use baton_sim::check::Invariant;
use baton_tests::{Process, baton, baton_node, nitro_node, until};
use tempfile::TempDir;

const NITRO_ADAPTER: &str = include_str!("../../../adapters/nitro-node.toml");

/// Where one run's files, temporary ones included, and its processes are.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("tmp")).unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The other programs are built first, beside `baton`.
    fn command(&self, args: &[&str]) -> Command {
        let (mut command, _, _) = (baton(), baton_node(), nitro_node());
        // Sampling takes most of a run's CPU time.
        command
            .arg("live")
            .args(args)
            .args(["--out", "out", "--sample", "400ms"])
            .current_dir(&self.0)
            .env("TMPDIR", self.path("tmp"));
        command
    }

    fn play(self, args: &[&str]) -> Playing {
        Playing { baton: Process::spawn(&mut self.command(args)), folder: self }
    }

    /// How many processes work in it. Only Linux says.
    fn processes(&self) -> usize {
        let (all, own) = (fs::read_dir("/proc").into_iter().flatten().flatten(), self.0.path().canonicalize().unwrap());
        all.filter(|process| fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&own))).count()
    }

    #[track_caller]
    fn assert_nothing_is_left(&self) {
        until("every process to go", || self.processes() == 0);
        assert_eq!(fs::read_dir(self.path("tmp")).unwrap().count(), 0);
    }
}

struct Playing {
    baton: Process,
    folder: Folder,
}

impl Playing {
    /// On `baton-node`, with a scenario that is given from its second line.
    fn scenario(text: &str) -> Self {
        Folder::with(&[("it.toml", &format!("format = 1\n{text}"))]).play(&["it.toml"])
    }

    #[track_caller]
    fn exits_with(&mut self, code: i32) {
        assert_eq!(self.baton.wait().code(), Some(code));
        self.folder.assert_nothing_is_left();
    }

    #[track_caller]
    fn summary(&mut self, code: i32) -> Summary {
        self.exits_with(code);
        Summary::read(&self.folder.path("out")).unwrap()
    }
}

fn causes(summary: &Summary) -> Vec<String> {
    summary.scenarios[0].causes.iter().map(|cause| format!("{}/{}", cause.invariant, cause.cause)).collect()
}

#[track_caller]
fn assert_held(summary: &Summary, invariants: &[Invariant]) {
    for &invariant in invariants {
        assert_eq!(summary.total.tested(invariant).verdict, Verdict::Held, "{invariant}");
    }
}
