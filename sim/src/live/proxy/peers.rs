//! In front of each URL: what other nodes reach when they call it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use futures::future::{AbortHandle, abortable, try_join};
use rustix::process::Pid;
use slab::Slab;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::sync::mpsc;

use super::{READ_BYTES, accept_each, listen};
use crate::history::NodeId;
use crate::world::outside::{Route, spawn, stranger};

/// How many reads may be on their way over one link.
const WINDOW: usize = 64;

#[derive(Default)]
pub struct Proxies {
    /// Whether any fault depends on who is calling, which is slow to find out.
    tells_callers: bool,
    groups: RefCell<BTreeMap<NodeId, Pid>>,
    fronts: RefCell<BTreeMap<SocketAddr, Front>>,
    connections: RefCell<Slab<([NodeId; 2], AbortHandle)>>,
}

/// It listens only while a process is behind it, so that calling a dead node is refused.
struct Front {
    /// Twins take turns.
    behind: Vec<(NodeId, SocketAddr)>,
    listener: AbortHandle,
}

impl Proxies {
    pub fn new(tells_callers: bool) -> Self {
        Self { tells_callers, ..Self::default() }
    }

    /// Calls from this process group are the node's.
    pub fn started(&self, node: NodeId, group: Pid) {
        self.groups.borrow_mut().insert(node, group);
    }

    /// Passes calls to `front` on to the node.
    pub fn open(self: &Rc<Self>, front: SocketAddr, node: NodeId, own: SocketAddr) -> io::Result<()> {
        if let Some(front) = self.fronts.borrow_mut().get_mut(&front) {
            front.behind.push((node, own));
            return Ok(());
        }
        let proxies = Rc::clone(self);
        let (accepting, listener) = abortable(accept_each(listen(front)?, move |socket| {
            let proxies = Rc::clone(&proxies);
            spawn(async move { _ = proxies.relay(front, socket).await });
        }));
        spawn(async { _ = accepting.await });
        self.fronts.borrow_mut().insert(front, Front { behind: vec![(node, own)], listener });
        Ok(())
    }

    pub fn ended(&self, node: NodeId) {
        self.groups.borrow_mut().remove(&node);
        self.fronts.borrow_mut().retain(|_, front| {
            front.behind.retain(|&(behind, _)| behind != node);
            if front.behind.is_empty() {
                front.listener.abort();
            }
            !front.behind.is_empty()
        });
    }

    /// False if the node has no connections.
    pub fn reset(&self, node: NodeId) -> bool {
        let connections = self.connections.borrow();
        let doomed = connections.iter().filter(|(_, (ends, _))| ends.contains(&node));
        doomed.inspect(|(_, (_, relay))| relay.abort()).count() > 0
    }

    fn next_behind(&self, front: SocketAddr) -> Option<(NodeId, SocketAddr)> {
        let mut fronts = self.fronts.borrow_mut();
        let behind = &mut fronts.get_mut(&front)?.behind;
        behind.rotate_left(1);
        behind.first().copied()
    }

    async fn relay(&self, front: SocketAddr, mut near: TcpStream) -> io::Result<()> {
        let (callee, address) = self.next_behind(front).ok_or(io::ErrorKind::ConnectionRefused)?;
        let caller = if self.tells_callers { self.caller(near.peer_addr()?, front).await } else { None };
        let caller = caller.unwrap_or_else(stranger);
        let mut far = TcpStream::connect(address).await?;
        far.set_nodelay(true)?;
        let ((from_near, to_near), (from_far, to_far)) = (near.split(), far.split());
        let both_ways = try_join(carry(from_near, to_far, caller, callee), carry(from_far, to_near, callee, caller));
        let (relaying, handle) = abortable(both_ways);
        let place = self.connections.borrow_mut().insert(([caller, callee], handle));
        relaying.await.ok();
        self.connections.borrow_mut().remove(place);
        Ok(())
    }

    async fn caller(&self, from: SocketAddr, to: SocketAddr) -> Option<NodeId> {
        let (nodes, groups): (Vec<NodeId>, Vec<Pid>) = self.groups.borrow().clone().into_iter().unzip();
        let owner = tokio::task::spawn_blocking(move || super::caller::owner(from.port(), to.port(), &groups));
        owner.await.ok()?.map(|place| nodes[place])
    }
}

/// One direction of a connection. As with TCP, a cut link holds up bytes, and the hanging up after them.
async fn carry(mut source: ReadHalf<'_>, mut sink: WriteHalf<'_>, from: NodeId, to: NodeId) -> io::Result<()> {
    let route = Route { from, to };
    let (sent, mut on_the_way) = mpsc::channel(WINDOW);
    let send = async move {
        let mut buffer = vec![0; READ_BYTES];
        loop {
            let max_bytes = route.get_max_packet_bytes().min(READ_BYTES);
            let read = source.read(&mut buffer[..max_bytes]).await.unwrap_or_default();
            if sent.send((route.wait_for_departure(read).await, buffer[..read].to_vec())).await.is_err() || read == 0 {
                return Ok(());
            }
        }
    };
    let deliver = async move {
        while let Some((transit, bytes)) = on_the_way.recv().await {
            route.wait_for_arrival(transit).await;
            sink.write_all(&bytes).await?;
        }
        sink.shutdown().await
    };
    try_join(send, deliver).await.map(drop)
}
