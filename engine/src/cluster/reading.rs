//! One read of the cluster's fixed keys.

use std::sync::Arc;

use super::priorities::find_marker_cluster;
use super::{ClusterId, Priorities, Record, keys};
use crate::log::Count;
use crate::redis::{Pipeline, RedisError, Replies};
use crate::wire::keys as nitro;

/// A transaction depends on the first four.
const KEYS: [&[u8]; 6] =
    [keys::RECORD, nitro::CHOSEN, nitro::PRIORITIES, keys::LIST_MARKER, nitro::MESSAGE_COUNT, nitro::FINALIZED_COUNT];
const WATCHED_KEY_COUNT: usize = 4;

/// The value of `coordinator.chosen`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Lock {
    #[default]
    Free,
    Held(Arc<str>),
    Switched,
}

impl Lock {
    pub fn get_holder(&self) -> Option<&Arc<str>> {
        if let Self::Held(url) = self { Some(url) } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    pub record: Record,
    pub lock: Lock,
    /// Empty if Redis has no list.
    pub list: Priorities,
    pub list_marker: Option<Vec<u8>>,
    /// Nitro's counts, with their signatures.
    pub message_count: Option<Vec<u8>>,
    pub finalized_count: Option<Vec<u8>>,
}

impl Reading {
    /// Returns the cluster that uses this database. The list's marker shows it even if the record was evicted.
    pub fn get_cluster_id(&self) -> Option<ClusterId> {
        self.record.get_cluster_id().or_else(|| find_marker_cluster(self.list_marker.as_ref()?))
    }

    pub fn queue_watch(pipeline: &mut Pipeline) {
        pipeline.begin(1 + WATCHED_KEY_COUNT).word(b"WATCH");
        KEYS[..WATCHED_KEY_COUNT].iter().for_each(|key| _ = pipeline.word(key));
    }

    pub fn queue_read(pipeline: &mut Pipeline) {
        pipeline.begin(1 + KEYS.len()).word(b"MGET");
        KEYS.iter().for_each(|key| _ = pipeline.word(key));
    }

    pub fn parse_reply(replies: &mut Replies<'_>) -> Result<Self, RedisError> {
        if replies.array()? != Some(KEYS.len()) {
            return Err(RedisError::Unexpected);
        }
        Ok(Self {
            record: replies.value()?.map(Record::decode).unwrap_or_default(),
            lock: match replies.value()? {
                None => Lock::Free,
                Some(nitro::SWITCHED_REDIS) => Lock::Switched,
                Some(url) => Lock::Held(String::from_utf8_lossy(url).into()),
            },
            list: replies.value()?.map(Priorities::parse).unwrap_or_default(),
            list_marker: replies.value()?.map(Vec::from),
            message_count: replies.value()?.map(Vec::from),
            finalized_count: replies.value()?.map(Vec::from),
        })
    }
}

/// Returns the number in the value of a count's key, whoever signed it.
pub(crate) fn parse_unverified_count(value: Option<&[u8]>) -> Option<Count> {
    value?.last_chunk().map(|digits| Count(u64::from_be_bytes(*digits)))
}
