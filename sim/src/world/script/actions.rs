//! What each action does when its step happens.

mod network;
mod redis;

use std::time::Duration;

use baton_engine::config::duration::{format, format_signed};
use baton_engine::subject::Subject;
use futures::channel::oneshot;
use futures::future::select;

use super::Cue;
use super::effects::{ClockFault, Effect, Owner};
use crate::history::{self, CastNode, Event, NodeId, NodeSet, Process};
use crate::plan::{Action, DataDirectory, Target};
use crate::world::Handle;
use crate::world::net::Way;
use crate::world::node::DiskFaultState;
use crate::world::outside::url_in;
use crate::world::redis::ErrorRule;
use crate::world::state::{World, finished, with};

impl World {
    pub(super) fn perform(&mut self, cue: Cue, action: &Action) {
        let sound = DiskFaultState::default();
        match *action {
            Action::Partition { ref node, ref from, direction } => self.partition(cue, node, from.as_ref(), direction),
            Action::Latency { ref node, ref from, by } => self.slow_links(cue, node, from.as_ref(), by),
            Action::Reset { ref node } => self.reset(cue, node),
            Action::LoseRequest { ref node, ref command } => self.set_trap(cue, node, command, Way::Up, None),
            Action::LoseReply { ref node, ref command } => self.set_trap(cue, node, command, Way::Down, None),
            Action::DelayRequest { ref node, ref command, by } => self.set_trap(cue, node, command, Way::Up, Some(by)),
            Action::DelayReply { ref node, ref command, by } => self.set_trap(cue, node, command, Way::Down, Some(by)),
            Action::Segment { ref node, bytes } => self.inject_segmentation(cue, node, bytes),
            Action::Bandwidth { ref node, bytes_per_second } => {
                self.inject_bandwidth_limit(cue, node, bytes_per_second)
            }
            Action::Crash { ref node } => self.crash(cue, node, "crashes", |_, _| ()),
            Action::Stop { ref node } => self.stop(cue, node),
            Action::Pause { ref node, stop_clock } => self.pause(cue, node, stop_clock),
            Action::Twin { ref node, data } => self.twin(cue, node, data),
            Action::SlowExecution { ref node, by } => self.slow_execution(cue, node, by),
            Action::SlowDisk { ref node, by } => {
                self.inject_disk_fault(cue, node, DiskFaultState { slower_by: by, ..sound })
            }
            Action::DiskError { ref node } => {
                self.inject_disk_fault(cue, node, DiskFaultState { failing: true, ..sound })
            }
            Action::DiskFull { ref node } => self.inject_disk_fault(cue, node, DiskFaultState { full: true, ..sound }),
            Action::DiskLoss { ref node, lag } => self.lose_disk(cue, node, Some(lag)),
            Action::RestoreDisk { ref node, lag } => self.lose_disk(cue, node, lag),
            Action::SyncFailure { ref node }
            | Action::TornWrite { ref node }
            | Action::BitFlip { ref node }
            | Action::ForeignDirectory { ref node }
            | Action::ForeignRedis { ref node } => self.inject_storage_fault(cue, node, action.kind()),
            Action::ClockStep { ref node, by } => self.upset_clock(cue, node, ClockFault::Step { micros: by.micros }),
            Action::ClockDrift { ref node, clock, ppm } => self.upset_clock(cue, node, ClockFault::Drift(clock, ppm)),
            Action::RedisError { error, ref node, ref command, percent } => {
                let everyone = self.network.links.everyone();
                let clients = node.as_ref().map_or(everyone, |node| self.nodes_of(node, cue));
                self.inject_error(cue, ErrorRule { error, clients, command: command.clone(), percent });
            }
            Action::RedisStall => self.afflict_redis(cue, "stalls", Effect::RedisStalled(self.redis.primary())),
            Action::RedisRestart { keep, lag } => self.redis_restart(cue, keep, lag),
            Action::RedisFailover { lag, ref stale } => self.redis_failover(cue, lag, stale),
            Action::RedisRollback { lag } => self.inject_rollback(cue, lag),
            Action::RedisDemote { lag } => self.inject_demotion(cue, lag),
            Action::RedisAttachReplica => self.inject_first_replica(cue),
            Action::RedisMaxmemory { percent, policy } => self.inject_memory_limit(cue, percent, policy),
            Action::RedisOutputLimit { bytes } => self.inject_output_limit(cue, bytes),
            Action::NewRedisOutage => self.inject_new_redis_outage(cue),
            Action::RedisFlush
            | Action::RedisEvict { .. }
            | Action::RedisCorrupt { .. }
            | Action::RedisDelete { .. }
            | Action::ForgeMessage => self.damage_redis(cue, action),
            Action::Priorities { ref order } => {
                self.edit_list(cue, order.iter().map(|name| url_in(self.outside.as_deref(), name)).collect())
            }
            Action::Handoff { ref node } => self.move_to_top(cue, self.nodes_of(node, cue)),
            Action::AddNode { ref node } => self.add_to_list(cue, self.nodes_of(node, cue)),
            Action::RemoveNode { ref node } => self.remove_from_list(cue, self.nodes_of(node, cue)),
            Action::Maintenance { ref node } => self.maintain(cue, node),
            Action::Replace { ref node, ref subject } => self.replace(cue, node, subject),
            Action::RollingRestart { gap } => self.roll_restart(cue, gap),
            Action::RotateKey { gap } => self.rotate_key(cue, gap),
            Action::SwitchRedis { gap } => self.switch_redis(cue, gap),
            Action::Invalidate { back, .. } => self.invalidate(cue, back),
            Action::ForceRecovery => self.force_recovery(cue),
            Action::BesideNitro { enabled } => self.set_beside_nitro(cue, enabled),
            Action::Submit { ref node, count } => self.submit_at_once(cue, node, count),
            Action::Delayed { .. } | Action::Finalize | Action::FeedOutage => self.act_on_other_routes(cue, action),
        }
    }

    /// Puts an effect in force, unless it has nobody to strike.
    pub(super) fn afflict(&mut self, cue: Cue, ends: NodeSet, clause: impl AsRef<str>, effect: Effect) {
        if self.struck(cue, ends, clause) {
            self.script.effects.push((cue.step, effect));
        }
    }

    pub(super) fn with_processes(&self, cue: Cue, node: &Target) -> NodeSet {
        self.nodes_of(node, cue).iter().filter(|&node| self.pid(node).is_some()).collect()
    }

    pub(super) fn crash(&mut self, cue: Cue, node: &Target, clause: &str, then: impl Fn(&mut Self, NodeId)) {
        let nodes = self.with_processes(cue, node);
        self.afflict(cue, nodes, clause, Effect::Down(nodes));
        for node in nodes.iter() {
            self.end_process(node, Process::Crashed);
            then(self, node);
        }
    }

    fn lose_disk(&mut self, cue: Cue, node: &Target, lag: Option<Duration>) {
        let lost = lag.map_or("everything".to_owned(), |lag| format!("the last {}", format(lag)));
        let clause = format!("crashes, and its disk loses {lost}");
        self.crash(cue, node, &clause, |world, node| world.roll_back_disk(node, lag));
    }

    fn stop(&mut self, cue: Cue, node: &Target) {
        let nodes = self.with_processes(cue, node);
        self.afflict(cue, nodes, "is told to stop", Effect::Down(nodes));
        nodes.iter().for_each(|node| _ = self.stop_process(node));
    }

    fn pause(&mut self, cue: Cue, node: &Target, stop_clock: bool) {
        let nodes = self.with_processes(cue, node);
        let pids = nodes.iter().filter_map(|node| self.pid(node)).collect();
        let clause = if stop_clock { "is paused, along with its monotonic clock" } else { "is paused" };
        self.afflict(cue, nodes, clause, Effect::Paused { pids, stop_clock });
    }

    fn twin(&mut self, cue: Cue, node: &Target, data: DataDirectory) {
        let Some(original) = self.nodes_of(node, cue).iter().next() else { return };
        let mut places = self.node_ids().skip(self.plan.nodes.len());
        let twin = places.find(|&place| self.node(place).lives == 0).expect("each twin step has a place");
        let CastNode { name, url } = self.history.cast().nodes[original.place()].clone();
        let name = format!("{name}-{}", self.history.cast().name(twin));
        let directory = if data == DataDirectory::Cloned { "a copy of its" } else { "an empty" };
        let clause = format!("gets a second process, {name}, on {directory} data directory");
        self.history.recast(twin, CastNode { name, url });
        self.afflict(cue, [original].into_iter().collect(), clause, Effect::Twin(twin));
        *self.node_mut(twin) = self.node(original).sibling();
        if data == DataDirectory::Cloned {
            self.copy_disk(original, twin);
        }
    }

    fn slow_execution(&mut self, cue: Cue, node: &Target, by: Duration) {
        let nodes = self.nodes_of(node, cue);
        self.afflict(
            cue,
            nodes,
            format!("takes {} longer for each message", format(by)),
            Effect::SlowExecution(nodes, by),
        );
    }

    fn inject_disk_fault(&mut self, cue: Cue, node: &Target, fault_state: DiskFaultState) {
        let clause = match fault_state {
            DiskFaultState { failing: true, .. } => "has a failing disk".to_owned(),
            DiskFaultState { full: true, .. } => "has a full disk".to_owned(),
            DiskFaultState { slower_by, .. } => format!("takes {} longer to sync", format(slower_by)),
        };
        let nodes = self.nodes_of(node, cue);
        self.afflict(cue, nodes, clause, Effect::Disk(nodes, fault_state));
    }

    fn upset_clock(&mut self, cue: Cue, node: &Target, fault: ClockFault) {
        let clause = match fault {
            ClockFault::Step { micros } => {
                format!("has its wall clock stepped by {}", format_signed(micros.saturating_mul(1_000)))
            }
            ClockFault::Drift(_, ppm) => format!("has a clock that drifts by {ppm} parts in a million"),
        };
        let ends = self.ends(node, cue.sender);
        let owner = if *node == Target::Redis { Owner::Server(self.redis.primary()) } else { Owner::Nodes(ends) };
        self.afflict(cue, ends, clause, Effect::Clock(owner, fault));
    }

    fn maintain(&mut self, cue: Cue, node: &Target) {
        let pids = self.nodes_of(node, cue).iter().filter_map(|node| self.listening(node));
        let begin = |pid| {
            let (end, mut ended) = oneshot::channel();
            self.spawn_in(pid, async move {
                let subject = Handle(pid);
                subject.avoid_lock().await;
                with(|world| world.record(Event::Avoiding { node: pid.node, more: true }));
                select(std::pin::pin!(subject.hand_off()), &mut ended).await;
                ended.await.ok();
                with(|world| world.record(Event::Avoiding { node: pid.node, more: false }));
                subject.seek_lock().await;
            });
            (pid, end)
        };
        let processes: Vec<_> = pids.map(begin).collect();
        let nodes = processes.iter().map(|(pid, _)| pid.node).collect();
        self.afflict(cue, nodes, "avoids the lock for maintenance", Effect::Maintenance(processes));
    }

    fn replace(&mut self, cue: Cue, node: &Target, name: &str) {
        let subject = self.operations.replacement(name);
        let nodes = self.nodes_of(node, cue);
        self.struck(cue, nodes, format!("is restarted as {name}"));
        for node in nodes.iter() {
            self.node_mut(node).subject = subject.clone();
            self.stop_process(node);
        }
    }

    fn submit_at_once(&mut self, cue: Cue, node: &Target, count: u32) {
        let nodes = self.nodes_of(node, cue);
        self.struck(cue, nodes, format!("is sent submissions, {count} at once"));
        let sendings = nodes.iter().flat_map(|node| std::iter::repeat_n(node, count as usize));
        for node in sendings.take_while(|_| !finished()) {
            let size = self.chance.faults.between(self.plan.load.size.map(u64::from));
            self.submit(node, size as usize, None);
        }
    }

    fn act_on_other_routes(&mut self, cue: Cue, action: &Action) {
        let cluster = history::Target::Cluster;
        match *action {
            Action::Delayed { count } => {
                self.began(cue, cluster, format!("the parent chain gets delayed messages, {count} at once"));
                self.add_delayed(count);
            }
            Action::Finalize => {
                let (node, count) = self.longest_log();
                self.began(cue, cluster, format!("the parent chain makes {count} messages final"));
                self.post(node, count);
            }
            _ if self.plan.feed => {
                self.began(cue, cluster, "the feed goes silent".to_owned());
                self.script.effects.push((cue.step, Effect::FeedOutage));
            }
            _ => {}
        }
    }
}
