//! The `baton` command, as people and CI jobs call it.

mod cancellation;
mod ci;
mod discovery;
mod inconclusive;
mod manual;
mod output;
mod quoting;
mod replay;
mod run;
mod shards;
mod shrink_budget;
mod workflow;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const BATON: &str = env!("CARGO_BIN_EXE_baton");

/// The path of one of the project's files.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// An empty folder to run commands in.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A shell with `baton` on its path.
    pub fn shell(&self, line: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders =
            Path::new(BATON).parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&inherited));
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).env("PATH", std::env::join_paths(folders).unwrap());
        shell.current_dir(&self.0).stdin(Stdio::null());
        shell
    }

    /// Runs a command line that must end with `code`, and gives its standard output and standard error.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> (String, String) {
        let output = self.shell(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{line}\n{out}\n{err}");
        (out, err)
    }

    #[track_caller]
    pub fn prints(&self, code: i32, line: &str) -> String {
        self.exits(code, line).0
    }

    #[track_caller]
    pub fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_str(&self.prints(code, &format!("{line} --json"))).unwrap()
    }

    /// The command must be turned down as bad input, with this in its message.
    #[track_caller]
    pub fn refuses(&self, line: &str, complaint: &str) {
        let (out, err) = self.exits(2, line);
        assert_has(&err, complaint);
        assert_eq!(out, "");
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// Breaks `single-chosen` on Nitro in every run, and expects nothing.
const TWINS: &str = "format = 1\nduration = \"10s\"\n[[step]]\nat = \"3s\"\ndo = \"twin\"\nnode = \"a\"\n";
