//! Whether a directory of results is true: its files agree with each other, and its runs come out the same again.
//!
//! The checksum shows an edit by hand. Someone who recomputes it is caught only by the runs, so a sample catches a false
//! count with some chance, and [`Effort::All`] always does.

mod commands;
mod files;
mod findings;
mod runs;

use std::num::NonZeroUsize;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

pub use self::commands::{CommandParser, Invocation, ScenarioArguments};
use crate::campaign::{Build, StoreError, StoredSummary, Summary};
use crate::world::Subjects;

/// The version of the JSON form.
const FORMAT: u32 = 1;
/// The most letters of a value that a complaint quotes.
const QUOTED_LETTERS: usize = 60;

/// How many of a report's runs are made again.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// Of each scenario, the runs whose digests the summary keeps, the first run of each cause, and `fresh` others that
    /// `seed` picks. A scenario with few runs is run whole.
    Sample {
        fresh: u64,
        seed: u64,
    },
    All,
}

#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    pub format: u32,
    /// Empty if the report is true as far as it was checked.
    pub discrepancies: Vec<String>,
    pub runs: u64,
    pub runs_repeated: u64,
    pub findings: u64,
    pub made_by: Build,
    pub checked_by: Build,
}

pub fn verify(
    directory: &Path,
    effort: Effort,
    subjects: &Subjects,
    jobs: NonZeroUsize,
    parse_command: CommandParser,
) -> Result<Verification, StoreError> {
    let StoredSummary { summary, has_valid_checksum } = StoredSummary::read(&directory.join(Summary::FILE))?;
    if summary.live().is_some() {
        return Err(StoreError::Live { path: directory.to_owned() });
    }
    let mut discrepancies = files::check(&summary, has_valid_checksum, directory);
    discrepancies.extend(commands::check_commands(&summary, parse_command));
    discrepancies.extend(findings::check(&summary, subjects, jobs));
    let mut runs_repeated = 0;
    for claimed in &summary.scenarios {
        match runs::check(&summary, claimed, effort, subjects, jobs) {
            Ok(repeated) => runs_repeated += repeated,
            Err(why) => discrepancies.push(format!("scenario {}: {why}", claimed.name)),
        }
    }
    Ok(Verification {
        format: FORMAT,
        discrepancies,
        runs: summary.total.runs,
        runs_repeated,
        findings: summary.findings.len() as u64,
        made_by: summary.build,
        checked_by: Build::this(),
    })
}

/// Fails with the first field in which the two differ. `source` leads up to the true value, as in "a rerun gives".
fn same<T: Serialize>(claimed: &T, source: &str, truth: &T) -> Result<(), String> {
    let [claimed, truth] = [claimed, truth].map(|value| serde_json::json!(value));
    first_difference(&claimed, &truth).map_or(Ok(()), |(mut path, claimed, truth)| {
        path.reverse();
        Err(format!("{} is {}, but {source} {}", path.join("."), quoted(claimed), quoted(truth)))
    })
}

/// The path is innermost first.
fn first_difference<'a>(one: &'a Value, other: &'a Value) -> Option<(Vec<String>, &'a Value, &'a Value)> {
    let within = |key: String, one, other| {
        let mut difference = first_difference(one, other)?;
        difference.0.push(key);
        Some(difference)
    };
    match (one, other) {
        _ if one == other => None,
        // Tools that rewrite JSON drop the fraction of a whole number.
        (Value::Number(ours), Value::Number(theirs)) if ours.as_f64() == theirs.as_f64() => None,
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.keys().chain(theirs.keys()).find_map(|key| within(key.clone(), &one[key], &other[key]))
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            (0..ours.len().max(theirs.len())).find_map(|place| within(place.to_string(), &one[place], &other[place]))
        }
        _ => Some((Vec::new(), one, other)),
    }
}

fn quoted(value: &Value) -> String {
    let text = if value.is_null() { "nothing".to_owned() } else { value.to_string() };
    text.char_indices().nth(QUOTED_LETTERS).map_or_else(|| text.clone(), |(end, _)| format!("{}...", &text[..end]))
}
