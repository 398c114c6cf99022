//! Accounts for the bytes that Redis has written to a connection and that its client has not read.

use super::send::SEND_BUFFER_BYTES;
use super::{Channel, ChannelId, Kind};
use crate::history::Time;
use crate::world::state::World;

impl Channel {
    /// The unread bytes that do not fit the kernel's buffer, and so are still in Redis's output buffer.
    pub fn count_pending_output(&self) -> usize {
        self.unread_bytes.saturating_sub(SEND_BUFFER_BYTES)
    }
}

impl World {
    /// Sends replies or messages from Redis to the client.
    #[inline]
    pub fn send_output(&mut self, id: ChannelId, kind: Kind, bytes: Vec<u8>) {
        if let Some(channel) = self.network.channels.get_mut(id) {
            channel.unread_bytes += bytes.len();
            self.transmit(id, kind, bytes);
        }
    }

    /// Redis closes the connection. The client can still read what the kernel's buffer had accepted.
    pub fn close_and_discard_output(&mut self, id: ChannelId) {
        let channel = &mut self.network.channels[id];
        channel.unread_bytes = channel.unread_bytes.min(SEND_BUFFER_BYTES);
        channel.inbox.truncate(channel.unread_bytes);
        self.close_far_end(id);
    }

    pub fn schedule_output_check(&mut self, id: ChannelId, due: Time) {
        self.set_timer(id, self.network.channels[id].far_end, Kind::OutputCheck, due);
    }
}
