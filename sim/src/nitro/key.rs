//! Nitro's keys, and commands on them as its Redis client spells them.

use std::time::Duration;

use baton_engine::log::Index;
use baton_engine::redis::Pipeline;
use baton_engine::time::Wall;
use baton_engine::wire::keys;

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Priorities,
    Chosen,
    Count,
    FinalizedCount,
    Liveliness(&'a str),
    Message(Index),
    Signature(Index),
    Metadata(Index),
}

impl Key<'_> {
    /// Starts a command with this as its first argument and `more` words to come.
    #[inline]
    pub fn command<'p>(self, pipeline: &'p mut Pipeline, name: &[u8], more: usize) -> &'p mut Pipeline {
        self.write(pipeline.begin(2 + more).word(name))
    }

    #[inline]
    pub fn write(self, pipeline: &mut Pipeline) -> &mut Pipeline {
        match self {
            Self::Priorities => pipeline.word(keys::PRIORITIES),
            Self::Chosen => pipeline.word(keys::CHOSEN),
            Self::Count => pipeline.word(keys::MESSAGE_COUNT),
            Self::FinalizedCount => pipeline.word(keys::FINALIZED_COUNT),
            Self::Liveliness(url) => pipeline.joined(&[keys::LIVELINESS_PREFIX, url.as_bytes()]),
            Self::Message(index) => pipeline.numbered(keys::MESSAGE_PREFIX, index.0),
            Self::Signature(index) => pipeline.numbered(keys::SIGNATURE_PREFIX, index.0),
            Self::Metadata(index) => pipeline.numbered(keys::METADATA_PREFIX, index.0),
        }
    }

    /// A SET of a value made of parts. Whole seconds are sent as seconds.
    #[inline]
    pub fn set(self, pipeline: &mut Pipeline, value: &[&[u8]], lifetime: Duration) {
        let command = self.command(pipeline, b"set", 3).joined(value);
        match lifetime.subsec_nanos() {
            0 => command.word(b"ex").numbered(b"", lifetime.as_secs()),
            _ => command.word(b"px").numbered(b"", lifetime.as_millis()),
        };
    }

    #[inline]
    pub fn expire_at(self, pipeline: &mut Pipeline, deadline: Wall) {
        self.command(pipeline, b"pexpireat", 1).numbered(b"", deadline.unix_millis());
    }
}

/// A command whose arguments are all keys.
pub fn on_keys(pipeline: &mut Pipeline, name: &[u8], keys: &[Key<'_>]) {
    pipeline.begin(1 + keys.len()).word(name);
    for key in keys {
        key.write(pipeline);
    }
}
