//! `baton list`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::print;
use crate::campaign::Outcome;
use crate::check::Invariant;
use crate::scenario::{Pattern, Scenario, no_such};
use crate::world::Subjects;

const CAUSES_PER_LINE: usize = 3;

/// List the built-in scenarios, subjects, invariants, causes and flaws, or print one built-in scenario
#[derive(Args)]
#[command(after_help = "Examples:\n  baton list\n  baton list leader-crash > mine.toml")]
pub(super) struct List {
    /// The built-in scenario whose file to print
    #[arg(conflicts_with = "json")]
    name: Option<PathBuf>,
    /// Print JSON, with each subject's probes too
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    about: String,
}

#[derive(Serialize)]
struct Catalogue {
    scenarios: Vec<Entry>,
    subjects: Vec<Entry>,
    invariants: Vec<Entry>,
    /// By invariant. The list is empty if the cause comes from a message.
    causes: BTreeMap<Invariant, Vec<String>>,
    flaws: Vec<Entry>,
    probes: Vec<Entry>,
}

fn entry(name: &str, about: &str) -> Entry {
    Entry { name: name.to_owned(), about: about.to_owned() }
}

impl List {
    pub fn execute(self, subjects: &Subjects) -> anyhow::Result<Outcome> {
        print(&match self.name {
            Some(name) => source(&name.to_string_lossy())?.to_owned(),
            None if self.json => serde_json::to_string_pretty(&Catalogue::new(subjects)?)? + "\n",
            None => Catalogue::new(subjects)?.table(),
        })?;
        Ok(Outcome::Passed)
    }
}

fn source(name: &str) -> anyhow::Result<&'static str> {
    let file = baton_scenarios::all().find(|file| file.name == name || file.path() == name);
    let unknown = || anyhow::anyhow!(no_such("built-in scenario", name, baton_scenarios::all().map(|file| file.name)));
    file.map(|file| file.text).ok_or_else(unknown)
}

impl Catalogue {
    fn new(subjects: &Subjects) -> anyhow::Result<Self> {
        let scenarios =
            baton_scenarios::all().map(|file| Ok(entry(&file.path(), Scenario::parse(file.name, file.text)?.about())));
        let probes = subjects.profiles().flat_map(|profile| profile.probes).chain(crate::sql::probes::all());
        let probes: BTreeMap<_, _> = probes.map(|probe| (probe.name, probe.about)).collect();
        Ok(Self {
            scenarios: scenarios.collect::<anyhow::Result<_>>()?,
            subjects: subjects.profiles().map(|profile| entry(profile.name, profile.about)).collect(),
            invariants: Invariant::ALL.iter().map(|invariant| entry(invariant.name(), invariant.promise())).collect(),
            causes: Invariant::ALL.iter().map(|&invariant| (invariant, invariant.list_causes())).collect(),
            flaws: Pattern::list_flaws().map(|flaw| entry(flaw.name, flaw.about)).collect(),
            probes: probes.into_iter().map(|(name, about)| entry(name, about)).collect(),
        })
    }

    /// One entry for each line. An invariant's name is on its first line only.
    fn list_cause_lines(&self) -> Vec<Entry> {
        let lines = self.causes.iter().flat_map(|(invariant, causes)| {
            let names = std::iter::once(invariant.name()).chain(std::iter::repeat(""));
            names.zip(causes.chunks(CAUSES_PER_LINE)).map(|(name, causes)| entry(name, &causes.join("  ")))
        });
        lines.collect()
    }

    fn table(&self) -> String {
        let sections = [
            ("Scenarios (the part before a slash runs the whole group)", &self.scenarios),
            ("Subjects", &self.subjects),
            ("Invariants", &self.invariants),
            ("Causes ([allow] and [expect] take invariant/cause)", &self.list_cause_lines()),
            ("Nitro's confirmed flaws ([allow] and [expect] take these too)", &self.flaws),
        ];
        let blocks = sections.map(|(title, entries)| {
            let width = entries.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
            entries.iter().fold(format!("{title}\n"), |mut text, Entry { name, about }| {
                let _ = writeln!(text, "  {name:width$}  {}", about.lines().next().unwrap_or_default());
                text
            })
        });
        blocks.join("\n")
    }
}
