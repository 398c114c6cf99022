//! Looking at a process from outside: whether it runs, whether it is chosen, and what its log holds.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use baton_engine::log::Index;
use baton_engine::subject::Status;
use bytes::Bytes;
use futures::future::join_all;

use super::Node;
use crate::live::adapter::Answer;
use crate::world::SimEnv;
use crate::world::outside::{Sleep, now, sleep};

/// A node that takes longer counts as not chosen, as it would for a load balancer.
const PATIENCE: Duration = Duration::from_secs(5);
/// Beyond the adapter's `boot-time`.
const BOOT_PATIENCE: Duration = Duration::from_secs(30);
const BOOT_LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// The most messages that are asked for at once.
const MAX_READS: u64 = 8;

impl Node {
    /// Waits for a first answer to the health check, or says why none will come.
    pub async fn boot(&self) -> Result<(), String> {
        let mut left = BOOT_PATIENCE + self.caller.adapter.boot_time;
        loop {
            let began = now();
            sleep(BOOT_LOOK_INTERVAL).await;
            let Err(problem) = self.health().await else { return Ok(()) };
            self.process.exit().map_or(Ok(()), Err)?;
            // A long pause must not use the time up.
            left = left.saturating_sub((now() - began).min(PATIENCE));
            if left.is_zero() {
                return Err(format!("it does not answer the health check: {problem}"));
            }
        }
    }

    /// Watches until the process ends.
    pub fn watch(self: &Arc<Self>, env: SimEnv, interval: Duration) {
        env.spawn_local(Arc::clone(self).sample_health(env, interval));
        env.spawn_local(Arc::clone(self).follow_log(env, interval));
        env.spawn_local(Arc::clone(self).recheck_log(env, interval));
    }

    /// Whether it is chosen.
    async fn health(&self) -> Result<bool, String> {
        let call = &self.caller.adapter.health;
        let answer = match self.caller.ask(call, "", Bytes::new(), PATIENCE).await {
            Answer::Yes(answer) => answer,
            Answer::No => return Ok(false),
            Answer::Unsent => return Err("nothing listens on its port".to_owned()),
            Answer::Unclear(what) => return Err(what),
        };
        if let Ok(status) = serde_json::from_slice::<Status>(&answer) {
            *self.status.lock().unwrap_or_else(PoisonError::into_inner) = status;
        }
        match call.pick(&answer).as_deref() {
            _ if !call.has_field() => Ok(true),
            Some(b"true") => Ok(true),
            Some(b"false") => Ok(false),
            _ => Err("the answer's `field` is neither true nor false".to_owned()),
        }
    }

    async fn sample_health(self: Arc<Self>, env: SimEnv, interval: Duration) {
        loop {
            let asked = now();
            let chosen = self.health().await == Ok(true);
            // An answer from before a long pause says nothing about the present.
            env.sampled(asked, chosen && now() - asked < PATIENCE);
            if let Some(exit) = self.process.exit() {
                return env.died(exit);
            }
            Sleep::until(asked + interval).await;
        }
    }

    /// Asks for twice as many as it last found, so that it keeps up with a heavy load.
    async fn follow_log(self: Arc<Self>, env: SimEnv, interval: Duration) {
        let mut wanted = 1;
        loop {
            let (from, asked, mut found) = (env.known_count().0, now(), 0);
            for (index, json) in self.read_all(from..from + wanted).await {
                if json.is_none() {
                    env.read_through(asked);
                    break;
                }
                env.read_back(index, json);
                found += 1;
            }
            if found < wanted {
                sleep(interval).await;
            }
            wanted = (2 * found).clamp(1, MAX_READS);
        }
    }

    /// Reads again all that is known of the log, whenever that is wanted.
    async fn recheck_log(self: Arc<Self>, env: SimEnv, interval: Duration) {
        loop {
            let (wanted, known) = (self.rechecks_wanted.load(Relaxed), env.known_count().0);
            let mut next = if wanted > 0 { 0 } else { known };
            while let Some(left @ 1..) = known.min(env.known_count().0).checked_sub(next) {
                let answers = self.read_all(next..next + left.min(MAX_READS)).await;
                if answers.is_empty() {
                    sleep(interval).await;
                }
                next += answers.len() as u64;
                answers.into_iter().for_each(|(index, json)| env.read_back(index, json));
            }
            self.rechecks_wanted.fetch_sub(wanted, Relaxed);
            sleep(interval).await;
        }
    }

    /// Up to the first that has no clear answer.
    async fn read_all(&self, indexes: Range<u64>) -> Vec<(Index, Option<Bytes>)> {
        let reads = indexes.map(Index).map(|index| async move { Some((index, self.read(index).await?)) });
        join_all(reads).await.into_iter().map_while(|answer| answer).collect()
    }

    /// `Some(None)` if the node says that it has no such message.
    async fn read(&self, index: Index) -> Option<Option<Bytes>> {
        let call = &self.caller.adapter.read;
        match self.caller.ask(call, &index.to_string(), Bytes::new(), PATIENCE).await {
            Answer::Yes(answer) => call.pick(&answer).map(|message| (message != "null").then(|| unhexed(message))),
            Answer::No => Some(None),
            Answer::Unsent | Answer::Unclear(_) => None,
        }
    }
}

fn unhexed(message: Bytes) -> Bytes {
    const_hex::decode(message.trim_ascii()).map_or(message, Bytes::from)
}
