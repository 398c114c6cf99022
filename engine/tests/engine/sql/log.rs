//! A sequencer with no cluster behind it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use baton_engine::host::Host;
use baton_engine::log::{Count, Index};
use baton_engine::server::MemoryHost;
use baton_engine::subject::{Claim, Outcome, Refusal, Status, Subject};
use baton_engine::time::Wall;
use bytes::Bytes;
use futures::FutureExt;

#[derive(Clone, Default)]
pub struct Log {
    pub host: MemoryHost,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
pub struct Script {
    /// Every submission is refused.
    pub closed: bool,
    /// For the next submissions: whether each is stored, and what its sender is told.
    pub mishaps: VecDeque<(bool, Outcome)>,
    pub finalized: Count,
    /// How many messages the cluster has that this log lacks.
    pub lag: u64,
}

impl Log {
    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }

    pub fn push(&self, payload: &[u8]) -> Index {
        let _one_at_a_time = self.script();
        let (index, entry) = (self.host.count().next_index(), self.host.compose(payload, 0, Wall(0)));
        self.host.append(index, vec![entry]).now_or_never().unwrap().unwrap();
        index
    }

    pub fn finalize(&self) {
        self.script().finalized = self.host.count();
    }
}

impl Subject for Log {
    fn claim(&self) -> Claim {
        Claim::None
    }

    fn status(&self) -> Status {
        let script = self.script();
        let cluster_count = Some(self.host.count() + script.lag);
        Status { cluster_count, finalized_count: script.finalized, ..Status::default() }
    }

    async fn submit(&self, payload: Bytes) -> Outcome {
        if self.script().closed {
            return Outcome::Refused(Refusal::NotChosen);
        }
        let mishap = self.script().mishaps.pop_front();
        let Some((stored, outcome)) = mishap else { return Outcome::Accepted(self.push(&payload)) };
        self.push(if stored { &payload } else { b"something else" });
        outcome
    }

    async fn submit_forwarded(&self, payload: Bytes) -> Outcome {
        self.submit(payload).await
    }
}
