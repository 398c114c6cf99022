//! Scheduling and transport: the only part of a run that differs between backends.
//!
//! A backend runs tasks, wakes them on time, and carries packets between machines. Latency, faults, clocks and Redis
//! are all decided above it, so a new backend needs none of them. See [`Backend`] for the contract.

mod fast;
mod queue;
mod turmoil;

use std::rc::Rc;
use std::task::{Context, Poll};

use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};

pub use self::fast::Fast;
pub use self::turmoil::Turmoil;

/// True time, in nanoseconds since the run began.
pub type Nanos = u64;

/// A machine, numbered from 0.
pub type Machine = usize;

/// What travels between machines. Only the world gives the fields a meaning.
#[derive(Debug, Default)]
pub struct Packet {
    pub kind: u8,
    pub key: u64,
    pub bytes: Vec<u8>,
}

/// A backend's name for one pending sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timer(pub usize);

/// The world, as a backend sees it.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    pub machines: usize,
    /// Hands over a packet that is due. It may call back into the backend.
    pub deliver: fn(Packet),
    /// Whether the run is over.
    pub finished: fn() -> bool,
}

/// Runs one simulation on the calling thread. Given the same calls, it must do the same things in the same order.
///
/// Every method but [`Backend::run`] may be called before the run, from any machine's task, and from a delivery.
pub trait Backend {
    /// Never goes backwards.
    fn now(&self) -> Nanos;

    fn spawn(&self, machine: Machine, task: LocalBoxFuture<'static, ()>);

    /// Waits until `due`. The first call that has to wait fills in `timer`, which the caller passes to later calls,
    /// with the same `due`, and in the end to [`Backend::release`].
    fn poll_sleep(&self, timer: &mut Option<Timer>, due: Nanos, context: &mut Context<'_>) -> Poll<()>;

    /// Frees a timer, whether or not it has fired.
    fn release(&self, timer: Timer);

    /// Delivers a packet at `due`, or as soon after as the backend can. Packets between two machines arrive in order
    /// of `due`, and then of sending. `from` may equal `to`.
    fn send(&self, from: Machine, to: Machine, due: Nanos, packet: Packet);

    /// Runs until the driver has finished, then drops every task.
    fn run(self: Rc<Self>, driver: Driver);
}

/// The built-in backends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum BackendKind {
    /// Jumps from event to event.
    #[default]
    Fast,
    /// turmoil's hosts and TCP, ticking every millisecond: an independent check on `fast`.
    Turmoil,
}

impl BackendKind {
    /// A backend for one run.
    pub fn create(self) -> Rc<dyn Backend> {
        match self {
            Self::Fast => Rc::new(Fast::default()),
            Self::Turmoil => Rc::new(Turmoil::default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::future::poll_fn;

    use super::*;

    const MILLI: Nanos = 1_000_000;

    thread_local! {
        static SEEN: RefCell<Vec<(u64, Vec<u8>)>> = const { RefCell::new(Vec::new()) };
    }

    fn see(packet: Packet) {
        SEEN.with_borrow_mut(|seen| seen.push((packet.key, packet.bytes)));
    }

    #[test]
    fn packets_and_sleeps_keep_their_order() {
        for kind in [BackendKind::Fast, BackendKind::Turmoil] {
            let backend = kind.create();
            let packet = |key, bytes: &[u8]| Packet { kind: 0, key, bytes: bytes.to_vec() };
            backend.send(0, 1, 30 * MILLI, packet(3, b"third"));
            backend.send(0, 1, 30 * MILLI, packet(4, &[7; 100_000]));
            backend.send(1, 1, 10 * MILLI, packet(1, b""));
            let sleeper = Rc::clone(&backend);
            let task = async move {
                let (mut abandoned, mut timer) = (None, None);
                poll_fn(|context| Poll::Ready(sleeper.poll_sleep(&mut abandoned, 15 * MILLI, context).is_ready()))
                    .await;
                sleeper.release(abandoned.unwrap());
                poll_fn(|context| sleeper.poll_sleep(&mut timer, 20 * MILLI, context)).await;
                assert_eq!(sleeper.now(), 20 * MILLI);
                see(packet(2, b""));
            };
            backend.spawn(0, Box::pin(task));
            let finished = || SEEN.with_borrow(|seen| seen.len() == 4);
            Rc::clone(&backend).run(Driver { machines: 2, deliver: see, finished });
            let expected = [(1, vec![]), (2, vec![]), (3, b"third".to_vec()), (4, vec![7; 100_000])];
            assert!(SEEN.take() == expected, "{kind}");
            assert_eq!(backend.now(), 30 * MILLI, "{kind}");
        }
    }
}
