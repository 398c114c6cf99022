//! The Redis servers of a run: which one a URL leads to, and what the history hears of each.

mod damage;
mod errors;
mod pubsub;
mod replication;
mod request;
mod shadow;
mod traffic;

use std::collections::BTreeSet;
use std::time::Duration;

use baton_engine::redis::Pipeline;
use baton_engine::time::{Monotonic, Wall};
use baton_engine::wire::keys;

pub use self::errors::ErrorRule;
pub use self::request::{Commands, commands};
pub use self::traffic::SegmentedRequest;
use super::clock::{Clocks, Skew};
use super::state::World;
use crate::history::{Actor, Change, Event, History, Holder, NodeId, NodeSet, ServerId, Time};
use crate::plan::{Action, Plan};
use crate::redis::{self, Cause, Effect, Observer, Publication, Server};

/// What one URL names: a primary, which a failover replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deployment(usize);

impl Deployment {
    pub const FIRST: Self = Self(0);

    pub fn url(self) -> String {
        if self == Self::FIRST { "redis://redis".to_owned() } else { format!("redis://new-redis-{}", self.0) }
    }
}

pub struct Host {
    pub server: Server,
    pub clocks: Clocks,
    pub up: bool,
    pub stalled: bool,
    /// No packet passes to it or from it.
    pub unreachable: bool,
    /// It is a former primary that keeps its open connections as a replica.
    pub demoted: bool,
    pub deployment: Deployment,
    holder: Holder,
    /// Published by the request that is being served, and not delivered yet.
    publications: Vec<Publication>,
}

impl Host {
    #[inline]
    fn time(&self, now: Time) -> redis::Time {
        redis::Time { wall: self.clocks.wall(now), elapsed: Monotonic(now.0) }
    }
}

pub struct Hosts {
    hosts: Vec<Host>,
    /// For each deployment.
    primaries: Vec<ServerId>,
    in_use: Deployment,
    /// Old primaries, with the nodes that still reach them.
    pub stale_routes: Vec<(ServerId, NodeSet)>,
    pub errors: Vec<ErrorRule>,
    /// The commands that a client has sent while an error applied to just that command.
    pub refused_commands: BTreeSet<String>,
    pub output_limit: Option<usize>,
    /// Whether the faults in force leave Redis usable, provided that its memory is not full.
    pub is_available: bool,
    /// What the history last heard.
    pub well: bool,
    /// How far back the plan's faults may take a server.
    memory: Duration,
    seed: u64,
}

impl Hosts {
    pub fn new(plan: &Plan, seed: u64) -> Self {
        let lags = plan.steps.iter().filter_map(|step| match step.action {
            Action::RedisRestart { lag, .. }
            | Action::RedisFailover { lag, .. }
            | Action::RedisDemote { lag }
            | Action::RedisRollback { lag } => Some(lag),
            _ => None,
        });
        let mut hosts = Self {
            hosts: Vec::new(),
            primaries: Vec::new(),
            in_use: Deployment::FIRST,
            stale_routes: Vec::new(),
            errors: Vec::new(),
            refused_commands: BTreeSet::new(),
            output_limit: None,
            is_available: false,
            well: false,
            memory: lags.max().unwrap_or_default(),
            seed,
        };
        hosts.deploy();
        hosts
    }

    pub fn name(place: usize) -> String {
        if place == 0 { "redis".to_owned() } else { format!("redis-{}", place + 1) }
    }

    /// Sets up an empty server under a new URL.
    pub fn deploy(&mut self) -> Deployment {
        let deployment = Deployment(self.primaries.len());
        let primary = self.add(Server::new(self.next_seed()), deployment);
        self.primaries.push(primary);
        deployment
    }

    fn next_seed(&self) -> u64 {
        self.seed.wrapping_add(self.hosts.len() as u64)
    }

    fn add(&mut self, mut server: Server, deployment: Deployment) -> ServerId {
        server.remember(self.memory);
        let (clocks, holder) = (Clocks::default(), Holder::Nobody);
        self.hosts.push(Host {
            server,
            clocks,
            up: true,
            stalled: false,
            unreachable: false,
            demoted: false,
            deployment,
            holder,
            publications: Vec::new(),
        });
        ServerId(self.hosts.len() as u8 - 1)
    }

    pub fn ids(&self) -> impl Iterator<Item = ServerId> + use<> {
        (0..self.hosts.len() as u8).map(ServerId)
    }

    #[inline]
    pub fn host(&self, server: ServerId) -> &Host {
        &self.hosts[server.place()]
    }

    #[inline]
    pub fn host_mut(&mut self, server: ServerId) -> &mut Host {
        &mut self.hosts[server.place()]
    }

    fn get_pair_mut(&mut self, one: ServerId, other: ServerId) -> [&mut Host; 2] {
        self.hosts.get_disjoint_mut([one.place(), other.place()]).expect("a replica is not its own primary")
    }

    /// Includes the primaries before and after a switch, since a node that starts may need both.
    pub fn are_primaries_responsive(&self) -> bool {
        self.primaries
            .iter()
            .map(|&primary| self.host(primary))
            .all(|host| host.up && !host.stalled && !host.unreachable)
    }

    pub fn in_use(&self) -> Deployment {
        self.in_use
    }

    /// The server that the cluster should be using.
    #[inline]
    pub fn primary(&self) -> ServerId {
        self.primary_of(self.in_use)
    }

    #[inline]
    pub fn primary_of(&self, deployment: Deployment) -> ServerId {
        self.primaries[deployment.0]
    }

    /// Makes the deployment of `server` the one in use, if `server` is its primary.
    pub fn return_to(&mut self, server: ServerId) {
        if self.primaries.contains(&server) {
            self.in_use = self.host(server).deployment;
        }
    }

    /// Whether anyone is still sent to it.
    pub fn is_routed_to(&self, server: ServerId) -> bool {
        self.primaries.contains(&server) || self.stale_routes.iter().any(|&(stale, _)| stale == server)
    }

    pub fn deployment_at(&self, url: &str) -> Option<Deployment> {
        (0..self.primaries.len()).map(Deployment).find(|deployment| deployment.url() == url)
    }

    pub fn route(&self, client: NodeId, deployment: Deployment) -> ServerId {
        let mut routes = self.stale_routes.iter();
        let stale = routes.find(|&&(old, nodes)| nodes.contains(client) && self.host(old).deployment == deployment);
        stale.map_or(self.primary_of(deployment), |&(old, _)| old)
    }

    /// Whether a connection to this server is still good.
    pub fn serves(&self, client: NodeId, server: ServerId) -> bool {
        let host = self.host(server);
        host.up && (host.demoted || self.route(client, host.deployment) == server)
    }
}

/// Passes a server's writes on to the history.
struct Recorder<'a> {
    history: &'a mut History,
    now: Time,
    server: ServerId,
    by: Actor,
    clocks: &'a Clocks,
    holder: &'a mut Holder,
    publications: &'a mut Vec<Publication>,
    news: News,
}

/// What the rest of the world must hear of, once the server is done.
#[derive(Clone, Copy, Default)]
struct News {
    lock: Option<(Actor, Holder)>,
    list: bool,
    is_record_evicted: bool,
}

/// A key lives through the whole millisecond of its deadline.
#[inline]
fn true_expiry(clocks: &Clocks, expires: Option<Wall>) -> Time {
    expires.map_or(Time::NEVER, |expires| clocks.when_wall(expires + Duration::from_millis(1)))
}

impl Observer for Recorder<'_> {
    #[inline]
    fn applied(&mut self, redis::Change { cause, key, effect, .. }: redis::Change<'_>) {
        let by = match cause {
            Cause::Expiry => Actor::Server,
            Cause::Eviction => {
                self.news.is_record_evicted |= key == damage::RECORD;
                Actor::Damage
            }
            Cause::Client(_) | Cause::Fault => self.by,
        };
        let until = |expires| if key == keys::CHOSEN { true_expiry(self.clocks, expires) } else { Time::NEVER };
        let change = match effect {
            Effect::Set { value, expires } => Change::of(self.history.cast(), key, Some(value), until(expires)),
            Effect::Removed => Change::of(self.history.cast(), key, None, Time::NEVER),
            Effect::Retimed { expires } if key == keys::CHOSEN => {
                Change::Lock { holder: *self.holder, until: until(expires) }
            }
            Effect::Retimed { .. } => return,
        };
        match change {
            Change::Lock { holder, .. } => (*self.holder, self.news.lock) = (holder, Some((by, holder))),
            Change::Other => self.news.list |= key == keys::PRIORITIES,
            _ => {}
        }
        if change != Change::Other || matches!(by, Actor::Damage | Actor::Operator) {
            self.history.record(self.now, Event::Applied { server: self.server, by, change });
        }
    }

    fn record_publication(&mut self, channel: &[u8], payload: &[u8]) {
        self.publications.record_publication(channel, payload);
    }
}

#[inline]
fn operate_on<T>(
    host: &mut Host,
    history: &mut History,
    (now, server, by): (Time, ServerId, Actor),
    work: impl FnOnce(&mut Server, redis::Time, &mut dyn Observer) -> T,
) -> (T, News) {
    let (time, news) = (host.time(now), News::default());
    let Host { clocks, holder, publications, .. } = host;
    let mut recorder = Recorder { history, now, server, by, clocks, holder, publications, news };
    (work(&mut host.server, time, &mut recorder), recorder.news)
}

impl World {
    /// Does something to a server directly, recording its writes as made `by` someone.
    fn operate<T>(
        &mut self,
        server: ServerId,
        by: Actor,
        work: impl FnOnce(&mut Server, redis::Time, &mut dyn Observer) -> T,
    ) -> T {
        let now = self.now();
        let (result, news) = operate_on(self.redis.host_mut(server), &mut self.history, (now, server, by), work);
        if by != Actor::Server {
            self.conform_for_real(server);
        }
        self.spread(server, news);
        result
    }

    #[inline]
    fn spread(&mut self, server: ServerId, news: News) {
        match news.lock {
            Some((Actor::Operator, Holder::Switched)) if server == self.redis.primary() => {
                let targets = self.nodes.iter().filter_map(|node| node.new_redis);
                self.redis.in_use = targets.max_by_key(|target| target.0).unwrap_or(self.redis.in_use);
                self.phases.begin_switch();
                self.note_list();
            }
            Some((by, holder)) if server == self.redis.primary() => self.phases.lock_changed(by, holder),
            _ => {}
        }
        if news.list {
            self.note_list();
        }
        if news.is_record_evicted && server == self.redis.primary() {
            self.phases.begin_recovery();
        }
        self.record_redis_health();
    }

    /// Due whenever the faults in force or the primary's memory usage change.
    #[inline]
    pub fn record_redis_health(&mut self) {
        let well = self.redis.is_available && !self.redis.host(self.redis.primary()).server.is_full();
        if std::mem::replace(&mut self.redis.well, well) != well {
            self.record(Event::RedisHealth { well });
        }
    }

    /// Runs a command on a server at once, past every link, error and memory limit.
    pub fn command(&mut self, server: ServerId, by: Actor, words: &[&[u8]]) {
        self.operate(server, by, |server, time, observer| {
            let (mut session, memory_limit) = (server.accept(0), server.limit_memory(None));
            server.receive(&mut session, Pipeline::default().command(words).bytes(), time, &mut Vec::new(), observer);
            server.close(session);
            server.limit_memory(memory_limit);
        });
    }

    /// A value on the primary in use.
    pub fn peek(&self, key: &[u8]) -> Option<&[u8]> {
        let host = self.redis.host(self.redis.primary());
        host.server.get(key, host.clocks.wall(self.now()))
    }

    /// The keys of the primary in use that have not expired.
    pub fn live_keys(&self) -> impl Iterator<Item = &[u8]> {
        let host = self.redis.host(self.redis.primary());
        let now = host.clocks.wall(self.now());
        host.server.keys().filter(move |kept| kept.expires.is_none_or(|at| now < at)).map(|kept| kept.key)
    }

    /// Whether a node holds the lock on the primary in use.
    pub fn lock_is_held(&self) -> bool {
        self.peek(keys::CHOSEN).is_some()
    }

    pub fn set_redis_skew(&mut self, server: ServerId, skew: Skew) {
        if skew != self.redis.host(server).clocks.skew() {
            self.expire(server);
            let now = self.now();
            self.redis.host_mut(server).clocks.set_skew(now, skew);
            self.expire(server);
            self.restate(server, &[keys::CHOSEN]);
        }
    }

    fn expire(&mut self, server: ServerId) {
        self.operate(server, Actor::Server, |server, time, observer| server.expire(time, observer));
    }

    fn restate(&mut self, server: ServerId, wanted: &[&[u8]]) {
        self.operate(server, Actor::Server, |server, _, observer| {
            for redis::Stored { database, key, value, expires } in
                server.keys().filter(|kept| wanted.contains(&kept.key))
            {
                let effect = Effect::Set { value, expires };
                observer.applied(redis::Change { cause: Cause::Fault, database, key, effect });
            }
        });
    }

    /// Tells the history that a server has lost data or changed identity, and what it still holds.
    fn reloaded(&mut self, server: ServerId) {
        let (now, host) = (self.now(), self.redis.host_mut(server));
        host.holder = Holder::Nobody;
        host.server.expire(host.time(now), &mut ());
        self.conform_for_real(server);
        self.record(Event::Reloaded { server });
        self.restate(server, &[keys::CHOSEN, keys::MESSAGE_COUNT, keys::FINALIZED_COUNT]);
        self.phases.begin_recovery();
        self.note_list();
    }
}
