//! One connection: its unread bytes, its settings and its transaction.

use baton_engine::redis::resp::Span;

use super::commands::{Command, Traits};
use super::frame::{Framer, Words};
use super::output_limit::SubscriberLimit;
use super::pubsub::Subscriptions;
use super::store::{Store, View};

/// Redis does not count a connection's fixed reply buffer towards its limit. That buffer shrinks to this size.
pub const MIN_OUTPUT_LIMIT: usize = 1 << 10;

/// The server's side of one connection. Give it back with [`super::Server::close`].
#[derive(Debug, Default)]
pub struct Session {
    /// Which life of the server opened it.
    pub(super) boot: u64,
    pub(super) framer: Framer,
    pub(super) unread: Vec<u8>,
    pub(super) client: Client,
    /// Checked by the owner of the session, which alone knows how much output is pending.
    pub subscriber_limit: SubscriberLimit,
}

impl Session {
    /// Sets or clears `client-output-buffer-limit`, towards which `unsent_bytes` of earlier replies count. Once a
    /// command's reply exceeds it, the output buffer is cleared and the session closed. That command is applied, and
    /// later ones are not.
    #[inline]
    pub fn limit_output(&mut self, limit: Option<usize>, unsent_bytes: usize) {
        self.client.max_output_bytes = limit.map(|limit| limit.max(MIN_OUTPUT_LIMIT).saturating_sub(unsent_bytes));
    }

    pub fn exceeds_output_limit(&self, reply_bytes: usize) -> bool {
        self.client.exceeds_output_limit(reply_bytes)
    }

    #[inline]
    pub fn is_subscribed(&self) -> bool {
        self.client.subscriptions.count_channels() > 0
    }
}

/// What a connection's commands read and change.
#[derive(Debug, Default)]
pub struct Client {
    pub label: u64,
    pub database: u8,
    pub resp3: bool,
    pub authenticated: bool,
    pub closing: bool,
    pub in_transaction: bool,
    pub queue: Queue,
    pub watches: Watches,
    pub subscriptions: Subscriptions,
    pub max_output_bytes: Option<usize>,
}

impl Client {
    /// RESP2 cannot distinguish messages from replies, so a subscriber may use only a few commands.
    #[inline]
    pub fn is_in_subscribed_mode(&self) -> bool {
        self.subscriptions.count_channels() > 0 && !self.resp3
    }

    #[inline]
    pub fn exceeds_output_limit(&self, reply_bytes: usize) -> bool {
        self.max_output_bytes.is_some_and(|limit| reply_bytes > limit)
    }
}

/// The commands between MULTI and EXEC.
#[derive(Debug, Default)]
pub struct Queue {
    /// Whether a command was refused, which dooms the transaction.
    pub spoiled: bool,
    pub traits: Traits,
    bytes: Vec<u8>,
    spans: Vec<Span>,
    /// Each with its number of words.
    commands: Vec<(Command, usize)>,
}

impl Queue {
    #[inline]
    pub fn push(&mut self, command: Command, words: Words<'_>) {
        let offset = self.bytes.len();
        self.bytes.extend_from_slice(words.buffer);
        self.spans.extend(words.spans.iter().map(|span| Span { start: span.start + offset, end: span.end + offset }));
        self.commands.push((command, words.len()));
        self.traits = self.traits.and(command.traits());
    }

    pub fn commands(&self) -> impl ExactSizeIterator<Item = (Command, Words<'_>)> {
        let mut rest = &self.spans[..];
        self.commands.iter().map(move |&(command, words)| {
            let spans;
            (spans, rest) = rest.split_at(words);
            (command, Words { buffer: &self.bytes, spans })
        })
    }

    pub fn clear(&mut self) {
        (self.spoiled, self.traits) = (false, Traits::NONE);
        self.bytes.clear();
        self.spans.clear();
        self.commands.clear();
    }
}

/// Watched slots, each with the version that it had.
#[derive(Debug, Default)]
pub struct Watches(Vec<(usize, u64)>);

impl Watches {
    pub fn add(&mut self, keys: &mut View<'_>, key: &[u8]) {
        let slot = keys.watch(key);
        self.0.push((slot, keys.store.slots[slot].version));
    }

    #[inline]
    pub fn touched(&self, store: &Store) -> bool {
        self.0.iter().any(|&(slot, version)| store.slots[slot].version != version)
    }

    /// Whether EXEC may go ahead. A key that is past its time counts as touched.
    pub fn intact(&self, keys: &mut View<'_>) -> bool {
        self.0.iter().for_each(|&(slot, _)| keys.expire(slot));
        !self.touched(keys.store)
    }

    pub fn clear(&mut self, store: &mut Store) {
        self.0.drain(..).for_each(|(slot, _)| store.unwatch(slot));
    }
}
