//! Surroundings in which a test steps a node by hand: no time passes, and every round trip is noted.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use baton_engine::env::{Environment, Stream};
use baton_engine::host::{Host, HostError};
use baton_engine::log::{Count, Entry, Index};
use baton_engine::redis::resp::{Token, read_token};
use baton_engine::time::{Monotonic, Wall};
use baton_engine::wire::message;
use bytes::Bytes;

use crate::nitro::node::locked;
use crate::redis::{Server, Session, Time};

/// A command's words.
pub type Words = Vec<Vec<u8>>;

pub struct Wire {
    pub server: Server,
    pub time: Time,
    pub round_trips: Vec<Vec<Words>>,
}

#[derive(Clone)]
pub struct Rig(pub Arc<Mutex<Wire>>);

impl Rig {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Wire { server: Server::new(1), time: Time::default(), round_trips: Vec::new() })))
    }
}

impl Environment for Rig {
    type Stream = Link;

    fn now(&self) -> Monotonic {
        Monotonic(0)
    }

    fn wall(&self) -> Wall {
        locked(&self.0).time.wall
    }

    async fn sleep_until(&self, _: Monotonic) {
        unreachable!("every reply is there at once");
    }

    fn spawn(&self, _: impl Future<Output = ()> + Send + 'static) {
        unreachable!("the test runs each task itself");
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        work()
    }

    async fn connect(&self, _: &str) -> io::Result<Link> {
        Ok(Link { rig: self.clone(), session: locked(&self.0).server.accept(0), replies: Vec::new() })
    }

    fn random(&self) -> u64 {
        0
    }

    async fn sleep(&self, _: Duration) {}
}

pub struct Link {
    rig: Rig,
    session: Session,
    replies: Vec<u8>,
}

impl Stream for Link {
    async fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Wire { server, time, round_trips } = &mut *locked(&self.rig.0);
        server.receive(&mut self.session, bytes, *time, &mut self.replies, &mut ());
        round_trips.push(commands_in(bytes));
        Ok(())
    }

    async fn receive(&mut self, into: &mut Vec<u8>) -> io::Result<usize> {
        let length = self.replies.len();
        if length == 0 {
            std::future::pending::<()>().await;
        }
        into.append(&mut self.replies);
        Ok(length)
    }
}

fn commands_in(bytes: &[u8]) -> Vec<Words> {
    let (mut commands, mut at) = (Vec::<Words>::new(), 0);
    while let Some((token, next)) = read_token(bytes, at).unwrap() {
        match token {
            Token::Bulk(word) => commands.last_mut().unwrap().push(word.of(bytes).to_vec()),
            _ => commands.push(Vec::new()),
        }
        at = next;
    }
    commands
}

#[derive(Clone, Default)]
pub struct Memory {
    pub log: Arc<Mutex<Vec<Entry>>>,
    pub finalized: Arc<Mutex<Count>>,
}

impl Host for Memory {
    fn count(&self) -> Count {
        Count(locked(&self.log).len() as u64)
    }

    async fn grown_past(&self, _: Count) {
        unreachable!("Nitro polls");
    }

    async fn read(&self, from: Index, limit: usize) -> Result<Vec<Entry>, HostError> {
        Ok(locked(&self.log).iter().skip(from.0 as usize).take(limit).cloned().collect())
    }

    async fn append(&self, at: Index, entries: Vec<Entry>) -> Result<(), HostError> {
        assert_eq!(at, self.count().next_index());
        locked(&self.log).extend(entries);
        Ok(())
    }

    async fn load_state(&self) -> Result<Option<Bytes>, HostError> {
        unreachable!("Nitro keeps no state");
    }

    async fn save_state(&self, _: Bytes) -> Result<(), HostError> {
        unreachable!("Nitro keeps no state");
    }

    fn compose(&self, payload: &[u8], delayed_read: u64, now: Wall) -> Entry {
        message::sequenced(payload, delayed_read, now)
    }

    fn finalized(&self, _: Count) -> Count {
        *locked(&self.finalized)
    }
}
