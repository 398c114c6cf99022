//! What an outsider learns of the writes that a server applies.

use baton_engine::time::Wall;

/// Why a key changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A command on the connection with this label.
    Client(u64),
    Expiry,
    Eviction,
    /// A flush or a corruption.
    Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect<'a> {
    /// The key holds this value, until the server's wall clock is past `expires`.
    Set { value: &'a [u8], expires: Option<Wall> },
    /// Only the key's expiry changed.
    Retimed { expires: Option<Wall> },
    /// A key that existed is gone.
    Removed,
}

/// One applied write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change<'a> {
    pub cause: Cause,
    pub database: u8,
    pub key: &'a [u8],
    pub effect: Effect<'a>,
}

/// Hears of each write as it is applied. `()` ignores them.
pub trait Observer {
    fn applied(&mut self, change: Change<'_>);

    /// An EXEC is about to apply its commands. One that aborts is not reported.
    fn transaction_began(&mut self, _label: u64) {}

    fn transaction_ended(&mut self, _label: u64) {}

    /// A PUBLISH has run. Only the publisher's own session has been sent the message so far.
    fn record_publication(&mut self, _channel: &[u8], _payload: &[u8]) {}
}

impl Observer for () {
    fn applied(&mut self, _change: Change<'_>) {}
}
