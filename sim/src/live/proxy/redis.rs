//! Between one process and Redis. Each connection becomes a simulated one, whose far end is the real server.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;

use baton_engine::env::{Environment, Stream};
use futures::future::{Either, select};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{READ_BYTES, accept_each, listen};
use crate::live::redis::whole_values;
use crate::world::SimEnv;
use crate::world::outside::abandon;

/// Serves for as long as the process lives. `url` is the simulator's.
pub fn serve(env: SimEnv, address: SocketAddr, url: &str) -> io::Result<()> {
    let url = url.to_owned();
    env.spawn_local(accept_each(listen(address)?, move |socket| {
        let url = url.clone();
        env.spawn_local(async move { _ = relay(env, socket, &url).await });
    }));
    Ok(())
}

async fn relay(env: SimEnv, mut socket: TcpStream, url: &str) -> io::Result<()> {
    let mut link = env.connect(url).await?;
    let (mut requests, mut replies) = (Vec::new(), Vec::new());
    loop {
        requests.reserve(READ_BYTES);
        let read = match select(pin!(socket.read_buf(&mut requests)), pin!(link.receive(&mut replies))).await {
            Either::Left((read, _)) | Either::Right((read, _)) => read?,
        };
        if read == 0 {
            return Ok(());
        }
        socket.write_all(&replies).await?;
        replies.clear();
        // Faults and triggers look at whole commands.
        let Ok(ends) = whole_values(&requests) else {
            abandon(format!("{} sent Redis something other than an array of strings", env.name()));
            return Ok(());
        };
        if let Some(&end) = ends.last() {
            link.send(&requests[..end]).await?;
            requests.drain(..end);
        }
    }
}
