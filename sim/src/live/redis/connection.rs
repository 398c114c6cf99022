//! A connection to a real server. It blocks, so that nothing else happens between a command and its reply.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::time::Duration;

use baton_engine::redis::Pipeline;
use baton_engine::redis::resp::{Malformed, Token, read_token};

const PATIENCE: Duration = Duration::from_secs(20);
const READ_BYTES: usize = 16 << 10;

/// Where each whole command or reply ends.
pub fn whole_values(bytes: &[u8]) -> Result<Vec<usize>, Malformed> {
    let (mut ends, mut at, mut missing) = (Vec::new(), 0, 0usize);
    while let Some((token, next)) = read_token(bytes, at)? {
        at = next;
        missing = missing.saturating_sub(1) + if let Token::Array(items) = token { items } else { 0 };
        ends.extend((missing == 0).then_some(at));
    }
    Ok(ends)
}

fn tokens(bytes: &[u8]) -> impl Iterator<Item = Token<&[u8]>> {
    let at = |start| read_token(bytes, start).ok().flatten();
    std::iter::successors(at(0), move |&(_, next)| at(next)).map(|(token, _)| token.map(|span| span.of(bytes)))
}

/// Those of a command or a reply.
pub fn strings(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    tokens(bytes).filter_map(|token| if let Token::Bulk(text) = token { Some(text) } else { None })
}

/// Whether `command` has one of `names`, in any case.
pub fn is_command(command: &[u8], names: &[&str]) -> bool {
    strings(command).next().is_some_and(|name| names.iter().any(|other| name.eq_ignore_ascii_case(other.as_bytes())))
}

/// One reply, as it was sent.
pub struct Reply(pub Vec<u8>);

impl Reply {
    pub fn strings(&self) -> impl Iterator<Item = &[u8]> {
        strings(&self.0)
    }

    pub fn integer(&self) -> Option<i64> {
        if let Token::Integer(number) = tokens(&self.0).next()? { Some(number) } else { None }
    }

    pub fn is_error(&self) -> bool {
        self.0.starts_with(b"-")
    }
}

pub struct Connection {
    socket: TcpStream,
    unread: Vec<u8>,
}

impl Connection {
    pub fn open(address: SocketAddr) -> io::Result<Self> {
        let socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        Ok(Self { socket, unread: Vec::new() })
    }

    pub fn send(&mut self, commands: &[u8]) -> io::Result<()> {
        self.socket.write_all(commands)
    }

    /// At least one reply.
    pub fn receive(&mut self) -> io::Result<Vec<Reply>> {
        let mut buffer = [0; READ_BYTES];
        loop {
            match self.socket.read(&mut buffer) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(read) => self.unread.extend_from_slice(&buffer[..read]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            }
            let (ends, mut start) = (whole_values(&self.unread).map_err(io::Error::other)?, 0);
            let replies =
                ends.into_iter().map(|end| Reply(self.unread[std::mem::replace(&mut start, end)..end].to_vec()));
            let replies: Vec<_> = replies.collect();
            if !replies.is_empty() {
                self.unread.drain(..start);
                return Ok(replies);
            }
        }
    }

    /// Like [`Connection::receive`], but fails with `WouldBlock` if no whole reply has arrived.
    pub fn receive_without_blocking(&mut self) -> io::Result<Vec<Reply>> {
        self.socket.set_nonblocking(true)?;
        let replies = self.receive();
        self.socket.set_nonblocking(false)?;
        replies
    }

    /// Returns a clone of the socket that is only for awaiting readiness, since it shares the blocking mode.
    pub fn register_socket(&self) -> io::Result<tokio::net::TcpStream> {
        self.socket.set_nonblocking(true)?;
        let registered = self.socket.try_clone().and_then(tokio::net::TcpStream::from_std);
        self.socket.set_nonblocking(false)?;
        registered
    }

    /// Closes the connection, even if its socket has clones.
    pub fn shut_down_socket(&self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }

    pub fn round_trip(&mut self, commands: &[u8], count: usize) -> io::Result<Vec<Reply>> {
        self.send(commands)?;
        let mut replies = Vec::new();
        while replies.len() < count {
            replies.extend(self.receive()?);
        }
        Ok(replies)
    }

    pub fn pipeline(&mut self, pipeline: &Pipeline) -> io::Result<Vec<Reply>> {
        self.round_trip(pipeline.bytes(), pipeline.commands())
    }

    /// An error reply is an error.
    pub fn command(&mut self, words: &[&[u8]]) -> io::Result<Reply> {
        let reply = self.pipeline(Pipeline::default().command(words))?.swap_remove(0);
        if reply.is_error() { Err(io::Error::other(String::from_utf8_lossy(reply.0.trim_ascii()))) } else { Ok(reply) }
    }
}
