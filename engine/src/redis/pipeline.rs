//! Commands encoded for one round trip.

use std::time::Duration;

use super::resp::{write_bulk, write_header};

/// A reusable buffer of commands.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    bytes: Vec<u8>,
    commands: usize,
}

impl Pipeline {
    pub fn clear(&mut self) -> &mut Self {
        self.bytes.clear();
        self.commands = 0;
        self
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many replies to expect.
    pub fn commands(&self) -> usize {
        self.commands
    }

    /// Adds a whole command.
    #[inline(always)]
    pub fn command(&mut self, words: &[&[u8]]) -> &mut Self {
        self.begin(words.len());
        for word in words {
            self.word(word);
        }
        self
    }

    /// Starts a command of `words` words, its name included, which the caller must then add.
    #[inline(always)]
    pub fn begin(&mut self, words: usize) -> &mut Self {
        self.commands += 1;
        write_header(&mut self.bytes, b'*', words);
        self
    }

    #[inline(always)]
    pub fn word(&mut self, word: &[u8]) -> &mut Self {
        self.joined(&[word])
    }

    /// Adds one word made of several parts.
    #[inline(always)]
    pub fn joined(&mut self, parts: &[&[u8]]) -> &mut Self {
        write_bulk(&mut self.bytes, parts);
        self
    }

    /// Adds one word made of a prefix and a decimal number, such as a message's key.
    #[inline(always)]
    pub fn numbered(&mut self, prefix: &[u8], number: impl itoa::Integer) -> &mut Self {
        self.joined(&[prefix, itoa::Buffer::new().format(number).as_bytes()])
    }

    /// Adds a SET whose key and value are each made of parts, with a relative expiry.
    #[inline(always)]
    pub fn set_expiring(&mut self, key: &[&[u8]], value: &[&[u8]], lifetime: Duration) -> &mut Self {
        let millis = u64::try_from(lifetime.as_millis()).unwrap_or(u64::MAX).max(1);
        self.begin(5).word(b"SET").joined(key).joined(value).word(b"PX").numbered(b"", millis)
    }
}
