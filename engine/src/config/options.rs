//! The table of options, from which flags, variables and checks are all derived.

/// Where the options are in Nitro's config.
pub const PREFIX: &str = "node.seq-coordinator";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Text,
    Duration,
    Unsigned,
    Signed,
    Addresses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OptionSpec {
    /// Dotted, below [`PREFIX`].
    pub path: &'static str,
    pub kind: Kind,
    pub about: &'static str,
}

impl OptionSpec {
    /// The environment variable that sets it, such as `NITRO_NODE_SEQ__COORDINATOR_MY__URL`.
    pub fn variable(&self) -> String {
        format!("NITRO.{PREFIX}.{}", self.path).replace('-', "__").replace('.', "_").to_ascii_uppercase()
    }
}

const fn option(path: &'static str, kind: Kind, about: &'static str) -> OptionSpec {
    OptionSpec { path, kind, about }
}

pub static OPTIONS: &[OptionSpec] = &[
    option("redis-url", Kind::Text, "The Redis to coordinate through: redis://, rediss:// or redis+sentinel://"),
    option("my-url", Kind::Text, "This node's URL as the priority list spells it; without one it only follows"),
    option("new-redis-url", Kind::Text, "The Redis to move to when an operator switches"),
    option("redis-quorum-size", Kind::Unsigned, "With Sentinel, read only messages that this many servers hold"),
    option("chosen-healthcheck-addr", Kind::Text, "An address that answers 200 while chosen and 503 otherwise"),
    option("lockout-duration", Kind::Duration, "How long the lock and liveliness keys last in Redis"),
    option("lockout-spare", Kind::Duration, "How long before the lock expires its holder must stop leading"),
    option("seq-num-duration", Kind::Duration, "How long messages and counts last in Redis"),
    option("block-metadata-duration", Kind::Duration, "How long block metadata lasts in Redis"),
    option("update-interval", Kind::Duration, "The longest wait between polls of Redis"),
    option("retry-interval", Kind::Duration, "The first wait after an error from Redis"),
    option("handoff-timeout", Kind::Duration, "How long a leader that is stopping waits for a successor"),
    option("safe-shutdown-delay", Kind::Duration, "How long a node keeps forwarding after it has handed off"),
    option("release-retries", Kind::Signed, "How often to retry giving up the lock when stopping"),
    option("msg-per-poll", Kind::Unsigned, "The most messages that one poll reads"),
    option("delete-finalized-msgs", Kind::Switch, "Delete messages from Redis once they are final"),
    option("enable", Kind::Switch, "Accepted for Nitro's sake; the coordinator always runs"),
    option("signer.symmetric-sign", Kind::Switch, "Sign with the HMAC key"),
    option("signer.symmetric-fallback", Kind::Switch, "Believe HMAC signatures even when signing another way"),
    option("signer.symmetric.signing-key", Kind::Text, "The HMAC key: 64 hex digits, or a file that holds them"),
    option("signer.symmetric.fallback-verification-key", Kind::Text, "A second HMAC key to believe, for rotation"),
    option("signer.symmetric.dangerous.disable-signature-verification", Kind::Switch, "Believe any signature"),
    option("signer.ecdsa.allowed-addresses", Kind::Addresses, "The addresses whose signatures are believed"),
    option("signer.ecdsa.accept-sequencer", Kind::Switch, "Also believe addresses that an embedder approves"),
    option("signer.ecdsa.dangerous.accept-missing", Kind::Switch, "Believe unsigned messages even with keys set"),
];
