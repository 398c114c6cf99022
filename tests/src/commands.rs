//! The project's commands, built on first use.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use escargot::CargoBuild;
use escargot::format::Message;

/// Libraries get the features that `cargo test --workspace` or `cargo bench -p baton-tests` gave them, and build
/// scripts see none of this package's variables, so that nothing is compiled twice.
fn build(package: &str, binary: &str) -> PathBuf {
    let build = CargoBuild::new().manifest_path(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")).bin(binary);
    let build = match cfg!(debug_assertions) {
        true => build.args(["--workspace", "--test", "e2e"]),
        false => build.release().args(["-p", "baton-tests", "-p", package]),
    };
    let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let own = variables.filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"));
    let messages = own.fold(build, CargoBuild::env_remove).exec().unwrap();
    let executables = messages.filter_map(|message| match message.unwrap().decode() {
        Ok(Message::CompilerArtifact(built)) if built.target.name == binary => built.executable.map(PathBuf::from),
        _ => None,
    });
    executables.last().expect("cargo names what it built")
}

/// The tester's own `NITRO_` variables would override every flag, so they are left out.
fn command(built: &OnceLock<PathBuf>, package: &str, binary: &str) -> Command {
    let mut command = Command::new(built.get_or_init(|| build(package, binary)));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"NITRO_")) {
        command.env_remove(name);
    }
    command
}

pub fn baton() -> Command {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    command(&BUILT, "baton-sim", "baton")
}

pub fn baton_node() -> Command {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    command(&BUILT, "baton-engine", "baton-node")
}

pub fn baton_demo() -> Command {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    command(&BUILT, "baton-demo", "baton-demo")
}

/// The same server around the model of Nitro's coordinator. It has only `run`.
pub fn nitro_node() -> Command {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    command(&BUILT, "baton-tests", "nitro-node")
}

/// Runs an operator's command against a Redis.
pub fn operate(redis_url: &str, args: &[&str]) -> Finished {
    finish(baton_node().args(args).args(["--redis-url", redis_url]))
}

/// Runs a command to its end, with no terminal and no input.
pub fn finish(command: &mut Command) -> Finished {
    let output = command.stdin(Stdio::null()).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Finished { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Standard output.
    #[track_caller]
    pub fn succeeded(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    /// Standard error, which must hold `complaint`.
    #[track_caller]
    pub fn failed_with(self, complaint: &str) -> String {
        assert!(matches!(self.code, Some(1 | 2)) && self.stderr.contains(complaint), "no {complaint:?} in {self:#?}");
        self.stderr
    }
}
