//! The priority list, and handing off by editing it.

use super::{Operator, OperatorError};
use crate::cluster::{MAX_LISTED, keys};
use crate::env::Environment;
use crate::wire::keys::PRIORITIES;

impl<E: Environment> Operator<E> {
    /// Best first. Empty if Redis has no list.
    pub async fn priorities(&mut self) -> Result<Vec<String>, OperatorError> {
        self.read_keys().await?;
        Ok(self.reading.list.0.iter().map(|url| url.to_string()).collect())
    }

    pub async fn set_priorities(&mut self, urls: &[impl AsRef<str> + Sync]) -> Result<(), OperatorError> {
        let urls: Vec<&str> = urls.iter().map(AsRef::as_ref).collect();
        if !(1..=MAX_LISTED).contains(&urls.len()) {
            return Err(OperatorError::ListLength(urls.len()));
        }
        for (index, url) in urls.iter().enumerate() {
            let is_odd = |letter: char| letter == ',' || letter.is_whitespace() || letter.is_control();
            if url.is_empty() || url.contains(is_odd) || urls[..index].contains(url) {
                return Err(OperatorError::BadUrl((*url).to_owned()));
            }
        }
        // A new marker makes this an edit even if the cluster has had the same list before.
        let nonce = self.env.random().to_be_bytes();
        self.link.pipeline.command(&[b"MSET", PRIORITIES, urls.join(",").as_bytes(), keys::LIST_MARKER, &nonce]);
        self.link.send_commands().await?;
        if self.priorities().await? == urls { Ok(()) } else { Err(OperatorError::ListOverwritten) }
    }

    /// Moves a node to the top of the list, by default the best one after the leader, and returns it once it leads.
    pub async fn hand_off(&mut self, to: Option<&str>) -> Result<String, OperatorError> {
        let status = self.status().await?;
        let listed = || status.nodes.iter().filter(|node| node.priority.is_some());
        let mut candidates = listed().filter(|node| node.wants_lock).map(|node| node.url.as_str());
        let successor = match to {
            Some(to) => candidates.find(|url| *url == to).ok_or_else(|| OperatorError::NotACandidate(to.to_owned()))?,
            None => candidates.find(|url| Some(*url) != status.leader.as_deref()).ok_or(OperatorError::NoCandidate)?,
        };
        let others = listed().map(|node| node.url.as_str()).filter(|url| *url != successor);
        let order: Vec<_> = [successor].into_iter().chain(others).collect();
        self.set_priorities(&order).await?;
        let leads = |operator: &Self| operator.reading.lock.get_holder().is_some_and(|leader| **leader == *successor);
        self.wait_for_keys(&format!("{successor} did not take the lock"), leads).await?;
        Ok(successor.to_owned())
    }
}
