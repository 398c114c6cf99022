//! A discrete-event simulation of members that communicate through one server, each with its own clock.

mod driver;
mod member;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use self::driver::Task;
use self::member::Member;
use super::model::Value;
use super::model::witness_store::WitnessStore;
use super::{collect_ids, from_millis};
use crate::{Config, Entry, Event, LogIndex, LogPosition, Monotonic, Node, PersistentState};

/// A member's index in `members` equals its id. Times of type `Duration` are real time since the start.
pub struct Simulation {
    pub now: Duration,
    pub members: Vec<Member>,
    pub witness: WitnessStore,
    /// Messages from the first to the second member of a pair are lost.
    pub blocked_links: BTreeSet<(usize, usize)>,
    /// The server delivers nothing before this time.
    pub stalled_until: Duration,
    /// The first time at which two members had a lease.
    pub lease_overlap: Option<Duration>,
    pub committed: BTreeMap<LogIndex, Entry<Value>>,
    pub catch_up_count: usize,
    config: Config,
    tasks: BTreeMap<(Duration, u64), (usize, Task)>,
    task_count: u64,
    proposal_count: u32,
}

impl Simulation {
    /// Creates stopped members, of which the first `founder_count` are voters.
    pub fn new(config: Config, founder_count: usize, member_count: usize) -> Self {
        let founder_disk = PersistentState::bootstrap_cluster(collect_ids(0..founder_count));
        let build_disk = |index| if index < founder_count { founder_disk.clone() } else { PersistentState::default() };
        Self {
            now: Duration::ZERO,
            members: (0..member_count).map(|index| Member::new(build_disk(index))).collect(),
            witness: WitnessStore::default(),
            blocked_links: BTreeSet::new(),
            stalled_until: Duration::ZERO,
            lease_overlap: None,
            committed: BTreeMap::new(),
            catch_up_count: 0,
            config,
            tasks: BTreeMap::new(),
            task_count: 0,
            proposal_count: 0,
        }
    }

    /// Returns a running cluster in which member 0 is chosen.
    pub fn start_cluster(config: Config, founder_count: usize, member_count: usize) -> Self {
        let mut simulation = Self::new(config, founder_count, member_count);
        (0..member_count).for_each(|index| simulation.restart_member(index));
        simulation.run_for(from_millis(3_000));
        assert_eq!(simulation.find_chosen(), Some(0));
        simulation
    }

    pub fn get_node(&self, index: usize) -> &Node<Value> {
        self.members[index].node.as_ref().expect("the member is running")
    }

    pub fn find_chosen(&self) -> Option<usize> {
        self.members.iter().position(|member| member.has_lease(self.now))
    }

    pub fn is_committed(&self, position: LogPosition) -> bool {
        self.committed.get(&position.index).is_some_and(|entry| entry.position == position)
    }

    /// Returns `None` if member `index` is stopped or paused, or rejects the proposal.
    pub fn try_propose(&mut self, index: usize) -> Option<LogPosition> {
        self.proposal_count += 1;
        let value = Value(self.proposal_count);
        self.update_node(index, |node, _| node.propose_entry(value))?.ok()
    }

    /// Proposes an entry at member `index`, and asserts that it commits within a second.
    #[track_caller]
    pub fn commit_entry(&mut self, index: usize) -> LogPosition {
        let position = self.try_propose(index).expect("the member accepts proposals");
        self.wait_until(from_millis(1_000), |simulation| simulation.is_committed(position));
        position
    }

    pub fn compact_log(&mut self, index: usize) {
        self.update_node(index, |node, now| node.handle_event(now, Event::Compact(node.get_commit_index())));
    }

    /// Calls `update` with the member's local time, and starts the effects. Returns `None` if it is stopped or paused.
    pub fn update_node<T>(&mut self, index: usize, update: impl FnOnce(&mut Node<Value>, Monotonic) -> T) -> Option<T> {
        let member = &mut self.members[index];
        let local_time = member.read_clock(self.now);
        let node = member.node.as_mut().filter(|_| member.paused_until <= self.now)?;
        let result = update(node, local_time);
        node.take_effects().into_iter().for_each(|effect| self.start_effect(index, effect));
        Some(result)
    }

    pub fn run_for(&mut self, duration: Duration) {
        self.run_until(duration, |_| false);
    }

    #[track_caller]
    pub fn wait_until(&mut self, timeout: Duration, condition: impl Fn(&Self) -> bool) {
        assert!(self.run_until(timeout, condition), "the condition was still false after {timeout:?}");
    }

    /// Returns whether `condition` became true within `timeout`.
    pub fn run_until(&mut self, timeout: Duration, condition: impl Fn(&Self) -> bool) -> bool {
        let deadline = self.now + timeout;
        while !condition(self) {
            let Some(next) = self.tasks.first_entry().filter(|next| next.key().0 <= deadline) else {
                self.now = deadline;
                return condition(self);
            };
            let ((time, _), (index, task)) = next.remove_entry();
            self.now = time;
            self.run_task(index, task);
        }
        true
    }
}
