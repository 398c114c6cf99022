//! The same world on turmoil: a host for each machine, tokio's scheduler and timers, and packets over turmoil's TCP.
//!
//! turmoil's links add no latency of their own here. A packet crosses at once, and waits in its destination's inbox
//! until it is due.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, UNIX_EPOCH};

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::future::LocalBoxFuture;
use slab::Slab;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::task::spawn_local;
use tokio::time::Sleep;
use turmoil::net::{TcpListener, TcpStream};

use super::{Backend, Driver, Machine, Nanos, Packet, Timer};

const TICK: Duration = Duration::from_millis(1);
const PORT: u16 = 7000;
/// turmoil's default of 64 segments is less than one burst of submissions.
const SEGMENTS: usize = 1 << 16;

#[derive(Default)]
struct Host {
    unstarted: Vec<LocalBoxFuture<'static, ()>>,
    /// Packets by due time, then by order of arrival.
    inbox: BTreeMap<(Nanos, u64), Packet>,
    waker: Option<Waker>,
}

type Outbox = UnboundedSender<Vec<u8>>;

/// A backend that shares no scheduling code with [`super::Fast`].
#[derive(Default)]
pub struct Turmoil {
    now: Cell<Nanos>,
    arrivals: Cell<u64>,
    hosts: RefCell<BTreeMap<Machine, Host>>,
    links: RefCell<BTreeMap<(Machine, Machine), Outbox>>,
    sleeps: RefCell<Slab<Pin<Box<Sleep>>>>,
}

impl Turmoil {
    fn tell(&self, machine: Machine, news: impl FnOnce(&mut Host)) {
        let mut hosts = self.hosts.borrow_mut();
        let host = hosts.entry(machine).or_default();
        news(host);
        host.waker.take().into_iter().for_each(Waker::wake);
    }

    fn arrive(&self, machine: Machine, due: Nanos, packet: Packet) {
        self.arrivals.update(|arrivals| arrivals + 1);
        self.tell(machine, |host| drop(host.inbox.insert((due, self.arrivals.get()), packet)));
    }

    async fn serve(self: Rc<Self>, machine: Machine, driver: Driver) -> turmoil::Result {
        let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
        let backend = Rc::clone(&self);
        spawn_local(async move {
            let mut alarm = None;
            poll_fn(|context| backend.poll_host(machine, driver, &mut alarm, context)).await;
        });
        loop {
            let (stream, _) = listener.accept().await?;
            spawn_local(Rc::clone(&self).read_link(machine, stream));
        }
    }

    /// Starts a machine's new tasks, and delivers its packets as they fall due.
    fn poll_host(
        &self,
        machine: Machine,
        driver: Driver,
        alarm: &mut Option<(Nanos, Option<Timer>)>,
        context: &mut Context<'_>,
    ) -> Poll<()> {
        while !(driver.finished)() {
            let mut hosts = self.hosts.borrow_mut();
            let host = hosts.entry(machine).or_default();
            host.waker = Some(context.waker().clone());
            host.unstarted.drain(..).for_each(|task| drop(spawn_local(task)));
            let Some(first) = host.inbox.first_entry() else { return Poll::Pending };
            let due = first.key().0;
            if let Some((_, Some(stale))) = alarm.take_if(|(set_for, _)| *set_for != due) {
                self.release(stale);
            }
            ready!(self.poll_sleep(&mut alarm.get_or_insert((due, None)).1, due, context));
            let packet = first.remove();
            drop(hosts);
            (driver.deliver)(packet);
        }
        Poll::Ready(())
    }

    async fn read_link(self: Rc<Self>, machine: Machine, stream: TcpStream) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let (due, kind, key) = (stream.read_u64().await?, stream.read_u8().await?, stream.read_u64().await?);
            let mut bytes = vec![0; stream.read_u64().await? as usize];
            stream.read_exact(&mut bytes).await?;
            self.arrive(machine, due, Packet { kind, key, bytes });
        }
    }
}

fn host_name(machine: Machine) -> String {
    format!("machine-{machine}")
}

async fn write_link(to: Machine, mut frames: UnboundedReceiver<Vec<u8>>) -> io::Result<()> {
    // The other host is listening by the end of the first tick.
    tokio::time::sleep(TICK.saturating_sub(turmoil::elapsed())).await;
    let mut stream = TcpStream::connect((host_name(to), PORT)).await?;
    while let Some(frame) = frames.next().await {
        stream.write_all(&frame).await?;
    }
    Ok(())
}

impl Backend for Turmoil {
    fn now(&self) -> Nanos {
        self.now.get()
    }

    fn spawn(&self, machine: Machine, task: LocalBoxFuture<'static, ()>) {
        self.tell(machine, |host| host.unstarted.push(task));
    }

    fn poll_sleep(&self, timer: &mut Option<Timer>, due: Nanos, context: &mut Context<'_>) -> Poll<()> {
        if due <= self.now.get() {
            return Poll::Ready(());
        }
        let mut sleeps = self.sleeps.borrow_mut();
        let Timer(slot) = *timer.get_or_insert_with(|| {
            let elapsed = turmoil::sim_elapsed().unwrap_or_default();
            Timer(sleeps.insert(Box::pin(tokio::time::sleep(Duration::from_nanos(due).saturating_sub(elapsed)))))
        });
        ready!(sleeps[slot].as_mut().poll(context));
        // Hosts take turns within a tick, so one may reach its end while the next has not begun it.
        self.now.set(due);
        Poll::Ready(())
    }

    fn release(&self, Timer(slot): Timer) {
        drop(self.sleeps.borrow_mut().remove(slot));
    }

    fn send(&self, from: Machine, to: Machine, due: Nanos, packet: Packet) {
        if from == to {
            return self.arrive(to, due, packet);
        }
        let length = (packet.bytes.len() as u64).to_be_bytes();
        let frame =
            [&due.to_be_bytes()[..], &[packet.kind], &packet.key.to_be_bytes(), &length, &packet.bytes].concat();
        let mut links = self.links.borrow_mut();
        let link = links.entry((from, to)).or_insert_with(|| {
            let (sender, frames) = unbounded();
            self.spawn(from, Box::pin(async move { drop(write_link(to, frames).await) }));
            sender
        });
        // A link closes only when the run is over.
        link.unbounded_send(frame).ok();
    }

    fn run(self: Rc<Self>, driver: Driver) {
        let mut simulation = turmoil::Builder::new()
            .epoch(UNIX_EPOCH)
            .rng_seed(0)
            .tick_duration(TICK)
            .simulation_duration(Duration::MAX)
            .min_message_latency(Duration::ZERO)
            .max_message_latency(Duration::ZERO)
            .tcp_capacity(SEGMENTS)
            .build();
        for machine in 0..driver.machines {
            let backend = Rc::clone(&self);
            simulation.host(host_name(machine), move || Rc::clone(&backend).serve(machine, driver));
        }
        while !(driver.finished)() {
            self.now.update(|now| now.max(simulation.elapsed().as_nanos() as Nanos));
            simulation.step().expect("a host only ever listens and accepts, which cannot fail");
        }
        drop(simulation);
        drop(self.hosts.take());
    }
}
