//! A TCP proxy on loopback that delays each direction, as a link between zones would.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// Returns the proxy's address. It runs until the process exits.
pub fn start_proxy(target: SocketAddr, delay: Duration) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(target).unwrap();
            forward_bytes(client.try_clone().unwrap(), server.try_clone().unwrap(), delay);
            forward_bytes(server, client, delay);
        }
    });
    address
}

/// Reading and writing have separate threads, so that the delays of pipelined writes overlap.
fn forward_bytes(mut source: TcpStream, mut destination: TcpStream, delay: Duration) {
    destination.set_nodelay(true).unwrap();
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = source.read(&mut buffer)
            && sender.send((Instant::now() + delay, buffer[..length].to_vec())).is_ok()
        {}
    });
    thread::spawn(move || {
        let _ = receiver.iter().try_for_each(|(due_at, bytes): (Instant, Vec<u8>)| {
            thread::sleep(due_at.saturating_duration_since(Instant::now()));
            destination.write_all(&bytes)
        });
        destination.shutdown(Shutdown::Both)
    });
}
