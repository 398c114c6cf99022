//! Derives the state and the health of the Redis servers from the effects in force.

use super::{Effect, Owner};
use crate::history::{NodeId, ServerId};
use crate::redis::MIN_OUTPUT_LIMIT;
use crate::world::clock::Skew;
use crate::world::net::estimate_message_bytes;
use crate::world::state::World;

/// A Redis whose memory limit is below the size of this many messages cannot hold a lock and a commit together.
const MIN_STORED_MESSAGES: u64 = 4;

impl World {
    pub(super) fn reconcile_redis(&mut self) {
        self.redis.errors.clear();
        self.redis.stale_routes.clear();
        self.redis.output_limit = None;
        for (_, effect) in &self.script.effects {
            match *effect {
                Effect::RedisError(ref rule) => self.redis.errors.push(rule.clone()),
                Effect::StaleRoute(old, nodes) => self.redis.stale_routes.push((old, nodes)),
                Effect::RedisOutputLimit(bytes) => {
                    self.redis.output_limit = self.redis.output_limit.into_iter().chain([bytes]).min();
                }
                _ => {}
            }
        }
        self.redis.ids().for_each(|server| self.reconcile_server(server));
        self.drop_redis_clients(|world, client, server| !world.redis.serves(client, server));
        let (everyone, message_bytes) =
            (self.network.links.everyone(), estimate_message_bytes(self.plan.load.size.max));
        let is_too_small = |effect: &Effect| matches!(effect, Effect::RedisMemoryLimit(deployment, limit) if *deployment == self.redis.in_use() && (limit.bytes as u64) < MIN_STORED_MESSAGES * message_bytes);
        self.redis.is_available = self.redis.are_primaries_responsive()
            && !self.effects().any(is_too_small)
            && !self
                .redis
                .errors
                .iter()
                .any(|rule| rule.clients == everyone && rule.blocks_clients(&self.redis.refused_commands))
            && self.redis.output_limit.is_none_or(|limit| message_bytes <= limit.max(MIN_OUTPUT_LIMIT) as u64);
        self.record_redis_health();
    }

    fn reconcile_server(&mut self, server: ServerId) {
        let deployment = self.redis.host(server).deployment;
        let (mut skew, mut memory_limit) = (Skew::default(), None);
        let (mut down, mut stalled, mut demoted, mut unreachable) = (false, false, false, false);
        for effect in self.effects() {
            match *effect {
                Effect::Clock(Owner::Server(owner), fault) if owner == server => fault.apply(&mut skew),
                Effect::RedisDown(victim) => down |= victim == server,
                Effect::RedisStalled(victim) => stalled |= victim == server,
                Effect::RedisDemoted(victim) => demoted |= victim == server,
                Effect::RedisMemoryLimit(victim, limit) if victim == deployment => memory_limit = Some(limit),
                Effect::NewRedisOutage => {
                    unreachable = self.nodes.iter().any(|node| node.new_redis == Some(deployment))
                }
                _ => {}
            }
        }
        let is_needed = demoted || self.redis.is_routed_to(server);
        let host = self.redis.host_mut(server);
        (host.up, host.stalled, host.demoted, host.unreachable) = (is_needed && !down, stalled, demoted, unreachable);
        host.server.limit_memory(memory_limit);
        self.set_redis_skew(server, skew);
    }

    /// Whether the primary in use refuses the node's commands, or the node is routed to an old primary instead. An old
    /// primary of its `redis-url` hides the order to switch Redis.
    pub(super) fn is_refused_by_redis(&self, node: NodeId) -> bool {
        let is_stale = |deployment| self.redis.route(node, deployment) != self.redis.primary_of(deployment);
        self.redis
            .errors
            .iter()
            .any(|rule| rule.clients.contains(node) && rule.blocks_clients(&self.redis.refused_commands))
            || is_stale(self.redis.in_use())
            || is_stale(self.node(node).redis)
    }
}
