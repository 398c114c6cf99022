//! Ports that stay a test's own while its server restarts.

use std::fmt;

/// A free TCP port on loopback, which other tests and live runs keep away from.
pub struct Port(baton_sim::live::Port);

impl Port {
    pub fn reserve() -> Self {
        Self(baton_sim::live::Port::reserve().unwrap())
    }

    pub fn number(&self) -> u16 {
        self.0.number()
    }
}

/// As `127.0.0.1:PORT`.
impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
