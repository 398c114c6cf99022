//! What an operator does to a cluster, through Redis alone. Each call checks its own result, within a bounded time.

mod error;
mod invalidate;
mod list;
mod migrate;
mod recover;
mod status;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use baton_consensus::NodeId;
pub use error::OperatorError;
pub use recover::RecoveryCost;
pub use status::{ClusterStatus, Mode, NodeStatus};

use crate::cluster::{
    AdaptiveTimeout, DISCOVERY_CHANNEL, DiscoveryMessage, Joined, LeaderInfo, Link, Member, OperatorRequest, Presence,
    Reading, Record, SignedValue, format_channel,
};
use crate::env::{Environment, before};
use crate::redis::{Push, Subscriber};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
const REQUEST_INTERVAL: Duration = Duration::from_millis(250);
/// A node that does not answer for this long counts as absent.
const ABSENCE_TIMEOUT: Duration = Duration::from_millis(1500);
const EFFECT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Operator<E: Environment> {
    env: E,
    link: Link<E>,
    reading: Reading,
    /// The nodes that answered the last survey.
    nodes: BTreeMap<NodeId, Arc<Presence>>,
}

impl<E: Environment> Operator<E> {
    pub fn new(env: E, redis_url: &str) -> Self {
        Self {
            link: Link::new(env.clone(), redis_url.into()),
            env,
            reading: Reading::default(),
            nodes: BTreeMap::new(),
        }
    }

    async fn read_keys(&mut self) -> Result<(), OperatorError> {
        Reading::queue_read(&mut self.link.pipeline);
        self.reading = self.link.send_pipeline(Reading::parse_reply).await?;
        if self.reading.record == Record::NewerFormat { Err(OperatorError::NewerRecord) } else { Ok(()) }
    }

    /// Collects announcements until every expected node has answered, or until `timeout`.
    async fn survey_nodes(&mut self, timeout: Duration) -> Result<(), OperatorError> {
        self.publish_until(&OperatorRequest::Announce, timeout, Self::has_all_answers).await?;
        self.read_keys().await
    }

    fn has_all_answers(&self) -> bool {
        let is_answering = |url: &Arc<str>| self.nodes.values().any(|node| node.url == *url);
        !self.nodes.is_empty()
            && self.reading.list.0.iter().all(is_answering)
            && self.get_voters().iter().all(|voter| self.nodes.contains_key(&voter.id))
    }

    /// Repeats `request` and collects announcements. Returns whether `condition` held before `timeout`.
    async fn publish_until(
        &mut self,
        request: &OperatorRequest,
        timeout: Duration,
        condition: impl Fn(&Self) -> bool + Send,
    ) -> Result<bool, OperatorError> {
        self.read_keys().await?;
        self.nodes.clear();
        let (env, url) = (self.env.clone(), self.link.get_url().clone());
        let channel = format_channel(env.get_database_number(&url), DISCOVERY_CHANNEL);
        let mut subscriber = Subscriber::open(&env, &url, &[&channel], AdaptiveTimeout::default().0).await?;
        let (message, deadline) = (DiscoveryMessage::Request(request.clone()).encode(None), env.now() + timeout);
        while env.now() < deadline {
            self.link.pipeline.command(&[b"PUBLISH", &channel, &message]);
            self.link.send_commands().await?;
            let next_request_at = deadline.min(env.now() + REQUEST_INTERVAL);
            while let Some(push) = before(&env, next_request_at, subscriber.receive_push()).await {
                if let Push::Message { payload, .. } = push?
                    && let Some(DiscoveryMessage::Presence(presence)) =
                        SignedValue::parse(payload).and_then(SignedValue::decode_unverified)
                {
                    self.nodes.insert(presence.id, presence);
                    if condition(self) {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// Reads the keys until `condition` holds. Redis may fail meanwhile, since the change has already been made.
    async fn wait_for_keys(
        &mut self,
        failure: &str,
        condition: impl Fn(&Self) -> bool + Send,
    ) -> Result<(), OperatorError> {
        let deadline = self.env.now() + EFFECT_TIMEOUT;
        while self.env.now() < deadline {
            if self.read_keys().await.is_ok() && condition(self) {
                return Ok(());
            }
            self.env.sleep(POLL_INTERVAL).await;
        }
        let waiting_for = self.status().await.map(|status| status.waiting_for).unwrap_or_default();
        Err(OperatorError::NoEffect { what: failure.to_owned(), waiting_for })
    }

    /// Iterates over the nodes of the cluster that the record names, or of any cluster if it names none.
    fn iter_joined(&self) -> impl Iterator<Item = (&Presence, &Joined)> {
        let cluster = self.reading.record.get_cluster_id();
        let nodes = self.nodes.values().filter_map(|node| Some((&**node, node.get_joined()?)));
        nodes.filter(move |(_, joined)| cluster.is_none_or(|id| joined.identity.includes(id)))
    }

    fn find_leader(&self) -> Option<(&Presence, &Joined, &LeaderInfo)> {
        let leaders = self.iter_joined().filter_map(|(node, joined)| Some((node, joined, joined.leader.as_ref()?)));
        leaders.max_by_key(|(_, joined, _)| joined.term)
    }

    /// Returns the latest voters that a node or the record knows of.
    fn get_voters(&self) -> &[Member] {
        let latest = self.iter_joined().map(|(_, joined)| joined).max_by_key(|joined| joined.last_position);
        let previous = self.nodes.values().filter_map(|node| node.get_unfounded()?.previous.as_ref());
        match (latest, previous.max_by_key(|previous| previous.version), &self.reading.record) {
            (Some(joined), ..) if !joined.voters.is_empty() => &joined.voters,
            (_, Some(previous), _) => &previous.members,
            (.., Record::Projection(record)) => &record.voters,
            (.., Record::Format1(record)) => &record.members,
            _ => &[],
        }
    }

    async fn set_key(&mut self, key: &[u8], value: &[u8]) -> Result<(), OperatorError> {
        self.link.pipeline.command(&[b"SET", key, value]);
        Ok(self.link.send_commands().await?)
    }
}
