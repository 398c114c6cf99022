//! Edits that reduce lists and `any` to named nodes.

use super::search::Counterexample;
use super::{Edit, edit_step};
use crate::plan::{Step, Target};

pub(super) fn simplify_targets(best: &Counterexample) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (step_index, step) in best.plan.steps.iter().enumerate() {
        for (target_index, target) in step.clone().list_targets_mut().into_iter().enumerate() {
            let mut add_edit = |change: Change| {
                edits.push(edit_step(step_index, move |step: &mut Step| {
                    change.apply(step.list_targets_mut()[target_index])
                }));
            };
            if let Target::List(members) = target {
                (0..members.len()).map(Change::KeepOnly).for_each(&mut add_edit);
                (0..members.len()).filter(|_| members.len() > 2).map(Change::Remove).for_each(&mut add_edit);
            }
            for (index, _) in target.list_members().iter().enumerate().filter(|(_, member)| **member == Target::Any) {
                best.plan.nodes.iter().map(|node| Change::SetName(index, node.name.clone())).for_each(&mut add_edit);
            }
        }
    }
    edits
}

/// Each variant holds an index into [`Target::list_members`].
enum Change {
    KeepOnly(usize),
    Remove(usize),
    SetName(usize, String),
}

impl Change {
    fn apply(&self, target: &mut Target) {
        match self {
            Self::KeepOnly(index) => *target = target.list_members()[*index].clone(),
            Self::Remove(index) => {
                if let Target::List(members) = target {
                    members.remove(*index);
                }
            }
            Self::SetName(index, name) => target.list_members_mut()[*index] = Target::Node(name.clone()),
        }
    }
}
