//! The backend on which time is real, and on which tasks may use tokio's sockets.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use slab::Slab;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;
use tokio::task::LocalSet;
use tokio::time::{Instant, Sleep, sleep_until, timeout_at};

use crate::backend::{Backend, Driver, Machine, Nanos, Packet, Timer};
use crate::campaign::Control;
use crate::world::outside;

/// How soon the end of the run, or an order to stop, is noticed.
const LOOK_INTERVAL: Duration = Duration::from_millis(50);
/// Each HTTP call that is under way has a thread.
const MAX_THREADS: usize = 2_048;

pub struct RealTime {
    runtime: Cell<Option<Runtime>>,
    tasks: RefCell<Option<Rc<LocalSet>>>,
    began: Instant,
    timers: RefCell<Slab<Pin<Box<Sleep>>>>,
    /// By when they are due, and then by the order of sending.
    packets: RefCell<BTreeMap<(Nanos, u64), Packet>>,
    sent: Cell<u64>,
    posted: Notify,
    control: Arc<Control>,
    /// The most that the run has fallen behind the clock.
    pub longest_stall: Cell<Duration>,
}

impl RealTime {
    pub fn new(control: Arc<Control>) -> io::Result<Self> {
        Ok(Self {
            runtime: Cell::new(Some(
                Builder::new_current_thread().enable_all().max_blocking_threads(MAX_THREADS).build()?,
            )),
            tasks: RefCell::new(Some(Rc::default())),
            began: Instant::now(),
            timers: RefCell::default(),
            packets: RefCell::default(),
            sent: Cell::default(),
            posted: Notify::new(),
            control,
            longest_stall: Cell::default(),
        })
    }

    fn instant(&self, moment: Nanos) -> Instant {
        self.began + Duration::from_nanos(moment)
    }

    fn next_due(&self) -> Option<Packet> {
        let mut packets = self.packets.borrow_mut();
        packets.first_entry().filter(|first| first.key().0 <= self.now()).map(|first| first.remove())
    }

    async fn carry_packets(&self, driver: Driver) {
        let mut due = Instant::now();
        while !(driver.finished)() {
            std::iter::from_fn(|| self.next_due()).for_each(driver.deliver);
            self.longest_stall.update(|longest| longest.max(due.elapsed()));
            if self.control.stop.load(Relaxed) {
                outside::abandon("it was interrupted");
            }
            let next_look = Instant::now() + LOOK_INTERVAL;
            let next_packet = self.packets.borrow().first_key_value().map(|(&(due, _), _)| self.instant(due));
            due = next_packet.map_or(next_look, |due| due.min(next_look));
            timeout_at(due, self.posted.notified()).await.ok();
        }
    }
}

impl Backend for RealTime {
    fn now(&self) -> Nanos {
        self.began.elapsed().as_nanos() as Nanos
    }

    fn spawn(&self, _machine: Machine, task: LocalBoxFuture<'static, ()>) {
        if let Some(tasks) = &*self.tasks.borrow() {
            tasks.spawn_local(task);
        }
    }

    fn poll_sleep(&self, timer: &mut Option<Timer>, due: Nanos, context: &mut Context<'_>) -> Poll<()> {
        if due <= self.now() {
            return Poll::Ready(());
        }
        let mut timers = self.timers.borrow_mut();
        let Timer(slot) = *timer.get_or_insert_with(|| Timer(timers.insert(Box::pin(sleep_until(self.instant(due))))));
        timers[slot].as_mut().poll(context)
    }

    fn release(&self, Timer(slot): Timer) {
        drop(self.timers.borrow_mut().remove(slot));
    }

    fn send(&self, _from: Machine, _to: Machine, due: Nanos, packet: Packet) {
        self.packets.borrow_mut().insert((due, self.sent.replace(self.sent.get() + 1)), packet);
        self.posted.notify_one();
    }

    fn run(self: Rc<Self>, driver: Driver) {
        let (runtime, tasks) = self.runtime.take().zip(self.tasks.borrow().clone()).expect("a backend runs once");
        tasks.block_on(&runtime, self.carry_packets(driver));
        let within = runtime.enter();
        drop((self.tasks.take(), tasks, within));
        // A call to a paused node ends only when that is killed, which comes later.
        runtime.shutdown_background();
    }
}
