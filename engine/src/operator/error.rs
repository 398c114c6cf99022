//! Why an operator's command did not do what was asked.

use super::Mode;
use crate::cluster::MAX_LISTED;
use crate::log::{Count, Index};
use crate::redis::RedisError;

#[derive(Debug, thiserror::Error)]
pub enum OperatorError {
    #[error(transparent)]
    Redis(#[from] RedisError),
    #[error("the record in Redis was written by a newer version of Baton")]
    NewerRecord,
    #[error("this cannot be done while the cluster is {0}; nothing was changed")]
    WrongMode(Mode),
    #[error("this needs every node, and there is no sign of {}; nothing was changed", .0.join(", "))]
    Absent(Vec<String>),
    #[error("{} must first catch up with the log; nothing was changed", .0.join(", "))]
    Lagging(Vec<String>),
    #[error("the change was made, but {what} in time{}", waits(waiting_for))]
    NoEffect { what: String, waiting_for: Vec<String> },
    #[error("a priority list names 1 to {MAX_LISTED} URLs, not {0}")]
    ListLength(usize),
    #[error("`{0}` cannot be on the priority list: each URL stands once, with no commas or spaces in it")]
    BadUrl(String),
    #[error("Redis holds another priority list than the one just written")]
    ListOverwritten,
    #[error("{0} is not a listed node that is running and wants the lock; nothing was changed")]
    NotACandidate(String),
    #[error("no other listed node is running and wants the lock; nothing was changed")]
    NoCandidate,
    #[error("only the next index, {count}, can be invalidated, and not {index}; nothing was changed")]
    NotNextIndex { index: Index, count: Count },
    #[error("index {0} was not invalidated: a message was committed there first")]
    NotInvalidated(Index),
    #[error("{0} still holds the lock: stop it, or wait until the lock expires; nothing was changed")]
    LockHeld(String),
    #[error("{} must first be restarted with new-redis-url; nothing was changed", .0.join(", "))]
    CannotSwitch(Vec<String>),
    #[error("the new Redis: {0}")]
    NewRedis(Box<OperatorError>),
    #[error("it is in use already, by this cluster or another; nothing was changed")]
    InUse,
    #[error("the cluster has a leader or all of its members, so there is nothing to recover from")]
    NothingToRecover,
    #[error("nodes have come or gone since the cost was shown; nothing was changed")]
    CostChanged,
    #[error("no node is running that could carry on; start one whose URL is listed")]
    NoSurvivor,
}

fn waits(urls: &[String]) -> String {
    if urls.is_empty() { String::new() } else { format!("; the cluster waits for {}", urls.join(", ")) }
}
