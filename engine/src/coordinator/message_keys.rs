//! Writes, reads and deletes Nitro's keys of messages.

use std::ops::Range;

use bytes::Bytes;

use crate::config::Config;
use crate::log::{Entry, Index};
use crate::redis::{Pipeline, RedisError, Replies};
use crate::signing::Signer;
use crate::wire::keys::{INVALID, MESSAGE_PREFIX, METADATA_PREFIX, SIGNATURE_PREFIX};
use crate::wire::message;

const PREFIXES: [&[u8]; 3] = [MESSAGE_PREFIX, SIGNATURE_PREFIX, METADATA_PREFIX];

pub(super) fn queue_message(pipeline: &mut Pipeline, config: &Config, signer: &Signer, index: Index, entry: &Entry) {
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(index.0).as_bytes();
    let (signature, lifetime) = (signer.sign_message(index, &entry.json), config.seq_num_duration);
    if signer.is_symmetric() {
        pipeline.set_expiring(&[MESSAGE_PREFIX, digits], &[&signature, &entry.json], lifetime);
    } else {
        pipeline.set_expiring(&[MESSAGE_PREFIX, digits], &[&entry.json], lifetime);
        pipeline.set_expiring(&[SIGNATURE_PREFIX, digits], &[&signature], lifetime);
    }
    if let Some(metadata) = &entry.metadata {
        pipeline.set_expiring(&[METADATA_PREFIX, digits], &[metadata], config.block_metadata_duration);
    }
}

/// Queues one `command`, such as MGET or DEL, on every key of the messages at `indexes`.
pub(super) fn queue_command(pipeline: &mut Pipeline, command: &[u8], indexes: Range<u64>) {
    pipeline.begin(1 + indexes.clone().count() * PREFIXES.len()).word(command);
    for index in indexes {
        let mut digits = itoa::Buffer::new();
        let digits = digits.format(index).as_bytes();
        PREFIXES.iter().for_each(|prefix| _ = pipeline.joined(&[prefix, digits]));
    }
}

/// Returns the valid messages at the start of the reply to an MGET from `from`. `None` stands for an invalidated one.
pub(super) fn parse_messages(
    replies: &mut Replies<'_>,
    signer: &Signer,
    from: Index,
) -> Result<Vec<Option<Entry>>, RedisError> {
    let message_count = replies.array()?.ok_or(RedisError::Unexpected)? / PREFIXES.len();
    let mut entries = Vec::with_capacity(message_count);
    for offset in 0..message_count as u64 {
        let (value, signature, metadata) = (replies.value()?, replies.value()?, replies.value()?);
        entries.push(match value.and_then(|value| signer.open_message(from + offset, value, signature)) {
            Some(INVALID) => None,
            Some(json) if message::is_valid(json) => {
                Some(Entry { json: Bytes::copy_from_slice(json), metadata: metadata.map(Bytes::copy_from_slice) })
            }
            _ => break,
        });
    }
    Ok(entries)
}
