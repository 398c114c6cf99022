//! A real connection that has used a subscription command. Its replies no longer match its commands one to one: a
//! command may have several, and messages arrive at any time.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use baton_engine::redis::Pipeline;
use futures::StreamExt;
use tokio::io::Interest;

use super::connection::{Connection, Reply, is_command};
use crate::world::outside::{PushStream, abandon};

const SUBSCRIPTION_COMMANDS: [&str; 6] =
    ["SUBSCRIBE", "UNSUBSCRIBE", "PSUBSCRIBE", "PUNSUBSCRIBE", "SSUBSCRIBE", "SUNSUBSCRIBE"];
/// An unknown command, whose error marks the end of the replies to the command before it.
const DELIMITER: &str = "DELIMITER-OF-PROXY";

pub fn is_subscription_command(command: &[u8]) -> bool {
    is_command(command, &SUBSCRIPTION_COMMANDS)
}

/// Sends a command whose only reply is a simple string or an error. Returns the values received, and that reply's index.
pub fn exchange_for_status(connection: &mut Connection, command: &[u8]) -> io::Result<(Vec<Reply>, usize)> {
    connection.send(command)?;
    receive_until(connection, |value| value.is_error() || value.0.starts_with(b"+"))
}

/// Sends a command with any number of replies, and returns the values received. It would abort an open transaction.
pub fn exchange_with_delimiter(connection: &mut Connection, command: &[u8]) -> io::Result<Vec<Reply>> {
    connection.send(&[command, Pipeline::default().command(&[DELIMITER.as_bytes()]).bytes()].concat())?;
    let is_delimiter =
        |value: &Reply| value.is_error() && memchr::memmem::find(&value.0, DELIMITER.as_bytes()).is_some();
    let (mut values, index) = receive_until(connection, is_delimiter)?;
    values.remove(index);
    Ok(values)
}

fn receive_until(connection: &mut Connection, is_last: impl Fn(&Reply) -> bool) -> io::Result<(Vec<Reply>, usize)> {
    let mut values = Vec::new();
    loop {
        let start = values.len();
        values.extend(connection.receive()?);
        if let Some(offset) = values[start..].iter().position(&is_last) {
            return Ok((values, start + offset));
        }
    }
}

pub fn build_push_stream(connection: Rc<RefCell<Connection>>) -> io::Result<PushStream> {
    let socket = connection.borrow().register_socket()?;
    let pushes = futures::stream::unfold((socket, connection), async |(socket, connection)| {
        let read = socket.async_io(Interest::READABLE, || connection.borrow_mut().receive_without_blocking());
        match read.await {
            Ok(values) => Some((values.into_iter().flat_map(|value| value.0).collect(), (socket, connection))),
            Err(error) if is_disconnection(&error) => None,
            Err(error) => {
                abandon(format!("cannot read a subscriber's messages from redis-server: {error}"));
                None
            }
        }
    });
    Ok(pushes.boxed_local())
}

pub fn is_disconnection(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset | io::ErrorKind::BrokenPipe)
}
