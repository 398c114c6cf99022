//! Copying messages from Redis, a key at a time.

use std::sync::atomic::Ordering::SeqCst;

use baton_engine::env::Environment;
use baton_engine::host::Host;
use baton_engine::log::{Count, Entry, Index};
use baton_engine::wire::{keys, message};
use bytes::Bytes;

use super::client::Client;
use super::key::Key;
use super::node::{Node, Trouble, locked};
use super::poll::Poller;
use super::{Version, probes};

/// Where a poll's reading left the node.
pub struct Copied {
    pub own: Count,
    pub remote: Count,
    /// Why reading stopped early. The rest of the poll goes ahead.
    pub trouble: Option<Trouble>,
}

impl<E: Environment, H: Host> Node<E, H> {
    pub async fn copy_messages(&self, poller: &mut Poller) -> Result<Copied, Trouble> {
        let mut own = self.host.count();
        if self.switched.load(SeqCst) && poller.count_before_switch == Count(0) {
            poller.count_before_switch = self.read_count(&mut self.previous_redis().session()).await?;
        }
        let finalized = self.read_signed(&mut self.redis().session(), Key::FinalizedCount).await;
        let finalized = finalized.ok().flatten().unwrap_or_default();
        let remote = self.read_count(&mut self.redis().session()).await?;
        {
            let mut seen = locked(&self.seen);
            (seen.count, seen.finalized) = (Some(remote), finalized);
        }
        if own < finalized {
            self.env.probe(&probes::BEHIND_FINALIZED);
            return Ok(Copied { own, remote, trouble: None });
        }

        let mut until = remote.min(Count(own.0.saturating_add(self.config.msg_per_poll)));
        let mut source = self.redis();
        if poller.count_before_switch > own {
            (until, source) = (until.min(poller.count_before_switch), self.previous_redis());
        }
        let mut entries = Vec::new();
        let trouble = self.read_messages(source, own, until, &mut entries).await.err();
        let misled = self.version == Version::Of2024 && poller.count_before_switch > own;
        if misled && matches!(trouble, Some(Trouble::MissingMessage)) {
            self.env.probe(&probes::WRONG_SERVER);
        }
        if !entries.is_empty() {
            let (_adding, read) = (self.tail.lock().await, entries.len() as u64);
            if self.host.append(own.next_index(), entries).await.is_ok() {
                own = own + read;
            }
        }
        Ok(Copied { own, remote, trouble })
    }

    /// The server that was left at a switch, which in 2024 is by mistake the new one.
    fn previous_redis(&self) -> &Client<E> {
        match self.version {
            Version::Of2024 => self.redis(),
            Version::Of2026 => &self.first_redis,
        }
    }

    async fn read_messages(
        &self,
        source: &Client<E>,
        from: Count,
        until: Count,
        entries: &mut Vec<Entry>,
    ) -> Result<(), Trouble> {
        for index in (from.0..until.0).map(Index) {
            let mut entry = Entry { json: self.read_json(source, index).await?, metadata: None };
            if !message::is_valid(&entry.json) {
                // A placeholder needs the stored message before it, so it can only start a batch.
                if entry.json != keys::INVALID || !entries.is_empty() {
                    return Err(Trouble::BadMessage);
                }
                entry = message::placeholder(self.delayed_read_within(from).await?);
            }
            let metadata = match self.version {
                Version::Of2024 => Ok(None),
                Version::Of2026 => self.redis().session().get(Key::Metadata(index), Bytes::copy_from_slice).await,
            };
            entries.push(Entry { metadata: metadata.as_ref().ok().cloned().flatten(), ..entry });
            metadata?;
        }
        Ok(())
    }

    async fn read_json(&self, source: &Client<E>, index: Index) -> Result<Bytes, Trouble> {
        let mut redis = source.session();
        let Some(value) = redis.get(Key::Message(index), Bytes::copy_from_slice).await? else {
            self.env.probe(&probes::MESSAGE_MISSING);
            return Err(Trouble::MissingMessage);
        };
        let signature = redis.get(Key::Signature(index), <[u8]>::to_vec).await?;
        let Some(json) = self.signer.open_message(index, &value, signature.as_deref()) else {
            let invalidated = value == keys::INVALID;
            self.env.probe(if invalidated { &probes::INVALIDATION_REFUSED } else { &probes::MESSAGE_REFUSED });
            return Err(Trouble::BadMessage);
        };
        if signature.is_some_and(|signature| signature.is_empty()) && self.signs {
            self.env.probe(&probes::UNSIGNED_ACCEPTED);
        }
        Ok(value.slice_ref(json))
    }
}
