//! Performs the effects of the simulated members.

use std::time::Duration;

use super::Simulation;
use crate::tests::from_millis;
use crate::tests::model::Value;
use crate::{Effect, Event, Node, NodeId, WitnessRequest, Write};

/// Messages follow probes after a stall, which is the order most likely to cause an election.
const MESSAGE_DELAY_AFTER_STALL: Duration = from_millis(20);

pub(super) enum Task {
    /// An event that passes through the server.
    Deliver(Event<Value>),
    CallWitness(WitnessRequest<Value>),
    Sync(Write<Value>),
    Timer,
    SendProbe,
}

impl Simulation {
    /// Loses the member's unsynced write. Messages and witness requests in flight still arrive.
    pub fn stop_member(&mut self, index: usize) {
        let member = &mut self.members[index];
        (member.node, member.lease_deadline, member.paused_until) = (None, None, Duration::ZERO);
        self.tasks.retain(|_, (owner, task)| {
            *owner != index || matches!(task, Task::Deliver(Event::Message(_)) | Task::CallWitness(_))
        });
    }

    /// Starts the member from its disk, with its index as its priority rank.
    pub fn restart_member(&mut self, index: usize) {
        self.stop_member(index);
        let member = &mut self.members[index];
        member.started_at = self.now;
        let node =
            Node::new(NodeId(index as u64), self.config.clone(), member.disk.clone(), member.read_clock(self.now));
        member.node = Some(node.expect("the disk holds a valid state"));
        self.deliver_event(index, Event::SetPriority { rank: index as u32 });
        self.schedule_task(self.now, index, Task::SendProbe);
    }

    pub(super) fn start_effect(&mut self, index: usize, effect: Effect<Value>) {
        let (now, latency) = (self.now, self.members[index].latency);
        match effect {
            Effect::SetLease(deadline) => {
                self.members[index].lease_deadline = deadline;
                if self.members.iter().filter(|member| member.has_lease(now)).count() > 1 {
                    self.lease_overlap.get_or_insert(now);
                }
            }
            Effect::Send(message) => {
                let to = message.to.0 as usize;
                if !self.blocked_links.contains(&(index, to)) {
                    let arrival_time = now + latency + self.members[to].latency;
                    self.schedule_task(arrival_time, to, Task::Deliver(Event::Message(message)));
                }
            }
            Effect::CallWitness(request) => self.schedule_task(now + latency, index, Task::CallWitness(request)),
            Effect::Persist(write) => self.schedule_task(now + self.members[index].sync_time, index, Task::Sync(write)),
            Effect::Commit(entries) => {
                for entry in entries {
                    let known = self.committed.entry(entry.position.index).or_insert_with(|| entry.clone());
                    assert_eq!(*known, entry, "member {index} committed a different entry");
                }
            }
            Effect::CatchUp { source, .. } => {
                let source = self.members[source.0 as usize].node.as_ref();
                if let Some(base) = source.and_then(|node| node.build_log_base(node.get_commit_index())) {
                    self.catch_up_count += 1;
                    self.schedule_task(now + latency * 2, index, Task::Deliver(Event::CaughtUp(base)));
                }
            }
            Effect::SetTimer(deadline) => {
                self.tasks.retain(|_, (owner, task)| *owner != index || !matches!(task, Task::Timer));
                if let Some(deadline) = deadline {
                    self.schedule_task(self.members[index].convert_to_real_time(deadline).max(now), index, Task::Timer);
                }
            }
            Effect::RoleChanged { .. } => {}
        }
    }

    pub(super) fn run_task(&mut self, index: usize, task: Task) {
        let member = &mut self.members[index];
        let (now, latency) = (self.now, member.latency);
        let ready_at = match task {
            Task::Deliver(Event::Message(_)) => member.paused_until.max(self.stalled_until + MESSAGE_DELAY_AFTER_STALL),
            Task::Deliver(_) => member.paused_until.max(self.stalled_until),
            Task::CallWitness(_) => self.stalled_until,
            Task::Sync(_) | Task::Timer | Task::SendProbe => member.paused_until,
        };
        match task {
            _ if now < ready_at => self.schedule_task(ready_at, index, task),
            Task::Deliver(event) => self.deliver_event(index, event),
            Task::CallWitness(request) => {
                let response = self.witness.run_transaction(request);
                self.schedule_task(now + latency, index, Task::Deliver(Event::WitnessResponse(response)));
            }
            Task::Sync(write) => {
                member.disk.apply_write(write);
                self.deliver_event(index, Event::Persisted);
            }
            Task::Timer => self.deliver_event(index, Event::Timer),
            Task::SendProbe => {
                let event = Event::RoundTrip { sent_at: member.read_clock(now) };
                self.schedule_task(now + latency * 2, index, Task::Deliver(event));
                self.schedule_task(now + self.config.heartbeat_interval, index, Task::SendProbe);
            }
        }
    }

    fn deliver_event(&mut self, index: usize, event: Event<Value>) {
        self.update_node(index, |node, now| node.handle_event(now, event));
    }

    fn schedule_task(&mut self, time: Duration, index: usize, task: Task) {
        self.task_count += 1;
        self.tasks.insert((time, self.task_count), (index, task));
    }
}
