//! A node's connection to a real server, on which the proxy can answer with Redis's errors.
//!
//! Which commands an error state refuses, and in which words, depends on the transaction around them. The Redis model
//! knows that, so each connection has one that sees its commands and is asked for nothing else.

use std::cell::RefCell;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use baton_engine::redis::Pipeline;
use memchr::memmem;

use super::connection::{Connection, Reply, is_command};
use super::subscriber::{
    build_push_stream, exchange_for_status, exchange_with_delimiter, is_disconnection, is_subscription_command,
};
use crate::redis::{Condition, Server, Session, Time};
use crate::world::outside::{Faced, PushStream};

const TRANSACTION_ENDS: [&str; 3] = ["EXEC", "DISCARD", "RESET"];

pub struct Client {
    /// Shared with the stream of pushed messages.
    connection: Rc<RefCell<Connection>>,
    model: Server,
    session: Option<Session>,
    is_subscriber: bool,
    /// Whether the real server has a transaction open that may still commit.
    is_queueing: bool,
}

impl Client {
    pub fn open(address: SocketAddr) -> io::Result<Self> {
        let connection = Rc::new(RefCell::new(Connection::open(address)?));
        Ok(Self { connection, model: Server::new(0), session: None, is_subscriber: false, is_queueing: false })
    }

    /// Returns the replies, and the stream of later messages if `commands` hold the first subscription command.
    pub fn exchange(&mut self, commands: &[Faced<'_>]) -> io::Result<(Vec<u8>, Option<PushStream>)> {
        let is_first = !self.is_subscriber && commands.iter().any(|(command, _)| is_subscription_command(command));
        self.is_subscriber |= is_first;
        if !self.is_subscriber {
            return Ok((self.exchange_pipeline(commands)?, None));
        }
        let mut output = Vec::new();
        for (command, conditions) in commands {
            match self.exchange_as_subscriber(command, conditions) {
                Ok(values) => output.extend(values.into_iter().flat_map(|value| value.0)),
                // The server's own output limit can close it. The stream of messages then ends, which reports that.
                Err(error) if is_disconnection(&error) => break,
                Err(error) => return Err(error),
            }
        }
        Ok((output, is_first.then(|| build_push_stream(Rc::clone(&self.connection))).transpose()?))
    }

    fn exchange_pipeline(&mut self, commands: &[Faced<'_>]) -> io::Result<Vec<u8>> {
        let refusals: Vec<_> = commands.iter().map(|(command, conditions)| self.refusal(command, conditions)).collect();
        let mut request = Vec::new();
        for ((command, _), refusal) in commands.iter().zip(&refusals) {
            match refusal {
                None => request.extend_from_slice(command),
                Some(error) => request.extend_from_slice(Pipeline::default().command(&[stand_in(error)]).bytes()),
            }
        }
        let replies = self.connection.borrow_mut().round_trip(&request, commands.len())?;
        commands.iter().zip(&replies).for_each(|((command, _), reply)| self.track_transaction(command, Some(reply)));
        Ok(replies.into_iter().zip(refusals).flat_map(|(reply, refusal)| refusal.unwrap_or(reply.0)).collect())
    }

    /// Returns the replies to `command`, in order with the messages that arrive meanwhile.
    fn exchange_as_subscriber(&mut self, command: &[u8], conditions: &[Condition]) -> io::Result<Vec<Reply>> {
        self.track_transaction(command, None);
        if let Some(error) = self.refusal(command, conditions) {
            let mut request = Pipeline::default();
            request.command(&[stand_in(&error)]);
            let (mut values, index) = exchange_for_status(&mut self.connection.borrow_mut(), request.bytes())?;
            values[index] = Reply(error);
            Ok(values)
        } else if self.is_queueing || is_command(command, &["MULTI", "QUIT"]) {
            let (values, index) = exchange_for_status(&mut self.connection.borrow_mut(), command)?;
            self.track_transaction(command, Some(&values[index]));
            Ok(values)
        } else {
            exchange_with_delimiter(&mut self.connection.borrow_mut(), command)
        }
    }

    /// A command that fails to end a transaction still prevents its commit, so only MULTI needs its `reply`.
    fn track_transaction(&mut self, command: &[u8], reply: Option<&Reply>) {
        self.is_queueing &= !is_command(command, &TRANSACTION_ENDS);
        self.is_queueing |= is_command(command, &["MULTI"]) && reply.is_some_and(|reply| !reply.is_error());
    }

    fn refusal(&mut self, command: &[u8], conditions: &[Condition]) -> Option<Vec<u8>> {
        let (model, mut reply) = (&mut self.model, Vec::new());
        conditions.iter().for_each(|&condition| model.set_condition(condition, true));
        let session = self.session.get_or_insert_with(|| model.accept(0));
        model.receive(session, command, Time::default(), &mut reply, &mut ());
        conditions.iter().for_each(|&condition| model.set_condition(condition, false));
        let is_named = |condition: &Condition| memmem::find(&reply, condition.error().as_bytes()).is_some();
        (reply.starts_with(b"-") && conditions.iter().any(is_named)).then_some(reply)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.connection.borrow().shut_down_socket();
    }
}

/// What has the same effect on a transaction as the refusal: a refused EXEC ends it, and anything else spoils it.
fn stand_in(refusal: &[u8]) -> &'static [u8] {
    if refusal.starts_with(b"-EXECABORT") { b"DISCARD" } else { b"REFUSED-BY-PROXY" }
}
