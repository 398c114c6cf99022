//! Projects the leader's committed log onto Nitro's keys, in transactions that the record's term fences.

use std::sync::Arc;

use baton_consensus::{NodeId, Term};

use super::prune::Pruner;
use super::queue_list;
use crate::cluster::{
    AdaptiveLimit, Checkpoint, ClusterIdentity, Link, ListHistory, ListStatus, Member, ProjectionRecord, Reading, keys,
    parse_unverified_count,
};
use crate::coordinator::{Context, message_keys, probes};
use crate::env::Environment;
use crate::host::Host;
use crate::log::Count;
use crate::redis::{Pipeline, RedisError};
use crate::time::Monotonic;
use crate::wire::keys::{CHOSEN, FINALIZED_COUNT, MESSAGE_COUNT};

const MAX_BATCH_MESSAGES: usize = 4096;
/// After Redis has lost the record, at most this many messages are rewritten or pruned again.
const MAX_REPAIRED_MESSAGES: u64 = 65_536;
/// This many final messages are rewritten too, for followers that lag.
const REWRITTEN_FINAL_MESSAGES: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::coordinator) struct ProjectionOrder {
    pub identity: ClusterIdentity,
    pub term: Term,
    pub leader: NodeId,
    pub voters: Arc<[Member]>,
    /// The end of the stored log.
    pub checkpoint: Checkpoint,
    pub list_history: ListHistory,
    /// How many messages are final by the list in `list_history`.
    pub finalized_count: Count,
}

pub(super) struct Projector {
    pruner: Pruner,
    batch_limit: AdaptiveLimit,
    /// The term and time of the last transaction that was applied.
    last_write: Option<(Term, Monotonic)>,
    /// The same for the transaction in flight, with its number of messages.
    attempt: Option<((Term, Monotonic), usize)>,
    /// How far messages are known to be deleted, and written.
    deleted: (Count, Count),
}

impl Default for Projector {
    fn default() -> Self {
        let batch_limit = AdaptiveLimit::new(MAX_BATCH_MESSAGES);
        Self { pruner: Pruner::default(), batch_limit, last_write: None, attempt: None, deleted: Default::default() }
    }
}

fn find_own_record<'a>(order: &ProjectionOrder, reading: &'a Reading) -> Option<&'a ProjectionRecord> {
    reading.record.get_projection().filter(|record| record.identity.id == order.identity.id)
}

fn is_list_outdated(order: &ProjectionOrder, reading: &Reading) -> bool {
    let marker = reading.list_marker.as_deref();
    order.list_history.classify_list(order.identity.id, &reading.list, marker) == ListStatus::Outdated
}

impl Projector {
    pub fn has_written(&self, order: &ProjectionOrder) -> bool {
        self.last_write.is_some_and(|(term, _)| term == order.term)
    }

    /// `order` is older than `reading`, so its finality holds under a list that the reading still shows.
    pub fn record_reading<E: Environment, H, P>(
        &mut self,
        context: &Context<E, H, P>,
        order: Option<&ProjectionOrder>,
        reading: &Reading,
    ) {
        match order.filter(|order| context.config.delete_finalized_msgs && reading.list == order.list_history.list) {
            Some(order) => self.pruner.record_finalized(order.finalized_count, context.env.now()),
            None => self.pruner = Pruner::default(),
        }
    }

    pub fn has_work<E: Environment, H, P>(
        &self,
        context: &Context<E, H, P>,
        order: &ProjectionOrder,
        reading: &Reading,
    ) -> bool {
        let Some(record) = find_own_record(order, reading) else { return true };
        if record.term > order.term {
            context.env.probe(&probes::PROJECTION_FENCED);
            return false;
        }
        (record.term, record.written_count) != (order.term, order.checkpoint.count)
            || reading.lock.get_holder().map(|url| &**url) != context.config.url()
            || self.last_write.is_none_or(|(_, at)| context.env.now() - at >= context.timing.refresh_interval)
            || !self.pruner.select_batch(record.pruned_count, record.written_count).is_empty()
            || is_list_outdated(order, reading)
    }

    /// Queues the commands between MULTI and EXEC.
    pub async fn queue_writes<E: Environment, H: Host, P>(
        &mut self,
        context: &Context<E, H, P>,
        pipeline: &mut Pipeline,
        order: &ProjectionOrder,
        reading: &Reading,
    ) {
        let (config, signer, count) = (&*context.config, &context.signer, order.checkpoint.count);
        let (start, pruned_count) = find_start(context, order, reading);
        if self.last_write.is_some() && find_own_record(order, reading).is_none() {
            context.env.probe(&probes::RECORD_MISSING);
        }
        let limit = count.beyond(start).min(self.batch_limit.current as u64) as usize;
        // The lock is still renewed if the log is unreadable.
        let entries = if limit == 0 {
            Vec::new()
        } else {
            context.host.read(start.next_index(), limit).await.unwrap_or_default()
        };
        pipeline.set_expiring(&[CHOSEN], &[config.my_url.as_bytes()], config.lockout_duration);
        for (offset, entry) in (0..).zip(&entries) {
            message_keys::queue_message(pipeline, config, signer, start.next_index() + offset, entry);
        }
        let written_count = start + entries.len() as u64;
        pipeline.set_expiring(&[MESSAGE_COUNT], &[&signer.sign_count(written_count)], config.seq_num_duration);

        let deleted = self.pruner.select_batch(pruned_count, written_count);
        if !deleted.is_empty() {
            context.env.probe(&probes::PRUNED);
            message_keys::queue_command(pipeline, b"DEL", deleted.clone());
            let current = parse_unverified_count(reading.finalized_count.as_deref()).filter(|it| *it <= count);
            if current.is_none_or(|current| current.0 <= deleted.end) {
                let value = signer.sign_count(Count(deleted.end));
                pipeline.set_expiring(&[FINALIZED_COUNT], &[&value], config.seq_num_duration);
            }
        }
        if is_list_outdated(order, reading) {
            if reading.list != order.list_history.list {
                context.env.probe(&probes::LIST_RESTORED);
            }
            queue_list(pipeline, &order.list_history, Some(order.identity.id), reading);
        }
        let ProjectionOrder { identity, term, leader, checkpoint, .. } = *order;
        let (voters, pruned_count) = (order.voters.to_vec(), Count(deleted.end));
        let record = ProjectionRecord { identity, term, leader, voters, checkpoint, written_count, pruned_count };
        pipeline.command(&[b"SET", keys::RECORD, &record.encode()]);
        self.attempt = Some(((term, context.env.now()), entries.len()));
        self.deleted = (self.deleted.0.max(Count(deleted.start)), start);
    }

    /// `is_applied` is `None` after an error.
    pub fn record_result(&mut self, is_applied: Option<bool>) {
        let Some((write, message_count)) = self.attempt.take() else { return };
        self.batch_limit.record_result(message_count, is_applied.is_some());
        if is_applied == Some(true) {
            self.last_write = Some(write);
        }
    }

    /// A full Redis refuses every transaction, but not DEL. Deleting final messages needs no fence.
    pub async fn prune_without_transaction<E: Environment>(&mut self, link: &mut Link<E>) -> Result<(), RedisError> {
        let deleted = self.pruner.select_batch(self.deleted.0, self.deleted.1);
        if !deleted.is_empty() {
            message_keys::queue_command(&mut link.pipeline, b"DEL", deleted.clone());
            link.send_commands().await?;
            self.deleted.0 = Count(deleted.end);
        }
        Ok(())
    }
}

/// Returns how many messages need no writing, and how many need no deleting.
fn find_start<E: Environment, H: Host, P>(
    context: &Context<E, H, P>,
    order: &ProjectionOrder,
    reading: &Reading,
) -> (Count, Count) {
    let count = order.checkpoint.count;
    let oldest = Count(count.0.saturating_sub(MAX_REPAIRED_MESSAGES));
    let oldest_stored = oldest.max(context.host.get_first_index().preceding());
    if let Some(record) = find_own_record(order, reading) {
        return (record.written_count.clamp(oldest_stored, count), record.pruned_count);
    }
    let start = match context.config.delete_finalized_msgs {
        true => Count(order.finalized_count.0.saturating_sub(REWRITTEN_FINAL_MESSAGES)).clamp(oldest_stored, count),
        false => oldest_stored,
    };
    (start, oldest)
}
