//! Decides when the leader transfers leadership, and to whom.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use baton_consensus::NodeId;

use super::Replica;
use crate::coordinator::frame::Readiness;
use crate::coordinator::probes;
use crate::coordinator::reason::Reason;
use crate::env::Environment;
use crate::host::Host;
use crate::peers::Peers;
use crate::time::Monotonic;

/// A target must have answered within this time.
const MAX_SILENCE: Duration = Duration::from_millis(500);
/// A target may lack this many committed entries beyond the number that are uncommitted.
const MAX_MISSING_ENTRIES: usize = 64;
/// The wait before a target that did not take over is tried again. Submissions wait during each attempt.
const RETRY_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Transfers {
    /// The target of this node's transfer, until another leader is heard or the transfer has failed.
    pub pending_target: Option<NodeId>,
    /// Whether that transfer is for a priority or an operator, and not for a fault of this node.
    pub is_voluntary: bool,
    /// When the target was told to take over.
    pub released_at: Option<Monotonic>,
    failed_at: BTreeMap<NodeId, Monotonic>,
}

impl<E: Environment, H: Host, P: Peers> Replica<'_, E, H, P> {
    pub(super) fn review_transfer(&mut self) {
        let (now, env) = (self.driver.now, &self.driver.context.env);
        if self.node.get_transfer_target().is_some() {
            return;
        }
        // This node still leads, or leads again.
        if let Some(target) = self.transfers.pending_target.take() {
            env.probe(&probes::TRANSFER_FAILED);
            self.transfers.failed_at.insert(target, now);
            // A saturated link cannot bring the target up to date, but the target can win an election.
            if self.driver.health.is_lease_unstable(now) {
                return self.node.resign_leadership(now);
            }
        }
        let Some(target) = self.select_successor() else { return };
        if self.node.transfer_leadership(now, target).is_ok() {
            let is_voluntary = matches!(self.readiness.1, None | Some(Reason::Avoiding));
            env.probe(if is_voluntary { &probes::HANDED_OFF } else { &probes::UNFIT_HANDED_OFF });
            let transfers = &mut self.transfers;
            (transfers.pending_target, transfers.is_voluntary, transfers.released_at) =
                (Some(target), is_voluntary, None);
        }
    }

    fn select_successor(&self) -> Option<NodeId> {
        let (state, now, is_unfit) = (&self.applier.state, self.driver.now, self.readiness.0 == Readiness::Unfit);
        let own_rank = state.get_rank(self.id);
        let (commit_index, last_index) = (self.node.get_commit_index(), self.node.get_last_position().index);
        // A new leader may not have applied the list that ranks it first, and would return leadership by the old one.
        let is_list_current = commit_index >= self.leadership.as_ref()?.last_change_index;
        if !is_unfit && (own_rank == 0 || !is_list_current) {
            return None;
        }
        let candidates = self.node.get_membership().voters.members.iter().filter_map(|&id| {
            let peer = self.peers.get(&id).filter(|peer| now - peer.heard_at < MAX_SILENCE)?;
            let match_index = self.node.get_match_index(id).filter(|index| index.0 > 0)?;
            let is_close =
                commit_index.count_since(match_index) <= MAX_MISSING_ENTRIES + last_index.count_since(commit_index);
            let has_failed = self.transfers.failed_at.get(&id).is_some_and(|&at| now - at < RETRY_INTERVAL);
            let is_better = match peer.status.readiness {
                Readiness::Unfit => false,
                Readiness::Probation => is_unfit,
                Readiness::Ready => is_unfit || state.get_rank(id) < own_rank,
            };
            (is_better && is_close && !has_failed).then_some((Reverse(peer.status.readiness), state.get_rank(id), id))
        });
        candidates.min().map(|(.., id)| id)
    }
}
