//! Commands on the connection and on the server itself.

use super::{Context, Failure, Ran, SYNTAX, number};
use crate::redis::condition::Condition;
use crate::redis::frame::{Words, integer};
use crate::redis::identity::Role;

const VERSION: &[u8] = b"7.0.15";
const DATABASES: u8 = 16;

impl Context<'_> {
    pub(super) fn ping(&mut self, words: Words<'_>) -> Ran {
        match words.len() {
            1 | 2 if self.client.is_in_subscribed_mode() => {
                self.reply.array(2);
                self.reply.bulk(b"pong");
                self.reply.bulk(words.from(1).next().unwrap_or_default());
            }
            1 => self.reply.write_status(b"PONG"),
            2 => self.reply.bulk(words.at(1)),
            _ => return Err(Failure::Arity),
        }
        Ok(())
    }

    pub(super) fn quit(&mut self) {
        self.client.closing = true;
        self.reply.ok();
    }

    pub(super) fn reset_connection(&mut self) {
        self.end_transaction();
        self.client.subscriptions.remove_all_channels(self.subscriber_counts);
        (self.client.database, self.keys.database) = (0, 0);
        (self.client.resp3, self.reply.resp3) = (false, false);
        self.client.authenticated = !self.settings.requires_password();
        self.reply.write_status(b"RESET");
    }

    pub(super) fn select(&mut self, word: &[u8]) -> Ran {
        let database = u8::try_from(number(word)?).ok().filter(|&database| database < DATABASES);
        self.client.database = database.ok_or(Failure::Said("ERR DB index is out of range"))?;
        self.keys.database = self.client.database;
        self.reply.ok();
        Ok(())
    }

    pub(super) fn auth(&mut self, words: Words<'_>) -> Ran {
        match words.len() {
            2 if !self.settings.requires_password() => {
                return Err(Failure::Said(
                    "ERR AUTH <password> called without any password configured for the default user. \
                     Are you sure your configuration is correct?",
                ));
            }
            2 => self.log_in(b"default", words.at(1))?,
            3 => self.log_in(words.at(1), words.at(2))?,
            _ => return Err(SYNTAX),
        }
        self.reply.ok();
        Ok(())
    }

    fn log_in(&mut self, user: &[u8], password: &[u8]) -> Ran {
        let matches = self.settings.password.as_ref().is_none_or(|expected| expected == password);
        if user != b"default" || !matches || self.settings.conditions.has(Condition::NoAuth) {
            return Err(Failure::Said("WRONGPASS invalid username-password pair or user is disabled."));
        }
        self.client.authenticated = true;
        Ok(())
    }

    pub(super) fn hello(&mut self, words: Words<'_>) -> Ran {
        let mut arguments = words.from(1);
        let resp3 = match arguments.next().map(integer) {
            None => self.client.resp3,
            Some(Some(version @ (2 | 3))) => version == 3,
            Some(Some(_)) => return Err(Failure::Said("NOPROTO unsupported protocol version")),
            Some(None) => return Err(Failure::Said("ERR Protocol version is not an integer or out of range")),
        };
        while let Some(option) = arguments.next() {
            let value = arguments.next().ok_or(SYNTAX)?;
            if option.eq_ignore_ascii_case(b"auth") {
                self.log_in(value, arguments.next().ok_or(SYNTAX)?)?;
            } else if !option.eq_ignore_ascii_case(b"setname") {
                return Err(SYNTAX);
            }
        }
        if !self.client.authenticated {
            return Err(Failure::Said("NOAUTH HELLO must be called with the client already authenticated"));
        }
        (self.client.resp3, self.reply.resp3) = (resp3, resp3);
        self.greet();
        Ok(())
    }

    fn greet(&mut self) {
        let role = if self.settings.identity.role == Role::Primary { &b"master"[..] } else { b"replica" };
        self.reply.map(7);
        [&b"server"[..], b"redis", b"version", VERSION, b"proto"].iter().for_each(|word| self.reply.bulk(word));
        self.reply.integer(if self.client.resp3 { 3 } else { 2 });
        self.reply.bulk(b"id");
        self.reply.integer(self.client.label);
        [&b"mode"[..], b"standalone", b"role", role, b"modules"].iter().for_each(|word| self.reply.bulk(word));
        self.reply.array(0);
    }

    /// Accepts what client libraries say of themselves, as Redis does from 7.2 on, and keeps none of it.
    pub(super) fn describe_client(&mut self, words: Words<'_>) -> Ran {
        let is = |name: &[u8], length| words.at(1).eq_ignore_ascii_case(name) && words.len() == length;
        if !is(b"setinfo", 4) && !is(b"setname", 3) {
            return Err(Failure::Said("ERR unknown subcommand: this model has CLIENT SETINFO and SETNAME"));
        }
        self.reply.ok();
        Ok(())
    }

    pub(super) fn info(&mut self, words: Words<'_>) {
        let identity = &self.settings.identity;
        let wants = |section: &str| {
            let names = [section, "default", "all", "everything"];
            words.len() == 1
                || words.from(1).any(|word| names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes())))
        };
        let mut replicas = itoa::Buffer::new();
        let parts: [&[u8]; 15] = [
            b"# Server\r\nredis_version:",
            VERSION,
            b"\r\nredis_mode:standalone\r\nrun_id:",
            &identity.run_id,
            b"\r\n",
            b"\r\n",
            b"# Replication\r\nrole:",
            identity.role_name(),
            b"\r\nconnected_slaves:",
            replicas.format(identity.replicas).as_bytes(),
            b"\r\nmaster_replid:",
            &identity.replication_id,
            b"\r\nmaster_replid2:",
            &identity.previous_replication_id,
            b"\r\n",
        ];
        self.reply.text(match (wants("server"), wants("replication")) {
            (true, true) => &parts,
            (true, false) => &parts[..5],
            (false, true) => &parts[6..],
            (false, false) => &[],
        });
    }

    /// Answers at once, where Redis would first wait out the timeout for replicas that it lacks.
    pub(super) fn wait(&mut self, words: Words<'_>) -> Ran {
        if self.settings.identity.role == Role::Replica {
            return Err(Failure::Said("ERR WAIT cannot be used with replica instances."));
        }
        number(words.at(1))?;
        match integer(words.at(2)) {
            None => return Err(Failure::Said("ERR timeout is not an integer or out of range")),
            Some(..0) => return Err(Failure::Said("ERR timeout is negative")),
            Some(_) => self.reply.integer(self.settings.identity.replicas),
        }
        Ok(())
    }
}
