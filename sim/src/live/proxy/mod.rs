//! The proxies that put real traffic on the simulator's links.

mod caller;
pub mod peers;
pub mod redis;

use std::io;
use std::net::SocketAddr;

use tokio::net::{TcpListener, TcpSocket, TcpStream};

use crate::world::outside::abandon;

const BACKLOG: u32 = 1_024;
const READ_BYTES: usize = 64 << 10;

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address).map_err(|error| io::Error::other(format!("cannot listen on {address}: {error}")))?;
    socket.listen(BACKLOG)
}

async fn accept_each(listener: TcpListener, mut serve: impl FnMut(TcpStream)) {
    loop {
        match listener.accept().await {
            Ok((socket, _)) if socket.set_nodelay(true).is_ok() => serve(socket),
            Err(error) if error.kind() != io::ErrorKind::ConnectionAborted => {
                return abandon(format!("a proxy cannot take a connection: {error}"));
            }
            _ => {}
        }
    }
}
