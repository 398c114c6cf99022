//! The SQL runtimes that use the log, what they are asked to do, and the faults that strike them alone.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// A scenario's `[sql]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct SqlPlan {
    /// How many nodes run a SQL runtime, counting from the first. A smaller cluster runs one on every node.
    pub participants: u32,
    pub load: SqlLoad,
    /// Writes a second, over all participants.
    pub rate: f64,
    /// How many times a minute each runtime is killed between two of its steps, while its node lives on.
    pub crashes: f64,
    /// How many times a minute each runtime's storage starts to fail.
    pub storage_errors: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SqlLoad {
    /// Transfers between a few accounts that may not be overdrawn.
    Bank,
    /// Everyone creates, alters, fills and drops the same few tables.
    Schema,
    #[default]
    Mixed,
}

impl Default for SqlPlan {
    fn default() -> Self {
        Self { participants: 3, load: SqlLoad::default(), rate: 2.0, crashes: 0.0, storage_errors: 0.0 }
    }
}

impl SqlPlan {
    pub const MAX_RATE: f64 = 1_000.0;
    pub const MAX_FAULTS_A_MINUTE: f64 = 60.0;

    /// Each kind of fault is off in a third of the draws.
    pub fn draw(rng: &mut impl Rng, nodes: usize) -> Self {
        let mut pick = |choices: &[f64]| choices[rng.random_range(0..choices.len())];
        let (rate, crashes, storage_errors) =
            (pick(&[0.25, 0.5, 0.5, 1.0, 1.0, 2.0]), pick(&[0.0, 1.0, 3.0]), pick(&[0.0, 1.0, 3.0]));
        let participants = rng.random_range(2..=4).min(nodes as u32);
        let load = [SqlLoad::Bank, SqlLoad::Schema, SqlLoad::Mixed][rng.random_range(0..3)];
        Self { participants, load, rate, crashes, storage_errors }
    }

    /// Plans that differ from this in one way, for the shrinker to try.
    pub fn simpler(&self) -> Vec<Self> {
        let candidates = [
            Self { crashes: 0.0, ..*self },
            Self { storage_errors: 0.0, ..*self },
            Self { load: SqlLoad::Bank, ..*self },
            Self { participants: self.participants.saturating_sub(1).max(1), ..*self },
            Self { rate: self.rate.min((self.rate / 2.0).max(0.25)), ..*self },
        ];
        candidates.into_iter().filter(|candidate| candidate != self).collect()
    }

    /// Says which value is out of range, if any.
    pub fn check(&self) -> Result<(), String> {
        if self.participants == 0 {
            return Err("participants must be at least 1; leave out [sql] to run without SQL".to_owned());
        }
        let ranges = [
            ("rate", self.rate, Self::MAX_RATE),
            ("crashes", self.crashes, Self::MAX_FAULTS_A_MINUTE),
            ("storage-errors", self.storage_errors, Self::MAX_FAULTS_A_MINUTE),
        ];
        match ranges.into_iter().find(|(_, value, max)| !(0.0..=*max).contains(value)) {
            Some((name, value, max)) => Err(format!("{name} must be from 0 to {max}, not {value}")),
            None => Ok(()),
        }
    }
}
