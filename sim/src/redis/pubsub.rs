//! Channels and the messages that are published on them.
//!
//! A session holds its own subscriptions, and the server only counts them. So whoever owns the sessions carries each
//! [`Publication`] from [`Observer::record_publication`] to [`super::Server::deliver_message`].

use std::collections::{BTreeMap, BTreeSet};

use super::observer::{Change, Observer};
use super::reply::Reply;

/// The arguments of one PUBLISH.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Publication {
    pub channel: Vec<u8>,
    pub payload: Vec<u8>,
}

/// Collects publications and ignores writes.
impl Observer for Vec<Publication> {
    fn applied(&mut self, _change: Change<'_>) {}

    fn record_publication(&mut self, channel: &[u8], payload: &[u8]) {
        self.push(Publication { channel: channel.to_vec(), payload: payload.to_vec() });
    }
}

pub(super) fn write_message(reply: &mut Reply<'_>, channel: &[u8], payload: &[u8]) {
    reply.write_push_header(3);
    [b"message", channel, payload].into_iter().for_each(|item| reply.bulk(item));
}

/// The number of subscribers of each channel that has any.
#[derive(Debug, Default)]
pub struct SubscriberCounts(BTreeMap<Vec<u8>, usize>);

impl SubscriberCounts {
    pub fn get_count(&self, channel: &[u8]) -> usize {
        self.0.get(channel).copied().unwrap_or_default()
    }
}

/// The channels to which one connection subscribes.
#[derive(Debug, Default)]
pub struct Subscriptions(BTreeSet<Vec<u8>>);

impl Subscriptions {
    #[inline]
    pub fn count_channels(&self) -> usize {
        self.0.len()
    }

    pub fn has_channel(&self, channel: &[u8]) -> bool {
        self.0.contains(channel)
    }

    pub fn list_channels(&self) -> Vec<Vec<u8>> {
        self.0.iter().cloned().collect()
    }

    pub fn add_channel(&mut self, channel: &[u8], counts: &mut SubscriberCounts) {
        if self.0.insert(channel.to_vec()) {
            *counts.0.entry(channel.to_vec()).or_default() += 1;
        }
    }

    pub fn remove_channel(&mut self, channel: &[u8], counts: &mut SubscriberCounts) {
        if self.0.remove(channel)
            && let Some(count) = counts.0.get_mut(channel)
        {
            *count -= 1;
            if *count == 0 {
                counts.0.remove(channel);
            }
        }
    }

    pub fn remove_all_channels(&mut self, counts: &mut SubscriberCounts) {
        self.list_channels().iter().for_each(|channel| self.remove_channel(channel, counts));
    }
}
