//! Continuing after the loss of a majority, as a new cluster that the survivors found.

use std::time::Duration;

use serde::Serialize;

use super::{EFFECT_TIMEOUT, Mode, Operator, OperatorError};
use crate::cluster::{OperatorRequest, Presence, PreviousCluster};
use crate::env::Environment;
use crate::log::Count;

/// Long enough for a majority that still exists to elect a leader.
const SURVEY_TIMEOUT: Duration = Duration::from_secs(5);

/// What going on without the absent members would risk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RecoveryCost {
    /// The members that would be left behind.
    pub without: Vec<String>,
    /// The nodes that would be the members.
    pub survivors: Vec<String>,
    /// The longest log among those. Any acknowledged message past it is lost.
    pub kept: Count,
    /// The highest count that Redis shows. An absent member may have more.
    pub highest_known: Count,
}

impl<E: Environment> Operator<E> {
    /// Takes five seconds when a member is absent.
    pub async fn recovery_cost(&mut self) -> Result<RecoveryCost, OperatorError> {
        Ok(self.plan_recovery().await?.0)
    }

    /// Goes on without the absent members. It may lose acknowledged messages: see [`Operator::recovery_cost`].
    pub async fn recover(&mut self) -> Result<RecoveryCost, OperatorError> {
        self.recover_within(None).await
    }

    /// As [`Operator::recover`], unless it would now cost more than was `agreed`.
    pub async fn recover_within(&mut self, agreed: Option<&RecoveryCost>) -> Result<RecoveryCost, OperatorError> {
        let (cost, request) = self.plan_recovery().await?;
        if agreed.is_some_and(|agreed| cost.kept < agreed.kept || cost.without != agreed.without) {
            return Err(OperatorError::CostChanged);
        }
        if self.publish_until(&request, EFFECT_TIMEOUT, |operator| operator.find_leader().is_some()).await? {
            return Ok(cost);
        }
        Err(OperatorError::NoEffect { what: "the survivors elected no leader".to_owned(), waiting_for: Vec::new() })
    }

    async fn plan_recovery(&mut self) -> Result<(RecoveryCost, OperatorRequest), OperatorError> {
        self.survey_nodes(SURVEY_TIMEOUT).await?;
        let previous = || self.nodes.values().filter_map(|node| node.get_unfounded()?.previous.as_ref());
        let latest = self.iter_joined().filter(|(node, _)| !node.is_halted).max_by_key(|it| it.1.last_position);
        let cluster = latest.map(|(_, joined)| joined.identity.id).or(previous().map(|previous| previous.id).next());
        let id = match (self.get_mode(), cluster.or(self.reading.record.get_cluster_id())) {
            (Mode::Recovering, Some(id)) => id,
            (Mode::Running, _) => return Err(OperatorError::NothingToRecover),
            (mode, _) => return Err(OperatorError::WrongMode(mode)),
        };
        let is_usable = |node: &&Presence| !node.is_halted && node.get_joined().is_none_or(|it| it.identity.id == id);
        let usable = || self.nodes.values().map(|node| &**node).filter(is_usable);
        let voters = self.get_voters();
        let mut survivors: Vec<_> = usable().filter(|node| voters.iter().any(|voter| voter.id == node.id)).collect();
        let absent = voters.iter().filter(|voter| survivors.iter().all(|node| node.id != voter.id));
        let without: Vec<_> = absent.map(|voter| voter.url.to_string()).collect();
        if without.is_empty() {
            return Err(OperatorError::NothingToRecover);
        }
        for node in usable().filter(|node| self.reading.list.get_rank(&node.url).is_some()) {
            if survivors.iter().all(|survivor| survivor.url != node.url) {
                survivors.push(node);
            }
        }
        let stored_count = survivors.iter().map(|node| node.stored_count).max().ok_or(OperatorError::NoSurvivor)?;
        // Only the most up-to-date Raft log can hold acknowledged messages that no survivor has seen committed.
        let source = latest.filter(|(node, joined)| joined.received_count > stored_count && survivors.contains(node));
        let kept = source.map_or(stored_count, |(_, joined)| joined.received_count);
        let cost = RecoveryCost {
            without,
            survivors: survivors.iter().map(|node| node.url.to_string()).collect(),
            kept,
            highest_known: self.get_message_count().unwrap_or_default().max(kept),
        };
        let [last_version, ..] = previous().map(|previous| previous.version).max().unwrap_or_default();
        let members = survivors.iter().map(|node| node.to_member()).collect();
        let previous = PreviousCluster { id, version: [last_version + 1, 0, 0], members };
        Ok((cost, OperatorRequest::Recover { previous, source: source.map(|(node, _)| node.id) }))
    }
}
