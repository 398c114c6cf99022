//! The sync monitor, which decides whether a node is close enough to the head to want the lock.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use baton_engine::env::Environment;
use baton_engine::host::Host;
use baton_engine::log::Count;

use super::node::Node;

pub const INTERVAL: Duration = Duration::from_secs(1);

impl<E: Environment, H: Host> Node<E, H> {
    /// The target is the count noted the time before last. A failed read forgets both notes.
    pub async fn monitor_sync(self: Arc<Self>) {
        let mut noted = Count(0);
        while !self.is_stopped() {
            let own = self.host.count();
            let target;
            (target, noted) = match self.read_count(&mut self.redis().session()).await {
                Ok(remote) => (noted, own.max(remote)),
                Err(_) => (Count(0), Count(0)),
            };
            self.sync_target.store(target.0, SeqCst);
            self.env.sleep(INTERVAL).await;
        }
    }

    pub fn is_synced(&self) -> bool {
        let target = Count(self.sync_target.load(SeqCst));
        target > Count(0) && self.host.count().min(self.host.executed()) >= target && self.host.is_synced()
    }
}
