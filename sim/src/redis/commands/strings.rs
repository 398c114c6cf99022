//! Commands on values.

use super::expiry::Unit;
use super::{Context, Failure, Ran, SYNTAX, number};
use crate::redis::frame::Words;
use crate::redis::store::NEVER;

#[derive(Default)]
struct SetOptions<'a> {
    /// True for XX, false for NX.
    only_if_present: Option<bool>,
    lifetime: Option<(Unit, &'a [u8])>,
    keep_deadline: bool,
    return_old: bool,
}

impl<'a> SetOptions<'a> {
    #[inline]
    fn parse(mut words: impl Iterator<Item = &'a [u8]>) -> Result<Self, Failure> {
        let mut options = Self::default();
        while let Some(word) = words.next() {
            let is = |name: &str| word.eq_ignore_ascii_case(name.as_bytes());
            if let Some(unit) = Unit::named(word) {
                if options.keep_deadline || options.lifetime.is_some_and(|(earlier, _)| earlier != unit) {
                    return Err(SYNTAX);
                }
                options.lifetime = Some((unit, words.next().ok_or(SYNTAX)?));
            } else if (is("nx") || is("xx")) && options.only_if_present != Some(is("nx")) {
                options.only_if_present = Some(is("xx"));
            } else if is("keepttl") && options.lifetime.is_none() {
                options.keep_deadline = true;
            } else if is("get") {
                options.return_old = true;
            } else {
                return Err(SYNTAX);
            }
        }
        Ok(options)
    }

    #[inline]
    fn deadline(&self, now_millis: i64) -> Result<i64, Failure> {
        let Some((unit, amount)) = self.lifetime else { return Ok(NEVER) };
        match number(amount)? {
            amount @ 1.. => unit.deadline(amount, now_millis),
            _ => Err(Failure::ExpireTime),
        }
    }
}

impl Context<'_> {
    pub(super) fn get_many(&mut self, words: Words<'_>) {
        self.reply.array(words.len() - 1);
        words.from(1).for_each(|key| self.reply.value(self.keys.get(key)));
    }

    pub(super) fn set(&mut self, words: Words<'_>) -> Ran {
        let options = SetOptions::parse(words.from(3))?;
        let mut deadline = options.deadline(self.keys.now_millis)?;
        let needs_old = options.return_old || options.keep_deadline || options.only_if_present.is_some();
        let old = needs_old.then(|| self.keys.find(words.at(1))).flatten().map(|slot| &self.keys.store.slots[slot]);
        let allowed = options.only_if_present.is_none_or(|wanted| wanted == old.is_some());
        match (options.return_old, allowed) {
            (true, _) => self.reply.value(old.map(|slot| &slot.value[..])),
            (false, true) => self.reply.ok(),
            (false, false) => self.reply.value(None),
        }
        if options.keep_deadline {
            deadline = old.map_or(NEVER, |slot| slot.deadline);
        }
        if allowed {
            self.keys.set(words.at(1), words.at(2), deadline);
        }
        Ok(())
    }

    pub(super) fn set_many(&mut self, words: Words<'_>) -> Ran {
        if words.len().is_multiple_of(2) {
            return Err(Failure::Arity);
        }
        (1..words.len()).step_by(2).for_each(|key| self.keys.set(words.at(key), words.at(key + 1), NEVER));
        self.reply.ok();
        Ok(())
    }

    pub(super) fn increment(&mut self, key: &[u8]) -> Ran {
        let (old, deadline) = match self.keys.find(key).map(|slot| &self.keys.store.slots[slot]) {
            Some(slot) => (number(&slot.value)?, slot.deadline),
            None => (0, NEVER),
        };
        let new = old.checked_add(1).ok_or(Failure::Said("ERR increment or decrement would overflow"))?;
        self.keys.set(key, itoa::Buffer::new().format(new).as_bytes(), deadline);
        self.reply.integer(new);
        Ok(())
    }
}
