//! One connection, and the replies to one round trip.

use std::io;
use std::time::Duration;

use futures::FutureExt;

use super::Pipeline;
use super::resp::{Malformed, Span, Token, read_token};
use crate::env::{Environment, Stream, before};

#[derive(Debug, thiserror::Error)]
pub enum RedisError {
    #[error("cannot reach Redis: {0}")]
    Io(#[from] io::Error),
    #[error("Redis did not answer in time")]
    TimedOut,
    #[error("Redis closed the connection")]
    Closed,
    #[error("the server's reply is not what Redis would send")]
    Unexpected,
    #[error("the Redis server is a replica, not a primary")]
    Replica,
    #[error("Redis's INFO has no `{0}` line, without which a restart or failover would go unnoticed")]
    Anonymous(&'static str),
    /// An error reply, such as `LOADING ...`.
    #[error("Redis answered: {0}")]
    Reply(String),
}

impl RedisError {
    pub(crate) fn is_read_only(&self) -> bool {
        matches!(self, Self::Reply(text) if text.starts_with("READONLY"))
    }
}

impl From<Malformed> for RedisError {
    fn from(_: Malformed) -> Self {
        Self::Unexpected
    }
}

/// A connection to one Redis server. After a round trip fails or is dropped, it is out of step and must be dropped.
pub struct Connection<S> {
    stream: S,
    input: Vec<u8>,
    tokens: Vec<Token<Span>>,
}

impl<S: Stream> Connection<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, input: Vec::new(), tokens: Vec::new() }
    }

    pub async fn open<E>(env: &E, redis_url: &str, patience: Duration) -> Result<Self, RedisError>
    where
        E: Environment<Stream = S>,
    {
        let stream = before(env, env.now() + patience, env.connect(redis_url)).await.ok_or(RedisError::TimedOut)??;
        Ok(Self::new(stream))
    }

    pub fn into_stream(self) -> S {
        self.stream
    }

    /// Whether nothing has arrived since the last round trip, not even the end of the stream. It does not wait.
    pub fn is_quiet(&mut self) -> bool {
        self.stream.receive(&mut self.input).now_or_never().is_none()
    }

    /// Sends a pipeline and reads every reply. It gives up when the server is silent for `patience`.
    pub async fn round_trip(
        &mut self,
        env: &impl Environment,
        pipeline: &Pipeline,
        patience: Duration,
    ) -> Result<Replies<'_>, RedisError> {
        self.input.clear();
        self.tokens.clear();
        before(env, env.now() + patience, self.stream.send(pipeline.bytes())).await.ok_or(RedisError::TimedOut)??;
        let (mut parsed, mut awaited) = (0, pipeline.commands());
        while awaited > 0 {
            if let Some((token, next)) = read_token(&self.input, parsed)? {
                awaited = awaited - 1 + if let Token::Array(items) = token { items } else { 0 };
                self.tokens.push(token);
                parsed = next;
                continue;
            }
            let received = before(env, env.now() + patience, self.stream.receive(&mut self.input)).await;
            if received.ok_or(RedisError::TimedOut)?? == 0 {
                return Err(RedisError::Closed);
            }
        }
        Ok(Replies { input: &self.input, tokens: self.tokens.iter() })
    }
}

/// The replies of a round trip, read in order. Every method but [`Replies::token`] turns an error reply into
/// [`RedisError::Reply`].
#[derive(Clone, Debug)]
pub struct Replies<'a> {
    input: &'a [u8],
    tokens: std::slice::Iter<'a, Token<Span>>,
}

impl<'a> Replies<'a> {
    /// The next token as it came.
    #[inline]
    pub fn token(&mut self) -> Result<Token<&'a [u8]>, RedisError> {
        let Some(token) = self.tokens.next() else { return Err(RedisError::Unexpected) };
        Ok(token.map(|span| span.of(self.input)))
    }

    #[inline]
    fn success(&mut self) -> Result<Token<&'a [u8]>, RedisError> {
        match self.token()? {
            Token::Error(text) => Err(RedisError::Reply(String::from_utf8_lossy(text).into_owned())),
            token => Ok(token),
        }
    }

    /// Passes over `replies` whole replies, none of which may hold an error.
    #[inline]
    pub fn skip(&mut self, mut replies: usize) -> Result<(), RedisError> {
        while replies > 0 {
            replies = replies - 1 + if let Token::Array(items) = self.success()? { items } else { 0 };
        }
        Ok(())
    }

    /// A string, or `None` for a missing key.
    #[inline]
    pub fn value(&mut self) -> Result<Option<&'a [u8]>, RedisError> {
        match self.success()? {
            Token::Bulk(value) => Ok(Some(value)),
            Token::Null => Ok(None),
            _ => Err(RedisError::Unexpected),
        }
    }

    pub fn integer(&mut self) -> Result<i64, RedisError> {
        match self.success()? {
            Token::Integer(number) => Ok(number),
            _ => Err(RedisError::Unexpected),
        }
    }

    /// How many items follow, or `None` for the null of an EXEC that a watch aborted.
    #[inline]
    pub fn array(&mut self) -> Result<Option<usize>, RedisError> {
        match self.success()? {
            Token::Array(items) => Ok(Some(items)),
            Token::Null => Ok(None),
            _ => Err(RedisError::Unexpected),
        }
    }
}
