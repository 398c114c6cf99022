//! Keeps a model and the real server that it shadows alike. Clients' writes go from the real server to the model, and
//! faults go the other way.

use std::time::Duration;

use baton_engine::redis::Pipeline;
use slotmap::Key;

use super::{commands, operate_on};
use crate::history::{Actor, NodeId, ServerId};
use crate::redis::Flow;
use crate::world::net::ChannelId;
use crate::world::outside::{Exchanged, Held, Written};
use crate::world::state::World;

impl World {
    /// Passes a request to the real server, and tells the history what that applied.
    #[cold]
    pub(super) fn exchange_for_real(
        &mut self,
        id: ChannelId,
        (client, server, by): (NodeId, ServerId, Actor),
        request: &[u8],
        reply: &mut Vec<u8>,
    ) -> Flow {
        let faced = self.draw_conditions(client, request);
        let Some(exchanged) = self.for_real(|outside| outside.redis().exchange(server, id.data().as_ffi(), &faced))
        else {
            return Flow::Closed;
        };
        let Exchanged { reply: answer, writes, pushes } = exchanged;
        pushes.into_iter().for_each(|pushes| self.forward_pushes(id, pushes));
        let (mut expired, mut written) = (Pipeline::default(), Pipeline::default());
        // What a replica applies is its primary's writes, which are already recorded.
        for write in writes.iter().filter(|_| !self.redis.host(server).demoted) {
            match write {
                Written::Expired(key) => _ = expired.command(&[b"DEL", key]),
                Written::Deleted(key) => _ = written.command(&[b"DEL", key]),
                Written::Set(key, held) => held.set(key, &mut written),
            }
        }
        self.shadow(server, Actor::Server, &expired);
        self.shadow(server, by, &written);
        let session = self.network.channels[id].far.get_session_mut();
        if session.is_some_and(|(_, session)| session.exceeds_output_limit(answer.len())) {
            return Flow::Closed;
        }
        *reply = answer;
        if commands(request).hold(Some("QUIT"), None) { Flow::Closed } else { Flow::Open }
    }

    fn shadow(&mut self, server: ServerId, by: Actor, writes: &Pipeline) {
        let (now, host) = (self.now(), self.redis.host_mut(server));
        let ((), news) = operate_on(host, &mut self.history, (now, server, by), |model, time, observer| {
            let mut session = model.accept(0);
            model.receive(&mut session, writes.bytes(), time, &mut Vec::new(), observer);
            model.close(session);
        });
        self.spread(server, news);
    }

    /// Does to the real server what a fault or the operator has done to its model.
    pub(super) fn conform_for_real(&mut self, server: ServerId) {
        let Some(outside) = self.outside.clone() else { return };
        let host = self.redis.host(server);
        let now = host.time(self.now()).wall.unix_millis();
        let keys = host.server.keys().filter_map(|stored| {
            let left = stored.expires.map(|expires| u64::try_from(expires.unix_millis() - now).unwrap_or_default());
            let held = Held { value: stored.value.to_vec(), expires_in: left.map(Duration::from_millis) };
            (left != Some(0)).then_some((stored.key, held))
        });
        let conformed = outside.redis().conform(server, &keys.collect::<Vec<_>>());
        self.for_real(|_| conformed);
    }
}
