//! What a seed draws for itself: a cluster, a load and some faults.
//!
//! Each seed uses only a few kinds of fault. One that used them all would have every run look alike, and a fault
//! that hides another (a restart that clears a stuck node) would always be there.

mod actions;
mod cluster;
mod dice;
mod generator;
mod kinds;
mod parameters;
mod schedule;
mod sequence;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use self::dice::Dice;
use self::generator::Generator;
use crate::plan::{ActionKind, Between, Plan};

/// A scenario's `[random]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Random {
    pub vary: Vec<Aspect>,
    /// Without this, every kind that stays inside the engine's assumptions.
    pub faults: Option<Vec<ActionKind>>,
    /// How many faults a run has. Each may bring others, which start a phase for it to strike in.
    pub count: Between<u32>,
}

impl Default for Random {
    fn default() -> Self {
        Self { vary: Vec::new(), faults: None, count: Between { min: 1, max: 12 } }
    }
}

/// Something besides faults that a seed can draw. Later ones are fitted to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Aspect {
    Nodes,
    Config,
    Duration,
    Signing,
    /// Of links, disks and execution.
    Speeds,
    Feed,
    ParentChain,
    Load,
    /// SQL runtimes, in every run.
    Sql,
    /// The same, in a small share of the runs.
    SomeSql,
    /// The real store on a simulated file, in a small share of the runs.
    Store,
}

impl Random {
    /// Draws the aspects that vary and are `open`, each from a stream of its own.
    pub(crate) fn vary_cluster(&self, plan: &mut Plan, open: impl Fn(Aspect) -> bool) {
        for &aspect in Aspect::VARIANTS.iter().filter(|&&aspect| self.vary.contains(&aspect) && open(aspect)) {
            cluster::draw(aspect, plan, &mut Dice::new(plan.seed, 1 + aspect as u64));
        }
    }

    /// Adds steps after those that the plan has.
    pub(crate) fn add_faults(&self, plan: &mut Plan) {
        let drawn =
            generator::draw_steps(plan, &self.kinds(), self.faults.is_none(), self.count, Dice::new(plan.seed, 0));
        plan.steps.extend(drawn);
    }

    /// The kinds of fault that it draws from.
    pub fn kinds(&self) -> Vec<ActionKind> {
        let usual = || ActionKind::VARIANTS.iter().copied().filter(|&kind| kinds::is_default(kind)).collect();
        if self.count.max == 0 { Vec::new() } else { self.faults.clone().unwrap_or_else(usual) }
    }
}

/// Only a script can sensibly say who runs what.
pub fn can_draw(kind: ActionKind) -> bool {
    kind != ActionKind::Replace
}
