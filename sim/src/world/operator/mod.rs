//! The operator, who edits the list, restarts nodes and runs tools against Redis like any other client.

mod list;
mod tools;

use std::rc::Rc;
use std::time::Duration;

use baton_engine::cluster::{is_beside_nitro, keys};
use baton_engine::log::Index;
use futures::lock::Mutex;

use self::tools::Tools;
use super::Style;
use super::node::Node;
use super::outside::{Outside, url_in};
use super::redis::Deployment;
use super::script::Cue;
use super::state::{World, with};
use super::subjects::Registered;
use super::task::{Sleep, sleep, wait_for};
use crate::history::{Event, NodeId, Target, Time};
use crate::plan::{Action, Plan, Role, Signing};

const LOOK_INTERVAL: Duration = Duration::from_millis(50);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// How long the operator retries a switch of Redis once every fault has ended.
const SWITCH_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Operations {
    /// The URLs that the operator wants on the list.
    desired: Vec<String>,
    /// The nodes on the list that Redis last held.
    pub listed: Box<[NodeId]>,
    writing_list: bool,
    /// The value of `coordinator.priorities` that the history last heard of.
    stored_list: Option<Vec<u8>>,
    /// Procedures that have been ordered and are not over.
    pub unfinished: u32,
    /// The operator rolls out one change at a time.
    rollout: Rc<Mutex<()>>,
    has_baton_led: bool,
    newest_key: u32,
    replacements: Vec<Registered>,
}

impl Operations {
    pub fn new(plan: &Plan, replacements: Vec<Registered>, outside: Option<&dyn Outside>) -> Self {
        let listed = plan.nodes.iter().filter(|node| node.role == Role::Listed);
        Self {
            desired: listed.map(|node| url_in(outside, &node.name)).collect(),
            listed: Box::default(),
            writing_list: false,
            stored_list: None,
            unfinished: 0,
            rollout: Rc::default(),
            has_baton_led: false,
            newest_key: 0,
            replacements,
        }
    }

    pub fn replacement(&self, name: &str) -> Registered {
        let found = self.replacements.iter().find(|subject| subject.profile.name == name);
        found.expect("every subject that a step names was looked up at the start").clone()
    }
}

/// Sets the list and, for a cluster that starts mixed, the mode for running beside Nitro.
pub async fn prepare_first_boot() {
    let needs_mode = with(|world| {
        world.seed_list(Deployment::FIRST);
        let scripted = world.plan.steps.iter().any(|step| step.action == Action::BesideNitro { enabled: true });
        !scripted && world.runs_style(Style::Baton) && world.runs_style(Style::Nitro)
    });
    if needs_mode {
        Tools::now().set_beside_nitro(true).await;
    }
}

impl World {
    fn runs_style(&self, style: Style) -> bool {
        self.planned_ids().any(|node| self.node(node).subject.profile.style == style)
    }

    /// Starts something that takes a while, and that healing waits for.
    fn begin_procedure(&mut self, cue: Cue, about: String, procedure: impl Future<Output = ()> + 'static) {
        self.began(cue, Target::Cluster, format!("the operator {about}"));
        self.operations.unfinished += 1;
        self.spawn(async move {
            procedure.await;
            with(|world| {
                world.operations.unfinished -= 1;
                world.ended(cue.step);
            });
        });
    }

    fn begin_rollout(&mut self, cue: Cue, about: &str, rollout: impl Future<Output = ()> + 'static) {
        let turns = Rc::clone(&self.operations.rollout);
        self.begin_procedure(cue, about.to_owned(), async move {
            let _turn = turns.lock().await;
            rollout.await;
        });
    }

    pub fn roll_restart(&mut self, cue: Cue, gap: Duration) {
        self.begin_rollout(cue, "restarts each node in turn", restart_each(gap, |_| ()));
    }

    /// Everyone must believe the new key before anyone signs with it.
    pub fn rotate_key(&mut self, cue: Cue, gap: Duration) {
        if self.planned_ids().all(|node| self.node(node).keyring.signing == Signing::Unsigned) {
            return;
        }
        self.begin_rollout(cue, "rotates the signing key", async move {
            let old = with(|world| world.operations.newest_key);
            with(|world| world.operations.newest_key = old + 1);
            restart_each(gap, |node| node.keyring.also_trusts = Some(old + 1)).await;
            restart_each(gap, |node| (node.keyring.signs_with, node.keyring.also_trusts) = (old + 1, Some(old))).await;
        });
    }

    pub fn switch_redis(&mut self, cue: Cue, gap: Duration) {
        self.begin_rollout(cue, "moves the cluster to a new Redis", async move {
            let (old, new) = with(|world| (world.redis.in_use(), world.redis.deploy()));
            restart_each(gap, |node| (node.redis, node.new_redis) = (old, Some(new))).await;
            let deadline = with(|world| world.now().max(Time::ZERO + world.plan.duration)) + SWITCH_TIMEOUT;
            while with(|world| world.redis.in_use() == old && world.now() < deadline) {
                with(|world| world.runs_style(Style::Nitro).then(|| world.seed_list(new)));
                if !Tools::now().switch_redis(&new.url()).await {
                    sleep(RETRY_INTERVAL).await;
                }
            }
        });
    }

    pub fn invalidate(&mut self, cue: Cue, back: u64) {
        let Some(index) = self.redis_count().and_then(|count| count.0.checked_sub(back)).map(Index) else { return };
        let about = format!("asks to invalidate message {index}");
        if !self.runs_style(Style::Nitro) {
            self.record(Event::InvalidationRequested { index });
        }
        self.begin_procedure(cue, about, async move { _ = Tools::now().invalidate(index).await });
    }

    pub fn force_recovery(&mut self, cue: Cue) {
        if self.runs_style(Style::Baton) {
            let about = "asks to go on without the missing members".to_owned();
            self.begin_procedure(cue, about, async { _ = Tools::now().force_recovery().await });
        }
    }

    /// A cluster that Baton has led refuses the mode. Clearing it is retried, since the nodes must first catch up.
    pub fn set_beside_nitro(&mut self, cue: Cue, enabled: bool) {
        let about = format!("{} the mode for running beside Nitro", if enabled { "sets" } else { "clears" });
        self.begin_procedure(cue, about, async move {
            while !Tools::now().set_beside_nitro(enabled).await {
                if with(|world| world.script.over || world.operations.has_baton_led) {
                    return;
                }
                sleep(RETRY_INTERVAL).await;
            }
            with(World::reconcile);
        });
    }

    pub fn record_leader_style(&mut self, leader: NodeId) {
        self.operations.has_baton_led |= self.node(leader).subject.profile.style == Style::Baton;
    }

    /// Until one of them has led, Baton nodes only follow while the mode is set or a Nitro node is listed.
    pub fn record_nitro_followers(&mut self) {
        let has_style = |node: NodeId, style| self.node(node).subject.profile.style == style;
        let is_following = !self.operations.has_baton_led
            && (self.peek(keys::RECORD).is_some_and(is_beside_nitro)
                || self.operations.listed.iter().any(|&node| has_style(node, Style::Nitro)));
        let followers = self.node_ids().filter(|&node| is_following && has_style(node, Style::Baton)).collect();
        if self.history.facts().nitro_followers != followers {
            self.record(Event::BesideNitro { followers });
        }
    }
}

/// A node that is down just has its settings changed. Once the plan's duration has passed, there are no more gaps.
async fn restart_each(gap: Duration, change: impl Fn(&mut Node)) {
    for node in with(|world| world.node_ids()) {
        let old = with(|world| {
            change(world.node_mut(node));
            let old = world.pid(node);
            world.stop_process(node);
            world.reconcile();
            old
        });
        if old.is_some() {
            wait_for(LOOK_INTERVAL, |world| world.pid(node) != old).await;
            Sleep::until(with(|world| (world.now() + gap).min(Time::ZERO + world.plan.duration))).await;
        }
    }
}
