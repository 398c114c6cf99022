//! Injects the faults of Redis servers.

use std::time::Duration;

use baton_engine::config::duration::format;

use crate::history::{self, NodeSet};
use crate::plan::{Action, ActionKind, Eviction, Keep, Target};
use crate::world::redis::ErrorRule;
use crate::world::script::Cue;
use crate::world::script::effects::Effect;
use crate::world::state::World;

impl World {
    pub(super) fn afflict_redis(&mut self, cue: Cue, clause: impl AsRef<str>, effect: Effect) {
        self.struck_redis(cue, clause);
        self.script.effects.push((cue.step, effect));
    }

    pub(super) fn inject_error(&mut self, cue: Cue, rule: ErrorRule) {
        if rule.clients.is_empty() {
            return;
        }
        let commands = match (rule.percent, &rule.command) {
            (None, None) => String::new(),
            (None, Some(name)) => format!("{name} from "),
            (Some(percent), None) => format!("{percent}% of the commands from "),
            (Some(percent), Some(name)) => format!("{percent}% of the {name} commands from "),
        };
        let clause = format!("answers {} to {commands}{}", rule.error, self.name_ends(rule.clients));
        self.make_clients_log_in(&rule);
        self.afflict_redis(cue, clause, Effect::RedisError(rule));
    }

    pub(super) fn redis_restart(&mut self, cue: Cue, keep: Keep, lag: Duration) {
        let clause = match keep {
            Keep::All => "is killed, and keeps its data".to_owned(),
            Keep::Snapshot => format!("is killed, and keeps a snapshot that is {} old", format(lag)),
            Keep::None => "is killed, and keeps nothing".to_owned(),
        };
        self.afflict_redis(cue, clause, Effect::RedisDown(self.redis.primary()));
        self.restart_redis(keep, lag);
    }

    pub(super) fn redis_failover(&mut self, cue: Cue, lag: Duration, stale: &[Target]) {
        let stale = stale.iter().fold(NodeSet::EMPTY, |all, target| all.union(self.nodes_of(target, cue)));
        let clause = format!("fails over to a replica that is {} behind", format(lag));
        if stale.is_empty() {
            self.struck_redis(cue, clause);
        } else {
            let clause = format!("{clause}, leaving {} on the old primary", self.name_ends(stale));
            self.afflict_redis(cue, clause, Effect::StaleRoute(self.redis.primary(), stale));
        }
        self.fail_over(lag);
    }

    pub(super) fn damage_redis(&mut self, cue: Cue, action: &Action) {
        let clause = match *action {
            _ if !self.redis.host(self.redis.primary()).up => None,
            Action::RedisEvict { policy, percent } => Some(self.evict(policy, percent))
                .filter(|&keys| keys > 0)
                .map(|keys| format!("evicts {keys} of its keys")),
            Action::RedisCorrupt { key } => self.corrupt(key).map(|key| format!("corrupts {key}")),
            Action::RedisDelete { key } => self.delete_key(key).map(|key| format!("loses {key}")),
            Action::ForgeMessage => self.forge_message().map(|index| format!("is sent a forged message {index}")),
            _ => {
                self.struck_redis(cue, "is flushed");
                return self.flush_redis();
            }
        };
        clause.into_iter().for_each(|clause| self.struck_redis(cue, clause));
    }

    pub(super) fn inject_demotion(&mut self, cue: Cue, lag: Duration) {
        let clause = format!(
            "fails over to a replica that is {} behind, leaving open connections on the read-only old primary",
            format(lag)
        );
        self.afflict_redis(cue, clause, Effect::RedisDemoted(self.redis.primary()));
        self.demote_primary(lag);
    }

    pub(super) fn inject_first_replica(&mut self, cue: Cue) {
        if self.redis.host(self.redis.primary()).up {
            self.struck_redis(cue, "gets its first replica, which changes its master_replid");
            self.attach_first_replica();
        }
    }

    pub(super) fn inject_memory_limit(&mut self, cue: Cue, percent: u32, policy: Option<Eviction>) {
        let limit = self.compute_memory_limit(percent, policy);
        let policy = limit.policy.map_or("noeviction".to_owned(), |policy| policy.to_string());
        let clause = format!("has maxmemory set to {} bytes, {percent}% of its usage, with {policy}", limit.bytes);
        self.afflict_redis(cue, clause, Effect::RedisMemoryLimit(self.redis.in_use(), limit));
    }

    pub(super) fn inject_output_limit(&mut self, cue: Cue, bytes: u64) {
        let clause = format!("disconnects clients with more than {bytes} bytes of pending replies");
        self.afflict_redis(cue, clause, Effect::RedisOutputLimit(bytes.try_into().unwrap_or(usize::MAX)));
    }

    /// In a plan without a switch, there is never a server at `new-redis-url`.
    pub(super) fn inject_new_redis_outage(&mut self, cue: Cue) {
        if self.plan.steps.iter().any(|step| step.action.kind() == ActionKind::SwitchRedis) {
            self.began(cue, history::Target::Cluster, "the server at new-redis-url is unreachable".to_owned());
            self.script.effects.push((cue.step, Effect::NewRedisOutage));
        }
    }

    pub(super) fn inject_rollback(&mut self, cue: Cue, lag: Duration) {
        if self.redis.host(self.redis.primary()).up {
            self.struck_redis(cue, format!("is rolled back by {}, and keeps its identity", format(lag)));
            self.roll_back_redis(lag);
        }
    }
}
