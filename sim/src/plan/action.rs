//! Every fault, and everything that an operator does.

mod amount;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::amount::{deserialize_percent, deserialize_positive};
use super::{Shift, Target, is_default, span};

/// What a step does. "Until undone" refers to [`super::Step::lasts`]; the other actions happen once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(rename_all = "kebab-case", rename_all_fields = "kebab-case", deny_unknown_fields)]
#[strum_discriminants(
    name(ActionKind),
    derive(PartialOrd, Ord, Serialize, Deserialize),
    derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray),
    serde(rename_all = "kebab-case"),
    strum(serialize_all = "kebab-case")
)]
pub enum Action {
    /// Cuts the links between `node` and `from` (everyone, Redis included, if `None`) until undone.
    Partition {
        node: Target,
        from: Option<Target>,
        #[serde(default, skip_serializing_if = "is_default")]
        direction: Direction,
    },
    /// Adds `by` to the latency of those links until undone.
    Latency {
        node: Target,
        from: Option<Target>,
        #[serde(with = "span")]
        by: Duration,
    },
    /// Resets the node's open connections.
    Reset { node: Target },
    /// The node's next Redis request (with this command, if given) never arrives, nor does anything behind it.
    LoseRequest { node: Target, command: Option<String> },
    /// Redis applies that request, but its reply never arrives.
    LoseReply { node: Target, command: Option<String> },
    /// That request arrives `by` late, even if the node has hung up. Other connections are not held up.
    DelayRequest {
        node: Target,
        command: Option<String>,
        #[serde(with = "span")]
        by: Duration,
    },
    /// That request's reply arrives `by` late.
    DelayReply {
        node: Target,
        command: Option<String>,
        #[serde(with = "span")]
        by: Duration,
    },
    /// Splits each write on the node's links, in both directions, into segments of at most `bytes` until undone.
    Segment {
        node: Target,
        #[serde(deserialize_with = "deserialize_positive")]
        bytes: u32,
    },
    /// Limits each of the node's links, in each direction, until undone. A writer blocks while its send buffer is full.
    Bandwidth {
        node: Target,
        #[serde(deserialize_with = "deserialize_positive")]
        bytes_per_second: u64,
    },

    /// Kills the process, losing what was not synced. Undoing it restarts the node.
    Crash { node: Target },
    /// Shuts the process down gracefully. Undoing it restarts the node, once it has stopped.
    Stop { node: Target },
    /// Freezes the process until undone. With `stop_clock`, its monotonic clock does not count the pause.
    Pause {
        node: Target,
        #[serde(default, skip_serializing_if = "is_default")]
        stop_clock: bool,
    },
    /// Runs a second process with the node's URL until undone.
    Twin {
        node: Target,
        #[serde(default, skip_serializing_if = "is_default")]
        data: DataDirectory,
    },
    /// Each message takes `by` longer to execute until undone.
    SlowExecution {
        node: Target,
        #[serde(with = "span")]
        by: Duration,
    },

    /// Each sync takes `by` longer until undone.
    SlowDisk {
        node: Target,
        #[serde(with = "span")]
        by: Duration,
    },
    /// Reads and writes fail until undone. A failed write may be stored in part.
    DiskError { node: Target },
    /// Writes fail, storing nothing, until undone.
    DiskFull { node: Target },
    /// A crash in which the disk also loses what it synced during the last `lag`.
    DiskLoss {
        node: Target,
        #[serde(default, with = "span", skip_serializing_if = "is_default")]
        lag: Duration,
    },
    /// A crash after which the data directory is a backup from `lag` ago, or empty if `None`.
    RestoreDisk {
        node: Target,
        #[serde(default, with = "span::optional")]
        lag: Option<Duration>,
    },
    /// The node's next sync fails, and the kernel marks the unwritten pages clean, so a later sync does not write them.
    SyncFailure { node: Target },
    /// Power fails during the node's next write, and an arbitrary subset of its sectors is stored. Undoing it restarts
    /// the node.
    TornWrite { node: Target },
    /// Flips one bit of the node's stored data.
    BitFlip { node: Target },
    /// Restarts the node on another cluster's data directory. Undoing it restarts the node on its own.
    ForeignDirectory { node: Target },
    /// Restarts the node on another cluster's Redis database. Undoing it restarts the node on its own.
    ForeignRedis { node: Target },

    /// Steps the wall clock. Undoing it steps the clock back.
    ClockStep { node: Target, by: Shift },
    /// The clock runs fast (or slow, if negative) by this many parts in a million until undone.
    ClockDrift {
        node: Target,
        #[serde(default, skip_serializing_if = "is_default")]
        clock: Clock,
        ppm: i32,
    },

    /// Redis answers with this error until undone: to `node` alone, and to `command` alone, if they are given.
    /// With `percent`, each matching command fails with that probability.
    RedisError {
        error: RedisError,
        node: Option<Target>,
        command: Option<String>,
        #[serde(default, deserialize_with = "deserialize_percent")]
        percent: Option<u8>,
    },
    /// Redis applies nothing until undone, and then applies all that it was sent.
    RedisStall,
    /// Kills Redis; undoing it starts Redis again. A snapshot is `lag` old.
    RedisRestart {
        #[serde(default)]
        keep: Keep,
        #[serde(default, with = "span", skip_serializing_if = "is_default")]
        lag: Duration,
    },
    /// Promotes a replica that lacks the last `lag` of writes. Until undone, the `stale` nodes still reach the old
    /// primary, which takes their writes and then discards them. With none, the old primary is gone at once.
    RedisFailover {
        #[serde(default, with = "span", skip_serializing_if = "is_default")]
        lag: Duration,
        #[serde(default, skip_serializing_if = "is_default")]
        stale: Vec<Target>,
    },
    /// Promotes a replica that lacks the last `lag` of writes. Until undone, open connections stay on the old primary,
    /// which is now a replica and answers writes with `READONLY`. New connections reach the new primary.
    RedisDemote {
        #[serde(default, with = "span", skip_serializing_if = "is_default")]
        lag: Duration,
    },
    /// Restores the data of `lag` ago with the same `run_id` and `master_replid`, and closes every connection.
    RedisRollback {
        #[serde(with = "span")]
        lag: Duration,
    },
    /// A first replica attaches, which changes `master_replid`.
    RedisAttachReplica,
    /// Sets `maxmemory` to `percent` of the memory in use, until undone. Without a `policy`, it is `noeviction`.
    RedisMaxmemory {
        #[serde(deserialize_with = "deserialize_positive")]
        percent: u32,
        policy: Option<Eviction>,
    },
    /// Disconnects each client whose pending replies exceed `bytes`, until undone.
    RedisOutputLimit {
        #[serde(deserialize_with = "deserialize_positive")]
        bytes: u64,
    },
    /// The server at `new-redis-url` is unreachable until undone, even if it is deployed later.
    NewRedisOutage,
    /// Deletes every key.
    RedisFlush,
    /// Evicts this percentage of the keys that the policy may choose from, and at least one.
    RedisEvict {
        #[serde(default)]
        policy: Eviction,
        percent: u8,
    },
    /// Damages the value of one key of this class. Of messages, it is the newest.
    RedisCorrupt { key: KeyClass },
    /// Deletes one key of this class. Of messages, it is the newest.
    RedisDelete { key: KeyClass },
    /// Someone without a key writes an unsigned message at the next index, and an unsigned count that includes it.
    ForgeMessage,

    /// Sets the priority list. A name that is no node's stands for a URL at which nothing runs.
    Priorities { order: Vec<String> },
    /// Moves the node to the top of the list.
    Handoff { node: Target },
    /// Adds the node to the end of the list.
    AddNode { node: Target },
    /// Takes the node off the list, unless it is the only one. It keeps running.
    RemoveNode { node: Target },
    /// The node avoids the lock and hands it off. Undoing it makes the node seek the lock again.
    Maintenance { node: Target },
    /// Stops and restarts each node in turn, waiting `gap` after each.
    RollingRestart {
        #[serde(default, with = "span", skip_serializing_if = "is_default")]
        gap: Duration,
    },
    /// Stops the node gracefully, and restarts it on the same log as another subject.
    Replace { node: Target, subject: String },
    /// Moves every node to a new signing key by rolling restarts, waiting `gap` after each node.
    RotateKey {
        #[serde(default, with = "span", skip_serializing_if = "is_default")]
        gap: Duration,
    },
    /// Restarts each node with `new-redis-url`, waiting `gap` after each, then sends everyone to the new server.
    SwitchRedis {
        #[serde(default, with = "span", skip_serializing_if = "is_default")]
        gap: Duration,
    },
    /// Invalidates the index `back` before Redis's count, so 1 is the newest message and 0 the next.
    Invalidate {
        #[serde(default)]
        back: u64,
        #[serde(default, skip_serializing_if = "is_default")]
        /// Format 1 has it. It has no effect, because a committed message is never replaced.
        force: bool,
    },
    /// Ends a recovery without the members that it waits for.
    ForceRecovery,
    /// Sets or clears the mode for running beside Nitro nodes.
    BesideNitro { enabled: bool },

    /// Clients send `count` submissions to the node at once.
    Submit { node: Target, count: u32 },
    /// The parent chain gets `count` delayed messages at once.
    Delayed { count: u32 },
    /// Everything that any node has stored is posted and final at once.
    Finalize,
    /// The feed carries nothing until undone.
    FeedOutage,
}

/// Which way a partition cuts, as seen from its node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    #[default]
    Both,
    Outbound,
    Inbound,
}

/// What a second process starts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DataDirectory {
    #[default]
    Empty,
    /// A copy of the first process's.
    Cloned,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// Both clocks, as a bad oscillator does.
    #[default]
    Both,
    Wall,
    Monotonic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
#[strum(serialize_all = "SCREAMING-KEBAB-CASE")]
pub enum RedisError {
    Loading,
    Oom,
    Readonly,
    Misconf,
    Noreplicas,
    Noauth,
    Busy,
    Noperm,
    UnknownCommand,
}

/// What survives a restart of Redis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::VariantArray, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keep {
    #[default]
    All,
    Snapshot,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::VariantArray, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Eviction {
    /// Keys with an expiry, least recently used first.
    #[default]
    VolatileLru,
    /// Keys with an expiry, soonest first.
    VolatileTtl,
    /// Any key.
    AllkeysRandom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeyClass {
    Message,
    Signature,
    Count,
    FinalizedCount,
    Chosen,
    Priorities,
    Liveliness,
    /// `baton.record`.
    Record,
    /// Any other key that starts with `baton.`.
    Extra,
}

/// What the engine's promises rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
pub enum Assumption {
    #[strum(to_string = "monotonic clocks drift by at most 10%")]
    BoundedDrift,
    #[strum(to_string = "monotonic clocks count pauses")]
    ClocksCountPauses,
    #[strum(to_string = "disks keep what was synced")]
    DurableDisks,
    #[strum(to_string = "data directories are not cloned or restored")]
    UniqueDataDirectories,
    #[strum(to_string = "after Redis loses data the list names an existing member")]
    ListNamesAMember,
    #[strum(to_string = "with two members, Redis does not roll back under one identity while a member is unreachable")]
    WitnessKeepsData,
    #[strum(
        to_string = "a majority of another cluster's directories does not start on a Redis without this cluster's keys"
    )]
    ForeignDataIsRecognizable,
    #[strum(to_string = "no operator forces a recovery")]
    NothingForced,
}

impl ActionKind {
    /// Whether it holds until it is undone. The others happen once.
    pub fn can_last(self) -> bool {
        matches!(
            self,
            Self::Partition
                | Self::Latency
                | Self::Segment
                | Self::Bandwidth
                | Self::Crash
                | Self::Stop
                | Self::Pause
                | Self::Twin
                | Self::SlowExecution
                | Self::SlowDisk
                | Self::DiskError
                | Self::DiskFull
                | Self::DiskLoss
                | Self::RestoreDisk
                | Self::TornWrite
                | Self::ForeignDirectory
                | Self::ForeignRedis
                | Self::ClockStep
                | Self::ClockDrift
                | Self::RedisError
                | Self::RedisStall
                | Self::RedisRestart
                | Self::RedisFailover
                | Self::RedisDemote
                | Self::RedisMaxmemory
                | Self::RedisOutputLimit
                | Self::NewRedisOutage
                | Self::Maintenance
                | Self::FeedOutage
        )
    }

    /// Whether it may name [`Target::Redis`].
    pub fn can_aim_at_redis(self) -> bool {
        matches!(
            self,
            Self::Partition
                | Self::Latency
                | Self::Reset
                | Self::Segment
                | Self::Bandwidth
                | Self::ClockStep
                | Self::ClockDrift
        )
    }

    pub(crate) fn has_fields(self) -> bool {
        !matches!(
            self,
            Self::RedisStall
                | Self::RedisAttachReplica
                | Self::NewRedisOutage
                | Self::RedisFlush
                | Self::ForgeMessage
                | Self::ForceRecovery
                | Self::Finalize
                | Self::FeedOutage
        )
    }
}

impl Action {
    /// The most that the engine lets a monotonic clock drift.
    pub const MAX_DRIFT_PPM: i32 = 100_000;

    pub fn kind(&self) -> ActionKind {
        self.into()
    }

    /// How many Redis servers it adds to a run.
    pub fn count_new_servers(&self) -> usize {
        usize::from(matches!(
            self,
            Self::RedisFailover { .. }
                | Self::RedisDemote { .. }
                | Self::SwitchRedis { .. }
                | Self::ForeignRedis { .. }
        ))
    }

    /// Everyone whom it names.
    pub fn targets_mut(&mut self) -> Vec<&mut Target> {
        match self {
            Self::Partition { node, from, .. } | Self::Latency { node, from, .. } => {
                std::iter::once(node).chain(from).collect()
            }
            Self::RedisError { node, .. } => node.iter_mut().collect(),
            Self::RedisFailover { stale, .. } => stale.iter_mut().collect(),
            Self::Reset { node }
            | Self::LoseRequest { node, .. }
            | Self::LoseReply { node, .. }
            | Self::DelayRequest { node, .. }
            | Self::DelayReply { node, .. }
            | Self::Segment { node, .. }
            | Self::Bandwidth { node, .. }
            | Self::Crash { node }
            | Self::Stop { node }
            | Self::Pause { node, .. }
            | Self::Twin { node, .. }
            | Self::SlowExecution { node, .. }
            | Self::SlowDisk { node, .. }
            | Self::DiskError { node }
            | Self::DiskFull { node }
            | Self::DiskLoss { node, .. }
            | Self::RestoreDisk { node, .. }
            | Self::SyncFailure { node }
            | Self::TornWrite { node }
            | Self::BitFlip { node }
            | Self::ForeignDirectory { node }
            | Self::ForeignRedis { node }
            | Self::ClockStep { node, .. }
            | Self::ClockDrift { node, .. }
            | Self::Handoff { node }
            | Self::AddNode { node }
            | Self::RemoveNode { node }
            | Self::Maintenance { node }
            | Self::Replace { node, .. }
            | Self::Submit { node, .. } => vec![node],
            _ => Vec::new(),
        }
    }

    /// Its `by`, `lag` or `gap`, if that is a span of time.
    pub fn span_mut(&mut self) -> Option<&mut Duration> {
        match self {
            Self::Latency { by, .. }
            | Self::DelayRequest { by, .. }
            | Self::DelayReply { by, .. }
            | Self::SlowExecution { by, .. }
            | Self::SlowDisk { by, .. } => Some(by),
            Self::DiskLoss { lag, .. }
            | Self::RedisRestart { lag, .. }
            | Self::RedisFailover { lag, .. }
            | Self::RedisDemote { lag }
            | Self::RedisRollback { lag } => Some(lag),
            Self::RestoreDisk { lag, .. } => lag.as_mut(),
            Self::RollingRestart { gap } | Self::RotateKey { gap } | Self::SwitchRedis { gap } => Some(gap),
            _ => None,
        }
    }

    /// The Redis command that it is limited to, if it can be.
    pub fn command_mut(&mut self) -> Option<&mut Option<String>> {
        match self {
            Self::LoseRequest { command, .. }
            | Self::LoseReply { command, .. }
            | Self::DelayRequest { command, .. }
            | Self::DelayReply { command, .. }
            | Self::RedisError { command, .. } => Some(command),
            _ => None,
        }
    }

    /// The assumption of the engine that this action breaks by itself, if any.
    pub fn breaks(&self) -> Option<Assumption> {
        match self {
            Self::ClockDrift { clock: Clock::Both | Clock::Monotonic, ppm, .. }
                if ppm.unsigned_abs() > Self::MAX_DRIFT_PPM.unsigned_abs() =>
            {
                Some(Assumption::BoundedDrift)
            }
            Self::Pause { stop_clock: true, .. } => Some(Assumption::ClocksCountPauses),
            Self::DiskLoss { lag, .. } if !lag.is_zero() => Some(Assumption::DurableDisks),
            Self::RestoreDisk { lag: Some(_), .. } | Self::Twin { data: DataDirectory::Cloned, .. } => {
                Some(Assumption::UniqueDataDirectories)
            }
            Self::ForceRecovery => Some(Assumption::NothingForced),
            _ => None,
        }
    }
}
