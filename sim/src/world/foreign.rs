//! Another cluster, whose data an operator mistakes for this one's.
//!
//! Its directories and Redis keys come from a fault-free run of the same subjects, options and URLs under another seed,
//! so the simulator needs no knowledge of a subject's formats.

use std::rc::Rc;
use std::time::Duration;

use baton_engine::log::Entry;
use baton_engine::redis::Pipeline;
use baton_engine::time::Monotonic;
use bytes::Bytes;

use super::chance::{Chance, Dice};
use super::node::Keyring;
use super::redis::{Deployment, Hosts};
use super::state::{World, with};
use super::task::{sleep, wait_for};
use super::{Options, SetupError, Subjects, simulate};
use crate::history::NodeId;
use crate::plan::{Action, ActionKind, Load, ParentChain, Plan, Store};
use crate::redis;

/// The other cluster's seed is the plan's seed XOR this.
const SEED_MASK: u64 = 0x9e37_79b9_7f4a_7c15;
/// No rotation reaches this key number.
const FOREIGN_KEY_NUMBER: u32 = u32::MAX;
/// The init message and one submission.
const MIN_MESSAGE_COUNT: u64 = 2;
/// Bounds the cost of the extra run.
const MAX_MESSAGE_COUNT: u64 = 20_000;
const MAX_CLIENT_COUNT: u64 = 64;
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How long the other cluster runs after its last submission, so that its followers catch up.
const CATCH_UP_TIME: Duration = Duration::from_secs(2);
/// The extra run ends after this, plus `TIMEOUT_PER_MESSAGE` for each message, even if its log is still too short.
const BASE_TIMEOUT: Duration = Duration::from_secs(30);
const TIMEOUT_PER_MESSAGE: Duration = Duration::from_millis(100);

pub struct ForeignCluster {
    /// One for each node of the plan.
    directories: Vec<DirectoryContents>,
    /// The commands that create its Redis keys, with their remaining lifetimes.
    redis_commands: Pipeline,
    has_same_key: bool,
    /// The deployment that each `foreign-redis` step fills, with the index of that step.
    deployments: Vec<(usize, Deployment)>,
}

pub struct DirectoryContents {
    pub entries: Vec<Entry>,
    pub state: Option<Bytes>,
}

impl ForeignCluster {
    /// Returns `None` if no step of `plan` needs another cluster. It must be called outside of any run.
    pub fn generate(plan: &Plan, subjects: &Subjects, hosts: &mut Hosts) -> Result<Option<Self>, SetupError> {
        let kinds = [ActionKind::ForeignDirectory, ActionKind::ForeignRedis];
        let steps = plan.steps.iter().filter(|step| kinds.contains(&step.action.kind()));
        let Some(first_use) = steps.map(|step| step.at).min() else { return Ok(None) };
        let mut chance = Chance::new(plan.seed ^ SEED_MASK);
        let has_same_key = chance.faults.below(2) == 0;
        let message_count = draw_message_count(plan, first_use, &mut chance.faults);

        let options = Options::default();
        let foreign_plan = create_foreign_plan(plan, message_count);
        let mut world = World::new(options.backend.create(), None, None, &foreign_plan, subjects, options)?;
        world.chance = chance;
        world.catalogue.is_foreign = true;
        if !has_same_key {
            world.nodes.iter_mut().for_each(|node| node.keyring.signs_with = FOREIGN_KEY_NUMBER);
        }
        world.spawn(finish_at_count(message_count));
        let world = simulate(world);

        // They are deployed before the run, because `switch-redis` takes the latest deployment for its destination.
        let redis_steps = (0..).zip(&plan.steps).filter(|(_, step)| step.action.kind() == ActionKind::ForeignRedis);
        Ok(Some(Self {
            directories: world.planned_ids().map(|node| world.node(node).disk.copy_contents()).collect(),
            redis_commands: dump_redis(&world),
            has_same_key,
            deployments: redis_steps.map(|(index, _)| (index, hosts.deploy())).collect(),
        }))
    }

    /// Returns the directory of the other cluster's node with the same URL as `node`.
    pub fn get_directory(&self, node: NodeId) -> &DirectoryContents {
        self.directories.get(node.place()).unwrap_or(&self.directories[0])
    }

    /// Returns the keys of the other cluster's counterpart of a node that has `own_keyring`.
    pub fn select_keyring(&self, own_keyring: Keyring) -> Keyring {
        let foreign_keyring = Keyring { signs_with: FOREIGN_KEY_NUMBER, also_trusts: None, ..own_keyring };
        if self.has_same_key { own_keyring } else { foreign_keyring }
    }

    pub fn describe_key(&self) -> &'static str {
        if self.has_same_key { "the same signing key" } else { "a different signing key" }
    }
}

/// Draws a log length that is below or above, with equal probability, what the plan's load yields by `time`.
fn draw_message_count(plan: &Plan, time: Duration, rng: &mut Dice) -> u64 {
    let Load { rate, waiting, bursts, .. } = plan.load;
    let steady_count = (rate * time.as_secs_f64()) as u64;
    if rng.below(2) == 0 {
        return MIN_MESSAGE_COUNT + rng.below((steady_count / 2).min(MAX_MESSAGE_COUNT));
    }
    let count_periods = |period: Duration| time.as_micros().checked_div(period.as_micros()).unwrap_or(0) as u64;
    let min_commit_time = (plan.latency.min + plan.latency.max + plan.disk_sync.min).max(Duration::from_millis(1));
    let scripted_counts = plan.steps.iter().filter(|step| step.at <= time).map(|step| match step.action {
        Action::Submit { count, .. } => u64::from(count) * plan.nodes.len() as u64,
        Action::Delayed { count } => count.into(),
        _ => 0,
    });
    let counts = [
        steady_count,
        count_periods(min_commit_time).saturating_mul(waiting.into()),
        bursts.map_or(0, |bursts| count_periods(bursts.every).saturating_mul(bursts.count.into())),
        (plan.parent_chain.delayed_rate * time.as_secs_f64()) as u64,
    ];
    let estimate = counts.into_iter().chain(scripted_counts).fold(0, u64::saturating_add).min(MAX_MESSAGE_COUNT);
    (estimate + estimate / 2 + 10 + rng.below(estimate / 2)).min(MAX_MESSAGE_COUNT)
}

/// The other cluster has no delayed messages, since those would be equal to this cluster's.
fn create_foreign_plan(plan: &Plan, message_count: u64) -> Plan {
    let client_count = (message_count / 16).clamp(1, MAX_CLIENT_COUNT) as u32;
    Plan {
        duration: BASE_TIMEOUT + TIMEOUT_PER_MESSAGE * message_count as u32,
        store: Store::Model,
        execution: Duration::ZERO,
        parent_chain: ParentChain { delayed_rate: 0.0, ..plan.parent_chain },
        load: Load { rate: 0.0, waiting: client_count, ..Load::default() },
        sql: None,
        steps: Vec::new(),
        ..plan.clone()
    }
}

async fn finish_at_count(message_count: u64) {
    wait_for(POLL_INTERVAL, |world| world.longest_log().1.0 >= message_count).await;
    with(|world| world.clients.stopped = true);
    sleep(CATCH_UP_TIME).await;
    with(World::finish);
}

fn dump_redis(world: &World) -> Pipeline {
    let host = world.redis.host(world.redis.primary());
    let now = host.clocks.wall(world.now()).unix_millis();
    let mut commands = Pipeline::default();
    for redis::Stored { key, value, expires, .. } in host.server.keys() {
        match expires.map(|expires| u64::try_from(expires.unix_millis() - now)) {
            None => _ = commands.command(&[b"SET", key, value]),
            Some(Ok(millis @ 1..)) => _ = commands.set_expiring(&[key], &[value], Duration::from_millis(millis)),
            Some(_) => {}
        }
    }
    commands
}

impl World {
    pub fn get_foreign_cluster(&self, node: NodeId) -> Rc<ForeignCluster> {
        self.node(node).foreign_cluster.clone().expect("a plan with a foreign step has a foreign cluster")
    }

    /// Fills the deployment of the `foreign-redis` step at index `step`. The history does not see these writes, since
    /// no node or operator of this cluster makes them.
    pub fn load_foreign_redis(&mut self, cluster: &ForeignCluster, step: usize) -> Deployment {
        let found = cluster.deployments.iter().find(|(index, _)| *index == step);
        let (_, deployment) = *found.expect("each foreign-redis step has a deployment");
        let (now, host) = (self.now(), self.redis.host_mut(self.redis.primary_of(deployment)));
        let time = redis::Time { wall: host.clocks.wall(now), elapsed: Monotonic(now.0) };
        let mut session = host.server.accept(0);
        host.server.receive(&mut session, cluster.redis_commands.bytes(), time, &mut Vec::new(), &mut ());
        host.server.close(session);
        deployment
    }
}
