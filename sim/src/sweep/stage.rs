//! The undisturbed runs that a sweep starts from, one for each phase of the protocol.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::plan::{Action, Keep, Phase, Plan, Step, Target};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    /// The leader of three nodes writes a message
    Commit,
    /// A single node, which nobody can relieve, writes a message
    LoneCommit,
    /// The operator moves another node to the top of the list
    Handoff,
    /// The leader has crashed
    Takeover,
    /// Redis has restarted empty
    Recovery,
    /// The operator moves the cluster to another Redis
    Switch,
}

impl Stage {
    pub fn phase(self) -> Phase {
        match self {
            Self::Commit | Self::LoneCommit => Phase::Commit,
            Self::Handoff => Phase::Handoff,
            Self::Takeover => Phase::Takeover,
            Self::Recovery => Phase::Recovery,
            Self::Switch => Phase::Switch,
        }
    }

    pub(super) fn about(self) -> &'static str {
        match self {
            Self::Commit => "a commit",
            Self::LoneCommit => "a commit by a single node",
            Self::Handoff => "a planned handoff",
            Self::Takeover => "a takeover from a crashed leader",
            Self::Recovery => "the recovery after Redis restarts empty",
            Self::Switch => "a switch to another Redis",
        }
    }

    /// Makes the phase happen in a plan, from `start` on.
    pub(super) fn set(self, plan: &mut Plan, start: Duration) {
        let at_start = |action| Step::at(start, action);
        match self {
            Self::Commit => {}
            Self::LoneCommit => plan.nodes.truncate(1),
            Self::Handoff => plan.steps.push(at_start(Action::Handoff { node: Target::Successor })),
            Self::Takeover => plan.steps.push(at_start(Action::Crash { node: Target::Leader })),
            Self::Recovery => {
                let restart = Action::RedisRestart { keep: Keep::None, lag: Duration::ZERO };
                plan.steps.push(at_start(restart).lasting(Duration::from_millis(100)));
                // Nitro needs an operator to set the lost list again. The step has no effect once a node has done so.
                let order = plan.nodes.iter().map(|node| node.name.clone()).collect();
                plan.steps.push(Step::at(start + Duration::from_millis(500), Action::Priorities { order }));
            }
            Self::Switch => {
                // The restarts that lead up to it would otherwise be half of each run.
                plan.config.entry("safe-shutdown-delay".to_owned()).or_insert("100ms".into());
                plan.steps.push(at_start(Action::SwitchRedis { gap: Duration::ZERO }));
            }
        }
    }
}
