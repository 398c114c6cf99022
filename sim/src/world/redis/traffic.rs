//! The server's end of a connection to Redis.

use super::request::in_words;
use super::{News, commands, operate_on};
use crate::check::Cost;
use crate::history::{Actor, Keep, NodeId, ServerId, Target};
use crate::redis::{Condition, Flow, Server, Session};
use crate::world::net::{ChannelId, Far, Kind, Way};
use crate::world::state::World;

/// A request that arrives in segments.
pub struct SegmentedRequest {
    bytes: Vec<u8>,
    received: usize,
    applied: usize,
}

/// Runs `work` with the server in `conditions`.
fn run_in_conditions<T>(server: &mut Server, conditions: &[Condition], work: impl FnOnce(&mut Server) -> T) -> T {
    conditions.iter().for_each(|&condition| server.set_condition(condition, true));
    let result = work(server);
    conditions.iter().for_each(|&condition| server.set_condition(condition, false));
    result
}

impl Far {
    #[inline]
    pub(super) fn get_session_mut(&mut self) -> Option<(ServerId, &mut Session)> {
        if let Self::Redis { server, session: Some(session) } = self { Some((*server, session)) } else { None }
    }
}

impl World {
    pub fn accept_at_redis(&mut self, id: ChannelId) {
        let channel = &mut self.network.channels[id];
        let Far::Redis { server, session } = &mut channel.far else { return };
        if !self.redis.serves(channel.client, *server) {
            return self.close_far_end(id);
        }
        let rules = self.redis.errors.iter().filter(|rule| rule.clients.contains(channel.client));
        let conditions: Vec<_> = rules.map(|rule| rule.get_condition()).collect();
        let server = &mut self.redis.hosts[server.place()].server;
        let accepted = run_in_conditions(server, &conditions, |server| server.accept(channel.client.0.into()));
        *session = Some(Box::new(accepted));
        self.transmit(id, Kind::Accept, Vec::new());
    }

    #[inline]
    pub fn serve_at_redis(&mut self, id: ChannelId, request: &[u8]) {
        self.serve_commands(id, request, Some(request));
    }

    /// Announces the request whose segments follow.
    pub fn begin_segmented_request(&mut self, id: ChannelId, bytes: Vec<u8>) {
        self.network.channels[id].request = Some(Box::new(SegmentedRequest { bytes, received: 0, applied: 0 }));
    }

    /// Applies the commands that the next `size` bytes complete, without waiting for the rest of the pipeline.
    pub fn serve_segment(&mut self, id: ChannelId, size: usize) {
        let Some(mut request) = self.network.channels[id].request.take() else { return };
        request.received += size;
        let (start, is_complete) = (request.applied, request.received == request.bytes.len());
        for command in commands(&request.bytes[start..]) {
            if request.applied + command.bytes.len() > request.received {
                break;
            }
            request.applied += command.bytes.len();
        }
        if request.applied > start {
            self.serve_commands(id, &request.bytes[start..request.applied], is_complete.then_some(&request.bytes));
        }
        self.network.channels[id].request = (!is_complete).then_some(request);
    }

    /// Applies whole commands and sends their replies. `completed` is the request that they end, if they end one.
    #[inline]
    fn serve_commands(&mut self, id: ChannelId, bytes: &[u8], completed: Option<&[u8]>) {
        let channel = &mut self.network.channels[id];
        let (client, blocked_bytes) = (channel.client, channel.count_blocked_bytes(Way::Down));
        let Some((server, session)) = channel.far.get_session_mut() else { return };
        session.limit_output(self.redis.output_limit, blocked_bytes);
        if self.redis.host(server).demoted {
            self.replicate_to(server);
        }
        let (by, mut reply) = (self.in_cast(client).map_or(Actor::Operator, Actor::Node), self.network.buffer());
        let (flow, news) = if self.outside.is_some() {
            (self.exchange_for_real(id, (client, server, by), bytes, &mut reply), News::default())
        } else {
            self.exchange_with_model(id, (client, server, by), bytes, &mut reply)
        };
        if self.options.keep == Keep::Everything {
            self.trace_round_trip(client, server, bytes, &reply);
        }
        self.history.spend(Cost::RedisBytes, (bytes.len() + reply.len()) as u64);
        let publications = std::mem::take(&mut self.redis.host_mut(server).publications);
        self.spread(server, news);
        if let Some(request) = completed {
            self.history.spend(Cost::RedisRequests, 1);
            self.notice_reply(id, request);
        }
        if !publications.is_empty() {
            self.deliver_publications(server, id, &publications);
        }
        let session = self.network.channels.get_mut(id).and_then(|channel| channel.far.get_session_mut());
        if session.is_some_and(|(_, session)| session.is_subscribed())
            && !self.enforce_subscriber_limit(id, reply.len())
        {
            return;
        }
        match (flow, reply.is_empty()) {
            (Flow::Open, true) => {}
            (Flow::Open, false) => self.send_output(id, Kind::Reply, reply),
            (Flow::Closed, true) => self.close_far_end(id),
            (Flow::Closed, false) => {
                self.send_output(id, Kind::Reply, reply);
                self.close_after_replies(id);
            }
        }
    }

    #[inline]
    fn exchange_with_model(
        &mut self,
        id: ChannelId,
        (client, server, by): (NodeId, ServerId, Actor),
        bytes: &[u8],
        reply: &mut Vec<u8>,
    ) -> (Flow, News) {
        let (now, faulted) = (self.now(), (!self.redis.errors.is_empty()).then(|| self.draw_conditions(client, bytes)));
        let (_, session) = self.network.channels[id].far.get_session_mut().expect("the caller found the session");
        let (host, rules) = (&mut self.redis.hosts[server.place()], &self.redis.errors);
        operate_on(host, &mut self.history, (now, server, by), |server, time, observer| {
            let Some(faulted) = faulted else { return server.receive(session, bytes, time, reply, observer) };
            let denied = rules.iter().filter_map(|rule| rule.get_denied_command(client));
            denied.clone().for_each(|command| server.set_permission(command, false));
            let mut flow = Flow::Open;
            for (command, conditions) in faulted {
                let receive = |server: &mut Server| server.receive(session, command, time, reply, observer);
                flow = run_in_conditions(server, &conditions, receive);
            }
            denied.for_each(|command| server.set_permission(command, true));
            flow
        })
    }

    #[cold]
    fn trace_round_trip(&mut self, client: NodeId, server: ServerId, request: &[u8], reply: &[u8]) {
        let name = self.history.cast().server_name(server).to_owned();
        let host = self.in_cast(client).map_or(Target::Redis(server), Target::Node);
        let sender = if host == Target::Redis(server) { "the operator asks" } else { "asks" };
        self.remark(host, || format!("{sender} {name}: {} => {}", in_words(request), in_words(reply)));
    }

    /// Closes these clients' connections to Redis, at the server.
    pub fn drop_redis_clients(&mut self, doomed: impl Fn(&World, NodeId, ServerId) -> bool) {
        let ids = self
            .network
            .find(|channel| matches!(channel.far, Far::Redis { server, .. } if doomed(self, channel.client, server)));
        ids.into_iter().for_each(|id| self.close_far_end(id));
    }
}
