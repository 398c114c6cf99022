//! Adding messages: to Redis first, and to the node's own log only if that is known to have worked.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use baton_engine::env::{Environment, before};
use baton_engine::host::{Duty, Host};
use baton_engine::log::{Count, Entry, Index};
use baton_engine::subject::{Outcome, Refusal};
use baton_engine::time::Monotonic;
use baton_engine::wire::message;
use bytes::Bytes;
use tokio::sync::{mpsc, oneshot};

use super::node::{Node, Trouble};

/// The default size of the sequencer's queue.
pub const QUEUE_LENGTH: usize = 1_024;
const DELAYED_INTERVAL: Duration = Duration::from_secs(1);
const DELAYED_PER_LOOK: usize = 10_000;

/// A submission that waits for the writer.
pub struct Queued {
    pub payload: Bytes,
    pub deadline: Monotonic,
    /// Dropping this hands the submission back, unwritten.
    pub answer: oneshot::Sender<Outcome>,
}

/// The end of the log as last looked at, which saves reading it back for each message.
#[derive(Default)]
pub struct Tail {
    count: Count,
    delayed_read: u64,
}

impl<E: Environment, H: Host> Node<E, H> {
    /// Every Nitro node derives the first message from the parent chain.
    pub async fn store_init_message(&self) {
        while self.host.count() == Count(0)
            && !self.is_stopped()
            && self.host.append(Index(0), vec![message::init()]).await.is_err()
        {
            self.env.sleep(self.config.update_interval).await;
        }
    }

    /// The writer. It takes one submission at a time, and each becomes one message.
    pub async fn write_queued(self: Arc<Self>, mut queue: mpsc::Receiver<Queued>) {
        while let Some(Queued { payload, deadline, answer }) = queue.recv().await {
            if let Some(outcome) = self.write_submission(&payload, deadline).await {
                answer.send(outcome).ok();
            }
        }
    }

    /// Tries again for as long as the lock is contended. `None` once the node is no longer active or time is up.
    async fn write_submission(&self, payload: &[u8], deadline: Monotonic) -> Option<Outcome> {
        loop {
            let duty_changed = self.duty_changed.notified();
            if self.duty() != Duty::Active || self.env.now() >= deadline {
                return None;
            }
            match self.sequence_payload(payload).await {
                Ok(index) => return Some(Outcome::Accepted(index)),
                Err(Trouble::Contended | Trouble::Behind) => {}
                Err(Trouble::Unconfirmed(_) | Trouble::Disk) => return Some(Outcome::Unknown),
                Err(_) => return Some(Outcome::Refused(Refusal::NotChosen)),
            }
            before(&self.env, self.env.now() + self.config.retry_interval, duty_changed).await;
        }
    }

    async fn sequence_payload(&self, payload: &[u8]) -> Result<Index, Trouble> {
        let mut tail = self.tail.lock().await;
        self.find_tail(&mut tail).await?;
        let entry = self.host.compose(payload, tail.delayed_read, self.env.wall());
        self.sequence(&mut tail, entry).await
    }

    pub async fn sequence(&self, tail: &mut Tail, entry: Entry) -> Result<Index, Trouble> {
        if !self.is_chosen() || self.is_stopped() {
            return Err(Trouble::Contended);
        }
        if let Err(trouble) = self.hold_lock(tail.count, Some(&entry)).await {
            if matches!(trouble, Trouble::Unconfirmed(_)) {
                self.unconfirmed.store(tail.count.0 + 1, SeqCst);
            }
            return Err(trouble);
        }
        let (index, delayed_read) = (tail.count.next_index(), message::delayed_read(&entry.json));
        self.host.append(index, vec![entry]).await.map_err(|_| Trouble::Disk)?;
        *tail = Tail { count: tail.count + 1, delayed_read: delayed_read.unwrap_or(tail.delayed_read) };
        Ok(index)
    }

    pub async fn find_tail(&self, tail: &mut Tail) -> Result<(), Trouble> {
        let count = self.host.count();
        if tail.count != count {
            *tail = Tail { count, delayed_read: self.delayed_read_within(count).await? };
        }
        Ok(())
    }

    /// How many delayed messages the first `count` stored messages have read.
    pub async fn delayed_read_within(&self, count: Count) -> Result<u64, Trouble> {
        let Some(last) = count.last_index() else { return Ok(0) };
        let entries = self.host.read(last, 1).await.map_err(|_| Trouble::Disk)?;
        entries.first().and_then(|entry| message::delayed_read(&entry.json)).ok_or(Trouble::Disk)
    }

    /// The delayed sequencer asks only whether the node is chosen, not whether it is active.
    pub async fn watch_delayed_inbox(self: Arc<Self>) {
        while !self.is_stopped() {
            if self.is_chosen() {
                self.sequence_delayed().await.ok();
            }
            self.env.sleep(DELAYED_INTERVAL).await;
        }
    }

    pub async fn sequence_delayed(&self) -> Result<(), Trouble> {
        let mut tail = self.tail.lock().await;
        self.find_tail(&mut tail).await?;
        for entry in self.host.delayed(tail.delayed_read, DELAYED_PER_LOOK) {
            self.sequence(&mut tail, entry).await?;
        }
        Ok(())
    }
}
