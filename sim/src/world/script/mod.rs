//! The plan's steps: when each happens, and when it is undone.

mod actions;
mod effects;
mod health;
mod phases;
mod storage;
mod targets;
mod triggers;

use std::rc::Rc;

use self::effects::Effect;
pub use self::phases::Phases;
use self::targets::Leaders;
use self::triggers::{PendingTrigger, Trap};

use super::state::{World, with};
use super::task::{Sleep, sleep};
use crate::history::{Event, Fault, FaultId, NodeId, Target, Time};
use crate::plan::{Phase, Plan};

/// A step that is happening, and the node whose event triggered it, if any.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub step: usize,
    pub sender: Option<NodeId>,
    pub phase: Option<Phase>,
}

pub struct Script {
    /// What is in force, oldest first, each with its step.
    effects: Vec<(usize, Effect)>,
    round_trip_triggers: Vec<PendingTrigger>,
    /// Separate from `round_trip_triggers`, so that requests are not parsed for their sake.
    chosen_triggers: Vec<PendingTrigger>,
    leaders: Leaders,
    traps: Vec<Trap>,
    pub struck: Vec<Option<Time>>,
    /// Whether the plan's duration has passed.
    pub over: bool,
}

impl Script {
    pub fn new(plan: &Plan) -> Self {
        Self {
            effects: Vec::new(),
            round_trip_triggers: Vec::new(),
            chosen_triggers: Vec::new(),
            leaders: Leaders::default(),
            traps: Vec::new(),
            struck: vec![None; plan.steps.len()],
            over: false,
        }
    }
}

impl World {
    pub fn start_script(&mut self) {
        let plan = Rc::clone(&self.plan);
        let mut order: Vec<_> = (0..plan.steps.len()).collect();
        order.sort_by_key(|&step| plan.steps[step].at);
        self.spawn(async move {
            for step in order {
                Sleep::until(Time::ZERO + plan.steps[step].at).await;
                with(|world| match &plan.steps[step].on {
                    Some(event) => world.register_trigger(step, event.kind),
                    None => world.happen(Cue { step, sender: None, phase: world.phase() }),
                });
            }
        });
    }

    fn happen(&mut self, cue: Cue) {
        if self.script.over {
            return;
        }
        self.perform(cue, &self.resolve_any_targets(cue));
        self.reconcile();
        if let Some(lasts) = self.plan.steps[cue.step].lasts {
            self.spawn(async move {
                sleep(lasts).await;
                with(|world| world.undo(|step| step == cue.step));
            });
        }
    }

    /// Records that a step has taken effect.
    pub fn began(&mut self, cue: Cue, target: Target, about: String) {
        self.script.struck[cue.step] = Some(self.now());
        let kind = self.plan.steps[cue.step].action.kind().into();
        let fault = Box::new(Fault { kind, target, phase: cue.phase, about: about.into() });
        self.record(Event::FaultBegan { id: FaultId(cue.step as u32), fault });
    }

    pub fn ended(&mut self, step: usize) {
        self.record(Event::FaultEnded { id: FaultId(step as u32) });
    }

    fn undo(&mut self, is_over: impl Fn(usize) -> bool) {
        self.script.traps.retain(|trap| !is_over(trap.step));
        let undone: Vec<_> = self.script.effects.extract_if(.., |(step, _)| is_over(*step)).collect();
        for (step, effect) in undone {
            self.ended(step);
            self.lift(effect);
        }
        self.reconcile();
    }

    pub fn undo_everything(&mut self) {
        self.script.over = true;
        self.script.round_trip_triggers.clear();
        self.script.chosen_triggers.clear();
        self.undo(|_| true);
    }
}
