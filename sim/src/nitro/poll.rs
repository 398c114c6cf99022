//! The poll loop: who should lead, and what this node does about it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use baton_engine::config::Config;
use baton_engine::env::Environment;
use baton_engine::host::{Duty, Host};
use baton_engine::log::Count;
use baton_engine::wire::keys::SWITCHED_REDIS;

use super::key::Key;
use super::node::{Node, Trouble, locked};
use super::probes;

/// What one poll leaves for the next.
#[derive(Default)]
pub struct Poller {
    role: Role,
    failures: u32,
    /// The count on the server that was left, once it has been read as more than zero.
    pub count_before_switch: Count,
}

#[derive(Default, PartialEq, Eq)]
enum Role {
    /// It took the lock and has not released it, whatever has become of the lease.
    Leading,
    Following(Arc<str>),
    #[default]
    Undecided,
}

impl Poller {
    /// How long to wait after a step that did or did not work.
    pub fn pause_after(&mut self, worked: bool, config: &Config) -> Duration {
        self.failures = if worked { 0 } else { self.failures.saturating_add(1) };
        let backoff = config.retry_interval.saturating_mul(self.failures);
        if worked { config.update_interval } else { backoff.min(config.update_interval) }
    }
}

impl<E: Environment, H: Host> Node<E, H> {
    pub async fn poll_until_stopped(&self) {
        while !self.is_stopped() {
            let pause = self.poll().await;
            self.env.sleep(pause).await;
        }
    }

    /// Polls once, and says when to do so again.
    pub async fn poll(&self) -> Duration {
        let mut poller = self.poller.lock().await;
        let trouble = self.try_poll(&mut poller).await.err();
        let pause = poller.pause_after(trouble.is_none(), &self.config);
        locked(&self.seen).trouble = trouble;
        pause
    }

    async fn try_poll(&self, poller: &mut Poller) -> Result<(), Trouble> {
        self.switch_if_told().await?;
        let recommended = self.recommend().await?;
        let is_me = recommended.as_deref() == Some(self.url());
        let other = recommended.filter(|_| !is_me).map_or(Role::Undecided, Role::Following);
        if poller.role == Role::Leading {
            if other == Role::Undecided {
                return self.keep_leading().await;
            }
            self.forward_to(&other);
            self.release_lock().await?;
            poller.role = other;
            return Ok(());
        }
        if !is_me && other != poller.role {
            self.forward_to(&other);
            poller.role = other;
        }
        self.follow(poller, is_me).await
    }

    /// Until it has switched, a node with `new-redis-url` advertises there whether it is synced or not.
    async fn switch_if_told(&self) -> Result<(), Trouble> {
        let Some(new_redis) = self.new_redis.as_ref().filter(|_| !self.switched.load(SeqCst)) else { return Ok(()) };
        self.advertise(new_redis).await?;
        let told = self.first_redis.session().get(Key::Chosen, |holder| holder == SWITCHED_REDIS).await?;
        if told == Some(true) {
            self.advertise(&self.first_redis).await?;
            self.switched.store(true, SeqCst);
        }
        Ok(())
    }

    /// The first listed URL that has a liveliness key.
    pub async fn recommend(&self) -> Result<Option<Arc<str>>, Trouble> {
        let mut redis = self.redis().session();
        let list = redis.get(Key::Priorities, |list| String::from_utf8_lossy(list).into_owned()).await?;
        for url in list.ok_or(Trouble::NoPriorities)?.split(',') {
            if redis.get(Key::Liveliness(url), |_| ()).await?.is_some() {
                return Ok(Some(url.into()));
            }
        }
        Ok(None)
    }

    fn forward_to(&self, role: &Role) {
        self.set_duty(if let Role::Following(url) = role { Duty::ForwardTo(url.clone()) } else { Duty::Paused });
    }

    async fn keep_leading(&self) -> Result<(), Trouble> {
        if self.config.delete_finalized_msgs {
            // A failure to prune does not even hasten the next poll.
            self.prune().await.ok();
        }
        let margin = (self.config.lockout_duration / 5).max(self.config.update_interval * 5);
        if self.is_chosen_at(self.env.wall() + margin) {
            return Ok(());
        }
        self.hold_lock(self.host.count(), None).await
    }

    async fn follow(&self, poller: &mut Poller, recommended: bool) -> Result<(), Trouble> {
        let copied = self.copy_messages(poller).await?;
        if self.config.url().is_none() {
            return Ok(());
        }
        let synced = self.is_synced();
        if recommended && synced && copied.own >= copied.remote && self.host.executed() >= copied.own {
            return self.take_over(poller, copied.own).await;
        }
        if synced && self.wish.lock().await.avoiding <= 0 {
            self.advertise(self.redis()).await?;
        } else {
            self.withdraw().await?;
        }
        copied.trouble.map_or(Ok(()), Err)
    }

    async fn take_over(&self, poller: &mut Poller, count: Count) -> Result<(), Trouble> {
        self.set_duty(Duty::Paused);
        if let Err(trouble) = self.hold_lock(count, None).await {
            self.advertise(self.redis()).await.ok();
            poller.role = Role::Undecided;
            return Err(trouble);
        }
        if self.wish.try_lock().is_ok_and(|wish| wish.avoiding > 0) {
            self.env.probe(&probes::LOCK_WHILE_AVOIDING);
        }
        self.sequence_delayed().await.ok();
        self.host.populate_feed_backlog();
        self.set_duty(Duty::Active);
        poller.role = Role::Leading;
        Ok(())
    }
}
