//! The Redis lock that everyone writes first, as a subject of the whole `baton` command. It works until a fault comes:
//!
//!     cargo run --release --example naive_lock -- run --subject naive-lock

use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use baton_engine::env::{Environment, before};
use baton_engine::host::Host;
use baton_engine::log::{Entry, Index};
use baton_engine::peers::Peers;
use baton_engine::redis::resp::Token;
use baton_engine::redis::{Connection, Pipeline};
use baton_engine::subject::{Claim, Outcome, Refusal, Status, Subject};
use baton_engine::wire::keys::{CHOSEN, PRIORITIES};
use baton_sim::world::{Boot, Profile, Subjects};
use bytes::Bytes;

const LEASE: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(250);

#[derive(Clone)]
struct NaiveLock {
    boot: Boot,
    claim: Arc<Mutex<Claim>>,
    /// Held while the log grows.
    turn: Arc<futures::lock::Mutex<()>>,
}

impl NaiveLock {
    fn start(boot: Boot) -> Self {
        let node = Self { boot, claim: Arc::new(Mutex::new(Claim::None)), turn: Arc::default() };
        let poller = node.clone();
        node.boot.env.spawn(async move {
            // The first node on the list gets a head start.
            let (list, url) = (poller.redis(&[b"GET", PRIORITIES]).await, poller.boot.config.my_url.as_bytes());
            if !list.is_some_and(|list| list.starts_with(url)) {
                poller.boot.env.sleep(POLL).await;
            }
            loop {
                poller.copy_messages().await;
                poller.take_or_renew_lock().await;
                poller.boot.env.sleep(POLL).await;
            }
        });
        node
    }

    /// One command on a new connection. A null reply and a failure are both `None`.
    async fn redis(&self, words: &[&[u8]]) -> Option<Bytes> {
        let Boot { env, config, .. } = &self.boot;
        let mut connection = Connection::open(env, &config.redis_url, PATIENCE).await.ok()?;
        match connection.round_trip(env, Pipeline::default().command(words), PATIENCE).await.ok()?.token().ok()? {
            Token::Simple(text) | Token::Bulk(text) => Some(Bytes::copy_from_slice(text)),
            _ => None,
        }
    }

    async fn take_or_renew_lock(&self) -> Option<()> {
        let (url, lifetime) = (self.boot.config.url()?.as_bytes(), LEASE.as_millis().to_string());
        let is_mine = self.redis(&[b"GET", CHOSEN]).await.is_some_and(|holder| holder == url);
        self.redis(&[b"SET", CHOSEN, url, b"PX", lifetime.as_bytes(), if is_mine { b"XX" } else { b"NX" }]).await?;
        *self.claim.lock().unwrap() = Claim::UntilMonotonic(self.boot.env.now() + LEASE);
        Some(())
    }

    async fn copy_messages(&self) -> Option<()> {
        let _turn = self.turn.lock().await;
        loop {
            let index = self.boot.host.count().next_index();
            let json = self.redis(&[b"GET", &message_key(index)]).await?;
            self.boot.host.append(index, vec![Entry { json, metadata: None }]).await.ok()?;
        }
    }

    async fn sequence(&self, payload: &[u8]) -> Option<Index> {
        let (Boot { env, host, .. }, _turn) = (&self.boot, self.turn.lock().await);
        let (index, entry) = (host.count().next_index(), host.compose(payload, 0, env.wall()));
        self.redis(&[b"SET", &message_key(index), &entry.json]).await?;
        host.append(index, vec![entry]).await.ok().map(|()| index)
    }
}

/// The checkers read Nitro's keys, so using them gets the writes to Redis checked too.
fn message_key(index: Index) -> Vec<u8> {
    format!("coordinator.msg.{index}").into_bytes()
}

impl Subject for NaiveLock {
    fn claim(&self) -> Claim {
        *self.claim.lock().unwrap()
    }

    fn status(&self) -> Status {
        let chosen = self.claim().holds(self.boot.env.now(), self.boot.env.wall());
        Status { chosen, message_count: self.boot.host.count(), member: true, ..Status::default() }
    }

    async fn submit(&self, payload: Bytes) -> Outcome {
        let Boot { env, peers, .. } = &self.boot;
        let Some(holder) = self.redis(&[b"GET", CHOSEN]).await else { return Outcome::Refused(Refusal::NotChosen) };
        let answer = before(env, env.now() + LEASE, peers.forward(&String::from_utf8_lossy(&holder), payload)).await;
        answer.and_then(Result::ok).unwrap_or(Outcome::Unknown)
    }

    async fn submit_forwarded(&self, payload: Bytes) -> Outcome {
        if !self.status().chosen {
            return Outcome::Refused(Refusal::NotChosen);
        }
        self.sequence(&payload).await.map_or(Outcome::Unknown, Outcome::Accepted)
    }
}

pub fn subjects() -> Subjects {
    let mut subjects = Subjects::builtin();
    subjects.add(Profile::new("naive-lock", "SET NX PX, and hope"), NaiveLock::start);
    subjects
}

fn main() -> ExitCode {
    baton_sim::cli::main(&subjects())
}
