//! Scenario files: a cluster, a load and some faults, from which each seed makes a [`Plan`].

mod check;
mod config;
mod draws;
mod error;
mod file;
mod find;
pub mod limits;
mod pattern;
mod range;
mod read;
mod read_ranges;
mod repeat;
mod resolve;
mod validate;
mod write;

use std::sync::Arc;
use std::time::Duration;

use baton_engine::probe::Probe;
use serde::{Deserialize, Serialize};

pub use self::config::OperatorConfig;
pub(crate) use self::error::Complaint;
pub use self::error::{ScenarioError, no_such};
use self::file::{File, Scripted};
pub use self::file::{Found, Reach};
pub use self::pattern::Pattern;
use crate::campaign::Seeds;
use crate::plan::{ActionKind, Plan, Step};
use crate::random::{Aspect, Random};
use crate::shrink::Failure;

/// The version of the file format.
pub const FORMAT: u32 = 1;
/// The scenario that runs if none is named.
pub const DEFAULT: &str = "random";
/// The most letters of a name that go into the name of a file.
const SLUG_LETTERS: usize = 48;
/// How many seeds a scenario runs if neither it nor the command says.
const USUAL_SEEDS: u64 = 100;

/// What a command lays over every scenario that it runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides {
    /// Wins over a scenario's `cluster.subject`.
    pub subject: Option<String>,
    /// Wins over random draws, but not over a scenario's `cluster.config`.
    pub config: Option<OperatorConfig>,
    /// Wins over a scenario's `budget.max-outage`.
    #[serde(default, with = "crate::plan::span::optional", skip_serializing_if = "Option::is_none")]
    pub max_outage: Option<Duration>,
}

#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    /// Its file, for messages.
    origin: String,
    /// As it was written, for the places in messages.
    text: Arc<str>,
    file: File,
    generator: Option<Arc<dyn Fn(u64) -> Plan + Send + Sync>>,
}

impl Scenario {
    pub fn parse(name: &str, text: &str) -> Result<Self, ScenarioError> {
        Self::parse_from(name, name, text)
    }

    fn parse_from(origin: &str, name: &str, text: &str) -> Result<Self, ScenarioError> {
        let text = text.trim_start_matches('\u{feff}');
        let checked = read::read(text).and_then(|mut file| validate::validate(&mut file).map(|()| file));
        let file = checked.map_err(|complaint| complaint.locate(origin, text))?;
        Ok(Self { origin: origin.to_owned(), text: text.into(), ..Self::of(name, file) })
    }

    fn of(name: &str, file: File) -> Self {
        Self { name: name.to_owned(), origin: name.to_owned(), text: "".into(), file, generator: None }
    }

    /// One whose plans come from code, one for each of the `runs` seeds from 0. Overrides do not touch them.
    pub fn generated(name: &str, about: &str, runs: u64, plan: impl Fn(u64) -> Plan + Send + Sync + 'static) -> Self {
        let file = File { format: FORMAT, about: about.to_owned(), seeds: Some(runs.max(1)), ..File::default() };
        Self { generator: Some(Arc::new(plan)), ..Self::of(name, file) }
    }

    /// The scenario that has this one plan.
    pub fn case(name: &str, about: &str, plan: &Plan) -> Self {
        Self::of(name, File { about: about.to_owned(), ..resolve::spell_out(plan) })
    }

    /// Marks a case with its violation, how many seeds it is to run, and which of its steps took effect.
    #[must_use]
    pub fn saved_for(mut self, found: Found, seeds: u64, struck: &[bool]) -> Self {
        (self.file.found, self.file.seeds) = (Some(found), Some(seeds).filter(|&seeds| seeds > 1));
        self.file.steps.iter_mut().zip(struck).for_each(|(scripted, struck)| scripted.optional = !struck);
        self
    }

    /// Restricts a scenario that pins its own seeds to `seed` alone.
    #[must_use]
    pub fn pin_seed(mut self, seed: u64) -> Self {
        (self.file.seed, self.file.seeds) = (Some(seed), None);
        self
    }

    pub fn plan(&self, seed: u64, overrides: &Overrides) -> Plan {
        self.generator.as_ref().map_or_else(|| resolve::plan(&self.file, seed, overrides), |generate| generate(seed))
    }

    /// As a file, in one spelling, without comments and without any URL or key.
    pub fn source(&self) -> String {
        write::write(&self.file)
    }

    pub fn about(&self) -> &str {
        self.file.about.trim()
    }

    /// The only seeds that it runs on, as a saved case has.
    pub fn own_seeds(&self) -> Option<Seeds> {
        self.file.seed.map(|first| Seeds { first, count: self.file.seeds.unwrap_or(1), step: 1 })
    }

    /// The probes of what runs beside the coordinators.
    pub fn application_probes(&self) -> impl Iterator<Item = &'static &'static Probe> + use<> {
        let draws_sql =
            |random: &Random| random.vary.iter().any(|aspect| matches!(aspect, Aspect::Sql | Aspect::SomeSql));
        let has_sql = self.file.sql.is_some() || self.file.random.as_ref().is_some_and(draws_sql);
        crate::sql::probes::all().filter(move |_| has_sql)
    }

    pub fn usual_seeds(&self) -> u64 {
        self.file.seeds.unwrap_or(USUAL_SEEDS)
    }

    pub fn found(&self) -> Option<&Found> {
        self.file.found.as_ref()
    }

    pub fn reach(&self) -> &Reach {
        &self.file.reach
    }

    /// The violations that must occur in some run of this subject.
    pub fn expected_of(&self, subject: &str) -> &[Pattern] {
        self.file.expect.get(subject).map_or(&[], Vec::as_slice)
    }

    /// Whether `[expect]` or `[allow]` lists `failure` for `subject`.
    pub fn tolerates_failure(&self, subject: &str, failure: &Failure) -> bool {
        let mut patterns = self.expected_of(subject).iter().chain(self.file.allow.get(subject).into_iter().flatten());
        patterns.any(|pattern| pattern.matches_failure(failure.invariant, &failure.cause, failure.flaw))
    }

    /// The scripted steps that must take effect in some run, with their indexes in every plan. A step that repeats is
    /// represented by its first occurrence, and a range by its minimum.
    pub fn required_steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        let required = self.file.steps.iter().enumerate().filter(|(_, scripted)| !scripted.optional);
        required.map(|(place, scripted)| (place, &scripted.step))
    }

    /// The kinds of step that it scripts or may draw.
    pub fn fault_kinds(&self) -> Vec<ActionKind> {
        let drawn = self.file.random.iter().flat_map(|random| random.kinds());
        self.file.steps.iter().map(|scripted| scripted.step.action.kind()).chain(drawn).collect()
    }
}

/// Whether a case that holds `plan` passes validation when it is read.
pub(crate) fn is_valid_case(plan: &Plan) -> bool {
    validate::validate(&mut resolve::spell_out(plan)).is_ok()
}

/// A step on one line, such as `at 10s: crash node=leader for=5s`.
pub fn in_brief(step: &Step) -> String {
    write::step_in_brief(&Scripted::from(step.clone()))
}

/// A name as part of a file's name.
pub fn slug(name: &str) -> String {
    let plain = |letter: char| if letter.is_alphanumeric() || letter == '_' { letter } else { '-' };
    name.chars().take(SLUG_LETTERS).map(plain).collect()
}
