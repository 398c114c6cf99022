//! Failovers and replicas.

use std::time::Duration;

use crate::history::ServerId;
use crate::world::state::World;

impl World {
    /// Promotes a replica that lacks the last `lag` of writes, and returns it.
    pub fn fail_over(&mut self, lag: Duration) -> ServerId {
        let mut replica = self.redis.host(self.redis.primary()).server.replica(self.redis.next_seed(), self.as_of(lag));
        replica.promote();
        let promoted = self.redis.add(replica, self.redis.in_use);
        let old = std::mem::replace(&mut self.redis.primaries[self.redis.in_use.0], promoted);
        self.for_real(|outside| outside.redis().fail_over(old, promoted));
        self.reloaded(promoted);
        promoted
    }

    /// Like [`World::fail_over`], but the old primary becomes a replica of the new one.
    pub fn demote_primary(&mut self, lag: Duration) {
        let (old, now) = (self.redis.primary(), self.now());
        let new = self.fail_over(lag);
        let [replica, primary] = self.redis.get_pair_mut(old, new);
        replica.server.demote(&primary.server, replica.time(now));
        self.for_real(|outside| outside.redis().demote(old, new));
    }

    /// Brings a demoted server up to date. Only its clients can observe it, so this is due only before a request.
    #[cold]
    pub(super) fn replicate_to(&mut self, demoted: ServerId) {
        let (source, now) = (self.redis.primary_of(self.redis.host(demoted).deployment), self.now());
        let [replica, primary] = self.redis.get_pair_mut(demoted, source);
        replica.server.replicate(&primary.server, replica.time(now));
    }

    /// Any earlier replica has left and its backlog has expired, so that `master_replid` always changes.
    pub fn attach_first_replica(&mut self) {
        let primary = self.redis.primary();
        let server = &mut self.redis.host_mut(primary).server;
        server.detach_replicas();
        server.attach_replica();
        self.for_real(|outside| outside.redis().attach_replica(primary));
        self.phases.begin_recovery();
    }
}
