//! Commands on which keys exist.

use std::ops::Range;

use super::{Command, Context, Failure, Ran, SYNTAX, number};
use crate::redis::frame::{Words, integer};
use crate::redis::glob;

impl Context<'_> {
    pub(super) fn delete(&mut self, words: Words<'_>) {
        let deleted = words.from(1).filter_map(|key| self.keys.find(key).map(|slot| self.keys.remove(slot))).count();
        self.reply.integer(deleted);
    }

    pub(super) fn exists(&mut self, words: Words<'_>) {
        let found = words.from(1).filter_map(|key| self.keys.find(key)).count();
        self.reply.integer(found);
    }

    pub(super) fn size(&mut self) {
        self.keys.sweep();
        self.reply.integer(self.keys.store.keys().filter(|stored| stored.database == self.keys.database).count());
    }

    pub(super) fn flush(&mut self, command: Command, words: Words<'_>) -> Ran {
        let is_mode = |word: &[u8]| word.eq_ignore_ascii_case(b"sync") || word.eq_ignore_ascii_case(b"async");
        if words.len() > 2 || !words.from(1).all(is_mode) {
            return Err(SYNTAX);
        }
        let database = self.keys.database;
        self.keys.remove_all(|slot| command == Command::Flushall || slot.database == database);
        self.reply.ok();
        Ok(())
    }

    pub(super) fn list(&mut self, pattern: &[u8]) {
        self.reply_with_keys(0..self.keys.store.slots.len(), pattern);
    }

    /// The cursor is a slot's number. Keys never move, so one that exists throughout a scan is returned once.
    pub(super) fn scan(&mut self, words: Words<'_>) -> Ran {
        let cursor = integer(words.at(1)).ok_or(Failure::Said("ERR invalid cursor"))?;
        let (mut pattern, mut count) = (&b"*"[..], 10);
        let mut options = words.from(2);
        while let Some(option) = options.next() {
            let value = options.next().ok_or(SYNTAX)?;
            if option.eq_ignore_ascii_case(b"match") {
                pattern = value;
            } else if option.eq_ignore_ascii_case(b"count") {
                count = usize::try_from(number(value)?).ok().filter(|&count| count > 0).ok_or(SYNTAX)?;
            } else {
                return Err(SYNTAX);
            }
        }
        let slots = self.keys.store.slots.len();
        let start = usize::try_from(cursor).unwrap_or(slots).min(slots);
        let end = start.saturating_add(count).min(slots);
        self.reply.array(2);
        self.reply.bulk(itoa::Buffer::new().format(if end < slots { end } else { 0 }).as_bytes());
        self.reply_with_keys(start..end, pattern);
        Ok(())
    }

    fn reply_with_keys(&mut self, slots: Range<usize>, pattern: &[u8]) {
        slots.clone().for_each(|slot| self.keys.expire(slot));
        let database = self.keys.database;
        let live = self.keys.store.slots[slots].iter().filter(|slot| slot.present && slot.database == database);
        let found: Vec<_> = live.filter(|slot| glob::matches(pattern, &slot.key)).collect();
        self.reply.array(found.len());
        found.iter().for_each(|slot| self.reply.bulk(&slot.key));
    }
}
