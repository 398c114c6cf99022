//! The rules by which Redis answers commands with injected errors.

use std::collections::BTreeSet;

use super::commands;
use crate::history::{NodeId, NodeSet};
use crate::plan::RedisError;
use crate::redis::{Command, Condition};
use crate::world::outside::Faced;
use crate::world::state::{World, with};

/// A client that retries can still use a server that fails this percentage of its commands.
const TOLERABLE_ERROR_PERCENT: u8 = 1;

/// An error that Redis gives to some clients, for every command that it applies to or just for one.
#[derive(Clone, Debug)]
pub struct ErrorRule {
    pub error: RedisError,
    pub clients: NodeSet,
    pub command: Option<String>,
    /// The probability with which each matching command fails. `None` is 100.
    pub percent: Option<u8>,
}

impl ErrorRule {
    fn is_certain(&self) -> bool {
        self.percent.is_none_or(|percent| percent >= 100)
    }

    fn parse_command(&self) -> Option<Command> {
        Command::named(self.command.as_ref()?.as_bytes())
    }

    pub fn get_condition(&self) -> Condition {
        match self.error {
            RedisError::Loading => Condition::Loading,
            RedisError::Oom => Condition::OutOfMemory,
            RedisError::Readonly => Condition::ReadOnly,
            RedisError::Misconf => Condition::FailedSave,
            RedisError::Noreplicas => Condition::TooFewReplicas,
            RedisError::Noauth if self.command.is_none() && self.is_certain() => Condition::NoAuth,
            RedisError::Noauth => Condition::Unauthenticated,
            RedisError::Busy => Condition::Busy,
            RedisError::Noperm => Condition::NoPermission,
            RedisError::UnknownCommand => Condition::UnknownCommand,
        }
    }

    /// Whether its clients cannot use Redis, even if they retry. An error for a command that is not among
    /// `refused_commands` has not hindered anyone yet.
    pub fn blocks_clients(&self, refused_commands: &BTreeSet<String>) -> bool {
        self.percent.is_none_or(|percent| percent > TOLERABLE_ERROR_PERCENT)
            && self.command.as_ref().is_none_or(|name| refused_commands.contains(name))
            && self.parse_command().is_none_or(|command| self.get_condition().can_refuse(command))
    }

    /// The command that it removes from the ACL of `client`, which EXEC checks again for each queued command.
    pub(super) fn get_denied_command(&self, client: NodeId) -> Option<Command> {
        let is_acl = self.error == RedisError::Noperm && self.is_certain() && self.clients.contains(client);
        self.parse_command().filter(|_| is_acl)
    }
}

impl World {
    /// Splits `request` into commands, and draws the error states that each of them meets.
    pub(super) fn draw_conditions<'a>(&mut self, client: NodeId, request: &'a [u8]) -> Vec<Faced<'a>> {
        self.record_refused_commands(client, request);
        let faulted = commands(request).map(|command| {
            let rules = self.redis.errors.iter().filter(|rule| {
                rule.clients.contains(client)
                    && rule.command.as_ref().is_none_or(|name| command.is(name))
                    && rule.percent.is_none_or(|percent| self.chance.faults.below(100) < percent.into())
            });
            (command.bytes, rules.map(ErrorRule::get_condition).collect())
        });
        faulted.collect()
    }

    fn record_refused_commands(&mut self, client: NodeId, request: &[u8]) {
        let (rules, refused) = (self.redis.errors.iter(), &mut self.redis.refused_commands);
        let names = rules.filter(|rule| rule.clients.contains(client)).filter_map(|rule| rule.command.as_ref());
        let known_count = refused.len();
        refused.extend(names.filter(|name| commands(request).hold(Some(name), None)).cloned());
        if refused.len() > known_count {
            self.spawn(async { with(World::reconcile) });
        }
    }
}
