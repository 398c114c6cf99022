//! The real Redis servers of a run.

mod client;
mod connection;
mod keyspace;
mod server;
mod subscriber;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io;

use self::client::Client;
pub use self::connection::whole_values;
pub use self::server::Origin;
use self::server::Server;
use crate::history::ServerId;
use crate::plan::Keep;
use crate::world::outside::{Exchanged, Faced, Held, OutsideRedis};

pub struct Servers {
    origin: Origin,
    /// Whether each primary has a replica standing by.
    replicated: bool,
    primaries: RefCell<BTreeMap<ServerId, Primary>>,
    clients: RefCell<BTreeMap<u64, Client>>,
    pub version: String,
}

struct Primary {
    server: Server,
    replica: Option<Server>,
}

impl Servers {
    /// Starts the first server. Others start when they are first used.
    pub fn start(origin: Origin, replicated: bool) -> io::Result<Self> {
        let (primaries, clients) = Default::default();
        let servers = Self { origin, replicated, primaries, clients, version: String::new() };
        let version = servers.with(ServerId(0), |first| {
            first.replica.as_mut().map_or(Ok(()), Server::await_sync)?;
            first.server.version()
        })?;
        Ok(Self { version, ..servers })
    }

    fn primary(&self, server: Server) -> io::Result<Primary> {
        let mut replica = self.replicated.then(|| Server::start(&self.origin)).transpose()?;
        replica.as_mut().map_or(Ok(()), |replica| replica.follow(server.port.number()))?;
        Ok(Primary { server, replica })
    }

    fn with<T>(&self, id: ServerId, act: impl FnOnce(&mut Primary) -> io::Result<T>) -> io::Result<T> {
        let attempt = || match self.primaries.borrow_mut().entry(id) {
            Entry::Occupied(mut running) => act(running.get_mut()),
            Entry::Vacant(place) => act(place.insert(self.primary(Server::start(&self.origin)?)?)),
        };
        attempt().map_err(|error| io::Error::other(format!("redis-server failed: {error}")))
    }
}

impl OutsideRedis for Servers {
    fn exchange(&self, server: ServerId, connection: u64, commands: &[Faced<'_>]) -> io::Result<Exchanged> {
        self.with(server, |Primary { server, .. }| {
            let exchanged = match self.clients.borrow_mut().entry(connection) {
                Entry::Occupied(mut open) => open.get_mut().exchange(commands),
                Entry::Vacant(place) => place.insert(Client::open(server.port.address())?).exchange(commands),
            };
            let (reply, pushes) = exchanged?;
            Ok(Exchanged { reply, writes: server.keyspace.writes(commands)?, pushes })
        })
    }

    fn hang_up(&self, connection: u64) {
        self.clients.borrow_mut().remove(&connection);
    }

    fn conform(&self, server: ServerId, keys: &[(&[u8], Held)]) -> io::Result<()> {
        self.with(server, |primary| primary.server.keyspace.conform(keys))
    }

    fn restart(&self, server: ServerId, keep: Keep) -> io::Result<()> {
        self.with(server, |primary| primary.server.restart(&self.origin, keep))
    }

    fn fail_over(&self, old: ServerId, new: ServerId) -> io::Result<()> {
        let promoted = self.with(old, |old| {
            let mut replica = old.replica.take().expect("a plan with a failover has replicas");
            replica.promote()?;
            self.primary(replica)
        })?;
        self.primaries.borrow_mut().insert(new, promoted);
        Ok(())
    }

    fn demote(&self, old: ServerId, new: ServerId) -> io::Result<()> {
        let primary_port = self.with(new, |new| Ok(new.server.port.number()))?;
        self.with(old, |old| old.server.follow(primary_port))
    }

    fn attach_replica(&self, server: ServerId) -> io::Result<()> {
        self.with(server, |primary| {
            if primary.replica.is_some() {
                return primary.server.change_replication_id();
            }
            primary.replica.insert(Server::start(&self.origin)?).follow(primary.server.port.number())
        })
    }
}
