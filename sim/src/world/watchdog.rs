//! Ends a run whose subject spins or hoards, so that no seed takes unbounded time or memory.
//!
//! Whatever a task asks of the world is a step. Simulated time and messages pay for steps, and a run that falls too far
//! into debt is a livelock. All of this counts events, so a seed always ends at the same point.

use std::{panic, thread};

use super::hangs;
use super::state::{World, finished};
use crate::history::{NodeId, Time};

const AUDIT_EVERY: u64 = 1 << 10;
/// About ten times what a node takes that polls every millisecond.
const STEPS_PER_NODE_MILLISECOND: u64 = 200;
/// For each submission, answer and stored message.
const STEPS_PER_MESSAGE: u64 = 1_000;
const MAX_DEBT: u64 = 500_000;
/// Every waiting submission may wake at once.
const DEBT_PER_UNANSWERED: u64 = 200;
/// Several times what the largest scenario takes.
const MAX_STEPS: u64 = 4_000_000_000;

/// What the messages, one Redis server or one process's tasks may hold: this, and more in proportion to the load.
const BYTES_ALLOWED: u64 = 64 << 20;
const BYTES_PER_MESSAGE: u64 = 4 << 10;
const BYTES_PER_PAYLOAD_BYTE: u64 = 16;
const BYTES_PER_TASK: u64 = 1 << 10;

/// What a task is unwound with, since it may never return by itself.
pub enum Halt {
    Livelock,
    CutShort(String),
}

#[derive(Default)]
pub struct Watchdog {
    /// Whose task is being polled.
    pub current: Option<NodeId>,
    steps: u64,
    debt: u64,
    /// Since the last audit.
    messages: u64,
    audited: Time,
}

impl Watchdog {
    #[inline]
    pub fn note_message(&mut self) {
        self.messages += 1;
    }

    fn settle(&mut self, now: Time, nodes: u64) -> u64 {
        let elapsed = now.0 - std::mem::replace(&mut self.audited, now).0;
        let for_time = elapsed.saturating_mul(nodes * STEPS_PER_NODE_MILLISECOND) / 1_000_000;
        let for_messages = std::mem::take(&mut self.messages) * STEPS_PER_MESSAGE;
        self.debt = (self.debt + AUDIT_EVERY).saturating_sub(for_time + for_messages);
        self.debt
    }
}

impl World {
    /// Counts something that a spinning task would do for ever, and unwinds out of one that does.
    #[inline]
    pub fn step(&mut self) {
        self.watchdog.steps += 1;
        if self.watchdog.steps.is_multiple_of(AUDIT_EVERY) {
            self.audit();
        }
    }

    #[cold]
    fn audit(&mut self) {
        hangs::beat();
        let debt = self.watchdog.settle(self.now(), self.plan.nodes.len() as u64);
        let spins = debt > MAX_DEBT + DEBT_PER_UNANSWERED * self.clients.unanswered;
        let halt = if spins { Some(Halt::Livelock) } else { self.excess().map(Halt::CutShort) };
        // Destructors take steps too.
        if let Some(halt) = halt.filter(|_| !finished() && !thread::panicking()) {
            panic::resume_unwind(Box::new(halt));
        }
    }

    fn excess(&self) -> Option<String> {
        let messages = u64::from(self.clients.submitted) + self.chain.delayed_count();
        let allowed =
            BYTES_ALLOWED + BYTES_PER_MESSAGE * messages + BYTES_PER_PAYLOAD_BYTE * self.clients.payload_bytes;
        let in_redis = self.redis.ids().map(|server| self.redis.host(server).server.bytes()).max();
        let tasks = self.nodes.iter().filter_map(|node| Some(node.process.as_ref()?.tasks.len() as u64)).max();
        let holdings = [
            ("the stored messages", self.catalogue.bytes() + self.nodes.iter().map(|node| node.disk.bytes()).max()?),
            ("the keys in Redis", in_redis? as u64),
            ("one node's tasks", tasks? * BYTES_PER_TASK),
        ];
        if let Some((what, _)) = holdings.iter().find(|(_, bytes)| *bytes > allowed) {
            return Some(format!("{what} passed {} MiB, far more than the load explains", allowed >> 20));
        }
        (self.watchdog.steps > MAX_STEPS).then(|| format!("the run passed {MAX_STEPS} steps"))
    }
}
