//! The tables of a scenario file. Whatever a file leaves out is drawn at random or has its default.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::pattern::Pattern;
use super::range::Range;
use crate::check::Invariant;
use crate::plan::span::Span;
use crate::plan::{
    ActionKind, Between, Budget, Bursts, IdleSpells, Node, Phase, Settings, Signing, SqlPlan, Step, Store,
};
use crate::random::Random;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct File {
    pub format: u32,
    pub about: String,
    /// Pins the first seed, whatever the command says.
    pub seed: Option<u64>,
    /// How many seeds to run: always, if `seed` is given, and otherwise unless the command says.
    pub seeds: Option<u64>,
    pub duration: Option<Span>,
    pub found: Option<Found>,
    pub cluster: Cluster,
    pub load: Load,
    pub parent_chain: ParentChain,
    pub sql: Option<SqlPlan>,
    pub random: Option<Random>,
    pub budget: Budget,
    #[serde(rename = "step")]
    pub steps: Vec<Scripted>,
    pub reach: Reach,
    /// By subject, the violations that must occur in some run.
    pub expect: BTreeMap<String, Vec<Pattern>>,
    /// By subject, the violations that may occur.
    pub allow: BTreeMap<String, Vec<Pattern>>,
    /// The values that each seed draws. The other fields hold their minimums.
    #[serde(skip)]
    pub ranges: Vec<Range>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Cluster {
    pub subject: Option<String>,
    pub nodes: Option<Names>,
    pub spare: Vec<String>,
    pub follow_only: Vec<String>,
    pub signing: Option<Signing>,
    pub latency: Option<Between<Span>>,
    pub disk_sync: Option<Between<Span>>,
    pub store: Option<Store>,
    pub execution: Option<Span>,
    pub feed: Option<bool>,
    pub config: Settings,
    pub node: BTreeMap<String, OneNode>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OneNode {
    pub subject: Option<String>,
    pub signing: Option<Signing>,
    pub config: Settings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Load {
    pub rate: Option<f64>,
    pub waiting: Option<u32>,
    pub size: Option<Between<u32>>,
    pub bursts: Option<Bursts>,
    pub idle: Option<IdleSpells>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ParentChain {
    pub delayed_rate: Option<f64>,
    pub finality: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Scripted {
    pub step: Step,
    /// The interval at which it repeats.
    pub every: Option<Span>,
    /// How many times it occurs, including the first. Without this, it repeats until the duration.
    pub repeat_count: Option<u32>,
    /// Whether the scenario is content if it takes effect in no run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

impl From<Step> for Scripted {
    fn from(step: Step) -> Self {
        Self { step, every: None, repeat_count: None, optional: false }
    }
}

/// The violation that a case was saved for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Found {
    pub invariant: Invariant,
    pub cause: String,
    /// The run that it was shrunk from.
    pub by: Option<String>,
}

/// What must happen in some run for the scenario to have tested what it says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reach {
    /// Each takes effect.
    pub faults: Vec<ActionKind>,
    /// A fault strikes in each.
    pub phases: Vec<Phase>,
    /// Each is hit, if the subject has it.
    pub probes: Vec<String>,
    /// Each is put to the test.
    pub invariants: Vec<Invariant>,
}

/// The listed nodes: their names, or how many there are.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Names(pub Vec<String>);

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NamesOrCount)
    }
}

struct NamesOrCount;

impl<'de> de::Visitor<'de> for NamesOrCount {
    type Value = Names;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("names such as [\"a\", \"b\", \"c\"], or a number of nodes")
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<Names, E> {
        let limit = super::limits::NODES;
        let count = usize::try_from(count).ok().filter(|count| (1..=limit).contains(count));
        let count =
            count.ok_or_else(|| E::custom(format!("the number of nodes must be from 1 to the limit of {limit}")))?;
        Ok(Names((0..count).map(Node::name_at).collect()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, names: A) -> Result<Names, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(names)).map(Names)
    }
}
