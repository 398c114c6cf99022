//! Wanting, taking, renewing and releasing the lock. A message is written by the transaction that renews it.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use baton_engine::config::Config;
use baton_engine::env::Environment;
use baton_engine::host::Host;
use baton_engine::log::{Count, Entry, Index};
use baton_engine::redis::{Pipeline, RedisError};
use baton_engine::signing::Signature;
use baton_engine::time::Wall;
use baton_engine::wire::keys::WANTS_LOCK;

use super::client::{Client, Session};
use super::key::{Key, on_keys};
use super::node::{Node, Trouble};
use super::{Version, probes};

/// Whether the node wants the lock, and what it has told Redis.
#[derive(Default)]
pub struct Wish {
    /// Calls of avoid, less calls of seek.
    pub avoiding: i64,
    advertised: bool,
}

/// The relative expiry that a new key has until the absolute one that follows it.
pub fn first_lifetime(config: &Config) -> Duration {
    config.lockout_duration.max(Duration::from_secs(2))
}

/// One attempt to take or renew the lock.
struct Attempt<'a> {
    /// The node's own count, which Redis's must not exceed.
    count: Count,
    signed_count: Vec<u8>,
    message: Option<(&'a Entry, Signature)>,
    expiry: Wall,
    advertise: bool,
    releases_before: u64,
}

impl<E: Environment, H: Host> Node<E, H> {
    /// Takes or renews the lock on top of `count` messages, adding `message` if there is one.
    pub async fn hold_lock(&self, count: Count, message: Option<&Entry>) -> Result<(), Trouble> {
        let releases_before = self.releases.load(SeqCst);
        let message = message.map(|entry| (entry, self.signer.sign_message(count.next_index(), &entry.json)));
        let signed_count = self.signer.sign_count(count + u64::from(message.is_some()));
        let mut wish = self.wish.lock().await;
        let expiry = self.env.wall() + self.config.lockout_duration;
        let attempt = Attempt { count, signed_count, message, expiry, advertise: wish.avoiding <= 0, releases_before };

        let mut redis = self.redis().watch(&[Key::Chosen, Key::Count]).await?;
        let result = self.check_and_commit(&mut redis, &attempt).await;
        redis.unwatch().await;
        result?;

        wish.advertised |= attempt.advertise;
        if self.releases.load(SeqCst) != releases_before {
            self.env.probe(&probes::LEASE_AFTER_RELEASE);
        }
        self.set_lease(Some(expiry - self.config.lockout_spare));
        Ok(())
    }

    async fn check_and_commit(&self, redis: &mut Session<'_, E>, attempt: &Attempt<'_>) -> Result<(), Trouble> {
        let mine = self.lock_is_mine(redis).await?;
        if mine == Some(false) {
            return Err(Trouble::Contended);
        }
        let remote = self.read_count(redis).await?;
        if remote > attempt.count {
            if remote > self.host.count() && remote.0 == self.unconfirmed.load(SeqCst) {
                self.env.probe(&probes::BLOCKED_BY_OWN_COMMIT);
            }
            // Nitro puts this down to its own writer, which has then renewed the lock already.
            if attempt.message.is_none() && self.is_chosen() {
                if self.host.count() == attempt.count {
                    self.env.probe(&probes::LEASE_WITHOUT_LOCK);
                }
                return Ok(());
            }
            return Err(Trouble::Behind);
        }
        let create = mine.is_none();
        if !redis.transact(|request| self.spell(request, attempt, create)).await.map_err(Trouble::Unconfirmed)? {
            return Err(Trouble::Contended);
        }
        if create && self.releases.load(SeqCst) != attempt.releases_before {
            self.env.probe(&probes::LOCK_AFTER_RELEASE);
        }
        Ok(())
    }

    fn spell(&self, request: &mut Pipeline, attempt: &Attempt<'_>, create_lock: bool) {
        if create_lock {
            Key::Chosen.set(request, &[self.url().as_bytes()], first_lifetime(&self.config));
        }
        Key::Count.set(request, &[&attempt.signed_count], self.config.seq_num_duration);
        if let Some((entry, signature)) = &attempt.message {
            self.spell_message(request, attempt.count.next_index(), entry, signature);
        }
        Key::Chosen.expire_at(request, attempt.expiry);
        if attempt.advertise {
            self.spell_liveliness(request, attempt.expiry);
        }
    }

    fn spell_message(&self, request: &mut Pipeline, index: Index, entry: &Entry, signature: &[u8]) {
        let lifetime = self.config.seq_num_duration;
        if self.signer.is_symmetric() {
            Key::Message(index).set(request, &[signature, &entry.json], lifetime);
        } else {
            Key::Message(index).set(request, &[&entry.json], lifetime);
            Key::Signature(index).set(request, &[signature], lifetime);
        }
        if let (Some(metadata), Version::Of2026) = (&entry.metadata, self.version) {
            Key::Metadata(index).set(request, &[metadata], self.config.block_metadata_duration);
        }
    }

    fn spell_liveliness(&self, request: &mut Pipeline, expiry: Wall) {
        let key = Key::Liveliness(self.url());
        key.set(request, &[WANTS_LOCK], first_lifetime(&self.config));
        key.expire_at(request, expiry);
    }

    /// `None` if nobody holds the lock.
    pub async fn lock_is_mine(&self, redis: &mut Session<'_, E>) -> Result<Option<bool>, RedisError> {
        redis.get(Key::Chosen, |holder| holder == self.url().as_bytes()).await
    }

    /// Gives up the lease, then the lock. It does not wait for a write that is under way.
    pub async fn release_lock(&self) -> Result<(), Trouble> {
        self.set_lease(None);
        self.releases.fetch_add(1, SeqCst);
        let Err(trouble) = self.delete_own_lock().await else { return Ok(()) };
        match self.lock_is_mine(&mut self.redis().session()).await {
            Ok(None | Some(false)) => Ok(()),
            Err(_) if self.version == Version::Of2024 => {
                self.env.probe(&probes::RELEASE_ASSUMED);
                Ok(())
            }
            Ok(Some(true)) | Err(_) => Err(trouble),
        }
    }

    async fn delete_own_lock(&self) -> Result<(), Trouble> {
        let mut redis = self.redis().watch(&[Key::Chosen]).await?;
        let released = match self.lock_is_mine(&mut redis).await {
            Ok(Some(true)) => redis.transact(|request| on_keys(request, b"del", &[Key::Chosen])).await,
            other => other.map(|_| true),
        };
        redis.unwatch().await;
        if released? { Ok(()) } else { Err(Trouble::Contended) }
    }

    /// Writes the liveliness key on this server, unless the node is avoiding the lock.
    pub async fn advertise(&self, redis: &Client<E>) -> Result<(), Trouble> {
        self.advertise_with(&mut *self.wish.lock().await, redis).await
    }

    pub async fn advertise_with(&self, wish: &mut Wish, redis: &Client<E>) -> Result<(), Trouble> {
        if wish.avoiding <= 0 {
            let expiry = self.env.wall() + self.config.lockout_duration;
            redis.session().transact(|request| self.spell_liveliness(request, expiry)).await?;
            wish.advertised = true;
        }
        Ok(())
    }

    /// Deletes the liveliness key, if this process knows that it wrote one.
    pub async fn withdraw(&self) -> Result<(), Trouble> {
        let mut wish = self.wish.lock().await;
        if wish.advertised {
            let (key, mut redis) = (Key::Liveliness(self.url()), self.redis().session());
            if let Err(error) = redis.delete(&[key]).await
                && !matches!(redis.get(key, |_| ()).await, Ok(None))
            {
                return Err(error.into());
            }
            wish.advertised = false;
        }
        Ok(())
    }
}
