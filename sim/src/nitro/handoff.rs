//! Stepping aside for maintenance, and stopping.

use std::sync::atomic::Ordering::SeqCst;

use baton_engine::env::Environment;
use baton_engine::host::{Duty, Host};

use super::Version;
use super::node::{Node, Trouble};
use super::poll::Poller;

impl<E: Environment, H: Host> Node<E, H> {
    /// The node counts as avoiding the lock even if its liveliness key stays.
    pub async fn avoid_lock(&self) {
        self.wish.lock().await.avoiding += 1;
        self.withdraw().await.ok();
    }

    pub async fn seek_lock(&self) {
        let mut wish = self.wish.lock().await;
        wish.avoiding -= 1;
        if self.is_synced() {
            self.advertise_with(&mut wish, self.redis()).await.ok();
        }
    }

    /// Only waits: the poll loop does the releasing.
    pub async fn hand_off(&self) -> bool {
        if !self.is_chosen() {
            return true;
        }
        let deadline = self.env.now() + self.config.handoff_timeout;
        while !self.has_handed_off().await {
            self.env.sleep_until(deadline.min(self.env.now() + self.config.retry_interval)).await;
            if self.env.now() >= deadline {
                return false;
            }
        }
        // Nitro reads this for a line in its log.
        self.recommend().await.ok();
        true
    }

    async fn has_handed_off(&self) -> bool {
        match self.version {
            Version::Of2024 => !self.is_chosen(),
            Version::Of2026 => matches!(self.lock_is_mine(&mut self.redis().session()).await, Ok(Some(false))),
        }
    }

    /// Lets the poll and the write that are under way finish, then gives up both keys.
    pub async fn stop(&self) {
        self.stopped.store(true, SeqCst);
        self.duty_changed.notify_waiters();
        let mut poller = self.poller.lock().await;
        drop(self.tail.lock().await);
        self.set_duty(Duty::Paused);
        // A negative setting means for ever. The liveliness key gets one try more than the lock.
        let tries = u64::try_from(self.config.release_retries).unwrap_or(u64::MAX);
        self.insist(&mut poller, tries.saturating_add(1), || self.withdraw()).await;
        self.insist(&mut poller, tries, || self.release_lock()).await;
    }

    async fn insist<F: Future<Output = Result<(), Trouble>>>(
        &self,
        poller: &mut Poller,
        tries: u64,
        step: impl Fn() -> F,
    ) {
        for _ in 0..tries {
            let worked = step().await.is_ok();
            let pause = poller.pause_after(worked, &self.config);
            if worked {
                return;
            }
            self.env.sleep(pause).await;
        }
    }
}
