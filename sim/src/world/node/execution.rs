//! How far a node has executed its log. It is worked out when asked, so it costs no events.

use std::time::Duration;

use baton_engine::log::Count;

use crate::history::Time;

#[derive(Default)]
pub struct Execution {
    done: Count,
    /// When work on the next message began.
    since: Time,
    /// Nanoseconds a message.
    cost: u64,
}

impl Execution {
    /// Call it before the log grows, too, so that idle time is not counted as work.
    #[inline]
    pub fn advance(&mut self, now: Time, stored: Count) -> Count {
        match (now.0 - self.since.0).checked_div(self.cost) {
            Some(messages) if self.done + messages < stored => {
                (self.done, self.since) = (self.done + messages, Time(self.since.0 + messages * self.cost));
            }
            _ => (self.done, self.since) = (stored, now),
        }
        self.done
    }

    /// How long executing the rest of `stored` messages will take at the current cost.
    pub fn get_backlog(&mut self, now: Time, stored: Count) -> Duration {
        Duration::from_nanos(stored.beyond(self.advance(now, stored)).saturating_mul(self.cost))
    }

    pub fn set_cost(&mut self, now: Time, stored: Count, cost: u64) {
        if cost != self.cost {
            self.advance(now, stored);
            (self.since, self.cost) = (now, cost);
        }
    }
}
