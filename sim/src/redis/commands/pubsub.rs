//! SUBSCRIBE, UNSUBSCRIBE and PUBLISH. Channels belong to the server, not to a database.

use super::Context;
use crate::redis::frame::Words;
use crate::redis::pubsub::write_message;

impl Context<'_> {
    pub(super) fn add_subscriptions(&mut self, arguments: Words<'_>) {
        for channel in arguments.from(1) {
            self.client.subscriptions.add_channel(channel, self.subscriber_counts);
            self.write_confirmation(b"subscribe", Some(channel));
        }
    }

    /// Without a channel in `arguments`, it removes every subscription.
    pub(super) fn remove_subscriptions(&mut self, arguments: Words<'_>) {
        let channels = match arguments.len() {
            1 => self.client.subscriptions.list_channels(),
            _ => arguments.from(1).map(<[u8]>::to_vec).collect(),
        };
        for channel in &channels {
            self.client.subscriptions.remove_channel(channel, self.subscriber_counts);
            self.write_confirmation(b"unsubscribe", Some(channel));
        }
        if channels.is_empty() {
            self.write_confirmation(b"unsubscribe", None);
        }
    }

    /// Redis 7.0 writes a publisher's own copy before the reply, even inside the array of an EXEC.
    pub(super) fn publish_message(&mut self, channel: &[u8], payload: &[u8]) {
        if self.client.subscriptions.has_channel(channel) {
            write_message(&mut self.reply, channel, payload);
        }
        self.keys.observer.record_publication(channel, payload);
        self.reply.integer(self.subscriber_counts.get_count(channel));
    }

    fn write_confirmation(&mut self, kind: &[u8], channel: Option<&[u8]>) {
        self.reply.write_push_header(3);
        self.reply.bulk(kind);
        self.reply.value(channel);
        self.reply.integer(self.client.subscriptions.count_channels());
    }
}
