//! A machine with a data directory, and the processes that run on it one after another.

mod disk;
mod env;
mod execution;
mod host;
mod keys;
mod process;
mod store;
mod write;

use std::rc::Rc;

use baton_engine::config::Config;

pub use self::disk::{ArmedFault, Disk, DiskFaultState, Kept};
pub use self::env::SimEnv;
use self::execution::Execution;
pub use self::host::SimHost;
pub use self::keys::Keyring;
use self::process::Process;
pub use self::store::{RealStore, attach_real_store};
use super::clock::Clocks;
use super::foreign::ForeignCluster;
use super::redis::Deployment;
use super::state::{World, with};
use super::subjects::Registered;
use crate::history::NodeId;
use crate::plan::Signing;

/// One life of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pid {
    pub node: NodeId,
    pub life: u32,
}

pub struct Node {
    /// This and the next four take effect when a process starts.
    pub subject: Registered,
    pub config: Config,
    pub keyring: Keyring,
    pub redis: Deployment,
    pub new_redis: Option<Deployment>,
    pub clocks: Clocks,
    pub disk: Disk,
    pub execution: Execution,
    pub process: Option<Process>,
    /// How many processes have started here.
    pub lives: u32,
    /// Whether its stored data is damaged, or it runs on another cluster's directory or Redis database.
    pub is_impaired: bool,
    /// The values of `redis` and `new_redis` that `foreign-redis` has replaced, while that fault lasts.
    pub own_redis: Option<(Deployment, Option<Deployment>)>,
    /// The cluster whose data it can be started on. `None` if no step of the plan does that.
    pub foreign_cluster: Option<Rc<ForeignCluster>>,
}

impl Node {
    pub fn new(subject: Registered, config: Config, signing: Signing) -> Self {
        Self {
            subject,
            config,
            keyring: Keyring::new(signing),
            redis: Deployment::FIRST,
            new_redis: None,
            clocks: Clocks::default(),
            disk: Disk::default(),
            execution: Execution::default(),
            process: None,
            lives: 0,
            is_impaired: false,
            own_redis: None,
            foreign_cluster: None,
        }
    }

    /// A fresh machine that is set up like this one.
    pub fn sibling(&self) -> Self {
        let fresh = Self::new(self.subject.clone(), self.config.clone(), self.keyring.signing);
        let (redis, new_redis) = self.own_redis.unwrap_or((self.redis, self.new_redis));
        let (disk, foreign_cluster) = (self.disk.create_empty(), self.foreign_cluster.clone());
        Self { keyring: self.keyring, redis, new_redis, disk, foreign_cluster, ..fresh }
    }
}

impl World {
    /// Recomputes [`Node::is_impaired`]. The history learns of a change in the same instant, from a task of the world,
    /// because the caller may be in the middle of a subject's write.
    pub fn update_impairment(&mut self, id: NodeId) {
        let node = self.node_mut(id);
        let is_impaired = node.disk.is_damaged || node.disk.is_foreign || node.own_redis.is_some();
        if std::mem::replace(&mut node.is_impaired, is_impaired) != is_impaired {
            self.spawn(async { with(World::reconcile) });
        }
    }
}
