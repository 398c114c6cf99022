//! Decides whether a command is refused, queued or run.

mod connection;
mod expiry;
mod keyspace;
mod pubsub;
mod strings;
mod table;
mod transaction;

pub use table::{Command, CommandSet, Traits};

use self::expiry::Unit;
use super::condition::Condition;
use super::frame::{Words, integer};
use super::identity::Role;
use super::pubsub::SubscriberCounts;
use super::reply::Reply;
use super::server::Settings;
use super::session::Client;
use super::store::View;

/// Why a command that ran did nothing.
pub enum Failure {
    Said(&'static str),
    Arity,
    ExpireTime,
}

pub type Ran = Result<(), Failure>;

const SYNTAX: Failure = Failure::Said("ERR syntax error");
const SUBSCRIBED_MODE_ERROR: &[u8] =
    b"': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context";

fn number(word: &[u8]) -> Result<i64, Failure> {
    integer(word).ok_or(Failure::Said("ERR value is not an integer or out of range"))
}

/// Everything that a command can reach.
pub struct Context<'a> {
    pub keys: View<'a>,
    pub reply: Reply<'a>,
    pub client: &'a mut Client,
    pub settings: &'a Settings,
    pub subscriber_counts: &'a mut SubscriberCounts,
}

impl Context<'_> {
    #[inline]
    pub fn dispatch(&mut self, words: Words<'_>) {
        if words.len() == 0 {
            return;
        }
        let is_enabled = !self.settings.conditions.has(Condition::UnknownCommand);
        let Some(command) = Command::named(words.at(0)).filter(|_| is_enabled) else {
            return self.refuse_unknown(words);
        };
        if !command.takes(words.len()) {
            return self.refuse(command, &arity_error(command));
        }
        let queues = self.client.in_transaction && !command.traits().overlaps(Traits::IMMEDIATE);
        let refusal = self.check_conditions(command, queues);
        // Redis checks for subscribed mode after every condition but these two.
        if self.client.is_in_subscribed_mode()
            && !command.is_allowed_in_subscribed_mode()
            && matches!(refusal, None | Some(Condition::Loading | Condition::Busy))
        {
            self.refuse(command, &[b"ERR Can't execute '", &format_full_name(command, words), SUBSCRIBED_MODE_ERROR]);
        } else if let Some(condition) = refusal {
            self.refuse_for_condition(command, words, condition);
        } else if queues {
            // Redis forgets what a doomed transaction is sent, so no error state can refuse its EXEC for that.
            if !self.client.queue.spoiled && !self.client.watches.touched(self.keys.store) {
                self.client.queue.push(command, words);
            }
            self.reply.queued();
        } else {
            self.run(command, words);
        }
    }

    /// Enforces the memory limit, and returns the condition that refuses `command`, if any.
    #[inline]
    fn check_conditions(&mut self, command: Command, queues: bool) -> Option<Condition> {
        if !self.client.authenticated && command.requires_login() {
            return Some(Condition::NoAuth);
        }
        let traits = match command {
            Command::Exec => self.client.queue.traits.without(Traits::HEALTH_CHECK),
            // Redis 7.0 refuses these inside a transaction when memory is full, because a queue takes memory too.
            Command::Multi | Command::Watch if self.client.in_transaction => Traits::GROWS,
            _ if queues => command.traits().and(Traits::GROWS),
            _ => command.traits(),
        };
        let mut conditions = self.settings.conditions;
        if self.settings.denied_commands.contains(command) {
            conditions = conditions.with(Condition::NoPermission, true);
        }
        if self.settings.identity.role == Role::Replica {
            conditions = conditions.with(Condition::ReadOnly, true);
        } else if self.settings.memory_limit.is_some_and(|limit| !self.keys.evict_to_limit(limit)) {
            conditions = conditions.with(Condition::OutOfMemory, true);
        }
        conditions.find_refusal(command, traits)
    }

    #[cold]
    fn refuse_for_condition(&mut self, command: Command, words: Words<'_>, condition: Condition) {
        let mut error = condition.error().as_bytes().to_vec();
        if condition == Condition::NoPermission {
            error.extend(format_full_name(command, words));
            error.extend(b"' command");
        }
        self.refuse(command, &[&error]);
    }

    #[cold]
    fn refuse(&mut self, command: Command, error: &[&[u8]]) {
        if command == Command::Exec {
            self.end_transaction();
            let reason = error.concat();
            let reason = reason.strip_prefix(b"ERR ").unwrap_or(&reason);
            self.reply.error(&[b"EXECABORT Transaction discarded because of: ", reason]);
        } else {
            self.client.queue.spoiled |= self.client.in_transaction;
            self.reply.error(error);
        }
    }

    #[cold]
    fn refuse_unknown(&mut self, words: Words<'_>) {
        const QUOTED_BYTES: usize = 128;
        let mut arguments = Vec::new();
        for word in words.from(1) {
            let Some(room @ 1..) = QUOTED_BYTES.checked_sub(arguments.len()) else { break };
            arguments.extend([b"'", &word[..word.len().min(room)], b"' "].concat());
        }
        let name = &words.at(0)[..words.at(0).len().min(QUOTED_BYTES)];
        self.client.queue.spoiled |= self.client.in_transaction;
        self.reply.error(&[
            Condition::UnknownCommand.error().as_bytes(),
            name,
            b"', with args beginning with: ",
            &arguments,
        ]);
    }

    fn run(&mut self, command: Command, words: Words<'_>) {
        match self.try_run(command, words) {
            Ok(()) => {}
            Err(Failure::Said(error)) => self.reply.error(&[error.as_bytes()]),
            Err(Failure::Arity) => self.reply.error(&arity_error(command)),
            Err(Failure::ExpireTime) => {
                self.reply.error(&[b"ERR invalid expire time in '", command.name().as_bytes(), b"' command"]);
            }
        }
    }

    #[inline]
    fn try_run(&mut self, command: Command, words: Words<'_>) -> Ran {
        match command {
            Command::Get => self.reply.value(self.keys.get(words.at(1))),
            Command::Mget => self.get_many(words),
            Command::Set => self.set(words)?,
            Command::Mset => self.set_many(words)?,
            Command::Incr => self.increment(words.at(1))?,
            Command::Del | Command::Unlink => self.delete(words),
            Command::Exists => self.exists(words),
            Command::Scan => self.scan(words)?,
            Command::Keys => self.list(words.at(1)),
            Command::Dbsize => self.size(),
            Command::Flushall | Command::Flushdb => self.flush(command, words)?,
            Command::Expire => self.expire(words, Unit::Seconds)?,
            Command::Pexpire => self.expire(words, Unit::Millis)?,
            Command::Expireat => self.expire(words, Unit::UnixSeconds)?,
            Command::Pexpireat => self.expire(words, Unit::UnixMillis)?,
            Command::Ttl => self.time_to_live(words.at(1), 1_000),
            Command::Pttl => self.time_to_live(words.at(1), 1),
            Command::Persist => self.persist(words.at(1)),
            Command::Watch => self.watch(words)?,
            Command::Unwatch => self.unwatch(),
            Command::Multi => self.multi()?,
            Command::Exec => self.exec()?,
            Command::Discard => self.discard()?,
            Command::Ping => self.ping(words)?,
            Command::Echo => self.reply.bulk(words.at(1)),
            Command::Select => self.select(words.at(1))?,
            Command::Hello => self.hello(words)?,
            Command::Auth => self.auth(words)?,
            Command::Client => self.describe_client(words)?,
            Command::Info => self.info(words),
            Command::Wait => self.wait(words)?,
            Command::Quit => self.quit(),
            Command::Reset => self.reset_connection(),
            Command::Subscribe => self.add_subscriptions(words),
            Command::Unsubscribe => self.remove_subscriptions(words),
            Command::Publish => self.publish_message(words.at(1), words.at(2)),
        }
        Ok(())
    }
}

/// The name of `command` in an error, with its subcommand.
fn format_full_name(command: Command, arguments: Words<'_>) -> Vec<u8> {
    match command {
        Command::Client => [b"client|", &arguments.at(1).to_ascii_lowercase()[..]].concat(),
        _ => command.name().into(),
    }
}

fn arity_error(command: Command) -> [&'static [u8]; 3] {
    [b"ERR wrong number of arguments for '", command.name().as_bytes(), b"' command"]
}
