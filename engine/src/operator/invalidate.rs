//! Invalidating an index.

use super::{ABSENCE_TIMEOUT, EFFECT_TIMEOUT, Operator, OperatorError};
use crate::cluster::OperatorRequest;
use crate::env::Environment;
use crate::log::Index;

impl<E: Environment> Operator<E> {
    /// Commits a placeholder at `index`, which must be the next one.
    pub async fn invalidate(&mut self, index: Index) -> Result<(), OperatorError> {
        self.survey_nodes(ABSENCE_TIMEOUT).await?;
        let (_, joined, leader) = self.find_leader().ok_or_else(|| OperatorError::WrongMode(self.get_mode()))?;
        let count = leader.checkpoint.count;
        if index != count.next_index() {
            return Err(OperatorError::NotNextIndex { index, count });
        }
        let request = OperatorRequest::Invalidate { cluster: joined.identity.id, index };
        let is_decided = |operator: &Self| operator.find_leader().is_some_and(|it| it.2.checkpoint.count > count);
        let is_decided = self.publish_until(&request, EFFECT_TIMEOUT, is_decided).await?;
        match self.find_leader().filter(|_| is_decided) {
            Some((.., leader)) if leader.last_invalidated == Some(index) => Ok(()),
            Some(_) => Err(OperatorError::NotInvalidated(index)),
            None => {
                Err(OperatorError::NoEffect { what: format!("index {index} was not committed"), waiting_for: vec![] })
            }
        }
    }
}
