//! A client's end of a connection.

use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll};

use baton_engine::env::Stream;

use super::{Channel, ChannelId, Far, Kind, State, Way, move_bytes};
use crate::check::Cost;
use crate::world::node::Pid;
use crate::world::state::{ask, unless_finished};

/// Hangs up when dropped.
#[derive(Debug)]
pub(super) struct NearEnd(pub ChannelId);

impl NearEnd {
    /// Waits until `look` finds something.
    #[inline]
    pub fn poll<T>(&self, context: &Context<'_>, look: impl FnOnce(&mut Channel) -> Option<T>) -> Poll<T> {
        ask(|world| {
            let channel = &mut world.network.channels[self.0];
            if let Some(found) = look(channel) {
                return Poll::Ready(found);
            }
            // The waker stays between reads, since it is nearly always the same task's.
            if !channel.reader.as_ref().is_some_and(|reader| reader.will_wake(context.waker())) {
                channel.reader = Some(context.waker().clone());
            }
            Poll::Pending
        })
    }
}

impl Drop for NearEnd {
    #[inline]
    fn drop(&mut self) {
        unless_finished(|world| world.hang_up(self.0));
    }
}

/// A simulated connection to Redis.
#[derive(Debug)]
pub struct SimStream(NearEnd);

impl SimStream {
    pub(in crate::world) async fn connect(pid: Pid, url: &str) -> io::Result<Self> {
        let opened = ask(|world| {
            let server = world.redis.route(pid.node, world.redis.deployment_at(url)?);
            let id = world.open_channel(pid.node, Far::Redis { server, session: None });
            world.history.spend(Cost::RedisConnections, 1);
            world.transmit(id, Kind::Connect, Vec::new());
            Some(id)
        });
        let end = NearEnd(opened.ok_or(io::ErrorKind::HostUnreachable)?);
        let answered = |channel: &mut Channel| Some(channel.state).filter(|&state| state != State::Connecting);
        match poll_fn(|context| end.poll(context, answered)).await {
            State::Open => Ok(Self(end)),
            _ => Err(io::ErrorKind::ConnectionRefused.into()),
        }
    }
}

impl Stream for SimStream {
    #[inline]
    async fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let get_result = |channel: &mut Channel| match channel.state {
            State::Reset => Some(Err(io::ErrorKind::BrokenPipe.into())),
            _ => (channel.count_blocked_bytes(Way::Up) == 0).then_some(Ok(())),
        };
        let immediate_result = ask(|world| {
            if world.network.channels[self.0.0].state != State::Reset {
                let mut buffer = world.network.buffer();
                buffer.extend_from_slice(bytes);
                world.transmit(self.0.0, Kind::Request, buffer);
            }
            get_result(&mut world.network.channels[self.0.0])
        });
        match immediate_result {
            Some(result) => result,
            None => poll_fn(|context| self.0.poll(context, get_result)).await,
        }
    }

    #[inline]
    fn receive(&mut self, into: &mut Vec<u8>) -> impl Future<Output = io::Result<usize>> + Send {
        poll_fn(|context| {
            self.0.poll(context, |channel| match channel.inbox.len() {
                0 => (channel.state == State::Reset).then(|| Err(io::ErrorKind::ConnectionReset.into())),
                length => {
                    channel.unread_bytes -= length;
                    move_bytes(&mut channel.inbox, into);
                    Some(Ok(length))
                }
            })
        })
    }
}
