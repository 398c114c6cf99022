//! How processes start, pause and end, and what each claims meanwhile.

use std::future::pending;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use baton_engine::subject::{Claim, Subject};
use baton_engine::time::Monotonic;
use baton_engine::wire::{keys, message};
use slab::Slab;

use super::{Pid, SimEnv, SimHost};
use crate::check::Cost;
use crate::history::{self, Duty, Event, NodeId, Report, Time};
use crate::world::clock::nanos;
use crate::world::redis::Deployment;
use crate::world::state::{World, with};
use crate::world::task::sleep;
use crate::world::{Beside, Boot, Handle, SimPeers, subjects};

/// It also lets the tasks of the process before be dropped first.
const BOOT_TIME: Duration = Duration::from_millis(1);
/// A monotonic clock starts anywhere up to this.
const MAX_UPTIME: Duration = Duration::from_hours(24);

pub struct Process {
    pub life: u32,
    /// `None` while it boots.
    pub subject: Option<Rc<dyn subjects::Running>>,
    pub tasks: Slab<Waker>,
    pub log_watchers: Vec<Waker>,
    pub paused: bool,
    pub stopping: bool,
    /// Whether it has made a message that it has yet to store.
    pub composing: bool,
    pub claim: Claim,
    /// The claim in true time, as the history last heard it.
    pub chosen_until: Time,
    pub report: Report,
    pub duty: Duty,
}

impl Process {
    fn new(life: u32) -> Self {
        Self {
            life,
            subject: None,
            tasks: Slab::new(),
            log_watchers: Vec::new(),
            paused: false,
            stopping: false,
            composing: false,
            claim: Claim::None,
            chosen_until: Time::ZERO,
            report: Report::default(),
            duty: Duty::Paused,
        }
    }

    pub fn wake_tasks(&self) {
        self.tasks.iter().for_each(|(_, task)| task.wake_by_ref());
    }
}

impl World {
    /// `None` once that process has ended.
    #[inline]
    pub fn process_mut(&mut self, pid: Pid) -> Option<&mut Process> {
        self.node_mut(pid.node).process.as_mut().filter(|process| process.life == pid.life)
    }

    #[inline]
    pub fn pid(&self, node: NodeId) -> Option<Pid> {
        self.node(node).process.as_ref().map(|process| Pid { node, life: process.life })
    }

    /// The node's process, if it has booted. It takes connections even while paused.
    #[inline]
    pub fn listening(&self, node: NodeId) -> Option<Pid> {
        self.pid(node).filter(|_| self.node(node).process.as_ref().is_some_and(|process| process.subject.is_some()))
    }

    #[inline]
    pub fn is_running(&self, node: NodeId) -> bool {
        self.node(node).process.as_ref().is_some_and(|process| !process.paused)
    }

    #[inline]
    pub fn is_chosen(&self, node: NodeId) -> bool {
        self.node(node).process.as_ref().is_some_and(|process| !process.paused && self.now() < process.chosen_until)
    }

    pub fn start_operator_process(&mut self) {
        let Pid { node, life } = self.operator();
        self.node_mut(node).process = Some(Process::new(life));
    }

    pub fn start_process(&mut self, id: NodeId) {
        let (now, uptime) = (self.now(), Monotonic(self.chance.subjects.below(nanos(MAX_UPTIME))));
        let node = self.node_mut(id);
        node.lives += 1;
        node.clocks.restart_monotonic(now, uptime);
        node.process = Some(Process::new(node.lives));
        let pid = Pid { node: id, life: node.lives };
        self.record(Event::Process { node: id, state: history::Process::Started });
        if self.node(id).disk.log().is_empty() && self.outside.is_none() {
            self.store(id, [message::init()]);
        }
        self.spawn_in(pid, live(pid));
    }

    /// Asks the process to shut down gracefully. False if there is none, or it has been asked already.
    pub fn stop_process(&mut self, node: NodeId) -> bool {
        let Some(process) = self.node_mut(node).process.as_mut().filter(|process| !process.stopping) else {
            return false;
        };
        process.stopping = true;
        let Some(pid) = self.listening(node) else { return self.end_process(node, history::Process::Stopped) };
        let asked = self.now();
        self.spawn_in(pid, async move {
            Handle(pid).shutdown().await;
            with(|world| {
                let holds_lock = world.peek(keys::CHOSEN) == Some(world.node(node).config.my_url.as_bytes());
                world.history.spend(Cost::UntidyStops, (holds_lock || world.is_advertised(node)).into());
                world.history.spend(Cost::StoppingMs, (world.now() - asked).as_millis() as u64);
                world.end_process(node, history::Process::Stopped);
                world.reconcile();
            });
        });
        true
    }

    /// Each of its tasks is dropped at its next turn, and the last of them drops the subject. False if there is none.
    pub fn end_process(&mut self, node: NodeId, how: history::Process) -> bool {
        let Some(process) = self.node_mut(node).process.take() else { return false };
        process.wake_tasks();
        if how == history::Process::Crashed {
            self.discard_unsent_data(node);
        }
        self.signal_for_real(node, how);
        self.record(Event::Process { node, state: how });
        if let Some(application) = self.application.clone() {
            self.spawn(async move { application.ended(node) });
        }
        true
    }

    pub fn set_paused(&mut self, node: NodeId, paused: bool) {
        let Some(process) = self.node_mut(node).process.as_mut().filter(|process| process.paused != paused) else {
            return;
        };
        process.paused = paused;
        process.wake_tasks();
        let state = if paused { history::Process::Paused } else { history::Process::Resumed };
        self.signal_for_real(node, state);
        self.record(Event::Process { node, state });
    }

    /// Tells the history when the node's claim now ends in true time, if that has changed.
    #[inline]
    pub fn restate_claim(&mut self, id: NodeId) {
        let node = self.node_mut(id);
        let Some(process) = &mut node.process else { return };
        let until = match process.claim {
            Claim::None => Time::ZERO,
            Claim::UntilMonotonic(deadline) => node.clocks.when_monotonic(deadline),
            Claim::UntilWall(deadline) => node.clocks.when_wall(deadline),
        };
        let previous = std::mem::replace(&mut process.chosen_until, until);
        if previous != until {
            self.record(Event::Claimed { node: id, until });
            if self.is_chosen(id) {
                self.phases.last_leader = Some(id);
                if previous <= self.now() {
                    self.notify_chosen(id);
                }
            }
        }
    }

    fn boot(&self, pid: Pid) -> Boot {
        let node = self.node(pid.node);
        let mut config = node.config.clone();
        config.redis_url = node.redis.url();
        config.new_redis_url = node.new_redis.map(Deployment::url).unwrap_or_default();
        let ecdsa_key = node.keyring.install(&mut config.signer, &self.plan);
        Boot { env: SimEnv(pid), host: SimHost(pid), peers: SimPeers(pid), config: Arc::new(config), ecdsa_key }
    }
}

/// A process's first task. It holds the subject to the end, so that ending the process never drops it in place.
async fn live(pid: Pid) {
    sleep(BOOT_TIME).await;
    let (registered, boot) = with(|world| (world.node(pid.node).subject.clone(), world.boot(pid)));
    let subject = match with(|world| world.outside.clone()) {
        Some(outside) => outside.start(registered.profile.name, boot).await,
        None => (registered.start)(boot),
    };
    let application = with(|world| {
        world.process_mut(pid).expect("only a live process's tasks run").subject = Some(Rc::clone(&subject));
        world.reconcile();
        world.application.clone()
    });
    if let Some(application) = application {
        application.start(Beside { node: pid.node, env: SimEnv(pid), host: SimHost(pid), subject: Handle(pid) });
    }
    // One more turn, after which the subject is first asked for its claim.
    sleep(Duration::from_nanos(1)).await;
    pending().await
}
