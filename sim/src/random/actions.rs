//! The details of each kind of fault: whom it hits, and how hard.

use std::time::Duration;

use strum::VariantArray;

use super::Generator;
use super::kinds::{has_url, list_names};
use crate::plan::{
    Action, ActionKind as Kind, Clock, DataDirectory, Direction, Eviction, Keep, KeyClass, Node, RedisError, Role,
    Target,
};

/// Each of these steps adds a node or a Redis deployment to the run.
const MAX_STEPS_PER_COSTLY_KIND: usize = 2;
const MAX_WALL_DRIFT_PPM: i32 = 500_000;

impl Generator<'_> {
    /// `None` if the run has reached its limit of the kind.
    pub(super) fn draw_action(&mut self, kind: Kind) -> Option<Action> {
        let is_costly = matches!(kind, Kind::Twin | Kind::ForeignDirectory | Kind::ForeignRedis | Kind::SwitchRedis);
        if is_costly && self.count_steps(kind) >= MAX_STEPS_PER_COSTLY_KIND {
            return None;
        }
        self.draw_network_fault(kind)
            .or_else(|| self.draw_host_fault(kind))
            .or_else(|| self.draw_redis_fault(kind))
            .or_else(|| self.draw_operation(kind))
    }

    fn draw_network_fault(&mut self, kind: Kind) -> Option<Action> {
        Some(match kind {
            Kind::Partition => {
                let direction =
                    self.dice.weighted(&[(7, Direction::Both), (2, Direction::Outbound), (2, Direction::Inbound)]);
                Action::Partition { node: self.draw_nodes(), from: self.draw_far_side(), direction }
            }
            Kind::Latency => {
                Action::Latency { node: self.draw_node_or_redis(), from: None, by: self.dice.millis(5, 4_000) }
            }
            Kind::Reset => Action::Reset { node: self.draw_nodes() },
            Kind::Segment => {
                Action::Segment { node: self.draw_node_or_redis(), bytes: self.dice.scaled(8, 1_460) as u32 }
            }
            Kind::Bandwidth => {
                let bytes_per_second = self.dice.scaled(2_000, 2_000_000);
                Action::Bandwidth { node: self.draw_node_or_redis(), bytes_per_second }
            }
            Kind::LoseRequest => Action::LoseRequest { node: self.draw_sender(), command: self.draw_command() },
            Kind::LoseReply => Action::LoseReply { node: self.draw_sender(), command: self.draw_command() },
            Kind::DelayRequest => Action::DelayRequest {
                node: self.draw_sender(),
                command: self.draw_command(),
                by: self.draw_duration(),
            },
            Kind::DelayReply => {
                Action::DelayReply { node: self.draw_sender(), command: self.draw_command(), by: self.draw_duration() }
            }
            _ => return None,
        })
    }

    fn draw_host_fault(&mut self, kind: Kind) -> Option<Action> {
        Some(match kind {
            Kind::Crash => Action::Crash { node: self.draw_nodes() },
            Kind::Stop => Action::Stop { node: self.draw_nodes() },
            Kind::Pause => Action::Pause { node: self.draw_node(), stop_clock: false },
            Kind::Twin => Action::Twin { node: self.draw_node(), data: DataDirectory::Empty },
            Kind::SlowExecution => Action::SlowExecution { node: self.draw_nodes(), by: self.dice.millis(5, 60_000) },
            Kind::SlowDisk => Action::SlowDisk { node: self.draw_node(), by: self.dice.millis(5, 60_000) },
            Kind::DiskError => Action::DiskError { node: self.draw_node() },
            Kind::DiskFull => Action::DiskFull { node: self.draw_node() },
            Kind::SyncFailure => Action::SyncFailure { node: self.draw_node() },
            Kind::TornWrite => Action::TornWrite { node: self.draw_node() },
            Kind::BitFlip => Action::BitFlip { node: self.draw_node() },
            Kind::DiskLoss => {
                let lag = if self.keeps_assumptions { Duration::ZERO } else { self.draw_lag() };
                Action::DiskLoss { node: self.draw_nodes(), lag }
            }
            Kind::RestoreDisk => {
                let has_backup = !self.keeps_assumptions && self.dice.percent(70);
                Action::RestoreDisk { node: self.draw_node(), lag: has_backup.then(|| self.draw_lag()) }
            }
            Kind::ClockStep => Action::ClockStep { node: self.draw_node_or_redis(), by: self.draw_shift() },
            Kind::ClockDrift => {
                let clock = self.dice.weighted(&[(2, Clock::Both), (2, Clock::Monotonic), (1, Clock::Wall)]);
                let max_ppm = if clock == Clock::Wall { MAX_WALL_DRIFT_PPM } else { Action::MAX_DRIFT_PPM };
                let ppm = if self.dice.percent(30) { max_ppm } else { self.dice.between(100, max_ppm as u64) as i32 };
                Action::ClockDrift { node: self.draw_node(), clock, ppm: ppm * self.dice.one_of(&[-1, 1]) }
            }
            _ => return None,
        })
    }

    fn draw_redis_fault(&mut self, kind: Kind) -> Option<Action> {
        let commands = ["SET", "DEL", "EXEC", "GET", "MGET", "INFO", "WATCH", "PUBLISH", "SUBSCRIBE", "MSET"];
        Some(match kind {
            Kind::RedisError => Action::RedisError {
                error: self.dice.one_of(RedisError::VARIANTS),
                node: self.dice.percent(40).then(|| self.draw_node()),
                command: self.dice.percent(35).then(|| self.dice.one_of(&commands).to_owned()),
                percent: self.dice.percent(30).then(|| self.dice.scaled(1, 80) as u8),
            },
            Kind::RedisStall => Action::RedisStall,
            Kind::RedisRestart => {
                let keep = self.dice.one_of(Keep::VARIANTS);
                Action::RedisRestart {
                    keep,
                    lag: if keep == Keep::Snapshot { self.draw_lag() } else { Duration::ZERO },
                }
            }
            Kind::RedisFailover => {
                let lag = if self.dice.percent(70) { self.draw_lag() } else { Duration::ZERO };
                let stale = (0..self.dice.weighted(&[(5, 0), (4, 1), (1, 2)])).map(|_| self.draw_node()).collect();
                Action::RedisFailover { lag, stale }
            }
            Kind::RedisDemote => {
                Action::RedisDemote { lag: if self.dice.percent(50) { self.draw_lag() } else { Duration::ZERO } }
            }
            Kind::RedisRollback => Action::RedisRollback { lag: self.draw_lag() },
            Kind::RedisAttachReplica => Action::RedisAttachReplica,
            Kind::RedisMaxmemory => Action::RedisMaxmemory {
                percent: self.dice.between(50, 200) as u32,
                policy: self.dice.percent(60).then(|| self.dice.one_of(Eviction::VARIANTS)),
            },
            Kind::RedisOutputLimit => Action::RedisOutputLimit { bytes: self.dice.scaled(4 << 10, 1 << 20) },
            Kind::NewRedisOutage => Action::NewRedisOutage,
            Kind::RedisFlush => Action::RedisFlush,
            Kind::RedisEvict => Action::RedisEvict {
                policy: self.dice.one_of(Eviction::VARIANTS),
                percent: self.dice.one_of(&[1, 10, 25, 50, 100]),
            },
            Kind::RedisCorrupt => Action::RedisCorrupt { key: self.dice.one_of(KeyClass::VARIANTS) },
            Kind::RedisDelete => Action::RedisDelete { key: self.dice.one_of(KeyClass::VARIANTS) },
            Kind::ForgeMessage => Action::ForgeMessage,
            _ => return None,
        })
    }

    fn draw_operation(&mut self, kind: Kind) -> Option<Action> {
        Some(match kind {
            Kind::Priorities => Action::Priorities { order: self.draw_order() },
            Kind::Handoff => Action::Handoff { node: self.draw_candidate() },
            Kind::AddNode => {
                let spares = list_names(self.plan, |node| node.role == Role::Spare);
                let node =
                    if spares.is_empty() { self.draw_candidate() } else { Target::Node(self.dice.one_of(&spares)) };
                Action::AddNode { node }
            }
            Kind::RemoveNode => Action::RemoveNode { node: self.draw_candidate() },
            Kind::Maintenance => Action::Maintenance { node: self.draw_node() },
            Kind::RollingRestart => Action::RollingRestart { gap: self.draw_gap() },
            Kind::RotateKey => Action::RotateKey { gap: self.draw_gap() },
            Kind::SwitchRedis => Action::SwitchRedis { gap: self.draw_gap() },
            Kind::Invalidate => Action::Invalidate { back: self.dice.between(0, 2), force: false },
            Kind::ForceRecovery => Action::ForceRecovery,
            Kind::BesideNitro => Action::BesideNitro { enabled: self.count_steps(kind).is_multiple_of(2) },
            Kind::ForeignDirectory => Action::ForeignDirectory { node: self.draw_node() },
            Kind::ForeignRedis => Action::ForeignRedis { node: self.draw_node() },
            Kind::Submit => Action::Submit { node: self.draw_node(), count: self.dice.scaled(1, 50) as u32 },
            Kind::Delayed => Action::Delayed { count: self.dice.scaled(1, 50) as u32 },
            Kind::Finalize => Action::Finalize,
            Kind::FeedOutage => Action::FeedOutage,
            _ => return None,
        })
    }

    /// Some of the nodes in any order, now and then with a mistyped URL or with nothing else.
    fn draw_order(&mut self) -> Vec<String> {
        let kept_percent = self.dice.weighted(&[(70, 85), (27, 50), (3, 0)]);
        let mut order = list_names(self.plan, has_url);
        order.retain(|_| self.dice.percent(kept_percent));
        if order.is_empty() || self.dice.percent(12) {
            order.push(Node::ABSENT.to_owned());
        }
        self.dice.shuffle(&mut order);
        order
    }
}
