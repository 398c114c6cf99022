//! Sends pending writes until they are seen in the log.
//!
//! One submission is out at a time, and it carries the writes in order from the oldest that is not known to be
//! accepted. So however submissions are lost, delayed or repeated, the first copy of each write follows the first copy
//! of the one before. Nothing here is saved: after a restart everything pending is sent again.

use std::collections::VecDeque;
use std::time::Duration;

use futures::channel::oneshot;
use futures::future::join;

use super::outbox::{Outbox, Serial};
use super::{message, probes};
use crate::env::{Environment, before};
use crate::log::{Count, Index};
use crate::subject::{MAX_PAYLOAD_BYTES, Outcome, Subject};
use crate::time::Monotonic;

/// How long a submission may take, and how long an accepted one may then stay out of the local log.
const PATIENCE: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The coordinator's word that the writes before `end` are in the log.
struct Receipt {
    end: Serial,
    index: Index,
    expires: Monotonic,
}

#[derive(Default)]
pub(super) struct Publisher {
    /// The submission that is out: where its writes end, and its outcome.
    out: Option<(Serial, oneshot::Receiver<Outcome>)>,
    /// Oldest first, and each for at least one pending write.
    receipts: VecDeque<Receipt>,
    pause: Duration,
    paused_until: Option<Monotonic>,
}

impl Publisher {
    /// Sends whatever is due, given how much of the log has been applied. Returns when to call it again.
    pub fn advance(
        &mut self,
        env: &impl Environment,
        subject: &impl Subject,
        outbox: &Outbox,
        applied: Count,
    ) -> Option<Monotonic> {
        let now = env.now();
        let oldest = outbox.oldest().unwrap_or(Serial::MAX);
        self.receipts.retain(|receipt| receipt.end > oldest);
        self.paused_until = self.paused_until.filter(|&until| now < until);
        if self.out.is_some() || self.paused_until.is_some() {
            return self.paused_until;
        }
        if self.receipts.front().is_some_and(|receipt| applied.contains(receipt.index) || receipt.expires <= now) {
            self.receipts.clear();
        }
        self.send(env, subject, outbox);
        self.receipts.front().map(|receipt| receipt.expires)
    }

    fn send(&mut self, env: &impl Environment, subject: &impl Subject, outbox: &Outbox) {
        let mut unsent = outbox.pending.range(self.receipts.back().map_or(0, |receipt| receipt.end)..).peekable();
        let Some(mut end) = unsent.peek().map(|&(&first, _)| first) else { return };
        let mut payload = message::header(env.random());
        for (serial, pending) in unsent {
            if payload.len() + pending.stamped.encoded_len() > MAX_PAYLOAD_BYTES {
                break;
            }
            pending.stamped.encode(&mut payload);
            end = serial + 1;
        }
        let (answer, answered) = oneshot::channel();
        self.out = Some((end, answered));
        // A task of its own keeps it moving while SQLite works.
        let (task_env, subject) = (env.clone(), subject.clone());
        env.spawn(async move {
            let submission = before(&task_env, task_env.now() + PATIENCE, subject.submit(payload.into()));
            let (outcome, ()) = join(submission, async { task_env.probe(&probes::SENT) }).await;
            if let Some(Outcome::Accepted(_)) = outcome {
                subject.poll_soon();
            }
            // Nobody listens if the runtime has stopped or opened its files again.
            let _ = answer.send(outcome.unwrap_or(Outcome::Unknown));
        });
    }

    /// Waits for the outcome of the submission that is out, or for ever. Dropping this loses nothing.
    pub async fn answered(&mut self, env: &impl Environment) {
        let Some((end, answered)) = &mut self.out else { return std::future::pending().await };
        let (end, outcome) = (*end, answered.await.unwrap_or(Outcome::Unknown));
        env.probe(&probes::ANSWERED);
        self.out = None;
        if let Outcome::Accepted(index) = outcome {
            self.pause = Duration::ZERO;
            self.receipts.push_back(Receipt { end, index, expires: env.now() + PATIENCE });
        } else {
            env.probe(&probes::RESENT);
            self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            self.paused_until = Some(env.now() + self.pause);
        }
    }
}
