//! The model on a real port.
#![allow(clippy::disallowed_methods, reason = "this module only ever runs for real")]

use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use baton_engine::time::{Monotonic, Wall};
use bytes::{Buf, BytesMut};
use futures::future::{Either, select};
use slab::Slab;
use tokio::io::Interest;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore};

use super::{Flow, OutputStatus, Publication, Server, Session, Time};

/// Redis's `maxclients`.
const MAX_CLIENTS: usize = 10_000;
const READ_BYTES: usize = 16 << 10;
/// The pause after a failed accept, which usually means that file descriptors have run out for now.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// How often the soft limit is checked for a subscriber whose socket accepts no output.
const LIMIT_CHECK_INTERVAL: Duration = Duration::from_secs(1);

struct Connection {
    session: Session,
    /// What the socket has not accepted yet.
    output: BytesMut,
    flow: Flow,
    /// Notified when another connection changes `output` or `flow`.
    changed: Arc<Notify>,
}

impl Connection {
    fn queue_output(&mut self, bytes: &[u8], now: Monotonic) {
        if self.session.is_subscribed()
            && self.session.subscriber_limit.check_output(self.output.len(), bytes.len(), None, now)
                == OutputStatus::Exceeded
        {
            (self.output, self.flow) = (BytesMut::new(), Flow::Closed);
        } else {
            self.output.extend_from_slice(bytes);
        }
    }

    /// `None` once it is closed and flushed. Only a subscriber's output has a limit, so any other client's requests
    /// are not read while it has output pending.
    fn get_interest(&self) -> Option<Interest> {
        match (self.flow, self.output.is_empty()) {
            (Flow::Closed, true) => None,
            (Flow::Open, true) => Some(Interest::READABLE),
            (Flow::Open, false) if self.session.is_subscribed() => Some(Interest::READABLE | Interest::WRITABLE),
            (_, false) => Some(Interest::WRITABLE),
        }
    }
}

struct State {
    server: Server,
    connections: Slab<Connection>,
    started: Instant,
}

impl State {
    fn get_time(&self) -> Time {
        let wall = Wall(0) + SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Time { wall, elapsed: Monotonic(0) + self.started.elapsed() }
    }

    fn run_request(&mut self, index: usize, request: &[u8]) {
        let (time, mut output, mut publications) = (self.get_time(), Vec::new(), Vec::<Publication>::new());
        let sender = &mut self.connections[index];
        if sender.flow == Flow::Closed {
            return;
        }
        sender.flow = self.server.receive(&mut sender.session, request, time, &mut output, &mut publications);
        sender.queue_output(&output, time.elapsed);
        for publication in &publications {
            for (_, receiver) in self.connections.iter_mut().filter(|&(other, _)| other != index) {
                output.clear();
                if receiver.flow == Flow::Open
                    && self.server.deliver_message(&receiver.session, publication, &mut output)
                {
                    receiver.queue_output(&output, time.elapsed);
                    receiver.changed.notify_one();
                }
            }
        }
    }

    /// Writes what `stream` accepts without blocking, and returns what the connection waits for next.
    fn flush_output(&mut self, index: usize, stream: &TcpStream) -> io::Result<Option<Interest>> {
        let (now, connection) = (self.get_time().elapsed, &mut self.connections[index]);
        if !connection.output.is_empty() {
            let written_bytes = ignore_would_block(stream.try_write(&connection.output))?;
            connection.output.advance(written_bytes.unwrap_or_default());
            connection.queue_output(&[], now);
        }
        Ok(connection.get_interest())
    }
}

fn lock_state(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn ignore_would_block(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}

/// Serves clients on the system's clocks until the future is dropped.
pub async fn serve(listener: TcpListener, server: Server) {
    let state = Arc::new(Mutex::new(State { server, connections: Slab::new(), started: Instant::now() }));
    let permits = Arc::new(Semaphore::new(MAX_CLIENTS));
    for label in 1.. {
        let Ok(permit) = permits.clone().acquire_owned().await else { return };
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let state = state.clone();
        tokio::spawn(async move {
            let (session, changed) = (lock_state(&state).server.accept(label), Arc::new(Notify::new()));
            let connection =
                Connection { session, output: BytesMut::new(), flow: Flow::Open, changed: changed.clone() };
            let index = lock_state(&state).connections.insert(connection);
            if let Err(error) = serve_connection(&stream, index, &changed, &state).await {
                tracing::debug!(%error, "a client's connection broke");
            }
            let mut state = lock_state(&state);
            let connection = state.connections.remove(index);
            state.server.close(connection.session);
            drop(permit);
        });
    }
}

async fn serve_connection(stream: &TcpStream, index: usize, changed: &Notify, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut input = vec![0; READ_BYTES];
    loop {
        let Some(interest) = lock_state(state).flush_output(index, stream)? else { return Ok(()) };
        if interest.is_readable() {
            match ignore_would_block(stream.try_read(&mut input))? {
                Some(0) => return Ok(()),
                Some(length) => {
                    lock_state(state).run_request(index, &input[..length]);
                    tokio::task::coop::consume_budget().await;
                    continue;
                }
                None => {}
            }
        }
        let wait_for_change = async {
            if interest.is_writable() {
                _ = tokio::time::timeout(LIMIT_CHECK_INTERVAL, changed.notified()).await;
            } else {
                changed.notified().await;
            }
        };
        if let Either::Left((readiness, _)) = select(pin!(stream.ready(interest)), pin!(wait_for_change)).await {
            readiness?;
        }
    }
}
