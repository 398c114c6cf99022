//! go-redis 9.6 with its default options, as far as Nitro can tell: a pool, timeouts and retries.

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use baton_engine::env::Environment;
use baton_engine::redis::{Connection, Pipeline, RedisError, Replies};

use super::key::{Key, on_keys};
use super::node::locked;

const DIAL_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(3);
const RETRIES: u32 = 3;
const LEAST_BACKOFF: Duration = Duration::from_millis(8);

/// About the longest that one command can take: every try times out, the last while it dials.
pub const LONGEST_CALL: Duration = READ_TIMEOUT.saturating_mul(RETRIES + 1).saturating_add(DIAL_TIMEOUT);

struct Link<S> {
    connection: Connection<S>,
    request: Pipeline,
}

/// The connections to one Redis URL.
pub struct Client<E: Environment> {
    env: E,
    url: String,
    /// The last in is the first out. There are never more than the node has tasks.
    #[allow(clippy::vec_box, reason = "links move in and out of futures on every command")]
    idle: Mutex<Vec<Box<Link<E::Stream>>>>,
}

impl<E: Environment> Client<E> {
    pub fn new(env: E, url: &str) -> Self {
        Self { env, url: url.to_owned(), idle: Mutex::default() }
    }

    /// For commands that may each use any connection.
    pub fn session(&self) -> Session<'_, E> {
        Session { client: self, link: None, pin: Pin::Never }
    }

    /// Watches keys on a connection that the session then keeps. End it with [`Session::unwatch`].
    pub async fn watch(&self, keys: &[Key<'_>]) -> Result<Session<'_, E>, RedisError> {
        let mut session = Session { client: self, link: None, pin: Pin::Next };
        match session.run(|request| on_keys(request, b"watch", keys)).await {
            Ok(()) => Ok(session),
            Err(error) => {
                session.unwatch().await;
                Err(error)
            }
        }
    }

    /// An idle connection, passing over those that the server has closed.
    fn take_idle(&self) -> Option<Box<Link<E::Stream>>> {
        let mut idle = locked(&self.idle);
        std::iter::from_fn(|| idle.pop()).find_map(|mut link| link.connection.is_quiet().then_some(link))
    }

    /// Error replies to the greeting are ignored.
    async fn dial(&self) -> Result<Box<Link<E::Stream>>, RedisError> {
        let mut connection = Connection::open(&self.env, &self.url, DIAL_TIMEOUT).await?;
        let mut request = Pipeline::default();
        connection.round_trip(&self.env, request.command(&[b"hello", b"3"]), READ_TIMEOUT).await?;
        request.clear().command(&[b"client", b"setinfo", b"LIB-NAME", b"baton-nitro-model"]);
        request.command(&[b"client", b"setinfo", b"LIB-VER", env!("CARGO_PKG_VERSION").as_bytes()]);
        connection.round_trip(&self.env, &request, READ_TIMEOUT).await?;
        Ok(Box::new(Link { connection, request }))
    }

    /// From 8 ms up to 24, 40 and 72 ms.
    async fn back_off(&self, retry: u32) {
        let spread = LEAST_BACKOFF * (1 << retry);
        self.env.sleep(LEAST_BACKOFF + Duration::from_nanos(self.env.random() % spread.as_nanos() as u64)).await;
    }
}

/// Whether a session is tied to one connection.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pin {
    Never,
    Next,
    /// If that connection breaks, every later command fails.
    Taken,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Command,
    /// Never sent twice.
    Transaction,
}

/// Why one try failed, and whether another may follow.
struct Setback {
    error: RedisError,
    retry: bool,
}

pub struct Session<'a, E: Environment> {
    client: &'a Client<E>,
    link: Option<Box<Link<E::Stream>>>,
    pin: Pin,
}

impl<E: Environment> Session<'_, E> {
    /// Reads a key, and gives what `read` makes of its value.
    pub async fn get<T: Send>(
        &mut self,
        key: Key<'_>,
        read: impl Fn(&[u8]) -> T + Sync,
    ) -> Result<Option<T>, RedisError> {
        let write = |request: &mut Pipeline| on_keys(request, b"get", &[key]);
        self.call(Kind::Command, write, |mut replies| Ok(replies.value()?.map(&read))).await
    }

    pub async fn any_exists(&mut self, keys: &[Key<'_>]) -> Result<bool, RedisError> {
        let write = |request: &mut Pipeline| on_keys(request, b"exists", keys);
        self.call(Kind::Command, write, |mut replies| Ok(replies.integer()? > 0)).await
    }

    pub async fn delete(&mut self, keys: &[Key<'_>]) -> Result<(), RedisError> {
        self.run(|request| on_keys(request, b"del", keys)).await
    }

    /// Sends one command whose reply matters only if it is an error.
    pub async fn run(&mut self, write: impl Fn(&mut Pipeline) + Sync + Send) -> Result<(), RedisError> {
        self.call(Kind::Command, write, |mut replies| replies.skip(1)).await
    }

    /// Sends commands between MULTI and EXEC. False if a watch aborted them.
    pub async fn transact(&mut self, write: impl Fn(&mut Pipeline) + Sync) -> Result<bool, RedisError> {
        let wrap = |request: &mut Pipeline| {
            write(request.command(&[b"multi"]));
            request.command(&[b"exec"]);
        };
        self.call(Kind::Transaction, wrap, read_transaction).await
    }

    pub async fn unwatch(mut self) {
        self.run(|request| on_keys(request, b"unwatch", &[])).await.ok();
    }

    async fn call<T: Send>(
        &mut self,
        kind: Kind,
        write: impl Fn(&mut Pipeline) + Sync + Send,
        read: impl Fn(Replies<'_>) -> Result<T, RedisError> + Sync + Send,
    ) -> Result<T, RedisError> {
        let mut retries = 0;
        loop {
            match self.try_once(kind, &write, &read).await {
                Ok(value) => return Ok(value),
                Err(Setback { retry: true, .. }) if retries < RETRIES => retries += 1,
                Err(Setback { error, .. }) => return Err(error),
            }
            self.client.back_off(retries).await;
        }
    }

    async fn try_once<T>(
        &mut self,
        kind: Kind,
        write: &(impl Fn(&mut Pipeline) + Sync),
        read: &(impl Fn(Replies<'_>) -> Result<T, RedisError> + Sync),
    ) -> Result<T, Setback> {
        let mut link = match self.link.take() {
            Some(link) => link,
            None if self.pin == Pin::Taken => return Err(Setback { error: RedisError::Closed, retry: false }),
            None => match self.client.take_idle() {
                Some(link) => link,
                None => Box::pin(self.client.dial()).await.map_err(|error| dial_setback(error, kind))?,
            },
        };
        if self.pin == Pin::Next {
            self.pin = Pin::Taken;
        }
        write(link.request.clear());
        let result = link.connection.round_trip(&self.client.env, &link.request, READ_TIMEOUT).await.and_then(read);
        if result.as_ref().err().is_none_or(keeps_connection) {
            self.link = Some(link);
        }
        result.map_err(|error| Setback { retry: kind == Kind::Command && is_passing(&error), error })
    }
}

impl<E: Environment> Drop for Session<'_, E> {
    fn drop(&mut self) {
        if let Some(link) = self.link.take() {
            locked(&self.client.idle).push(link);
        }
    }
}

/// Only MULTI's and EXEC's replies count: an error while queueing shows in EXEC's.
fn read_transaction(mut replies: Replies<'_>) -> Result<bool, RedisError> {
    use baton_engine::redis::resp::Token;

    replies.skip(1)?;
    loop {
        match replies.token()? {
            Token::Null => return Ok(false),
            Token::Array(commands) => return replies.skip(commands).map(|()| true),
            Token::Error(text) if text.starts_with(b"EXECABORT") => {
                return Err(RedisError::Reply(String::from_utf8_lossy(text).into_owned()));
            }
            _ => {}
        }
    }
}

/// A single command does not dial again after a timeout.
fn dial_setback(error: RedisError, kind: Kind) -> Setback {
    let timed_out = match &error {
        RedisError::Io(cause) => cause.kind() == io::ErrorKind::TimedOut,
        other => matches!(other, RedisError::TimedOut),
    };
    Setback { retry: kind == Kind::Transaction || !timed_out, error }
}

fn keeps_connection(error: &RedisError) -> bool {
    matches!(error, RedisError::Reply(text) if !text.starts_with("READONLY"))
}

fn is_passing(error: &RedisError) -> bool {
    match error {
        RedisError::Reply(text) => text.starts_with("LOADING") || text.starts_with("READONLY"),
        RedisError::Io(_) | RedisError::TimedOut | RedisError::Closed => true,
        RedisError::Unexpected | RedisError::Replica | RedisError::Anonymous(_) => false,
    }
}
