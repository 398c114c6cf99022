//! Ports that stay a server's own while it restarts.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fmt, io};

/// Below the range from which systems number outgoing connections.
const PORTS: Range<u32> = 12_000..26_000;

/// A free TCP port on loopback. Holding the UDP port of the same number keeps other runs away, in any process.
#[derive(Debug)]
pub struct Port {
    number: u16,
    _claim: UdpSocket,
}

impl Port {
    pub fn reserve() -> io::Result<Self> {
        static TRIED: AtomicU32 = AtomicU32::new(0);
        let claim = |_| {
            let offset = std::process::id().wrapping_mul(257).wrapping_add(TRIED.fetch_add(1, Ordering::Relaxed));
            let number = (PORTS.start + offset % PORTS.len() as u32) as u16;
            let claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            Some(Self { number, _claim: claim })
        };
        let none = || io::Error::other(format!("no port from {} to {} is free on loopback", PORTS.start, PORTS.end));
        PORTS.into_iter().find_map(claim).ok_or_else(none)
    }

    pub fn number(&self) -> u16 {
        self.number
    }

    pub fn address(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.number).into()
    }
}

/// As `127.0.0.1:PORT`.
impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address().fmt(formatter)
    }
}
