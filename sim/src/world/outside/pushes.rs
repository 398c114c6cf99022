//! Puts the messages that a real server pushes on the subscriber's simulated connection.

use futures::StreamExt;
use futures::stream::LocalBoxStream;

use crate::world::net::ChannelId;
use crate::world::state::{World, unless_finished};

/// Whole messages that a real server sends between exchanges. It ends when the connection is closed. An item is read
/// from the socket in the poll that yields it, which keeps messages and replies in order.
pub type PushStream = LocalBoxStream<'static, Vec<u8>>;

impl World {
    pub fn forward_pushes(&mut self, id: ChannelId, mut pushes: PushStream) {
        self.spawn(async move {
            while let Some(messages) = pushes.next().await {
                unless_finished(|world| world.push_messages(id, messages));
            }
            unless_finished(|world| world.close_far_end(id));
        });
    }
}
