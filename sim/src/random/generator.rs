//! The state of one draw of faults, and the ways to add a step to it.

use std::time::Duration;

use baton_engine::config::Config;

use super::cluster::get_config;
use super::dice::Dice;
use super::kinds::{self, list_names};
use crate::campaign::{hides_foreign_majority, hides_witness_rollback};
use crate::plan::{Action, ActionKind as Kind, Between, Event, Plan, Role, Step, Target};
use crate::scenario::limits;

/// The share of runs that are a sequence of acts. In the rest, faults are scattered over the run.
const SEQUENCE_PERCENT: u32 = 55;
/// The share of lasting faults that are not undone before the plan's duration.
const UNHEALED_PERCENT: u32 = 20;
const LIST_RESTORE_PERCENT: u32 = 70;

pub(super) struct Generator<'a> {
    pub dice: Dice,
    pub plan: &'a Plan,
    pub config: Config,
    pub allowed: Vec<Kind>,
    /// The few kinds that this seed favours.
    pub swarm: Vec<Kind>,
    /// False if the scenario names its kinds, and so may ask for faults that no protocol survives.
    pub keeps_assumptions: bool,
    pub steps: Vec<Step>,
    /// The next three describe the step that is being drawn.
    pub forced_target: Option<Target>,
    pub forced_lag: Option<Duration>,
    pub has_trigger: bool,
}

pub(super) fn draw_steps(
    plan: &Plan,
    allowed: &[Kind],
    keeps_assumptions: bool,
    count: Between<u32>,
    mut dice: Dice,
) -> Vec<Step> {
    let allowed: Vec<_> = allowed.iter().copied().filter(|&kind| kinds::is_applicable(kind, plan)).collect();
    if allowed.is_empty() {
        return Vec::new();
    }
    let mut fault_count = dice.scaled(u64::from(count.min) + 1, u64::from(count.max) + 1) as u32 - 1;
    let weights: Vec<_> = allowed.iter().map(|&kind| (kinds::get_weight(kind, plan), kind)).collect();
    let swarm_size = dice.weighted(&[(10, 1), (30, 2), (25, 3), (15, 4), (12, 7), (8, 30)]);
    let swarm = (0..swarm_size).map(|_| dice.weighted(&weights)).collect();
    let mut generator = Generator {
        dice,
        plan,
        config: get_config(plan),
        allowed,
        swarm,
        keeps_assumptions,
        steps: Vec::new(),
        forced_target: None,
        forced_lag: None,
        has_trigger: false,
    };
    if generator.can_add_sequence(fault_count) && generator.dice.percent(SEQUENCE_PERCENT) {
        let act_count = generator.add_sequence(fault_count);
        // Further faults mostly undo the state that the acts have built, so there are few.
        fault_count = generator
            .dice
            .weighted(&[(6, 0), (3, 1), (1, 3)])
            .clamp(count.min.saturating_sub(act_count), fault_count - act_count);
    }
    generator.add_scattered_faults(fault_count);
    generator.finish()
}

impl Generator<'_> {
    /// Adds one step, which lasts for a drawn time if it can last. Returns its index, unless the kind is at its limit.
    pub fn add_step(&mut self, kind: Kind, at: Duration, on: Option<Event>) -> Option<usize> {
        self.has_trigger = on.is_some();
        let action = self.draw_action(kind)?;
        let lasts = (kind.can_last() && !self.dice.percent(UNHEALED_PERCENT)).then(|| self.draw_duration());
        self.steps.push(Step { at, on, action, lasts });
        Some(self.steps.len() - 1)
    }

    pub fn add_step_at(&mut self, kind: Kind, target: Target, at: Duration, on: Option<Event>) -> Option<usize> {
        self.forced_target = Some(target);
        let index = self.add_step(kind, at, on);
        self.forced_target = None;
        index
    }

    /// Adds a step that needs no drawing, if its kind is allowed.
    pub fn add_action(&mut self, at: Duration, action: Action) {
        if self.allowed.contains(&action.kind()) {
            self.steps.push(Step::at(at, action));
        }
    }

    /// One of `kinds` that is allowed.
    pub fn draw_kind(&mut self, kinds: &[Kind]) -> Option<Kind> {
        let allowed: Vec<_> = kinds.iter().copied().filter(|kind| self.allowed.contains(kind)).collect();
        (!allowed.is_empty()).then(|| self.dice.one_of(&allowed))
    }

    pub fn count_steps(&self, kind: Kind) -> usize {
        self.plan.steps.iter().chain(&self.steps).filter(|step| step.action.kind() == kind).count()
    }

    fn finish(mut self) -> Vec<Step> {
        self.add_list_restores();
        if self.keeps_assumptions {
            self.remove_unsurvivable_disk_losses();
            self.reveal_witness_rollbacks();
            self.remove_foreign_majority();
        }
        self.steps.retain(|step| step.at < self.plan.duration);
        self.steps.truncate(limits::STEPS.saturating_sub(self.plan.steps.len()));
        self.steps.sort_by_key(|step| step.at);
        self.steps
    }

    /// An operator often notices a lost priority list, and writes the configured one again.
    fn add_list_restores(&mut self) {
        let losses: Vec<_> =
            self.steps.iter().filter(|step| kinds::may_lose_list(&step.action)).map(|step| step.at).collect();
        if self.dice.percent(LIST_RESTORE_PERCENT) {
            for at in losses {
                let delay = self.dice.millis(200, 10_000);
                self.add_action(
                    at + delay,
                    Action::Priorities { order: list_names(self.plan, |node| node.role == Role::Listed) },
                );
            }
        }
    }

    /// One of two members cannot tell a witness that went back from one whose leader has died. Such a rollback becomes a
    /// failover that loses the same data, but changes the server's identity.
    fn reveal_witness_rollbacks(&mut self) {
        for index in 0..self.steps.len() {
            if let Action::RedisRollback { lag } = self.steps[index].action
                && hides_witness_rollback(&self.steps[index], self.plan, self.plan.steps.iter().chain(&self.steps))
            {
                self.steps[index].action = Action::RedisFailover { lag, stale: Vec::new() };
            }
        }
    }

    /// To a majority of another cluster, a Redis without keys looks like its own after a flush.
    fn remove_foreign_majority(&mut self) {
        while hides_foreign_majority(self.plan, self.plan.steps.iter().chain(&self.steps))
            && let Some(index) = self.steps.iter().rposition(|step| step.action.kind() == Kind::ForeignDirectory)
        {
            self.steps.remove(index);
        }
    }

    /// No protocol keeps a message whose every copy is destroyed. So a run replaces one disk at most, and only while
    /// three or more nodes are listed and no other fault damages a disk or takes a node's seat.
    fn remove_unsurvivable_disk_losses(&mut self) {
        let endangers_copies = |step: &Step| match &step.action {
            Action::Priorities { order } => order.iter().filter(|name| self.plan.position(name).is_some()).count() < 3,
            action => matches!(action.kind(), Kind::RemoveNode | Kind::Twin | Kind::BitFlip | Kind::SyncFailure),
        };
        let listed_count = self.plan.nodes.iter().filter(|node| node.role == Role::Listed).count();
        let mut is_survivable = listed_count >= 3 && !self.plan.steps.iter().chain(&self.steps).any(endangers_copies);
        self.steps.retain(|step| step.action.kind() != Kind::RestoreDisk || std::mem::take(&mut is_survivable));
    }
}
