//! Who leads, who wants to, and who lags.

use std::sync::Arc;

use serde::Serialize;

use super::{ABSENCE_TIMEOUT, Operator, OperatorError};
use crate::cluster::{Lock, Record, parse_unverified_count};
use crate::env::Environment;
use crate::log::Count;
use crate::wire::keys::LIVELINESS_PREFIX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// The first boot is yet to come, or only Nitro nodes have run.
    #[strum(to_string = "not booted")]
    NotBooted,
    /// The cluster exists and has no leader.
    #[strum(to_string = "recovering")]
    Recovering,
    #[strum(to_string = "running")]
    Running,
    #[strum(to_string = "running beside Nitro")]
    BesideNitro,
    /// This Redis sends every node to its `new-redis-url`.
    #[strum(to_string = "switched to another Redis")]
    Switched,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ClusterStatus {
    pub mode: Mode,
    /// Raft's term.
    pub epoch: Option<u64>,
    /// Who holds the lock.
    pub leader: Option<String>,
    pub message_count: Option<Count>,
    /// The silent nodes, while a first boot or an election lacks them.
    pub waiting_for: Vec<String>,
    /// The listed nodes, best first, and then any other members.
    pub nodes: Vec<NodeStatus>,
}

/// What a node announces. A Nitro node announces nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NodeStatus {
    pub url: String,
    /// Its rank on the priority list, from 1.
    pub priority: Option<usize>,
    pub member: bool,
    pub alive: bool,
    pub wants_lock: bool,
    pub message_count: Option<Count>,
    pub halted: bool,
}

impl<E: Environment> Operator<E> {
    /// Takes up to two seconds when a node is silent.
    pub async fn status(&mut self) -> Result<ClusterStatus, OperatorError> {
        self.survey_nodes(ABSENCE_TIMEOUT).await?;
        let (list, voters, mode) = (&self.reading.list, self.get_voters(), self.get_mode());
        let unlisted = voters.iter().map(|voter| &voter.url).filter(|url| list.get_rank(url).is_none());
        let mut nodes: Vec<_> = list.0.iter().chain(unlisted).map(|url| self.describe_node(url)).collect();
        if matches!(mode, Mode::NotBooted | Mode::BesideNitro) {
            self.read_liveliness(&mut nodes).await?;
        }
        let is_awaited =
            |node: &&NodeStatus| !node.alive && (mode == Mode::NotBooted || mode == Mode::Recovering && node.member);
        let leader = match mode {
            Mode::NotBooted | Mode::BesideNitro => self.reading.lock.get_holder(),
            _ => self.find_leader().map(|(leader, ..)| &leader.url),
        };
        Ok(ClusterStatus {
            mode,
            epoch: self.get_term(),
            leader: leader.map(|url| url.to_string()),
            message_count: self.get_message_count(),
            waiting_for: nodes.iter().filter(is_awaited).map(|node| node.url.clone()).collect(),
            nodes,
        })
    }

    /// The URL of the lock's holder, alive or not, from one reading.
    pub async fn lock_holder(&mut self) -> Result<Option<String>, OperatorError> {
        self.read_keys().await?;
        Ok(self.reading.lock.get_holder().map(|url| url.to_string()))
    }

    /// It needs a survey.
    pub(super) fn get_mode(&self) -> Mode {
        match self.reading.record {
            _ if self.reading.lock == Lock::Switched => Mode::Switched,
            _ if self.find_leader().is_some() => Mode::Running,
            _ if !self.get_voters().is_empty() => Mode::Recovering,
            Record::BesideNitro => Mode::BesideNitro,
            _ => Mode::NotBooted,
        }
    }

    /// Returns the highest count that a node or Redis shows.
    pub(super) fn get_message_count(&self) -> Option<Count> {
        let in_redis = match &self.reading.record {
            Record::Projection(record) => Some(record.checkpoint.count),
            Record::Format1(record) => record.count,
            _ => parse_unverified_count(self.reading.message_count.as_deref()),
        };
        self.iter_joined().filter(|(node, _)| !node.is_halted).map(|(node, _)| node.stored_count).chain(in_redis).max()
    }

    fn get_term(&self) -> Option<u64> {
        let in_redis = match &self.reading.record {
            Record::Projection(record) => Some(record.term.0),
            Record::Format1(record) => Some(record.epoch),
            _ => None,
        };
        self.iter_joined().map(|(_, joined)| joined.term.0).max().or(in_redis)
    }

    fn describe_node(&self, url: &Arc<str>) -> NodeStatus {
        let voter = self.get_voters().iter().find(|voter| voter.url == *url);
        let presence = match voter {
            Some(voter) => self.nodes.get(&voter.id),
            None => self.nodes.values().find(|node| node.url == *url),
        };
        NodeStatus {
            url: url.to_string(),
            priority: self.reading.list.get_rank(url).map(|rank| rank + 1),
            member: voter.is_some(),
            alive: presence.is_some(),
            wants_lock: presence.is_some_and(|presence| presence.wants_lock),
            message_count: presence.map(|presence| presence.stored_count),
            halted: presence.is_some_and(|presence| presence.is_halted),
        }
    }

    /// Nitro nodes show only by their liveliness keys that they want the lock.
    async fn read_liveliness(&mut self, nodes: &mut [NodeStatus]) -> Result<(), OperatorError> {
        for node in &*nodes {
            self.link.pipeline.begin(2).word(b"GET").joined(&[LIVELINESS_PREFIX, node.url.as_bytes()]);
        }
        let result = self.link.send_pipeline(|replies| {
            nodes.iter_mut().try_for_each(|node| replies.value().map(|value| node.wants_lock = value.is_some()))
        });
        Ok(result.await?)
    }
}
