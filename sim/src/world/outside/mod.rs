//! Where a run meets real processes and real Redis servers.
//!
//! With an [`Outside`], the world still plays the script, the clients, the operator and the links, in real time. But
//! each subject only speaks for a real process, whose claim and log are sampled, and each Redis model only shadows a
//! real server, so that the world can see its keys.

mod links;
mod pushes;
mod witness;

use std::io;
use std::rc::Rc;
use std::time::Duration;

use baton_engine::redis::Pipeline;
use futures::future::LocalBoxFuture;

pub use self::links::Route;
pub use self::pushes::PushStream;
use super::Boot;
use super::setup::url_of;
use super::state::{World, finished, unless_finished, with};
pub use super::subjects::Running;
pub use super::task::{Sleep, sleep};
use crate::history::{NodeId, Process, ServerId, Time};
use crate::plan::Keep;
use crate::redis::Condition;

/// The real side of a run. Calls that block hold up the whole world, which keeps Redis's history in one order.
pub trait Outside {
    /// The URL that this name goes by.
    fn url_of(&self, name: &str) -> Option<String>;

    /// Starts a process, and ends once that answers.
    fn start(self: Rc<Self>, subject: &'static str, boot: Boot) -> LocalBoxFuture<'static, Rc<dyn Running>>;

    /// Pauses, resumes or ends the node's process.
    fn signal(&self, node: NodeId, state: Process);

    /// Breaks the node's connections to and from its peers. False if there are none.
    fn reset(&self, node: NodeId) -> bool;

    /// Puts back the node's data directory as it was then, or empties it.
    fn restore(&self, node: NodeId, moment: Option<Time>) -> io::Result<()>;

    fn clone_directory(&self, from: NodeId, to: NodeId) -> io::Result<()>;

    fn redis(&self) -> &dyn OutsideRedis;
}

pub trait OutsideRedis {
    /// Sends commands on a connection, which is opened at its first use.
    fn exchange(&self, server: ServerId, connection: u64, commands: &[Faced<'_>]) -> io::Result<Exchanged>;

    fn hang_up(&self, connection: u64);

    /// Makes the server hold these keys and no others.
    fn conform(&self, server: ServerId, keys: &[(&[u8], Held)]) -> io::Result<()>;

    fn restart(&self, server: ServerId, keep: Keep) -> io::Result<()>;

    /// Promotes the replica of `old`, which is `new` from then on.
    fn fail_over(&self, old: ServerId, new: ServerId) -> io::Result<()>;

    /// Makes `old` a replica of `new`. Its connections stay open.
    fn demote(&self, old: ServerId, new: ServerId) -> io::Result<()>;

    /// Changes the server's `master_replid`, as its first replica does.
    fn attach_replica(&self, server: ServerId) -> io::Result<()>;
}

/// A command, and the error states that Redis is to be in for it.
pub type Faced<'a> = (&'a [u8], Vec<Condition>);

pub struct Exchanged {
    pub reply: Vec<u8>,
    /// What the server applied since the last exchange, in order.
    pub writes: Vec<Written>,
    /// Present in the exchange that holds the connection's first subscription command.
    pub pushes: Option<PushStream>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    pub value: Vec<u8>,
    pub expires_in: Option<Duration>,
}

impl Held {
    /// Adds the command that stores it.
    pub fn set(&self, key: &[u8], pipeline: &mut Pipeline) {
        match self.expires_in {
            None => pipeline.command(&[b"SET", key, &self.value]),
            Some(left) => pipeline.set_expiring(&[key], &[&self.value], left),
        };
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Written {
    Set(Vec<u8>, Held),
    Deleted(Vec<u8>),
    Expired(Vec<u8>),
}

/// A name that is no node's gives a URL at which nothing runs.
pub(super) fn url_in(outside: Option<&dyn Outside>, name: &str) -> String {
    outside.and_then(|outside| outside.url_of(name)).unwrap_or_else(|| url_of(name))
}

impl World {
    /// Does something for real, in a run that has an outside. A failure cuts the run short.
    pub fn for_real<T>(&mut self, act: impl FnOnce(&dyn Outside) -> io::Result<T>) -> Option<T> {
        let result = act(self.outside.as_deref().filter(|_| !finished())?);
        result.map_err(|error| self.abandon(error.to_string())).ok()
    }

    pub fn signal_for_real(&self, node: NodeId, state: Process) {
        self.outside.iter().for_each(|outside| outside.signal(node, state));
    }

    fn abandon(&mut self, why: String) {
        self.cut_short.get_or_insert(why);
        self.finish();
    }
}

/// Ends the run on this thread as inconclusive.
pub fn abandon(why: impl ToString) {
    unless_finished(|world| world.abandon(why.to_string()));
}

/// Starts a task that no fault stops.
pub fn spawn(work: impl Future<Output = ()> + 'static) {
    unless_finished(|world| world.spawn(work));
}

pub fn now() -> Time {
    with(|world| world.now())
}

/// Whether some fault keeps Redis from serving someone.
pub fn is_redis_troubled() -> bool {
    with(|world| !world.redis.well || !world.redis.errors.is_empty() || world.redis.output_limit.is_some())
}

/// The operator's machine, which stands for any caller that is no node.
pub fn stranger() -> NodeId {
    with(|world| world.operator().node)
}
