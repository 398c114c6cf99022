//! Turns submissions into proposals, no faster than they are executed.
//!
//! The messages that are proposed and not yet executed may be as many as were executed recently. The window therefore
//! doubles with each commit while execution keeps up, and is about a second of work when it does not.

use std::collections::VecDeque;
use std::time::Duration;

use baton_consensus::{LogPosition, Payload};

use super::Replica;
use super::leader::Stage;
use crate::coordinator::probes;
use crate::coordinator::state_machine::{ClusterState, Command};
use crate::env::Environment;
use crate::host::Host;
use crate::log::{Count, Index};
use crate::peers::Peers;
use crate::subject::{Outcome, Refusal};
use crate::time::Monotonic;
use crate::wire::message;

const MIN_WINDOW: u64 = 64;
const TARGET_LAG: Duration = Duration::from_secs(1);
/// Nothing is admitted beyond this lag, which the smallest window reaches if single messages are slow.
const MAX_LAG: Duration = Duration::from_millis(1500);
const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
const EXECUTION_POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The saved state holds every message that is not stored yet.
const MAX_UNSTORED_BYTES: usize = 4 << 20;
const MAX_DELAYED_BATCH: usize = 1024;

#[derive(Default)]
pub(super) struct Admission {
    /// The message count and the delayed count after every proposal.
    count: Count,
    delayed_read: u64,
    /// For each message that is not stored yet, when it was proposed and its size.
    unstored: VecDeque<(Monotonic, usize)>,
    unstored_bytes: usize,
    commit_latency: Duration,
    executed_samples: VecDeque<(Monotonic, Count)>,
}

impl Admission {
    /// `state` must include every entry of the leader's log that holds a message.
    pub fn new(state: &ClusterState) -> Self {
        Self { count: state.checkpoint.count, delayed_read: state.delayed_read, ..Self::default() }
    }

    fn record_stored(&mut self, now: Monotonic, stored_count: Count) {
        while self.unstored.len() as u64 > self.count.beyond(stored_count)
            && let Some((proposed_at, byte_count)) = self.unstored.pop_front()
        {
            (self.commit_latency, self.unstored_bytes) = (now - proposed_at, self.unstored_bytes - byte_count);
        }
    }

    /// Returns how long a message may take from its proposal to its execution.
    fn get_horizon(&self, now: Monotonic) -> Duration {
        TARGET_LAG + self.unstored.front().map_or(Duration::ZERO, |&(at, _)| now - at).max(self.commit_latency)
    }

    /// Returns how many more messages may be proposed.
    fn compute_allowance(&mut self, now: Monotonic, executed_count: Count) -> u64 {
        let horizon = self.get_horizon(now);
        if self.executed_samples.back().is_none_or(|&(at, _)| now - at >= SAMPLE_INTERVAL) {
            self.executed_samples.push_back((now, executed_count));
        }
        while self.executed_samples.len() > 1
            && self.executed_samples.pop_front_if(|(at, _)| now - *at > horizon).is_some()
        {}
        let recent_count = self.executed_samples.front().map_or(0, |&(_, count)| executed_count.beyond(count));
        recent_count.max(MIN_WINDOW).saturating_sub(self.count.beyond(executed_count))
    }
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    fn get_admission(&mut self) -> Option<&mut Admission> {
        let is_open = self.node.get_transfer_target().is_none() && self.node.get_leader() == Some(self.id);
        let term = self.node.get_term();
        let leadership = self.leadership.as_mut().filter(|leadership| is_open && leadership.term == term)?;
        matches!(leadership.stage, Stage::Chosen { .. } | Stage::Active).then_some(&mut leadership.admission)
    }

    fn propose_message(&mut self, command: Command) -> Option<LogPosition> {
        let (now, byte_count) = (self.driver.now, command.get_byte_count());
        let admission = self.get_admission()?;
        admission.count = admission.count + 1;
        admission.unstored.push_back((now, byte_count));
        admission.unstored_bytes += byte_count;
        self.node.propose_entry(command).ok()
    }

    /// Returns whether more may be due.
    pub(super) fn propose_delayed_messages(&mut self) -> bool {
        let (context, stored_count) = (self.driver.context.clone(), self.applier.stored.state.checkpoint.count);
        let Some(admission) = self.get_admission() else { return true };
        admission.record_stored(context.env.now(), stored_count);
        if admission.unstored_bytes >= MAX_UNSTORED_BYTES {
            return true;
        }
        let entries = context.host.delayed(admission.delayed_read, MAX_DELAYED_BATCH);
        let entry_count = entries.len();
        if let Some(last) = entries.last() {
            let fallback = admission.delayed_read + entry_count as u64;
            admission.delayed_read = message::delayed_read(&last.json).unwrap_or(fallback);
        }
        entries.into_iter().for_each(|entry| _ = self.propose_message(Command::Message(entry)));
        entry_count == MAX_DELAYED_BATCH
    }

    pub(super) fn propose_placeholder(&mut self, index: Index) {
        if let Some(admission) = self.get_admission().filter(|admission| admission.count.next_index() == index) {
            let placeholder = message::placeholder(admission.delayed_read);
            self.propose_message(Command::Placeholder(placeholder));
        }
    }

    /// Returns when to call it again, if submissions wait for execution.
    pub(super) fn admit_submissions(&mut self) -> Option<Monotonic> {
        if self.leadership.as_ref()?.stage != Stage::Active || self.propose_delayed_messages() {
            return None;
        }
        let (context, now) = (self.driver.context.clone(), self.driver.now);
        let (lag, executed_count) = (self.driver.health.get_execution_lag(now), context.host.executed());
        let allowance = self.get_admission()?.compute_allowance(now, executed_count);
        for _ in 0..if lag < MAX_LAG { allowance } else { 0 } {
            let admission = self.get_admission().filter(|it| it.unstored_bytes < MAX_UNSTORED_BYTES)?;
            let submission = context.shared.lock_state().inbox.pop_front()?;
            let entry = context.host.compose(&submission.payload, admission.delayed_read, context.env.wall());
            let position = self.propose_message(Command::Message(entry))?;
            self.applier.add_proposal(position, submission.answer);
        }
        if executed_count >= context.host.count() {
            return None;
        }
        let (horizon, inbox) = (self.get_admission()?.get_horizon(now), &mut context.shared.lock_state().inbox);
        while let Some(submission) = inbox.pop_front_if(|submission| now - submission.queued_at >= horizon) {
            context.env.probe(&probes::REFUSED_AS_BUSY);
            let _ = submission.answer.send(Outcome::Refused(Refusal::Busy));
        }
        (!inbox.is_empty()).then_some(now + EXECUTION_POLL_INTERVAL.max(lag / 16).min(TARGET_LAG / 4))
    }
}
