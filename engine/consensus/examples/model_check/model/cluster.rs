//! The model's state, and the driver that turns effects into tasks.

use std::collections::VecDeque;
use std::sync::Arc;

use baton_consensus::{Effect, Event, Monotonic, Node, NodeId, PersistentState, RoleKind, WitnessRequest, Write};

use super::properties::History;
use super::witness_store::WitnessStore;
use super::{Bounds, Scenario, Value};

pub const NOW: Monotonic = Monotonic(0);

/// A member's index in [`Cluster::members`] equals its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub node: Node<Value>,
    pub disk: PersistentState<Value>,
    pub unsynced_write: Option<Write<Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Deliver { from: usize, to: usize, event: Event<Value> },
    CallWitness { from: usize, request: WitnessRequest<Value> },
    Sync(usize),
}

impl Task {
    fn uses_link_of(&self, member: usize) -> bool {
        match *self {
            Self::Deliver { from, to, .. } => from == member || to == member,
            Self::CallWitness { from, .. } => from == member,
            Self::Sync(_) => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cluster {
    pub members: Vec<Arc<Member>>,
    pub witness: Arc<WitnessStore>,
    pub queue: VecDeque<Arc<Task>>,
    /// Each of these tasks can run at any later step, or never.
    pub delayed: Vec<Arc<Task>>,
    /// All messages to and from this member are lost.
    pub isolated: Option<usize>,
    pub budget: Bounds,
    pub history: Arc<History>,
}

impl Cluster {
    pub fn new(scenario: &Scenario) -> Self {
        let founders = (0..scenario.founder_count as u64).map(NodeId);
        let founder_disk = PersistentState::bootstrap_cluster(founders.collect());
        let members = (0..scenario.member_count).map(|index| {
            let disk = if index < scenario.founder_count { founder_disk.clone() } else { PersistentState::default() };
            start_member(scenario, index, disk)
        });
        Self {
            members: members.collect(),
            witness: Arc::default(),
            queue: VecDeque::new(),
            delayed: Vec::new(),
            isolated: None,
            budget: scenario.bounds,
            history: Arc::default(),
        }
    }

    pub fn restart_member(&mut self, scenario: &Scenario, index: usize) {
        self.members[index] = start_member(scenario, index, self.members[index].disk.clone());
        self.queue.retain(|task| **task != Task::Sync(index));
        self.delayed.retain(|task| **task != Task::Sync(index));
    }

    pub fn isolate_member(&mut self, index: Option<usize>) {
        self.isolated = index;
        self.queue.retain(|task| !index.is_some_and(|index| task.uses_link_of(index)));
    }

    pub fn run_task(&mut self, scenario: &Scenario, task: &Task) {
        match task {
            Task::Deliver { to, event, .. } => self.handle_event(scenario, *to, event.clone()),
            Task::CallWitness { from, request } => {
                let response = Arc::make_mut(&mut self.witness).run_transaction(request.clone());
                self.enqueue_task(Task::Deliver { from: *from, to: *from, event: Event::WitnessResponse(response) });
            }
            Task::Sync(index) => {
                let member = Arc::make_mut(&mut self.members[*index]);
                member.disk.apply_write(member.unsynced_write.take().expect("a sync task has a write"));
                self.handle_event(scenario, *index, Event::Persisted);
            }
        }
    }

    pub fn handle_event(&mut self, scenario: &Scenario, index: usize, event: Event<Value>) {
        self.update_node(scenario, index, |node| node.handle_event(NOW, event));
    }

    /// Calls `update` on the node of member `index`, and starts its effects.
    pub fn update_node<T>(
        &mut self,
        scenario: &Scenario,
        index: usize,
        update: impl FnOnce(&mut Node<Value>) -> T,
    ) -> T {
        let node = &mut Arc::make_mut(&mut self.members[index]).node;
        let result = update(node);
        let term = node.get_term();
        for effect in node.take_effects() {
            match effect {
                Effect::Send(message) => {
                    let to = message.to.0 as usize;
                    self.enqueue_task(Task::Deliver { from: index, to, event: Event::Message(message) });
                }
                Effect::CallWitness(request) if scenario.has_witness => {
                    self.enqueue_task(Task::CallWitness { from: index, request });
                }
                Effect::Persist(write) => {
                    let previous = Arc::make_mut(&mut self.members[index]).unsynced_write.replace(write);
                    assert_eq!(previous, None, "member {index} has two outstanding writes");
                    self.enqueue_task(Task::Sync(index));
                }
                Effect::CatchUp { source, .. } => {
                    let from = source.0 as usize;
                    let source = &self.members[from].node;
                    let base = source.build_log_base(source.get_commit_index()).expect("the commit index has a base");
                    Arc::make_mut(&mut self.history).has_catch_up = true;
                    self.enqueue_task(Task::Deliver { from, to: index, event: Event::CaughtUp(base) });
                }
                Effect::Commit(entries) => Arc::make_mut(&mut self.history).record_commit(term, entries),
                Effect::RoleChanged { role: RoleKind::Leader, term, .. } => {
                    Arc::make_mut(&mut self.history).leaders.insert((term, index));
                }
                Effect::CallWitness(_) | Effect::RoleChanged { .. } | Effect::SetLease(_) | Effect::SetTimer(_) => {}
            }
        }
        result
    }

    fn enqueue_task(&mut self, task: Task) {
        if !self.isolated.is_some_and(|index| task.uses_link_of(index)) {
            self.queue.push_back(Arc::new(task));
        }
    }
}

fn start_member(scenario: &Scenario, index: usize, disk: PersistentState<Value>) -> Arc<Member> {
    let node = Node::new(NodeId(index as u64), scenario.config.clone(), disk.clone(), NOW);
    let mut node = node.expect("the disk holds a valid state");
    node.take_effects();
    Arc::new(Member { node, disk, unsynced_write: None })
}
