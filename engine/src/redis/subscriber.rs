//! A connection that receives the messages of pub/sub channels.

use std::time::Duration;

use super::resp::{Span, Token, read_token};
use super::{Connection, Pipeline, RedisError};
use crate::env::{Environment, Stream, before};

/// What a subscribed connection receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Push<'a> {
    Message {
        channel: &'a [u8],
        payload: &'a [u8],
    },
    /// The reply to [`Subscriber::send_ping`]. Every message that the server had before the ping precedes it.
    Pong,
}

/// One complete value from the server.
enum Frame {
    Subscribed,
    Message { channel: Span, payload: Span },
    Pong,
    Error(Span),
}

/// A subscription to a fixed set of channels, in RESP2.
///
/// Redis stores no messages, so those published before [`Subscriber::open`] or after the connection fails are lost.
/// After [`RedisError::Reply`] the subscriber is still usable, and after any other error it must be dropped.
pub struct Subscriber<S> {
    stream: S,
    input: Vec<u8>,
    /// The length of the prefix of `input` that has been returned already.
    consumed_bytes: usize,
}

impl<S: Stream> Subscriber<S> {
    /// Connects, and returns once Redis has confirmed all of `channels`. `timeout` covers both.
    pub async fn open<E>(env: &E, redis_url: &str, channels: &[&[u8]], timeout: Duration) -> Result<Self, RedisError>
    where
        E: Environment<Stream = S>,
    {
        let deadline = env.now() + timeout;
        let stream = Connection::open(env, redis_url, timeout).await?.into_stream();
        let mut subscriber = Self { stream, input: Vec::new(), consumed_bytes: 0 };
        before(env, deadline, subscriber.subscribe_to_channels(channels)).await.ok_or(RedisError::TimedOut)??;
        Ok(subscriber)
    }

    /// Waits for the next message or pong, without a timeout. Dropping the future loses nothing.
    pub async fn receive_push(&mut self) -> Result<Push<'_>, RedisError> {
        match self.receive_frame().await? {
            Frame::Message { channel, payload } => {
                Ok(Push::Message { channel: channel.of(&self.input), payload: payload.of(&self.input) })
            }
            Frame::Pong => Ok(Push::Pong),
            frame => Err(self.build_error(frame)),
        }
    }

    /// Requests a [`Push::Pong`], which distinguishes idle channels from a dead connection. If the future is dropped,
    /// the subscriber must be dropped too.
    pub async fn send_ping(&mut self, env: &impl Environment, timeout: Duration) -> Result<(), RedisError> {
        let mut request = Pipeline::default();
        let send = self.stream.send(request.command(&[b"PING"]).bytes());
        Ok(before(env, env.now() + timeout, send).await.ok_or(RedisError::TimedOut)??)
    }

    async fn subscribe_to_channels(&mut self, channels: &[&[u8]]) -> Result<(), RedisError> {
        let mut request = Pipeline::default();
        request.command(&[&[&b"SUBSCRIBE"[..]], channels].concat());
        self.stream.send(request.bytes()).await?;
        // One command is atomic, so no message comes between its confirmations. With no channel, Redis sends an error.
        for _ in 0..channels.len().max(1) {
            match self.receive_frame().await? {
                Frame::Subscribed => {}
                frame => return Err(self.build_error(frame)),
            }
        }
        Ok(())
    }

    async fn receive_frame(&mut self) -> Result<Frame, RedisError> {
        loop {
            if let Some((frame, end)) = parse_frame(&self.input, self.consumed_bytes)? {
                self.consumed_bytes = end;
                return Ok(frame);
            }
            self.input.drain(..std::mem::take(&mut self.consumed_bytes));
            if self.stream.receive(&mut self.input).await? == 0 {
                return Err(RedisError::Closed);
            }
        }
    }

    fn build_error(&self, frame: Frame) -> RedisError {
        match frame {
            Frame::Error(text) => RedisError::Reply(String::from_utf8_lossy(text.of(&self.input)).into_owned()),
            _ => RedisError::Unexpected,
        }
    }
}

/// The frame at offset `start` and the offset of its end, or `None` if it is incomplete.
fn parse_frame(input: &[u8], start: usize) -> Result<Option<(Frame, usize)>, RedisError> {
    let (item_count, mut end) = match read_token(input, start)? {
        None => return Ok(None),
        Some((Token::Error(text), end)) => return Ok(Some((Frame::Error(text), end))),
        Some((Token::Array(item_count @ 2..=3), end)) => (item_count, end),
        Some(_) => return Err(RedisError::Unexpected),
    };
    let mut items = [Token::Null; 3];
    for item in &mut items[..item_count] {
        let Some(token_and_end) = read_token(input, end)? else { return Ok(None) };
        (*item, end) = token_and_end;
    }
    let Token::Bulk(kind) = items[0] else { return Err(RedisError::Unexpected) };
    let frame = match (kind.of(input), &items[1..item_count]) {
        (b"message", &[Token::Bulk(channel), Token::Bulk(payload)]) => Frame::Message { channel, payload },
        (b"subscribe", [Token::Bulk(_), Token::Integer(_)]) => Frame::Subscribed,
        (b"pong", [Token::Bulk(_)]) => Frame::Pong,
        _ => return Err(RedisError::Unexpected),
    };
    Ok(Some((frame, end)))
}
