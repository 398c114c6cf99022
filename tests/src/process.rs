//! A child process and what it has printed.

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use tempfile::NamedTempFile;

use crate::{eventually, until};

const SHOWN_LINES: usize = 40;

/// Dropping it is `kill -9`.
pub struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let output = || File::options().append(true).open(&log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(output()).stderr(output()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program())), log }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&mut self, signal: Signal) {
        assert!(self.is_running(), "the process has ended");
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("a process to end", || self.child.try_wait().unwrap())
    }

    /// Standard output and standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        until(&format!("{text:?} in a log"), || self.log().contains(text));
    }

    /// Resident memory, on Linux.
    pub fn resident_kib(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        line.trim_end_matches("kB").trim().parse().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("--- process {}\n{}", self.id(), lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n"));
        }
    }
}
