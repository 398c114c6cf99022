//! Why a node is not chosen.

use std::sync::Arc;

use super::probes;
use crate::cluster::ClusterId;
use crate::log::Index;
use crate::probe::Probe;

#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
pub(super) enum Reason {
    #[default]
    #[error("it has not read Redis yet")]
    Starting,
    #[error("{0}")]
    Failure(Arc<str>),
    #[error("{0} leads")]
    Follows(Arc<str>),
    #[error("the leader is silent, and an election follows if that lasts")]
    LeaderSilent,
    #[error(
        "an election needs a majority of the members, and waits for {} (if a majority is gone for good, see \
         `baton-node recover`)", .0.join(", ")
    )]
    NoQuorum(Vec<Arc<str>>),
    #[error("it has been elected, and has no lease because a majority has not answered in time")]
    NoLease,
    #[error("it has no my-url, so it only follows")]
    FollowOnly,
    #[error("it is not on the priority list")]
    Unlisted,
    #[error("it is not a member yet: the leader admits it once it has caught up and no live member has its URL")]
    NotAdmitted,
    #[error(
        "only a leader can admit it, and no member leads: {} (if their data directories are gone for good, see \
         `baton-node recover`)", .0.join(", ")
    )]
    NobodyAdmits(Vec<Arc<str>>),
    #[error("it is avoiding the lock")]
    Avoiding,
    #[error("it is catching up")]
    Behind,
    #[error("it has not executed all of its messages, or is not synced")]
    NotExecuted,
    #[error("neither Redis nor a peer supplies a properly signed message {0}")]
    Unobtainable(Index),
    #[error("coordinator.msgCount is not signed with a key that it accepts")]
    UntrustedCount,
    #[error("other nodes on this Redis sign with a key that it does not accept")]
    UntrustedPeers,
    #[error("Redis has no priority list: set one with `baton-node priorities set`")]
    NoList,
    #[error(
        "the first boot needs every listed node, and waits for {} (to follow Nitro nodes, run `baton-node beside-nitro \
         on`)", .0.join(", ")
    )]
    FirstBoot(Vec<Arc<str>>),
    #[error(
        "an upgrade or a recovery needs each of its members, and waits for {} (if a data directory is gone for good, \
         see `baton-node recover`)", .0.join(", ")
    )]
    Migration(Vec<Arc<str>>),
    #[error("the first boot needs equal logs, and the log of {0} ends in another message")]
    LogsDiffer(Arc<str>),
    #[error("the listed nodes are founding the cluster")]
    Founding,
    #[error("it follows Nitro's keys until `baton-node beside-nitro off`")]
    BesideNitro,
    #[error(
        "its data directory belongs to {own}, and this Redis database to {other}: correct data-dir or redis-url, or \
         delete baton.record if that cluster is gone for good"
    )]
    OtherCluster { own: ClusterId, other: ClusterId },
    #[error("the record in Redis was written by a newer version of Baton")]
    NewerRecord,
    #[error("Redis says to switch to another server, but new-redis-url names none")]
    NowhereToSwitch,
    #[error("it has halted: its log differs from the cluster's at or before index {0}, so it needs an empty directory")]
    Halted(Index),
    #[error("it has stopped")]
    Stopped,
}

impl Reason {
    pub fn get_awaited_urls(&self) -> &[Arc<str>] {
        match self {
            Self::FirstBoot(urls) | Self::Migration(urls) | Self::NobodyAdmits(urls) | Self::NoQuorum(urls) => urls,
            _ => &[],
        }
    }

    pub fn get_probe(&self) -> Option<&'static Probe> {
        Some(match self {
            Self::Failure(_) => &probes::SAYS_FAILURE,
            Self::LeaderSilent => &probes::SAYS_LEASE,
            Self::NoQuorum(_) => &probes::SAYS_NO_QUORUM,
            Self::FollowOnly => &probes::SAYS_FOLLOW_ONLY,
            Self::Unlisted => &probes::SAYS_UNLISTED,
            Self::NotAdmitted => &probes::SAYS_NOT_ADMITTED,
            Self::NobodyAdmits(_) => &probes::SAYS_NOBODY_ADMITS,
            Self::Avoiding => &probes::SAYS_AVOIDING,
            Self::Behind => &probes::SAYS_BEHIND,
            Self::NotExecuted => &probes::SAYS_NOT_EXECUTED,
            Self::Unobtainable(_) => &probes::SAYS_UNOBTAINABLE,
            Self::NoList => &probes::SAYS_NO_LIST,
            Self::FirstBoot(_) => &probes::SAYS_FIRST_BOOT,
            Self::OtherCluster { .. } => &probes::SAYS_OTHER_CLUSTER,
            _ => return None,
        })
    }

    /// Whether an operator may have to do something about it.
    pub fn is_alarming(&self) -> bool {
        use Reason::*;
        matches!(
            self,
            Failure(_)
                | NoQuorum(_)
                | NobodyAdmits(_)
                | Unobtainable(_)
                | UntrustedCount
                | UntrustedPeers
                | NoList
                | Migration(_)
                | LogsDiffer(_)
                | OtherCluster { .. }
                | NewerRecord
                | NowhereToSwitch
                | Halted(_)
        )
    }
}
