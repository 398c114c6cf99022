//! Draws the targets, durations and sizes that faults of many kinds share.

use std::time::Duration;

use super::Generator;
use super::kinds::{has_url, list_names};
use crate::plan::{Shift, Target};

const YEAR_MILLIS: u64 = 365 * 24 * 3_600_000;

impl Generator<'_> {
    pub(super) fn draw_node(&mut self) -> Target {
        if let Some(target) = &self.forced_target {
            return target.clone();
        }
        let other_weight = if self.plan.nodes.len() > 1 { 12 } else { 0 };
        let roles = [
            (45, Target::Leader),
            (other_weight, Target::Successor),
            (other_weight, Target::Follower),
            (other_weight / 4, Target::PreviousLeader),
            (if self.has_trigger { 60 } else { 0 }, Target::Trigger),
        ];
        if self.dice.percent(25) { Target::Node(self.draw_name()) } else { self.dice.weighted(&roles) }
    }

    /// Half the time the first node, which is the one that will ask for the lock back.
    pub(super) fn draw_name(&mut self) -> String {
        let last_index = if self.dice.percent(50) { 0 } else { self.plan.nodes.len() - 1 };
        self.plan.nodes[self.dice.between(0, last_index as u64) as usize].name.clone()
    }

    pub(super) fn draw_candidate(&mut self) -> Target {
        self.forced_target.clone().unwrap_or_else(|| Target::Node(self.dice.one_of(&list_names(self.plan, has_url))))
    }

    /// One node, or now and then two or all.
    pub(super) fn draw_nodes(&mut self) -> Target {
        match self.dice.weighted(&[(84, 1), (8, 2), (8, 0)]) {
            0 if self.forced_target.is_none() => Target::All,
            2 if self.forced_target.is_none() && self.plan.nodes.len() > 2 => {
                Target::List(vec![self.draw_node(), Target::Any])
            }
            _ => self.draw_node(),
        }
    }

    pub(super) fn draw_node_or_redis(&mut self) -> Target {
        if self.dice.percent(30) { Target::Redis } else { self.draw_node() }
    }

    /// The other side of a partition: everyone, Redis, one peer or every peer.
    pub(super) fn draw_far_side(&mut self) -> Option<Target> {
        let (peer, peer_weight) = (Target::Node(self.draw_name()), u32::from(self.forced_target.is_none()));
        let sides =
            [(5, None), (4, Some(Target::Redis)), (peer_weight, Some(peer)), (2 * peer_weight, Some(Target::All))];
        self.dice.weighted(&sides)
    }

    /// Whose request to hit. With an event, that is mostly the round trip that triggered the step.
    pub(super) fn draw_sender(&mut self) -> Target {
        if self.has_trigger && self.dice.percent(70) { Target::Trigger } else { self.draw_node() }
    }

    pub(super) fn draw_command(&mut self) -> Option<String> {
        let commands = [(6, "EXEC"), (6, "PUBLISH"), (1, "SUBSCRIBE"), (1, "SET"), (1, "DEL"), (1, "WATCH")];
        self.dice.percent(if self.has_trigger { 15 } else { 70 }).then(|| self.dice.weighted(&commands).to_owned())
    }

    /// A duration on one of the scales that matter: round trips, timeouts and leases, or the lockout.
    pub(super) fn draw_duration(&mut self) -> Duration {
        let lockout = self.config.lockout_duration.min(self.plan.duration).as_millis() as u64;
        let (min, max) = self.dice.weighted(&[(25, (2, 500)), (40, (500, 10_000)), (35, (lockout / 2, lockout * 2))]);
        self.dice.millis(min, max.min(self.plan.duration.as_millis() as u64))
    }

    /// How far Redis or a disk goes back.
    pub(super) fn draw_lag(&mut self) -> Duration {
        self.forced_lag.unwrap_or_else(|| self.draw_duration())
    }

    pub(super) fn draw_gap(&mut self) -> Duration {
        if self.dice.percent(40) { Duration::ZERO } else { self.dice.millis(50, 3_000) }
    }

    pub(super) fn draw_shift(&mut self) -> Shift {
        let (spare, lockout) =
            (self.config.lockout_spare.as_millis() as u64, self.config.lockout_duration.as_millis() as u64);
        let (min, max) =
            self.dice.weighted(&[(3, (10, spare)), (5, (spare, lockout * 2)), (2, (lockout, YEAR_MILLIS))]);
        Shift { micros: self.dice.scaled(min, max) as i64 * self.dice.one_of(&[-1_000, 1_000]) }
    }
}
