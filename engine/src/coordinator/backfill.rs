//! Committed messages from a peer's disk, in signed batches.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::{Deserialize, Serialize};

use super::Context;
use crate::cluster::{Checkpoint, ClusterId, SignedValue, encode_signed};
use crate::env::{Environment, before};
use crate::host::Host;
use crate::log::{Entry, Index};
use crate::peers::Peers;

const MAX_MESSAGES: u64 = 16_384;
/// The last message of a batch may exceed it.
const MAX_BYTES: usize = 4 << 20;
/// How long a peer has to itself before the next is asked too.
const HEDGE_DELAY: Duration = Duration::from_millis(500);
pub(super) const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const PURPOSE: &[u8] = b"baton.backfill";

#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    cluster: Option<ClusterId>,
    /// It is past the requested index if the peer's log starts later.
    pub first_index: Index,
    /// The hash of the message before `first_index`, so that a log which has forked is not extended.
    pub previous_hash: Option<u64>,
    pub entries: Vec<Entry>,
}

pub(super) fn compute_message_hash(entry: &Entry) -> u64 {
    Checkpoint::default().add_entry(entry).hash
}

pub(super) async fn serve_batch<E, H: Host, P>(context: &Context<E, H, P>, from: Index, limit: u32) -> Option<Bytes> {
    let (cluster, verified_count) = {
        let status = &context.shared.lock_state().status;
        (status.cluster, status.verified_count)
    };
    let (host, first_index) = (&context.host, from.max(context.host.get_first_index()));
    let limit = verified_count.beyond(first_index.preceding()).min(limit.into()).min(MAX_MESSAGES);
    if limit == 0 {
        return None;
    }
    let previous = match first_index.preceding().last_index() {
        Some(index) => host.read(index, 1).await.ok()?.pop(),
        None => None,
    };
    let (mut entries, mut byte_count) = (host.read(first_index, limit as usize).await.ok()?, 0);
    entries.retain(|entry| {
        byte_count += entry.json.len();
        byte_count - entry.json.len() < MAX_BYTES
    });
    let batch = Batch { cluster, first_index, previous_hash: previous.as_ref().map(compute_message_hash), entries };
    Some(encode_signed(Some(&context.signer), PURPOSE, &batch).into())
}

/// Asks the nodes at `urls` in turn, from the one at `next_peer`, and leaves that at the one to start with next time.
pub(super) async fn fetch_batch<E: Environment, H, P: Peers>(
    context: &Context<E, H, P>,
    cluster: Option<ClusterId>,
    (urls, next_peer): (&[Arc<str>], &mut usize),
    (from, limit): (Index, usize),
) -> Option<Batch> {
    let deadline = context.env.now() + FETCH_TIMEOUT;
    let mut remaining = *next_peer..*next_peer + urls.len();
    let mut calls = FuturesUnordered::new();
    while context.env.now() < deadline {
        if let Some(peer) = remaining.next().map(|peer| peer % urls.len()) {
            calls.push(async move { (peer, context.peers.fetch(&urls[peer], from, limit as u32).await) });
            *next_peer = peer + 1;
        }
        let next_call_at = if remaining.is_empty() { deadline } else { context.env.now() + HEDGE_DELAY };
        let Some(response) = before(&context.env, next_call_at, calls.next()).await else { continue };
        let (peer, response) = response?;
        let Ok(Some(bytes)) = response else { continue };
        let batch: Option<Batch> =
            SignedValue::parse(&bytes).and_then(|it| it.decode_verified(&context.signer, PURPOSE));
        if let Some(batch) =
            batch.filter(|it| it.cluster == cluster && it.first_index >= from && !it.entries.is_empty())
        {
            *next_peer = peer;
            return Some(batch);
        }
    }
    None
}
