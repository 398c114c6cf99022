//! What is wrong with a scenario, where, and what was probably meant.

use std::fmt;

use baton_engine::config::closest;
use toml::de::{DeTable, DeValue};

use super::read::list_common_keys;

/// The most of a user's word that a message repeats.
const EXCERPT: usize = 60;
/// The most of a library's message, which may quote a whole value, that is passed on.
const LONGEST_MESSAGE: usize = 300;

/// It never quotes a line of the file, which might hold a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ScenarioError {
    pub file: String,
    /// Line and column, from 1.
    pub place: Option<(usize, usize)>,
    pub problem: String,
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Some((line, column)) => write!(formatter, "{}:{line}:{column}: {}", self.file, self.problem),
            None => write!(formatter, "{}: {}", self.file, self.problem),
        }
    }
}

impl ScenarioError {
    pub(crate) fn whole(file: impl fmt::Display, problem: impl fmt::Display) -> Self {
        Self { file: file.to_string(), place: None, problem: problem.to_string() }
    }
}

/// A problem that has yet to be given its file and line.
#[derive(Debug)]
pub(crate) struct Complaint {
    spot: Spot,
    problem: String,
}

#[derive(Debug)]
enum Spot {
    Offset(Option<usize>),
    /// Keys and places in arrays, joined by dots.
    Path(String),
}

impl Complaint {
    pub fn at(offset: usize, problem: impl Into<String>) -> Self {
        Self { spot: Spot::Offset(Some(offset)), problem: problem.into() }
    }

    pub fn about(path: &str, problem: impl Into<String>) -> Self {
        Self { spot: Spot::Path(path.to_owned()), problem: problem.into() }
    }

    pub fn locate(self, file: &str, text: &str) -> ScenarioError {
        let offset = match self.spot {
            Spot::Offset(offset) => offset,
            Spot::Path(path) => offset_of(&path, text),
        };
        let place = offset.map(|offset| {
            let before = &text[..text.floor_char_boundary(offset)];
            (before.matches('\n').count() + 1, before.chars().rev().take_while(|&letter| letter != '\n').count() + 1)
        });
        ScenarioError { file: file.to_owned(), place, problem: self.problem }
    }
}

impl From<toml::de::Error> for Complaint {
    fn from(error: toml::de::Error) -> Self {
        Self { spot: Spot::Offset(error.span().map(|span| span.start)), problem: reword(error.message()) }
    }
}

/// Where the value at `path` starts or, if the file leaves it out, the nearest table around it.
fn offset_of(path: &str, text: &str) -> Option<usize> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut offset) = (&root, None);
    for part in path.split('.') {
        let Some(inner) = value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?)) else { break };
        (value, offset) = (inner.get_ref(), Some(inner.span().start));
    }
    offset
}

/// Puts serde's messages in a scenario's terms.
fn reword(message: &str) -> String {
    for (start, what) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((given, known)) = message.strip_prefix(start).and_then(|rest| rest.rsplit_once("`, expected")) {
            return no_such(what, given, known.split('`').skip(1).step_by(2));
        }
    }
    let strays =
        message.strip_prefix("unexpected keys in table: ").and_then(|rest| rest.split_once(", available keys: "));
    if let Some((given, known)) = strays {
        return no_such("key", given.split(", ").next().unwrap_or(given), known.split(", ").chain(list_common_keys()));
    }
    if let Some(key) = message.strip_prefix("missing field ") {
        return format!("the key {key} is missing here");
    }
    let plain = [
        ("expected a sequence", "expected a list in [ ]"),
        ("expected a boolean", "expected true or false, without quotes"),
        ("expected f64", "expected a number, without quotes"),
        ("expected u8", "expected a whole number from 0 to 100"),
        ("expected u32", "expected a whole number from 0 to 4294967295, without quotes"),
        ("expected u64", "expected a whole number that is not negative, without quotes"),
        ("expected i32", "expected a whole number of up to nine digits, without quotes"),
        ("wanted string or table", "expected a word in quotes"),
    ];
    let message = plain.iter().fold(message.to_owned(), |message, (ours, theirs)| message.replace(ours, theirs));
    let message =
        message.split_once("expected struct").map_or(message.clone(), |(start, _)| format!("{start}expected a table"));
    message.chars().take(LONGEST_MESSAGE).collect()
}

/// Says that `given` is none of the `known` names, and which of them it most resembles.
pub fn no_such<'a>(what: &str, given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let same = known.iter().copied().find(|name| name.eq_ignore_ascii_case(given.trim()));
    let fix = match same.or_else(|| closest(&given.to_lowercase(), known.iter().copied())) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the choices are {}", known.join(", ")),
    };
    format!("there is no {what} `{}`: {fix}", given.chars().take(EXCERPT).collect::<String>().escape_debug())
}
