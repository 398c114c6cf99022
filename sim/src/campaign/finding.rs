//! One way in which a subject fails, with the smallest case found for it.

use serde::{Deserialize, Serialize};

use super::Digest;
use crate::check::Invariant;
use crate::story::Account;

/// Everything below `case` describes the shrunk case, and not the seed's first run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub invariant: Invariant,
    pub cause: String,
    pub scenario: String,
    pub subject: String,
    pub seed: u64,
    /// How many of the scenario's runs broke this invariant for this cause.
    pub runs: u64,
    /// Whether the scenario expects or allows it.
    pub expected: bool,
    /// Where the case is saved, relative to the results.
    pub case: String,
    /// The command that tells the case's story.
    pub reproduce: String,
    pub message: String,
    /// The steps that the case needs, each in a few words.
    pub steps: Vec<String>,
    /// The subject's assumptions that those steps break. Empty if they stay inside them.
    pub outside_assumptions: Vec<String>,
    /// Whether the invariant breaks with the feed on too.
    pub with_feed: bool,
    /// Whether the campaign stopped before the case was complete. If so, it was not tried with the feed on, it may not
    /// be shrunk, and `account` may be empty.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// Only for a subject that models someone else's code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    pub digest: Digest,
    pub account: Account,
    /// The content of the case's file.
    pub source: String,
}

impl Finding {
    /// Where cases are saved, within the results.
    pub const DIRECTORY: &str = "cases";

    /// If not, `with_feed` says nothing.
    pub fn was_tried_with_feed(&self) -> bool {
        self.standing != Some(Standing::Live) && !self.partial
    }

    pub fn has_account(&self) -> bool {
        self.account != Account::default()
    }
}

/// How far a finding on a model is known to hold for the code that it models.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// It is the flaw of this name.
    #[strum(to_string = "{0}, confirmed on the Go code")]
    Confirmed(String),
    #[strum(to_string = "seen on the model only")]
    ModelOnly,
    #[strum(to_string = "seen on real processes")]
    Live,
}
