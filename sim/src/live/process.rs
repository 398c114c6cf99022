//! A child process, which never outlives this one, and nor do its own children.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};

/// Kills a group once its input closes, which happens however this process ends.
const WARDEN: &str = r#"trap '' HUP INT TERM; read -r _; kill -s KILL -- "-$1""#;
/// How much of the end of a log explains an exit.
const TAIL_BYTES: u64 = 1_000;
const TAIL_LINES: usize = 4;

/// It leads a process group of its own. Dropping it is `kill -9`.
pub struct Process {
    pub group: Pid,
    /// The process and its warden. Neither is reaped before [`Process::kill`], so no signal can reach a reused id.
    children: Mutex<Vec<Child>>,
    log: PathBuf,
}

/// A command without the user's `NITRO_` variables, which could send a node to a Redis that is not ours.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"NITRO_")) {
        command.env_remove(name);
    }
    command
}

/// A path from `folder`, or a name that is looked for beside this program and then on the `PATH`.
pub fn locate(program: &str, folder: &Path) -> Option<PathBuf> {
    let beside = std::env::current_exe().ok().and_then(|own| Some(own.parent()?.to_owned()));
    which::which_in(program, beside, folder).or_else(|_| which::which(program)).ok()
}

impl Process {
    /// What it prints is added to `log`.
    pub fn spawn(command: &mut Command, log: &Path) -> io::Result<Self> {
        let output = File::options().create(true).append(true).open(log)?;
        let child = command.process_group(0).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn();
        let child = child.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot run {}: {error}", command.get_program().display()))
        })?;
        let process = Self { group: Pid::from_child(&child), children: Mutex::new(vec![child]), log: log.to_owned() };
        let mut warden = Command::new("/bin/sh");
        warden.args(["-c", WARDEN, "baton-warden", &process.group.as_raw_pid().to_string()]).process_group(0);
        let warden = warden.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        process.with_children(|children| children.push(warden));
        Ok(process)
    }

    fn with_children<T>(&self, act: impl FnOnce(&mut Vec<Child>) -> T) -> T {
        act(&mut self.children.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn unless_reaped<T>(&self, act: impl FnOnce() -> rustix::io::Result<T>) -> Option<T> {
        self.with_children(|children| if children.is_empty() { None } else { act().ok() })
    }

    /// Asks it to shut down.
    pub fn terminate(&self) {
        self.unless_reaped(|| kill_process(self.group, Signal::TERM));
    }

    /// Returns once it stands still.
    pub fn pause(&self) {
        let is_still = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        self.unless_reaped(|| {
            kill_process_group(self.group, Signal::STOP).and_then(|()| waitid(WaitId::Pid(self.group), is_still))
        });
    }

    pub fn resume(&self) {
        self.unless_reaped(|| kill_process_group(self.group, Signal::CONT));
    }

    /// Returns once it has gone.
    pub fn kill(&self) {
        self.unless_reaped(|| kill_process_group(self.group, Signal::KILL));
        for mut child in self.with_children(std::mem::take).into_iter().rev() {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }

    /// How it ended and what it printed last, if it has ended by itself.
    pub fn exit(&self) -> Option<String> {
        let has_ended = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let ended = self.unless_reaped(|| waitid(WaitId::Pid(self.group), has_ended))??;
        let status = ExitStatus::from_raw(ended.terminating_signal().or(ended.exit_status().map(|code| code << 8))?);
        Some(format!("it ended with {status}; {} ends with: {}", self.log.display(), self.tail().unwrap_or_default()))
    }

    fn tail(&self) -> io::Result<String> {
        let (mut log, mut bytes) = (File::open(&self.log)?, Vec::new());
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        log.take(TAIL_BYTES).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        Ok(lines[lines.len().saturating_sub(TAIL_LINES)..].join(" | "))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
