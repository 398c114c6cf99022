//! Commands on a key's deadline.

use super::{Context, Failure, Ran, number};
use crate::redis::frame::Words;
use crate::redis::store::NEVER;

/// What the number after EX, PX, EXAT or PXAT counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Millis,
    UnixSeconds,
    UnixMillis,
}

impl Unit {
    #[inline]
    pub fn named(word: &[u8]) -> Option<Self> {
        let units =
            [("px", Self::Millis), ("ex", Self::Seconds), ("pxat", Self::UnixMillis), ("exat", Self::UnixSeconds)];
        units.into_iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes())).map(|(_, unit)| unit)
    }

    #[inline]
    pub fn deadline(self, amount: i64, now_millis: i64) -> Result<i64, Failure> {
        let deadline = match self {
            Self::Seconds => amount.checked_mul(1_000).and_then(|millis| millis.checked_add(now_millis)),
            Self::Millis => amount.checked_add(now_millis),
            Self::UnixSeconds => amount.checked_mul(1_000),
            Self::UnixMillis => Some(amount),
        };
        deadline.map(|deadline| deadline.min(NEVER - 1)).ok_or(Failure::ExpireTime)
    }
}

impl Context<'_> {
    pub(super) fn expire(&mut self, words: Words<'_>, unit: Unit) -> Ran {
        if words.len() > 3 {
            return Err(Failure::Said("ERR Unsupported option: this model has no NX, XX, GT or LT"));
        }
        let deadline = unit.deadline(number(words.at(2))?, self.keys.now_millis)?;
        let slot = self.keys.find(words.at(1));
        match slot {
            Some(slot) if deadline <= self.keys.now_millis => self.keys.remove(slot),
            Some(slot) => self.keys.retime(slot, deadline),
            None => {}
        }
        self.reply.integer(u8::from(slot.is_some()));
        Ok(())
    }

    pub(super) fn time_to_live(&mut self, key: &[u8], unit_millis: i64) {
        let left = match self.keys.find(key).map(|slot| self.keys.store.slots[slot].deadline) {
            None => -2,
            Some(NEVER) => -1,
            Some(deadline) => deadline.saturating_sub(self.keys.now_millis - unit_millis / 2) / unit_millis,
        };
        self.reply.integer(left);
    }

    pub(super) fn persist(&mut self, key: &[u8]) {
        let expiring = self.keys.find(key).filter(|&slot| self.keys.store.slots[slot].deadline != NEVER);
        if let Some(slot) = expiring {
            self.keys.retime(slot, NEVER);
        }
        self.reply.integer(u8::from(expiring.is_some()));
    }
}
