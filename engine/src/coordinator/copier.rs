//! Copies committed messages outside Raft: for a node without a vote, beside Nitro, and up to a snapshot.

use std::sync::Arc;

use super::backfill::{self, compute_message_hash};
use super::input::Input;
use super::transport::EndpointLink;
use super::{Context, message_keys, probes};
use crate::cluster::{AdaptiveLimit, Checkpoint, ClusterId};
use crate::env::Environment;
use crate::host::{Host, HostError};
use crate::log::{Count, Entry, Index};
use crate::peers::Peers;
use crate::redis::RedisError;
use crate::wire::keys::MESSAGE_PREFIX;
use crate::wire::message;

const MAX_BATCH_MESSAGES: usize = 16_384;
/// Messages from Redis are stored only once the hash chain confirms all of them, so peers are asked first for a
/// longer gap.
const MAX_UNVERIFIED_BATCHES: u64 = 8;
const MAX_UNVERIFIED_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct CopyOrder {
    pub target: CopyTarget,
    /// The peers to ask, best first.
    pub urls: Vec<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CopyTarget {
    /// A checkpoint of this node's cluster. The log is known to have the checkpoint `start`.
    Cluster { id: ClusterId, start: Checkpoint, end: Checkpoint },
    /// Nitro's count. With `may_skip`, an empty log starts at the first message that Redis holds.
    Nitro { count: Count, may_skip: bool },
    /// The longest log among the founders.
    Founders(Count),
}

#[derive(Debug, thiserror::Error)]
enum CopyError {
    #[error(transparent)]
    Host(#[from] HostError),
    #[error("no source has the next message")]
    Unobtainable,
}

struct Copier<E: Environment, H, P> {
    context: Arc<Context<E, H, P>>,
    redis: EndpointLink<E>,
    /// How far the stored log has been hashed, for which cluster.
    chain: Option<(ClusterId, Checkpoint)>,
    read_limit: AdaptiveLimit,
    fetch_limit: AdaptiveLimit,
    next_peer: usize,
    /// The count from which Redis's messages exceeded [`MAX_UNVERIFIED_BYTES`], so that they are not read repeatedly.
    oversized_from: Option<Count>,
}

pub(super) async fn run_copier<E: Environment, H: Host, P: Peers>(context: Arc<Context<E, H, P>>) {
    let mut copier = Copier {
        redis: EndpointLink::new(&context),
        chain: None,
        read_limit: AdaptiveLimit::new(context.config.msg_per_poll.min(MAX_BATCH_MESSAGES as u64) as usize),
        fetch_limit: AdaptiveLimit::new(MAX_BATCH_MESSAGES),
        next_peer: 0,
        oversized_from: None,
        context: context.clone(),
    };
    let (shared, mut stalled_at) = (&context.shared, None);
    loop {
        let result = match shared.copy_order.read_value() {
            Some(order) => copier.copy_batch(&order).await,
            None => Ok(true),
        };
        let next_index = matches!(result, Err(CopyError::Unobtainable)).then(|| context.host.count().next_index());
        if std::mem::replace(&mut stalled_at, next_index) != next_index {
            shared.send_input(Input::CopyStalled(next_index));
        }
        match result {
            Ok(true) => shared.copy_order.wait_for_change().await,
            Ok(false) => {}
            Err(CopyError::Host(HostError::Conflict(index))) => return shared.send_input(Input::Diverged(index)),
            Err(error) => {
                tracing::debug!("cannot copy messages: {error}");
                context.env.sleep(context.timing.poll_interval).await;
            }
        }
    }
}

impl<E: Environment, H: Host, P: Peers> Copier<E, H, P> {
    /// Returns whether the log has reached the target.
    async fn copy_batch(&mut self, order: &CopyOrder) -> Result<bool, CopyError> {
        self.redis.follow_endpoint(&self.context);
        let count = self.context.host.count();
        let (cluster, target_count) = match order.target {
            CopyTarget::Cluster { id, start, end } => {
                let chain = self.hash_stored_messages(id, start, end).await?;
                if chain.count == end.count {
                    return self.verify_checkpoint(chain, end);
                }
                if chain.count == count {
                    return self.copy_cluster_messages(id, &order.urls, chain, end).await.map(|()| false);
                }
                (Some(id), end.count)
            }
            CopyTarget::Nitro { count: target_count, may_skip } if count < target_count => {
                if self.copy_nitro_messages(target_count, may_skip).await? {
                    self.context.shared.send_input(Input::Wake);
                    return Ok(false);
                }
                (None, target_count)
            }
            CopyTarget::Nitro { count, .. } | CopyTarget::Founders(count) => (None, count),
        };
        if self.context.host.count() >= target_count {
            return Ok(cluster.is_none());
        }
        self.copy_from_peers(cluster, &order.urls, target_count).await?;
        self.context.shared.send_input(Input::Wake);
        Ok(false)
    }

    /// Extends the log from `chain` towards `end`, from Redis or from the peers at `urls`.
    async fn copy_cluster_messages(
        &mut self,
        cluster: ClusterId,
        urls: &[Arc<str>],
        chain: Checkpoint,
        end: Checkpoint,
    ) -> Result<(), CopyError> {
        let is_short = end.count.beyond(chain.count) <= self.read_limit.current as u64 * MAX_UNVERIFIED_BATCHES;
        if (is_short && self.copy_verified_messages(chain, end).await?) || self.context.host.count() >= end.count {
            return Ok(());
        }
        match self.copy_from_peers(Some(cluster), urls, end.count).await {
            Err(CopyError::Unobtainable) if !is_short && self.copy_verified_messages(chain, end).await? => {}
            result => result?,
        }
        self.context.shared.send_input(Input::Wake);
        Ok(())
    }

    fn verify_checkpoint(&self, chain: Checkpoint, expected: Checkpoint) -> Result<bool, CopyError> {
        if chain != expected {
            return Err(HostError::Conflict(expected.count.last_index().unwrap_or_default()).into());
        }
        self.context.shared.send_input(Input::Verified(chain));
        Ok(true)
    }

    /// Extends the chain over the stored messages before `end`. The feed may have supplied some of them.
    async fn hash_stored_messages(
        &mut self,
        cluster: ClusterId,
        start: Checkpoint,
        end: Checkpoint,
    ) -> Result<Checkpoint, CopyError> {
        let is_usable =
            |(id, chain): &(_, Checkpoint)| *id == cluster && (start.count..=end.count).contains(&chain.count);
        let mut chain = self.chain.filter(is_usable).map_or(start, |(_, chain)| chain);
        let host = &self.context.host;
        while let limit @ 1.. = host.count().min(end.count).beyond(chain.count).min(MAX_BATCH_MESSAGES as u64) {
            let entries = host.read(chain.count.next_index(), limit as usize).await?;
            if entries.is_empty() {
                return Err(CopyError::Unobtainable);
            }
            chain = entries.iter().fold(chain, Checkpoint::add_entry);
            self.chain = Some((cluster, chain));
        }
        Ok(chain)
    }

    /// Returns false, and stores nothing, unless Redis has exactly the messages from `chain` to `end`.
    async fn copy_verified_messages(&mut self, mut chain: Checkpoint, end: Checkpoint) -> Result<bool, CopyError> {
        if self.oversized_from == Some(chain.count) {
            return Ok(false);
        }
        let (from, mut entries, mut byte_count) = (chain.count.next_index(), Vec::new(), 0);
        while chain.count < end.count && byte_count < MAX_UNVERIFIED_BYTES {
            let Ok(batch) = self.read_messages(chain.count.next_index(), end.count).await else { return Ok(false) };
            let previous_count = chain.count;
            for entry in batch.into_iter().map_while(|entry| entry) {
                (chain, byte_count) = (chain.add_entry(&entry), byte_count + entry.json.len());
                entries.push(entry);
            }
            if chain.count == previous_count {
                break;
            }
        }
        if chain != end {
            self.oversized_from = (byte_count >= MAX_UNVERIFIED_BYTES).then(|| from.preceding());
            self.context.env.probe(&probes::MESSAGE_REJECTED);
            return Ok(false);
        }
        self.context.host.append(from, entries).await?;
        Ok(true)
    }

    /// Returns whether the log grew.
    async fn copy_nitro_messages(&mut self, target_count: Count, may_skip: bool) -> Result<bool, CopyError> {
        let (context, from) = (self.context.clone(), self.context.host.count().next_index());
        let Ok(batch) = self.read_messages(from, target_count).await else { return Ok(false) };
        if batch.is_empty() {
            let is_skippable = may_skip && context.host.get_first_index() == from;
            let first_index = if is_skippable { self.find_first_message(from, target_count).await.ok() } else { None };
            let Some(first_index) = first_index.flatten() else { return Ok(false) };
            context.host.set_first_index(first_index).await?;
            return Ok(true);
        }
        let quorum_size = context.config.redis_quorum_size;
        if quorum_size > 1 && !context.env.replicated(self.redis.link.get_url(), quorum_size).await {
            let error = format!("fewer than redis-quorum-size ({quorum_size}) Redis servers hold message {from}");
            context.shared.send_input(Input::RedisError(error));
            return Ok(false);
        }
        let (mut entries, mut previous) = (Vec::new(), self.read_last_message().await?);
        for entry in batch {
            let delayed_read = || previous.as_ref().and_then(|entry| message::delayed_read(&entry.json));
            previous = entry.or_else(|| {
                context.env.probe(&probes::PLACEHOLDER_STORED);
                Some(message::placeholder(delayed_read().unwrap_or_default()))
            });
            entries.extend(previous.clone());
        }
        context.host.append(from, entries).await?;
        Ok(true)
    }

    /// Pruning and expiry both remove the oldest messages, so a binary search finds the first that remains.
    async fn find_first_message(&mut self, missing: Index, count: Count) -> Result<Option<Index>, RedisError> {
        let (mut missing, mut present) = (missing.0, count.0);
        while present - missing > 1 {
            let middle = missing.midpoint(present);
            self.redis.link.pipeline.begin(2).word(b"GET").numbered(MESSAGE_PREFIX, middle);
            match self.redis.link.send_pipeline(|replies| Ok(replies.value()?.is_some())).await? {
                true => present = middle,
                false => missing = middle,
            }
        }
        Ok(Some(Index(present)).filter(|&index| count.contains(index)))
    }

    async fn read_messages(&mut self, from: Index, end: Count) -> Result<Vec<Option<Entry>>, RedisError> {
        let (limit, signer) = (end.beyond(from.preceding()).min(self.read_limit.current as u64), &self.context.signer);
        message_keys::queue_command(&mut self.redis.link.pipeline, b"MGET", from.0..from.0 + limit);
        let result = self.redis.link.send_pipeline(|replies| message_keys::parse_messages(replies, signer, from)).await;
        self.read_limit.record_result(limit as usize, result.is_ok());
        result
    }

    async fn read_last_message(&mut self) -> Result<Option<Entry>, HostError> {
        let Some(index) = self.context.host.count().last_index() else { return Ok(None) };
        Ok(self.context.host.read(index, 1).await?.pop())
    }

    async fn copy_from_peers(
        &mut self,
        cluster: Option<ClusterId>,
        urls: &[Arc<str>],
        end: Count,
    ) -> Result<(), CopyError> {
        let context = self.context.clone();
        let (host, from) = (&context.host, context.host.count().next_index());
        let previous = host.read(Index(from.0.saturating_sub(1)), usize::from(from.0 > 0)).await?.pop();
        let limit = end.beyond(from.preceding()).min(self.fetch_limit.current as u64) as usize;
        let started_at = context.env.now();
        let batch = backfill::fetch_batch(&context, cluster, (urls, &mut self.next_peer), (from, limit)).await;
        // Only a timeout suggests that the batch was too large for the link.
        if batch.is_some() || context.env.now() - started_at >= backfill::FETCH_TIMEOUT {
            self.fetch_limit.record_result(limit, batch.is_some());
        }
        let batch = batch.ok_or(CopyError::Unobtainable)?;
        match (previous.as_ref().map(compute_message_hash), batch.previous_hash) {
            (None, _) if batch.first_index > from => host.set_first_index(batch.first_index).await?,
            _ if batch.first_index > from => return Err(CopyError::Unobtainable),
            // Before a cluster exists, neither log is authoritative.
            (Some(own), Some(other)) if own != other && cluster.is_none() => return Err(CopyError::Unobtainable),
            (Some(own), Some(other)) if own != other => return Err(HostError::Conflict(Index(from.0 - 1)).into()),
            _ => {}
        }
        context.env.probe(&probes::BACKFILLED);
        Ok(host.append(batch.first_index, batch.entries).await?)
    }
}
