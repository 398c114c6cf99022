//! The entries of `[expect]` and `[allow]`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::error::no_such;
use crate::check::Invariant;
use crate::nitro::flaws::{self, Flaw};

/// `invariant`, `invariant/cause`, `flaw` or `invariant/flaw`. A violation matches if it has every part that is given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    pub invariant: Option<Invariant>,
    pub cause: Option<String>,
    pub flaw: Option<String>,
}

impl Pattern {
    pub fn matches_failure(&self, invariant: Invariant, cause: &str, flaw: Option<&str>) -> bool {
        self.invariant.is_none_or(|expected| expected == invariant)
            && self.cause.as_deref().is_none_or(|expected| expected == cause)
            && self.flaw.as_deref().is_none_or(|expected| Some(expected) == flaw)
    }

    /// The flaws that a pattern can name.
    pub fn list_flaws() -> impl Iterator<Item = &'static Flaw> {
        flaws::ALL.iter().filter(|flaw| flaw.breaks_an_invariant())
    }

    fn parse_name(name: &str) -> Result<Self, String> {
        if let Ok(invariant) = name.parse() {
            return Ok(Self { invariant: Some(invariant), cause: None, flaw: None });
        }
        if let Some(flaw) = find_flaw(name)? {
            return Ok(Self { invariant: None, cause: None, flaw: Some(flaw) });
        }
        let flaw_names = Self::list_flaws().map(|flaw| flaw.name);
        Err(suggest_invariant_of(name)
            .unwrap_or_else(|| no_such("invariant or flaw", name, list_invariant_names().chain(flaw_names))))
    }

    fn parse_qualified(invariant: &str, name: &str) -> Result<Self, String> {
        let invariant: Invariant =
            invariant.parse().map_err(|_| no_such("invariant", invariant, list_invariant_names()))?;
        let causes = invariant.list_causes();
        // An invariant with no list of causes derives them from a message.
        if causes.is_empty() || causes.iter().any(|cause| cause == name) || invariant.is_retired_cause(name) {
            return Ok(Self { invariant: Some(invariant), cause: Some(name.to_owned()), flaw: None });
        }
        if let Some(flaw) = find_flaw(name)? {
            return Ok(Self { invariant: Some(invariant), cause: None, flaw: Some(flaw) });
        }
        Err(suggest_invariant_of(name)
            .unwrap_or_else(|| no_such(&format!("{invariant} cause"), name, causes.iter().map(String::as_str))))
    }
}

fn list_invariant_names() -> impl Iterator<Item = &'static str> {
    Invariant::ALL.iter().map(|invariant| invariant.name())
}

fn find_flaw(name: &str) -> Result<Option<String>, String> {
    match flaws::ALL.iter().find(|flaw| flaw.name == name) {
        Some(flaw) if !flaw.breaks_an_invariant() => {
            Err(format!("the flaw `{name}` violates no invariant, so it cannot be expected or allowed"))
        }
        flaw => Ok(flaw.map(|flaw| flaw.name.to_owned())),
    }
}

/// The error for a valid `cause` that was given without its invariant, or with another one.
fn suggest_invariant_of(cause: &str) -> Option<String> {
    let invariant = Invariant::ALL.iter().find(|invariant| invariant.list_causes().iter().any(|name| name == cause))?;
    Some(format!("`{cause}` is a cause of {invariant}: did you mean `{invariant}/{cause}`?"))
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/') {
            Some((invariant, name)) => Self::parse_qualified(invariant.trim(), name.trim()),
            None => Self::parse_name(text.trim()),
        }
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [self.invariant.map(Invariant::name), self.cause.as_deref(), self.flaw.as_deref()];
        formatter.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join("/"))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}
