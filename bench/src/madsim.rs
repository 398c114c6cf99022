//! The same world on madsim: a node for each machine, its executor and timers, and packets over its network.
//!
//! madsim is given every advantage that its interface offers. Packets go as typed messages, so nothing is encoded or
//! copied. The network is set to each packet's own latency, so a packet costs one timer. A connection takes at least a
//! millisecond for each message, so machines keep a pool of them.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use baton_sim::backend::{Backend, Driver, Machine, Nanos, Packet, Timer};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, try_join_all};
use madsim::net::{Endpoint, NetSim, Sender};
use madsim::runtime::{Handle, NodeHandle, Runtime};
use madsim::time::TimeHandle;
use send_wrapper::SendWrapper;

const PORT: u16 = 7000;

/// A packet's due time, then its place in the order of sending.
type Rank = (Nanos, u64);

type Deferred = Box<dyn FnOnce(&Rc<Cluster>)>;

struct Message {
    from: Machine,
    /// Its place in the link's pool.
    connection: usize,
    rank: Rank,
    packet: Packet,
}

/// One direction between two machines.
#[derive(Default)]
struct Link {
    connections: Vec<Sender>,
    idle: Vec<usize>,
    /// In order of rank. A packet that arrives ahead of its turn waits here.
    expected: VecDeque<(Rank, Option<Packet>)>,
}

/// A backend for one run.
#[derive(Default)]
pub struct Madsim {
    /// What was asked for before the machines were up.
    backlog: RefCell<Vec<Deferred>>,
    cluster: OnceCell<Rc<Cluster>>,
}

struct Cluster {
    driver: Driver,
    time: TimeHandle,
    /// madsim's time when the run began, which is after the machines have bound their ports.
    origin: Duration,
    network: Arc<NetSim>,
    nodes: Vec<NodeHandle>,
    endpoints: Vec<Endpoint>,
    links: RefCell<Vec<Link>>,
    sent: Cell<u64>,
    /// The task that ends the run.
    supervisor: Waker,
}

fn address(machine: Machine) -> SocketAddr {
    (Ipv4Addr::from_bits(Ipv4Addr::new(10, 0, 0, 1).to_bits() + machine as u32), PORT).into()
}

impl Cluster {
    async fn boot(driver: Driver) -> Self {
        let handle = Handle::current();
        let nodes: Vec<_> = (0..driver.machines).map(|at| handle.create_node().ip(address(at).ip()).build()).collect();
        let bound = nodes.iter().enumerate().map(|(machine, node)| node.spawn(Endpoint::bind(address(machine))));
        let bound = try_join_all(bound).await.expect("no machine is killed while it starts");
        let endpoints = bound.into_iter().collect::<io::Result<_>>().expect("each machine has an address of its own");
        let time = TimeHandle::current();
        Self {
            driver,
            origin: time.elapsed(),
            time,
            network: NetSim::current(),
            nodes,
            endpoints,
            links: RefCell::new((0..driver.machines * driver.machines).map(|_| Link::default()).collect()),
            sent: Cell::new(0),
            supervisor: poll_fn(|context| Poll::Ready(context.waker().clone())).await,
        }
    }

    fn now(&self) -> Nanos {
        (self.time.elapsed() - self.origin).as_nanos() as Nanos
    }

    fn link<T>(&self, from: Machine, to: Machine, act: impl FnOnce(&mut Link) -> T) -> T {
        act(&mut self.links.borrow_mut()[from * self.driver.machines + to])
    }

    fn spawn(self: &Rc<Self>, machine: Machine, task: impl Future + 'static) {
        let cluster = Rc::clone(self);
        self.nodes[machine].spawn(SendWrapper::new(async move {
            let mut task = pin!(task);
            poll_fn(|context| {
                let poll = task.as_mut().poll(context).map(drop);
                if (cluster.driver.finished)() {
                    cluster.supervisor.wake_by_ref();
                }
                poll
            })
            .await;
        }));
    }

    fn send(self: &Rc<Self>, from: Machine, to: Machine, due: Nanos, packet: Packet) {
        let rank = (due, self.sent.replace(self.sent.get() + 1));
        let idle = self.link(from, to, |link| {
            link.expected.insert(link.expected.partition_point(|(earlier, _)| *earlier < rank), (rank, None));
            link.idle.pop()
        });
        if let Some(connection) = idle {
            return self.transmit(to, Message { from, connection, rank, packet });
        }
        let cluster = Rc::clone(self);
        self.spawn(to, Rc::clone(self).accept(to));
        self.spawn(from, async move {
            let connection = cluster.connect(from, to).await?;
            cluster.transmit(to, Message { from, connection, rank, packet });
            io::Result::Ok(())
        });
    }

    async fn connect(&self, from: Machine, to: Machine) -> io::Result<usize> {
        let (sender, _) = self.endpoints[from].connect1(address(to)).await?;
        Ok(self.link(from, to, |link| {
            link.connections.push(sender);
            link.connections.len() - 1
        }))
    }

    fn transmit(&self, to: Machine, message: Message) {
        let latency = Duration::from_nanos(message.rank.0.saturating_sub(self.now()));
        self.network.update_config(|config| config.send_latency = latency..latency + Duration::from_nanos(1));
        // Sending never waits, and fails only once the run is over.
        self.link(message.from, to, |link| link.connections[message.connection].send(Box::new(message)).now_or_never());
    }

    /// Takes one connection, and delivers what comes over it.
    async fn accept(self: Rc<Self>, to: Machine) -> io::Result<()> {
        let (_, mut receiver, _) = self.endpoints[to].accept1().await?;
        loop {
            let message = receiver.recv().await?.downcast().expect("only messages are sent");
            let Message { from, connection, rank, packet } = *message;
            self.link(from, to, |link| {
                link.idle.push(connection);
                let place = link.expected.partition_point(|(earlier, _)| *earlier < rank);
                link.expected[place].1 = Some(packet);
            });
            let next = |link: &mut Link| link.expected.pop_front_if(|(_, packet)| packet.is_some())?.1;
            while let Some(packet) = self.link(from, to, next) {
                (self.driver.deliver)(packet);
            }
        }
    }
}

impl Madsim {
    fn once_up(&self, act: impl FnOnce(&Rc<Cluster>) + 'static) {
        match self.cluster.get() {
            Some(cluster) => act(cluster),
            None => self.backlog.borrow_mut().push(Box::new(act)),
        }
    }
}

impl Backend for Madsim {
    fn now(&self) -> Nanos {
        self.cluster.get().map_or(0, |cluster| cluster.now())
    }

    fn spawn(&self, machine: Machine, task: LocalBoxFuture<'static, ()>) {
        self.once_up(move |cluster| cluster.spawn(machine, task));
    }

    /// madsim's `Sleep` sets another timer each time that it is polled, so it is polled once for each waker.
    fn poll_sleep(&self, timer: &mut Option<Timer>, due: Nanos, context: &mut Context<'_>) -> Poll<()> {
        let cluster = self.cluster.get().expect("tasks run only once the machines are up");
        let Some(left @ 1..) = due.checked_sub(cluster.now()) else { return Poll::Ready(()) };
        let waker = Timer(context.waker().data().addr());
        if timer.replace(waker) == Some(waker) {
            return Poll::Pending;
        }
        cluster.time.sleep(Duration::from_nanos(left)).poll_unpin(context)
    }

    /// madsim cannot cancel a timer.
    fn release(&self, _timer: Timer) {}

    fn send(&self, from: Machine, to: Machine, due: Nanos, packet: Packet) {
        self.once_up(move |cluster| cluster.send(from, to, due, packet));
    }

    fn run(self: Rc<Self>, driver: Driver) {
        Runtime::new().block_on(async {
            let booted = Rc::new(Cluster::boot(driver).await);
            let cluster = self.cluster.get_or_init(|| booted);
            self.backlog.take().into_iter().for_each(|act| act(cluster));
            poll_fn(|_| if (driver.finished)() { Poll::Ready(()) } else { Poll::Pending }).await;
            cluster.nodes.iter().for_each(|node| Handle::current().kill(node.id()));
        });
    }
}
