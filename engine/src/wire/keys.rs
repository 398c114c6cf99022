//! Nitro's Redis keys, and the values that have a fixed spelling.

/// URLs joined by commas, best first.
pub const PRIORITIES: &[u8] = b"coordinator.priorities";
/// The lock: its holder's URL, or [`SWITCHED_REDIS`].
pub const CHOSEN: &[u8] = b"coordinator.chosen";
pub const MESSAGE_COUNT: &[u8] = b"coordinator.msgCount";
pub const FINALIZED_COUNT: &[u8] = b"coordinator.finalizedMsgCount";

/// Followed by a node's URL. Holds [`WANTS_LOCK`].
pub const LIVELINESS_PREFIX: &[u8] = b"coordinator.liveliness.";
/// Followed by a decimal index, as are the next two. [`SIGNATURE_PREFIX`] also starts with this.
pub const MESSAGE_PREFIX: &[u8] = b"coordinator.msg.";
pub const SIGNATURE_PREFIX: &[u8] = b"coordinator.msg.sig.";
pub const METADATA_PREFIX: &[u8] = b"coordinator.blockMetadata.";

/// In [`CHOSEN`], sends every node to its `new-redis-url`.
pub const SWITCHED_REDIS: &[u8] = b"SWITCHED_REDIS";
pub const WANTS_LOCK: &[u8] = b"OK";
/// In place of a message's JSON, tells followers to store a placeholder.
pub const INVALID: &[u8] = b"INVALID";
