//! WATCH, MULTI and EXEC.

use super::{Context, Failure, Ran};
use crate::redis::frame::Words;

const ACL_CHANGED: &[u8] = b"NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC \
    call. This command is no longer allowed for the following reason: no permission to execute the command or subcommand";

impl Context<'_> {
    pub(super) fn watch(&mut self, words: Words<'_>) -> Ran {
        if self.client.in_transaction {
            return Err(Failure::Said("ERR WATCH inside MULTI is not allowed"));
        }
        words.from(1).for_each(|key| self.client.watches.add(&mut self.keys, key));
        self.reply.ok();
        Ok(())
    }

    pub(super) fn unwatch(&mut self) {
        self.client.watches.clear(self.keys.store);
        self.reply.ok();
    }

    pub(super) fn multi(&mut self) -> Ran {
        if self.client.in_transaction {
            return Err(Failure::Said("ERR MULTI calls can not be nested"));
        }
        self.client.in_transaction = true;
        self.reply.ok();
        Ok(())
    }

    pub(super) fn discard(&mut self) -> Ran {
        if !self.client.in_transaction {
            return Err(Failure::Said("ERR DISCARD without MULTI"));
        }
        self.end_transaction();
        self.reply.ok();
        Ok(())
    }

    pub(super) fn exec(&mut self) -> Ran {
        if !self.client.in_transaction {
            return Err(Failure::Said("ERR EXEC without MULTI"));
        }
        if self.client.queue.spoiled {
            self.reply.error(&[b"EXECABORT Transaction discarded because of previous errors."]);
        } else if self.client.watches.intact(&mut self.keys) {
            self.run_queue();
        } else {
            self.reply.null_array();
        }
        self.end_transaction();
        Ok(())
    }

    fn run_queue(&mut self) {
        let queue = std::mem::take(&mut self.client.queue);
        self.keys.observer.transaction_began(self.client.label);
        self.reply.array(queue.commands().len());
        for (command, words) in queue.commands() {
            if self.settings.denied_commands.contains(command) && command.requires_login() {
                self.reply.error(&[ACL_CHANGED]);
            } else {
                self.run(command, words);
            }
        }
        self.keys.observer.transaction_ended(self.client.label);
        self.client.queue = queue;
    }

    pub(super) fn end_transaction(&mut self) {
        self.client.in_transaction = false;
        self.client.queue.clear();
        self.client.watches.clear(self.keys.store);
    }
}
