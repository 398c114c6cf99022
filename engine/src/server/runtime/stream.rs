//! A socket to one Redis server, logged in.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use redis::{ConnectionAddr, RedisConnectionInfo};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;

use super::{TokioEnv, client_config};
use crate::env::Stream;
use crate::redis::{Connection, Pipeline, RedisError};

const LOGIN_PATIENCE: Duration = Duration::from_secs(5);
const READ_BYTES: usize = 16 << 10;

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub struct RedisStream {
    socket: Box<dyn Socket>,
    /// Set once Sentinel names another primary.
    pub(super) deposed: Arc<AtomicBool>,
}

impl RedisStream {
    /// A refused login is [`io::ErrorKind::PermissionDenied`].
    pub(super) async fn open(env: &TokioEnv, server: &ConnectionAddr, login: &RedisConnectionInfo) -> io::Result<Self> {
        let stream = Self { socket: dial(server).await?, deposed: Arc::default() };
        let mut pipeline = Pipeline::default();
        match (login.username(), login.password()) {
            (Some(user), Some(password)) => pipeline.command(&[b"AUTH", user.as_bytes(), password.as_bytes()]),
            (None, Some(password)) => pipeline.command(&[b"AUTH", password.as_bytes()]),
            // This finds out at once that a password is missing, or that the port is not Redis's.
            (_, None) => pipeline.command(&[b"PING"]),
        };
        if login.db() != 0 {
            pipeline.begin(2).word(b"SELECT").numbered(b"", login.db());
        }
        let mut connection = Connection::new(stream);
        let replies = connection.round_trip(env, &pipeline, LOGIN_PATIENCE).await;
        replies.and_then(|mut replies| replies.skip(pipeline.commands())).map_err(login_error)?;
        Ok(connection.into_stream())
    }
}

async fn dial(server: &ConnectionAddr) -> io::Result<Box<dyn Socket>> {
    let tcp = async |host: &str, port: u16| {
        let socket = TcpStream::connect((host, port)).await?;
        socket.set_nodelay(true)?;
        io::Result::Ok(socket)
    };
    Ok(match server {
        ConnectionAddr::Tcp(host, port) => Box::new(tcp(host, *port).await?),
        ConnectionAddr::TcpTls { host, port, .. } => {
            let name = ServerName::try_from(host.clone()).map_err(io::Error::other)?;
            Box::new(TlsConnector::from(client_config()).connect(name, tcp(host, *port).await?).await?)
        }
        ConnectionAddr::Unix(path) => Box::new(UnixStream::connect(path).await?),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    })
}

/// Replies are not quoted, because a server that does not know AUTH repeats its arguments.
fn login_error(error: RedisError) -> io::Error {
    let denied = |problem| io::Error::new(io::ErrorKind::PermissionDenied, problem);
    match error {
        RedisError::Io(error) => error,
        RedisError::Reply(reply) if reply.starts_with("NOAUTH") => {
            denied("Redis needs a password: write the URL as redis://:PASSWORD@HOST:PORT")
        }
        RedisError::Reply(reply) if reply.starts_with("WRONGPASS") => {
            denied("Redis refused the user name or password: correct them in the URL")
        }
        RedisError::Reply(reply) if reply.starts_with("ERR AUTH") || reply.starts_with("ERR unknown command") => {
            denied("Redis takes no password: remove it from the URL")
        }
        RedisError::Reply(reply) if reply.starts_with("ERR DB index") => {
            denied("Redis has no such database: correct its number in the URL")
        }
        other => io::Error::other(other),
    }
}

impl Stream for RedisStream {
    async fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.deposed.load(Ordering::Relaxed) {
            return Err(io::Error::new(io::ErrorKind::ConnectionAborted, "Sentinel has named another primary"));
        }
        self.socket.write_all(bytes).await?;
        self.socket.flush().await
    }

    async fn receive(&mut self, into: &mut Vec<u8>) -> io::Result<usize> {
        into.reserve(READ_BYTES);
        self.socket.read_buf(into).await
    }
}
