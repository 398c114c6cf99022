//! What each Redis server holds under the keys that every subject shares.

use baton_engine::log::Count;

use crate::history::{Actor, Change, Holder, NodeId, ServerId, Time};

#[derive(Clone, Copy, Debug)]
pub struct Server {
    holder: Holder,
    until: Time,
    pub count: Option<Count>,
    pub finalized: Option<Count>,
}

impl Server {
    const EMPTY: Self = Self { holder: Holder::Nobody, until: Time::ZERO, count: None, finalized: None };

    #[inline]
    pub fn holder(&self, at: Time) -> Holder {
        if at < self.until { self.holder } else { Holder::Nobody }
    }
}

/// How the lock last left a holder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Passing {
    NeverPassed,
    Released,
    Expired,
    Overwritten,
    /// Redis forgot it, or there is more than one Redis.
    Lost,
}

/// The last thing that made Redis other than a single, faithful store. It sets one kind of fork apart from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum RedisDisruption {
    OnSteadyRedis,
    AfterRedisLoss,
    AfterRedisSwitch,
    AfterInvalidation,
    /// A node was started on another cluster's directory or Redis database.
    WithForeignData,
}

#[derive(Clone, Debug)]
pub struct Servers {
    servers: Vec<Server>,
    /// Where a node last wrote the lock.
    pub latest: ServerId,
    pub passing: Passing,
    pub disruption: RedisDisruption,
}

impl Servers {
    pub(super) fn new(servers: usize) -> Self {
        let servers = vec![Server::EMPTY; servers.max(1)];
        Self { servers, latest: ServerId(0), passing: Passing::NeverPassed, disruption: RedisDisruption::OnSteadyRedis }
    }

    #[inline]
    pub fn get(&self, server: ServerId) -> &Server {
        &self.servers[server.place()]
    }

    /// The node that holds the lock on the server where it was last written.
    pub fn lock_holder(&self, at: Time) -> Option<NodeId> {
        match self.get(self.latest).holder(at) {
            Holder::Node(node) => Some(node),
            _ => None,
        }
    }

    pub(super) fn reload(&mut self, server: ServerId) {
        self.servers[server.place()] = Server::EMPTY;
        self.passing = Passing::Lost;
        self.disruption = RedisDisruption::AfterRedisLoss;
    }

    #[inline]
    pub(super) fn apply(&mut self, at: Time, server: ServerId, by: Actor, change: Change) {
        let sound = by != Actor::Damage;
        match change {
            Change::Lock { holder, until } => self.lock(at, server, by, holder, until),
            Change::Count(count) => self.servers[server.place()].count = count.filter(|_| sound),
            Change::FinalizedCount(count) => self.servers[server.place()].finalized = count.filter(|_| sound),
            Change::Invalidated(_) => self.disruption = RedisDisruption::AfterInvalidation,
            _ => {}
        }
        if !sound {
            self.disruption = RedisDisruption::AfterRedisLoss;
        }
    }

    #[inline]
    fn lock(&mut self, at: Time, server: ServerId, by: Actor, holder: Holder, until: Time) {
        let before = &mut self.servers[server.place()];
        if matches!(before.holder, Holder::Node(_)) && before.holder != holder {
            self.passing = match (by, holder) {
                _ if before.until <= at => Passing::Expired,
                (Actor::Server, _) => Passing::Expired,
                (Actor::Damage, _) | (_, Holder::Switched) => Passing::Lost,
                (_, Holder::Nobody) => Passing::Released,
                _ => Passing::Overwritten,
            };
        }
        (before.holder, before.until) = (holder, until);
        match (by, holder) {
            (_, Holder::Switched) => self.disruption = RedisDisruption::AfterRedisSwitch,
            (Actor::Node(_), _) => self.latest = server,
            _ => {}
        }
    }
}
