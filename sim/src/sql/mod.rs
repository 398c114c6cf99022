//! The engine's SQL runtime, on real SQLite, beside each simulated coordinator.
//!
//! Each participant has a client that writes, asks for statuses and reads whole views. Besides the faults of its node,
//! its runtime is killed between two steps and its storage fails. The checkers compare what the clients saw with a
//! model that replays the log without SQLite.

mod check;
mod client;
mod disk;
mod inspect;
mod life;
mod participant;
pub mod probes;
mod workload;

use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use self::check::SqlChecks;
use self::participant::Participant;
use self::workload::Workload;
use crate::check::Checker;
use crate::history::NodeId;
use crate::plan::Plan;
use crate::world::{Application, Beside};

/// What runs the plan's SQL, if it has any.
pub fn application(plan: &Plan) -> Option<Rc<dyn Application>> {
    let sql = plan.sql.as_ref()?;
    let count = plan.nodes.len().min(sql.participants as usize);
    let workload = Arc::new(Mutex::new(Workload::new(plan.seed, sql.load)));
    let participant = |place| Arc::new(Participant::new(plan, sql, count, NodeId(place as u8), workload.clone()));
    Some(Rc::new(Participants((0..count).map(participant).collect())))
}

struct Participants(Vec<Arc<Participant>>);

impl Application for Participants {
    fn start(&self, beside: Beside) {
        if let Some(participant) = self.0.get(beside.node.place()) {
            participant.boot(beside);
        }
    }

    fn discard_data(&self, node: NodeId) {
        if let Some(participant) = self.0.get(node.place()) {
            participant.state().is_disk_replaced = true;
        }
    }

    fn checker(&self) -> Option<Box<dyn Checker>> {
        Some(Box::new(SqlChecks::new(self.0.len())))
    }

    fn quiesce(&self) {
        self.0.iter().for_each(|participant| participant.quiesce());
    }

    fn settled(&self) -> bool {
        self.0.iter().all(|participant| participant.is_settled())
    }
}

/// A run has one thread. The locks are there because the engine's tasks must be `Send`.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
