//! The transitions of the model.

use std::collections::BTreeSet;
use std::sync::Arc;

use baton_consensus::{Event, NodeId, RoleKind};

use super::cluster::{Cluster, NOW, Task};
use super::{Bounds, Scenario, Value};

/// The `usize` of an action is a member's index, unless stated otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    RunNext,
    /// Runs the delayed task with this index.
    RunDelayed(usize),
    /// Reorders or loses the next message, or stalls the next sync.
    DelayNext,
    /// Runs the next task, and keeps a delayed copy.
    RepeatNext,
    Restart(usize),
    Isolate(Option<usize>),
    LoseWitnessState,
    LoseWitnessEntry,
    ElectionTimeout(usize),
    Heartbeat(usize),
    Propose(usize),
    Transfer {
        from: usize,
        to: usize,
    },
    Compact(usize),
    ChangeMembership(usize),
}

impl Action {
    /// Returns the count that limits this action, if any.
    pub fn get_budget(self, bounds: &mut Bounds) -> Option<&mut u8> {
        Some(match self {
            Self::RunNext | Self::RunDelayed(_) => return None,
            Self::DelayNext | Self::RepeatNext | Self::Restart(_) | Self::Isolate(_) => &mut bounds.fault_count,
            Self::LoseWitnessState | Self::LoseWitnessEntry => &mut bounds.fault_count,
            Self::ElectionTimeout(_) => &mut bounds.timeout_count,
            Self::Heartbeat(_) => &mut bounds.heartbeat_count,
            Self::Propose(_) => &mut bounds.proposal_count,
            Self::Transfer { .. } => &mut bounds.transfer_count,
            Self::Compact(_) => &mut bounds.compaction_count,
            Self::ChangeMembership(_) => &mut bounds.change_count,
        })
    }
}

impl Cluster {
    pub fn list_actions(&self, scenario: &Scenario, actions: &mut Vec<Action>) {
        let mut budget = self.budget;
        let mut offer_action = |action: Action, is_enabled: bool| {
            if is_enabled && action.get_budget(&mut budget).is_none_or(|count| *count > 0) {
                actions.push(action);
            }
        };
        offer_action(Action::RunNext, !self.queue.is_empty());
        offer_action(Action::DelayNext, !self.queue.is_empty());
        offer_action(Action::RepeatNext, self.queue.front().is_some_and(|task| !matches!(**task, Task::Sync(_))));
        (0..self.delayed.len()).for_each(|index| offer_action(Action::RunDelayed(index), true));
        offer_action(Action::Isolate(None), self.isolated.is_some());
        offer_action(Action::LoseWitnessState, self.witness.state.is_some());
        offer_action(Action::LoseWitnessEntry, !self.witness.entries.is_empty());
        for (index, member) in self.members.iter().enumerate() {
            let is_leader = member.node.get_role() == RoleKind::Leader;
            offer_action(Action::Restart(index), true);
            offer_action(Action::Isolate(Some(index)), self.isolated != Some(index));
            offer_action(Action::ElectionTimeout(index), true);
            offer_action(Action::Heartbeat(index), member.node.get_role() != RoleKind::Follower);
            offer_action(Action::Propose(index), is_leader);
            offer_action(Action::Compact(index), member.node.get_commit_index() > member.disk.base.position.index);
            offer_action(Action::ChangeMembership(index), is_leader);
            (0..scenario.member_count).for_each(|to| offer_action(Action::Transfer { from: index, to }, is_leader));
        }
    }

    /// Returns false if the node rejected the action or ignored a timeout.
    pub fn apply_action(&mut self, scenario: &Scenario, action: Action) -> bool {
        match action {
            Action::RunNext | Action::DelayNext | Action::RepeatNext => {
                let Some(task) = self.queue.pop_front() else { return false };
                if action != Action::DelayNext {
                    self.run_task(scenario, &task);
                }
                if action != Action::RunNext {
                    self.delayed.push(task);
                }
            }
            Action::RunDelayed(index) => {
                let task = self.delayed.remove(index);
                self.run_task(scenario, &task);
            }
            Action::Restart(index) => self.restart_member(scenario, index),
            Action::Isolate(index) => self.isolate_member(index),
            Action::LoseWitnessState => Arc::make_mut(&mut self.witness).state = None,
            Action::LoseWitnessEntry => drop(Arc::make_mut(&mut self.witness).entries.pop_first()),
            Action::ElectionTimeout(index) => {
                let role = self.members[index].node.get_role();
                self.handle_event(scenario, index, Event::RoundTrip { sent_at: NOW });
                return self.members[index].node.get_role() != role;
            }
            Action::Heartbeat(index) => self.handle_event(scenario, index, Event::Timer),
            Action::Propose(index) => {
                let value = Value(self.budget.proposal_count.into());
                return self.update_node(scenario, index, |node| node.propose_entry(value).is_ok());
            }
            Action::Transfer { from, to } => {
                return self
                    .update_node(scenario, from, |node| node.transfer_leadership(NOW, NodeId(to as u64)).is_ok());
            }
            Action::Compact(index) => {
                self.handle_event(scenario, index, Event::Compact(self.members[index].node.get_commit_index()));
            }
            Action::ChangeMembership(index) => {
                let voters = scenario.target_voters.clone();
                return self
                    .update_node(scenario, index, |node| node.change_membership(voters, BTreeSet::new()).is_ok());
            }
        }
        true
    }
}
