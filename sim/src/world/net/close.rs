//! The ways in which a connection ends.

use slotmap::Key;

use super::send::SEND_BUFFER_BYTES;
use super::{ChannelId, Far, Kind, State, Way};
use crate::history::NodeId;
use crate::world::state::World;

impl World {
    /// The far end goes away, with the replies that it has not sent. The client learns of it over the link.
    pub fn close_far_end(&mut self, id: ChannelId) {
        if self.network.channels.get(id).is_some_and(|channel| !channel.far_is_closed) {
            self.truncate_send_queue(id, Way::Down, 0);
            self.close_after_replies(id);
        }
    }

    /// The far end closes the connection, which the client learns after it has received every reply.
    pub fn close_after_replies(&mut self, id: ChannelId) {
        if self.network.channels.get(id).is_some_and(|channel| !channel.far_is_closed) {
            self.end_session(id);
            self.transmit(id, Kind::Reset, Vec::new());
        }
    }

    /// Both ends of the node's connections fail at once, and what is on its way is lost.
    pub fn reset_connections(&mut self, end: NodeId) -> bool {
        let open = self.network.channels.iter().filter(|(_, channel)| {
            let is_open = !channel.far_is_closed || channel.pipes[Way::Down as usize].send_queue.is_some();
            is_open && (channel.client == end || channel.far_end.0 == end)
        });
        let doomed: Vec<_> = open.map(|(id, _)| id).collect();
        doomed.iter().for_each(|&id| self.reset_channel(id));
        self.outside.as_ref().is_some_and(|outside| outside.reset(end)) || !doomed.is_empty()
    }

    pub(super) fn reset_channel(&mut self, id: ChannelId) {
        self.truncate_send_queue(id, Way::Up, 0);
        self.truncate_send_queue(id, Way::Down, 0);
        self.end_session(id);
        let channel = &mut self.network.channels[id];
        channel.state = State::Reset;
        channel.wake_reader();
    }

    #[inline]
    fn end_session(&mut self, id: ChannelId) {
        let channel = &mut self.network.channels[id];
        channel.far_is_closed = true;
        if let Far::Redis { server, session } = &mut channel.far
            && let Some(session) = session.take()
        {
            self.redis.host_mut(*server).server.close(*session);
            self.outside.iter().for_each(|outside| outside.redis().hang_up(id.data().as_ffi()));
        }
    }

    /// The client closes the connection. Of a blocked write, the kernel still sends what its buffer has accepted.
    #[inline]
    pub(super) fn hang_up(&mut self, id: ChannelId) {
        self.truncate_send_queue(id, Way::Up, SEND_BUFFER_BYTES);
        let channel = &mut self.network.channels[id];
        channel.reader = None;
        if channel.far_is_closed { self.forget_channel(id) } else { self.transmit(id, Kind::HangUp, Vec::new()) }
    }

    #[inline]
    pub(super) fn forget_channel(&mut self, id: ChannelId) {
        self.end_session(id);
        if let Some(channel) = self.network.channels.remove(id) {
            self.network.recycle(channel.inbox);
        }
    }
}
