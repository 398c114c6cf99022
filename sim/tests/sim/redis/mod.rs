//! The Redis model, against recordings, a real server, a foreign client and noise.

mod differential;
mod faults;
mod foreign_client;
mod noise;
mod pubsub;
mod transcripts;

use std::collections::BTreeMap;
use std::time::Duration;

use baton_engine::redis::Pipeline;
use baton_engine::redis::resp::{Token, read_token};
use baton_engine::time::{Monotonic, Wall};
use baton_sim::redis::{Publication, Server, Session, Time};
use proptest::test_runner::{Config, RngSeed};

/// A server with a clock, and connections that open at first use.
struct Bench {
    server: Server,
    sessions: BTreeMap<String, Session>,
    /// For each connection, the messages that precede its next reply.
    messages: BTreeMap<String, Vec<u8>>,
    time: Time,
}

impl Bench {
    fn new() -> Self {
        Self::around(Server::new(1))
    }

    fn around(server: Server) -> Self {
        let time = Time { wall: Wall(1_800_000_000_000_000), elapsed: Monotonic(0) };
        Self { server, sessions: BTreeMap::new(), messages: BTreeMap::new(), time }
    }

    fn wait(&mut self, span: Duration) {
        self.time = Time { wall: self.time.wall + span, elapsed: self.time.elapsed + span };
    }

    fn send(&mut self, connection: &str, bytes: &[u8]) -> Vec<u8> {
        let session = self.sessions.entry(connection.to_owned()).or_insert_with(|| self.server.accept(0));
        let (mut reply, mut publications) =
            (self.messages.remove(connection).unwrap_or_default(), Vec::<Publication>::new());
        self.server.receive(session, bytes, self.time, &mut reply, &mut publications);
        for publication in &publications {
            for (name, session) in self.sessions.iter().filter(|(name, _)| *name != connection) {
                self.server.deliver_message(session, publication, self.messages.entry(name.clone()).or_default());
            }
        }
        reply
    }

    /// Sends lines of words on one connection, and gives the replies with spaces for line ends.
    fn say(&mut self, lines: &str) -> String {
        let reply = self.send("main", format!("{lines}\n").as_bytes());
        String::from_utf8(reply).unwrap().replace("\r\n", " ").trim_end().to_owned()
    }

    fn close(&mut self, connection: &str) {
        self.messages.remove(connection);
        if let Some(session) = self.sessions.remove(connection) {
            self.server.close(session);
        }
    }
}

fn encode(words: &[impl AsRef<[u8]>]) -> Vec<u8> {
    Pipeline::default().command(&words.iter().map(AsRef::as_ref).collect::<Vec<_>>()).bytes().to_vec()
}

/// The raw tokens of the reply at the start of `bytes`, once it is whole.
fn split_reply(bytes: &[u8]) -> Option<Vec<String>> {
    let (mut tokens, mut at, mut awaited) = (Vec::new(), 0, 1);
    while awaited > 0 {
        let (token, next) = read_token(bytes, at).expect("a reply is RESP")?;
        awaited = awaited - 1 + if let Token::Array(items) = token { items } else { 0 };
        tokens.push(bytes[at..next].iter().copied().map(char::from).collect());
        at = next;
    }
    assert_eq!(at, bytes.len(), "one command has one reply");
    Some(tokens)
}

/// The raw tokens that are complete in `bytes`.
fn split_tokens(bytes: &[u8]) -> Vec<String> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some((_, end)) = read_token(bytes, start).expect("the output is RESP") {
        tokens.push(bytes[start..end].iter().copied().map(char::from).collect());
        start = end;
    }
    tokens
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
