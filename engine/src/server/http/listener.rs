//! Accepting connections, within bounds on their number and on how long they may stall.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{Request, StatusCode, header};
use futures::future::{Either, ready, select};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::problem;

/// How long a connection may wait for a request's headers, or leave an answer unread.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// Longer than a submission can take.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(15);
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
const MAX_CONNECTIONS: u64 = 2_048;
const BUFFER_BYTES: usize = 64 << 10;

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    slots: Arc<Semaphore>,
}

impl Listener {
    /// `HOST:PORT`, a bare port for loopback, or Go's `:PORT` for every interface.
    pub async fn bind(address: &str) -> io::Result<Self> {
        let socket = match address.rfind(':') {
            None => TcpListener::bind(format!("127.0.0.1:{address}")).await,
            Some(0) => TcpListener::bind(format!("0.0.0.0{address}")).await,
            Some(_) => TcpListener::bind(address).await,
        }?;
        // Forwarding takes a second descriptor, and Redis and the log must always find one.
        let connections = getrlimit(Resource::Nofile).current.map_or(MAX_CONNECTIONS, |files| files / 4);
        let slots = Arc::new(Semaphore::new(connections.clamp(1, MAX_CONNECTIONS) as usize));
        Ok(Self { address: socket.local_addr()?, socket, slots })
    }

    /// Serves until `stop`, then lets the requests under way finish.
    pub async fn serve(self, routes: Router, stop: impl Future<Output = ()>) {
        let routes = TowerToHyperService::new(routes);
        let mut protocol = http1::Builder::new();
        protocol.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(BUFFER_BYTES);
        let open = GracefulShutdown::new();
        let mut stop = std::pin::pin!(stop);
        while let Either::Right(((socket, slot), _)) = select(stop.as_mut(), Box::pin(self.accept())).await {
            let routes = routes.clone();
            let service = service_fn(move |request: Request<Incoming>| match is_from_a_page(&request) {
                true => Either::Left(ready(Ok(problem(StatusCode::FORBIDDEN, "web pages may not write to a node")))),
                false => Either::Right(routes.call(request)),
            });
            let connection = open.watch(protocol.serve_connection(TokioIo::new(socket), service));
            tokio::spawn(async move {
                connection.await.ok();
                drop(slot);
            });
        }
        drop(self.socket);
        tokio::time::timeout(DRAIN_TIMEOUT, open.shutdown()).await.ok();
    }

    async fn accept(&self) -> (TcpStream, OwnedSemaphorePermit) {
        let slot = Arc::clone(&self.slots).acquire_owned().await.expect("the semaphore is never closed");
        loop {
            match self.socket.accept().await.and_then(|(socket, _)| tune(socket)) {
                Ok(socket) => return (socket, slot),
                Err(error) => tracing::warn!("cannot accept a connection on {}: {error}", self.address),
            }
            tokio::time::sleep(ACCEPT_RETRY).await;
        }
    }
}

fn tune(socket: TcpStream) -> io::Result<TcpStream> {
    socket.set_nodelay(true)?;
    #[cfg(target_os = "linux")]
    rustix::net::sockopt::set_tcp_user_timeout(&socket, IDLE_TIMEOUT.as_millis() as u32)?;
    Ok(socket)
}

/// A browser lets any site post to loopback, but always says that it did.
fn is_from_a_page<B>(request: &Request<B>) -> bool {
    !request.method().is_safe() && request.headers().contains_key(header::ORIGIN)
}
