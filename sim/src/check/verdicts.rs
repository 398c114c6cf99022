//! The invariants, and what one run showed about them.

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

use crate::history::Time;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    EnumCount,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Invariant {
    SingleChosen,
    NoLostMessage,
    Agreement,
    SingleWriter,
    OnlySubmitted,
    DelayedOrder,
    SafePruning,
    Progress,
    Budget,
    SqlExactlyOnce,
    SqlConvergence,
    TimelyAnswer,
    FitLeader,
    SteadyLead,
    TrueStatus,
    TidyRedis,
    NoPanic,
    NoLivelock,
}

impl Invariant {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What it promises, in plain words.
    pub fn promise(self) -> &'static str {
        match self {
            Self::SingleChosen => "Two nodes never both say that they are chosen.",
            Self::NoLostMessage => "An acknowledged message is never replaced, and never gone from every log.",
            Self::Agreement => "No two logs differ at any index.",
            Self::SingleWriter => "Only the lock's holder adds messages to Redis.",
            Self::OnlySubmitted => "Each message was submitted, was not refused, and appears once.",
            Self::DelayedOrder => "Delayed messages are sequenced once each, in order.",
            Self::SafePruning => "Only final messages are deleted, and the finalized count stays sound.",
            Self::Progress => "While the faults allow it, the cluster serves its load, and it settles after healing.",
            Self::Budget => "No outage and no share of failed submissions exceeds the scenario's budget.",
            Self::SqlExactlyOnce => "An acknowledged SQL write takes effect once or is reported rejected.",
            Self::SqlConvergence => "Every SQL replica equals an independent replay of the log.",
            Self::TimelyAnswer => "A running node answers each submission within 12 s.",
            Self::FitLeader => "A node starts to sequence only when it is willing and prepared.",
            Self::SteadyLead => "A healthy cluster keeps its leader and acknowledges every submission.",
            Self::TrueStatus => "When things are quiet, what each node says of the cluster is true.",
            Self::TidyRedis => "After settling, Nitro's keys are true and final messages are gone.",
            Self::NoPanic => "No process panics.",
            Self::NoLivelock => "No process spins while time stands still.",
        }
    }

    /// What [`Verdicts::exercised`] counts for it.
    pub fn tested_by(self) -> &'static str {
        match self {
            Self::SingleChosen => "changes of leader",
            Self::NoLostMessage => "acknowledged messages found in a second log",
            Self::Agreement => "messages compared between logs",
            Self::SingleWriter => "changes of writer",
            Self::OnlySubmitted => "submissions that were refused or left unknown",
            Self::DelayedOrder => "delayed messages sequenced",
            Self::SafePruning => "messages pruned",
            Self::Progress => "resumptions after a fault",
            Self::Budget => "runs with a budget",
            Self::SqlExactlyOnce => "SQL writes accounted for",
            Self::SqlConvergence => "replicas compared",
            Self::TimelyAnswer => "submissions that waited a second or more",
            Self::FitLeader => "activations",
            Self::SteadyLead => "submissions in a quiet spell",
            Self::TrueStatus => "rounds of statuses",
            Self::TidyRedis => "settled clusters",
            Self::NoPanic | Self::NoLivelock => "processes started",
        }
    }
}

/// The first moment at which a run broke an invariant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub invariant: Invariant,
    #[serde(rename = "at_ns")]
    pub at: Time,
    /// A few hyphenated words that failures of one kind share. It holds no name, index or time.
    pub cause: String,
    /// What happened, as a sentence.
    pub message: String,
}

/// Says that a checker stopped checking. The rest of the run does not exercise its invariant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspension {
    pub invariant: Invariant,
    pub at: Time,
    /// A clause.
    pub reason: String,
}

/// How often each invariant was put to the test, and which broke.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdicts {
    exercised: [u64; Invariant::COUNT],
    violations: Vec<Violation>,
    suspensions: Vec<Suspension>,
}

impl Verdicts {
    /// Counts one occasion on which a wrong subject could have broken the invariant.
    #[inline]
    pub fn exercise(&mut self, invariant: Invariant) {
        self.exercised[invariant as usize] += 1;
    }

    /// Notes a violation, unless the invariant has already broken: what follows the first is mostly its echo.
    #[cold]
    pub fn violate(&mut self, invariant: Invariant, at: Time, cause: &str, message: impl FnOnce() -> String) {
        if self.violation(invariant).is_none() {
            debug_assert!(
                invariant == Invariant::NoPanic || invariant.list_causes().iter().any(|listed| listed == cause),
                "{invariant}/{cause} is missing from the list of causes"
            );
            let place = self.violations.partition_point(|earlier| earlier.at <= at);
            self.violations.insert(place, Violation { invariant, at, cause: cause.to_owned(), message: message() });
        }
    }

    pub fn suspend(&mut self, invariant: Invariant, at: Time, reason: &str) {
        self.suspensions.push(Suspension { invariant, at, reason: reason.to_owned() });
    }

    /// The first violation after which the run no longer has one leader and one log.
    #[inline]
    pub fn find_split(&self) -> Option<&Violation> {
        let splits = [Invariant::SingleChosen, Invariant::NoLostMessage, Invariant::Agreement];
        self.violations.iter().find(|violation| splits.contains(&violation.invariant))
    }

    /// Suspends `invariants` from the time of [`Verdicts::find_split`]. False if there is no such violation.
    pub fn suspend_if_split(&mut self, invariants: &[Invariant]) -> bool {
        let Some(&Violation { invariant: violated, at, .. }) = self.find_split() else { return false };
        invariants.iter().for_each(|&invariant| self.suspend(invariant, at, &format!("{violated} was violated")));
        true
    }

    pub fn suspensions(&self) -> &[Suspension] {
        &self.suspensions
    }

    pub fn exercised(&self, invariant: Invariant) -> u64 {
        self.exercised[invariant as usize]
    }

    /// At most one for each invariant, earliest first.
    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }

    pub fn violation(&self, invariant: Invariant) -> Option<&Violation> {
        self.violations.iter().find(|violation| violation.invariant == invariant)
    }
}
