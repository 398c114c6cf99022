//! Runs the witness of a cluster with two members: [`apply_witness_request`] on keys in Redis, under `WATCH`.

use std::ops::Range;
use std::sync::Arc;

use baton_consensus::{
    LogIndex, NodeId, ServerId, WitnessInput, WitnessRequest, WitnessRequestBody, WitnessResponse, WitnessResponseBody,
    WitnessState, apply_witness_request,
};
use futures::StreamExt;
use futures::channel::mpsc::UnboundedReceiver;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::input::Input;
use super::state_machine::{Command, RaftEntry};
use super::transport::EndpointLink;
use super::{Context, probes};
use crate::cluster::{AdaptiveLimit, ClusterId, SignedValue, encode_signed, keys, read_transaction};
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;
use crate::redis::{RedisError, Replies};

const STATE_PURPOSE: &[u8] = b"baton.witness";
const ENTRY_PURPOSE: &[u8] = b"baton.witness.entry";
const MAX_READ_ENTRIES: usize = 256;
const MAX_DELETED_ENTRIES: u64 = 4096;
/// A transaction aborts when the other member has written since the last read.
const MAX_ATTEMPTS: usize = 3;

pub(super) type WitnessCall = (ClusterId, WitnessRequest<Command>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct StoredWitness {
    cluster: ClusterId,
    state: WitnessState,
    /// The indexes of keys that are no longer retained and may still exist.
    garbage: Range<u64>,
}

/// What was read under the current `WATCH`.
struct WatchedState {
    stored: Option<StoredWitness>,
    /// Hashes of INFO's `run_id` and `master_replid2`. A restart changes the first, and a promotion the second.
    /// `master_replid` would also change when a first replica attaches, which loses nothing.
    server: [u64; 2],
}

struct WitnessClient<E: Environment, H, P> {
    context: Arc<Context<E, H, P>>,
    redis: EndpointLink<E>,
    /// Reads entries while `redis` is in a transaction, whose `EXEC` confirms that they are still retained.
    reader: EndpointLink<E>,
    watched: Option<WatchedState>,
    read_limit: AdaptiveLimit,
}

pub(super) async fn run_witness<E: Environment, H: Host, P: Peers>(
    context: Arc<Context<E, H, P>>,
    mut calls: UnboundedReceiver<WitnessCall>,
) {
    let (redis, read_limit) = (EndpointLink::new(&context), AdaptiveLimit::new(MAX_READ_ENTRIES));
    let mut client = WitnessClient {
        context: context.clone(),
        redis,
        reader: EndpointLink::new(&context),
        watched: None,
        read_limit,
    };
    while let Some((cluster, first)) = calls.next().await {
        let queued = std::iter::from_fn(|| calls.try_recv().ok()).filter(|(other, _)| *other == cluster);
        let requests: Vec<_> = std::iter::once(first).chain(queued.map(|(_, request)| request)).collect();
        for _ in 0..MAX_ATTEMPTS {
            match client.run_transaction(cluster, &requests).await {
                Ok(None) => continue,
                Ok(Some(responses)) => {
                    responses.into_iter().for_each(|it| context.shared.send_input(Input::Witness(cluster, it.into())));
                }
                Err(error) => {
                    context.shared.send_input(Input::RedisError(error.to_string()));
                    context.env.sleep(context.timing.compute_backoff(1)).await;
                }
            }
            break;
        }
    }
}

impl<E: Environment, H: Host, P: Peers> WitnessClient<E, H, P> {
    /// Returns `None` if the state had changed. A transaction without writes still proves that it had not.
    async fn run_transaction(
        &mut self,
        cluster: ClusterId,
        requests: &[WitnessRequest<Command>],
    ) -> Result<Option<Vec<WitnessResponse<Command>>>, RedisError> {
        self.redis.follow_endpoint(&self.context);
        let WatchedState { stored, server } = match self.watched.take().filter(|_| self.redis.link.is_connected()) {
            Some(watched) => watched,
            None => self.send_with_read(None).await?.1,
        };
        let original = stored.filter(|stored| stored.cluster == cluster);
        let (mut stored, mut new_entries, mut responses) = (original.clone(), Vec::new(), Vec::new());
        let is_read = |request: &WitnessRequest<_>| matches!(request.body, WitnessRequestBody::ReadLog { .. });
        // A read of the log must precede every write, and a candidate needs only its latest.
        let read = requests.iter().rfind(|request| is_read(request));
        for mut request in read.into_iter().chain(requests.iter().filter(|request| !is_read(request))).cloned() {
            let entries = self.read_entries(stored.as_ref(), &mut request).await?;
            let retained = stored.as_ref().map(|stored| get_retained_range(&stored.state)).unwrap_or_default();
            let garbage = stored.as_ref().map(|stored| stored.garbage.clone()).unwrap_or_default();
            let input = WitnessInput {
                state: stored.map(|stored| stored.state),
                // A missing entry is detected when it is read. The vote depends on the state alone.
                entry_count: retained.clone().count(),
                entries,
                server_id: ServerId(u128::from(server[0]) << 64 | u128::from(server[1])),
                fresh_id: NodeId(self.context.env.random()),
            };
            let had_state = input.state.is_some();
            let output = apply_witness_request(input, request);
            self.report_probes(had_state && output.is_replaced, &output.response.body);
            let end = if output.is_replaced { retained.end } else { get_retained_range(&output.state).start };
            let garbage = merge_ranges(garbage, retained.start..retained.end.min(end));
            stored = Some(StoredWitness { cluster, state: output.state, garbage });
            new_entries.extend(output.entries);
            responses.push(output.response);
        }
        if let Some(stored) = stored.filter(|stored| Some(stored) != original.as_ref()) {
            self.queue_writes(stored, &new_entries);
        }
        self.redis.link.pipeline.command(&[b"EXEC"]);
        let (is_applied, watched) = self.send_with_read(Some(server[0])).await?;
        let is_same_server = watched.server == server;
        self.watched = Some(watched);
        Ok((is_applied && is_same_server).then_some(responses))
    }

    fn report_probes(&self, is_replaced: bool, response: &WitnessResponseBody<Command>) {
        match response {
            _ if is_replaced => self.context.env.probe(&probes::WITNESS_REPLACED),
            WitnessResponseBody::VoteGranted => self.context.env.probe(&probes::WITNESS_VOTED),
            WitnessResponseBody::Log { entries, .. } if !entries.is_empty() => {
                self.context.env.probe(&probes::WITNESS_COPIED);
            }
            _ => {}
        }
    }

    async fn read_entries(
        &mut self,
        stored: Option<&StoredWitness>,
        request: &mut WitnessRequest<Command>,
    ) -> Result<Vec<RaftEntry>, RedisError> {
        if let WitnessRequestBody::ReadLog { max_entry_count, .. } = &mut request.body {
            *max_entry_count = self.read_limit.current;
        }
        let Some((cluster, range)) = stored.map(|stored| (stored.cluster, stored.state.get_read_range(request))) else {
            return Ok(Vec::new());
        };
        let (entry_count, signer) = (range.end.count_since(range.start), &self.context.signer);
        if entry_count == 0 {
            return Ok(Vec::new());
        }
        self.reader.follow_endpoint(&self.context);
        let pipeline = self.reader.link.pipeline.begin(1 + entry_count).word(b"MGET");
        (range.start.0..range.end.0).for_each(|index| _ = pipeline.numbered(keys::WITNESS_ENTRY_PREFIX, index));
        let parse = |replies: &mut Replies<'_>| {
            let mut entries = Vec::new();
            for _ in 0..replies.array()?.unwrap_or_default() {
                let value = replies.value()?.and_then(SignedValue::parse);
                let entry: Option<(ClusterId, _)> = value.and_then(|it| it.decode_verified(signer, ENTRY_PURPOSE));
                entries.extend(entry.filter(|(owner, _)| *owner == cluster).map(|(_, entry)| entry));
            }
            Ok(entries)
        };
        let result = self.reader.link.send_pipeline(parse).await;
        self.read_limit.record_result(entry_count, result.is_ok());
        if result.is_err() {
            // Its transaction is still open.
            self.redis = EndpointLink::new(&self.context);
        }
        result
    }

    fn queue_writes(&mut self, mut stored: StoredWitness, entries: &[RaftEntry]) {
        let (pipeline, signer) = (&mut self.redis.link.pipeline, Some(&self.context.signer));
        let Range { start, end } = stored.garbage;
        let deleted = start..end.min(get_retained_range(&stored.state).start).min(start + MAX_DELETED_ENTRIES);
        stored.garbage.start = start.max(deleted.end);
        pipeline.begin(3 + 2 * entries.len()).word(b"MSET");
        pipeline.word(keys::WITNESS).word(&encode_signed(signer, STATE_PURPOSE, &stored));
        for entry in entries {
            pipeline.numbered(keys::WITNESS_ENTRY_PREFIX, entry.position.index.0);
            pipeline.word(&encode_signed(signer, ENTRY_PURPOSE, &(stored.cluster, entry)));
        }
        if !deleted.is_empty() {
            pipeline.begin(1 + deleted.clone().count()).word(b"DEL");
            deleted.for_each(|index| _ = pipeline.numbered(keys::WITNESS_ENTRY_PREFIX, index));
        }
    }

    /// Sends the queued transaction, if any, and in the same round trip watches and reads the state and opens the next.
    /// `run_id` is known unless the connection is new.
    async fn send_with_read(&mut self, run_id: Option<u64>) -> Result<(bool, WatchedState), RedisError> {
        let (pipeline, signer) = (&mut self.redis.link.pipeline, &self.context.signer);
        let command_count = pipeline.commands();
        pipeline.command(&[b"WATCH", keys::WITNESS]).command(&[b"GET", keys::WITNESS]);
        if run_id.is_none() {
            pipeline.command(&[b"INFO", b"server"]);
        }
        pipeline.command(&[b"INFO", b"replication"]).command(&[b"MULTI"]);
        let parse = |replies: &mut Replies<'_>| {
            let is_applied = command_count > 0 && read_transaction(replies, command_count)?;
            replies.skip(1)?;
            let value = replies.value()?.and_then(SignedValue::parse);
            let stored = value.and_then(|value| value.decode_verified(signer, STATE_PURPOSE));
            let run_id = run_id.map_or_else(|| find_field(replies.value()?, "run_id:").map(xxh3_64), Ok)?;
            let info = replies.value()?;
            replies.skip(1)?;
            if find_field(info, "role:")? != b"master" {
                return Err(RedisError::Replica);
            }
            Ok((is_applied, WatchedState { stored, server: [run_id, xxh3_64(find_field(info, "master_replid2:")?)] }))
        };
        self.redis.link.send_pipeline(parse).await
    }
}

fn get_retained_range(state: &WitnessState) -> Range<u64> {
    let Range { start: LogIndex(start), end: LogIndex(end) } = state.get_retained_range();
    start..end
}

/// Returns the smallest range that contains both.
fn merge_ranges(first: Range<u64>, second: Range<u64>) -> Range<u64> {
    match (first.is_empty(), second.is_empty()) {
        (_, true) => first,
        (true, false) => second,
        (false, false) => first.start.min(second.start)..first.end.max(second.end),
    }
}

fn find_field<'a>(info: Option<&'a [u8]>, name: &'static str) -> Result<&'a [u8], RedisError> {
    let mut lines = info.unwrap_or_default().split(|&byte| byte == b'\n');
    let value = lines.find_map(|line| line.strip_prefix(name.as_bytes()));
    value.map(<[u8]>::trim_ascii_end).ok_or(RedisError::Anonymous(name))
}
