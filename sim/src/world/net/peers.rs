//! Calls between nodes. Each has a connection of its own, whose packets stand for the call and its answer.

use std::future::poll_fn;
use std::time::Duration;

use baton_engine::log::Index;
use baton_engine::peers::{PeerError, Peers};
use baton_engine::subject::{Outcome, Subject};
use bytes::Bytes;

use super::stream::NearEnd;
use super::{Channel, ChannelId, Far, Kind, State};
use crate::check::Cost;
use crate::history::{NodeId, NodeSet, Time};
use crate::world::Handle;
use crate::world::node::Pid;
use crate::world::state::{World, unless_finished, with};
use crate::world::task::Sleep;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// The approximate size of the HTTP headers of a call or an answer.
const HEADER_BYTES: usize = 128;

pub enum Call {
    Forward(Bytes),
    Fetch(Index, u32),
}

pub enum Answer {
    Forwarded(Outcome),
    Fetched(Option<Bytes>),
}

/// A simulated process's links to the other nodes.
#[derive(Clone, Copy, Debug)]
pub struct SimPeers(pub(in crate::world) Pid);

impl SimPeers {
    #[inline]
    async fn call(self, url: &str, call: Call) -> Result<Answer, PeerError> {
        let end = match with(|world| world.dial(self.0.node, url, call)) {
            Ok(id) => NearEnd(id),
            Err(gives_up) => {
                Sleep::until(gives_up).await;
                return Err(PeerError::Unreachable);
            }
        };
        let answered = |channel: &mut Channel| match (channel.state, &mut channel.far) {
            (State::Connecting, _) => None,
            (State::Open, Far::Peer { answer, .. }) => Some(answer.take()),
            _ => Some(None),
        };
        poll_fn(|context| end.poll(context, answered)).await.ok_or(PeerError::Lost)
    }
}

impl Peers for SimPeers {
    #[inline]
    async fn forward(&self, url: &str, payload: Bytes) -> Result<Outcome, PeerError> {
        match self.call(url, Call::Forward(payload)).await? {
            Answer::Forwarded(outcome) => Ok(outcome),
            Answer::Fetched(_) => unreachable!("an answer is of its call's kind"),
        }
    }

    async fn fetch(&self, url: &str, from: Index, limit: u32) -> Result<Option<Bytes>, PeerError> {
        match self.call(url, Call::Fetch(from, limit)).await? {
            Answer::Fetched(batch) => Ok(batch),
            Answer::Forwarded(_) => unreachable!("an answer is of its call's kind"),
        }
    }
}

/// The server's side of a call. If its task dies with the process, the connection is reset.
struct Responder {
    id: ChannelId,
    answer: Option<Answer>,
}

impl Responder {
    #[inline]
    async fn respond(mut self, subject: Handle, call: Call) {
        self.answer = Some(match call {
            Call::Forward(payload) => Answer::Forwarded(subject.submit_forwarded(payload).await),
            Call::Fetch(from, limit) => Answer::Fetched(subject.serve_backfill(from, limit).await),
        });
    }
}

impl Drop for Responder {
    #[inline]
    fn drop(&mut self) {
        unless_finished(|world| match world.network.channels.get_mut(self.id) {
            Some(Channel { far: Far::Peer { answer, .. }, far_is_closed: closed @ false, .. })
                if self.answer.is_some() =>
            {
                let body_bytes = if let Some(Answer::Fetched(Some(batch))) = &self.answer { batch.len() } else { 0 };
                (*answer, *closed) = (self.answer.take(), true);
                world.transmit_with_size(self.id, Kind::Reply, HEADER_BYTES + body_bytes, Vec::new());
            }
            _ => world.close_far_end(self.id),
        });
    }
}

impl World {
    /// Sends a call, or says when the caller finds out that it cannot connect. Twins share their URL's calls.
    #[inline]
    fn dial(&mut self, caller: NodeId, url: &str, call: Call) -> Result<ChannelId, Time> {
        self.history.spend(Cost::PeerCalls, 1);
        let named = |&node: &NodeId| !url.is_empty() && self.history.cast().nodes[node.place()].url == url;
        let listening: NodeSet = self.node_ids().filter(named).filter(|&node| self.listening(node).is_some()).collect();
        let choice = if listening.len() > 1 { self.chance.faults.place(listening.len()) } else { 0 };
        let callee = listening.iter().nth(choice).or_else(|| self.history.cast().node_at(url.as_bytes()));
        let Some(callee) = callee.filter(|&callee| self.network.links.open_both_ways(caller, callee)) else {
            return Err(self.now() + CONNECT_TIMEOUT);
        };
        let Some(pid) = self.listening(callee) else {
            let round_trip = (self.arrival(caller, callee) - self.now()) + (self.arrival(callee, caller) - self.now());
            return Err(self.now() + round_trip.min(CONNECT_TIMEOUT));
        };
        let body_bytes = if let Call::Forward(payload) = &call { payload.len() } else { 0 };
        let id = self.open_channel(caller, Far::Peer { pid, call: Some(call), answer: None });
        self.transmit_with_size(id, Kind::Request, HEADER_BYTES + body_bytes, Vec::new());
        Ok(id)
    }

    #[inline]
    pub(super) fn serve_at_peer(&mut self, id: ChannelId) {
        if let Far::Peer { pid, call, .. } = &mut self.network.channels[id].far
            && let (pid, Some(call)) = (*pid, call.take())
        {
            self.spawn_in(pid, Responder { id, answer: None }.respond(Handle(pid), call));
        }
    }
}
