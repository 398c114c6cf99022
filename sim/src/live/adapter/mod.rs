//! Adapter files: how to start some implementation, and how to ask it things.

mod call;
mod template;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_engine::config::read_text;
use serde::Deserialize;

pub use self::call::{Answer, Call, Caller};
pub use self::template::Values;
use self::template::{Template, is_port};
use super::process::locate;
use crate::plan::span;
use crate::scenario::{Complaint, ScenarioError, no_such};
use crate::world::Subjects;

const FORMAT: u32 = 1;
const BATON_NODE: &str = include_str!("baton-node.toml");
/// Where the node serves its peers, and where its config tells it to serve Nitro's health check.
pub const PORT: &str = "port";
pub const HEALTH_PORT: &str = "port-health";
const PLACEHOLDERS: [&str; 8] = ["name", "data", "config", "url", "redis-url", "ecdsa-key-file", PORT, HEALTH_PORT];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Adapter {
    #[serde(rename = "format")]
    _format: u32,
    /// The subject that the program stands for, and whose promises it is held to.
    pub subject: String,
    start: Vec<Template>,
    pub(super) with_ecdsa: Option<Vec<Template>>,
    #[serde(default, with = "span")]
    pub(super) boot_time: Duration,
    pub(super) health: Call,
    pub(super) submit: Call,
    pub(super) read: Call,
    /// Where its commands run.
    #[serde(skip)]
    folder: PathBuf,
}

impl Adapter {
    /// The adapter for `baton-node`.
    pub fn built_in() -> Self {
        Self { folder: ".".into(), ..toml::from_str(BATON_NODE).expect("the built-in adapter is sound") }
    }

    pub fn read(path: &Path, subjects: &Subjects) -> Result<Self, ScenarioError> {
        let unreadable = |error| ScenarioError::whole(path.display(), error);
        let text = read_text(path).map_err(unreadable)?;
        let folder = std::path::absolute(path).map_err(unreadable)?.with_file_name("");
        let adapter = Self::parse(&text, subjects).map(|adapter| Self { folder, ..adapter });
        adapter.map_err(|complaint| complaint.locate(&path.display().to_string(), &text))
    }

    fn parse(text: &str, subjects: &Subjects) -> Result<Self, Complaint> {
        if text.parse::<toml::Table>()?.get("format") != Some(&FORMAT.into()) {
            return Err(Complaint::about("format", format!("this baton reads adapters with `format = {FORMAT}`")));
        }
        let adapter: Self = toml::from_str(text)?;
        if subjects.get(&adapter.subject).is_none() {
            let known = subjects.profiles().map(|profile| profile.name);
            return Err(Complaint::about("subject", no_such("subject", &adapter.subject, known)));
        }
        check_command("start", &adapter.start)?;
        check_placeholders("start", &adapter.start, None)?;
        check_placeholders("with-ecdsa", adapter.with_ecdsa.iter().flatten(), None)?;
        adapter.health.check("health", None)?;
        adapter.submit.check("submit", Some("payload-hex"))?;
        adapter.read.check("read", Some("index"))?;
        Ok(adapter)
    }

    fn calls(&self) -> [&Call; 3] {
        [&self.health, &self.submit, &self.read]
    }

    /// The name of each port that a node needs.
    pub(super) fn ports(&self) -> BTreeSet<&str> {
        let templates = self.start.iter().chain(self.with_ecdsa.iter().flatten());
        let templates = templates.chain(self.calls().into_iter().flat_map(Call::templates));
        templates.flat_map(Template::placeholders).filter(|name| is_port(name)).chain([PORT, HEALTH_PORT]).collect()
    }

    /// Without its folder or arguments, which may be private.
    pub(super) fn program_name(&self) -> String {
        Path::new(program(&self.start)).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A program that it names and that cannot be found.
    pub(super) fn missing_program(&self) -> Option<&str> {
        let commands = self.calls().into_iter().filter_map(|call| call.run.as_deref()).chain([&self.start[..]]);
        commands.map(program).find(|program| locate(program, &self.folder).is_none())
    }

    pub(super) fn start_command(&self, values: &Values, with_ecdsa: bool) -> std::process::Command {
        let mut command = self.command(&self.start, values, "");
        command.args(self.with_ecdsa.iter().flatten().filter(|_| with_ecdsa).map(|word| word.fill(values, "")));
        command
    }

    fn command(&self, words: &[Template], values: &Values, own: &str) -> std::process::Command {
        let program = locate(program(words), &self.folder).unwrap_or_else(|| program(words).into());
        let mut command = super::process::command(&program);
        command.args(words[1..].iter().map(|word| word.fill(values, own))).current_dir(&self.folder);
        command
    }
}

fn program(command: &[Template]) -> &str {
    command.first().and_then(Template::plain).unwrap_or_default()
}

fn check_command(path: &str, command: &[Template]) -> Result<(), Complaint> {
    let problem = "a command is a list that starts with a program, such as [\"./node\", \"--port\", \"{{port}}\"]";
    if program(command).is_empty() { Err(Complaint::about(path, problem)) } else { Ok(()) }
}

fn check_placeholders<'a>(
    path: &str,
    templates: impl IntoIterator<Item = &'a Template>,
    own: Option<&str>,
) -> Result<(), Complaint> {
    let known = || PLACEHOLDERS.into_iter().chain(own);
    let mut used = templates.into_iter().flat_map(Template::placeholders);
    match used.find(|&name| !is_port(name) && known().all(|known| known != name)) {
        Some(name) => Err(Complaint::about(path, no_such("placeholder", name, known()))),
        None => Ok(()),
    }
}
