//! Carries published messages to subscribers, each over its own connection, and limits their pending output.

use baton_engine::time::Monotonic;

use super::request::in_words;
use crate::check::Cost;
use crate::history::{Keep, ServerId, Time};
use crate::redis::{OutputStatus, Publication};
use crate::world::net::{ChannelId, Far, Kind};
use crate::world::state::World;

impl World {
    /// Delivers what the connection `publisher` has published on `origin`. A primary propagates it to its replicas.
    pub(super) fn deliver_publications(
        &mut self,
        origin: ServerId,
        publisher: ChannelId,
        publications: &[Publication],
    ) {
        let deployment = self.redis.host(origin).deployment;
        let is_primary = self.redis.primary_of(deployment) == origin;
        let is_reached = |server| {
            let host = self.redis.host(server);
            server == origin || (is_primary && host.demoted && host.deployment == deployment)
        };
        let subscribers = self.network.find(|channel| {
            matches!(&channel.far, Far::Redis { server, session: Some(session) } if session.is_subscribed() && is_reached(*server))
        });
        for id in subscribers.into_iter().filter(|&id| id != publisher) {
            let Some((server, session)) = self.network.channels[id].far.get_session_mut() else { continue };
            let (server, mut messages) = (&self.redis.host(server).server, Vec::new());
            publications.iter().for_each(|publication| _ = server.deliver_message(session, publication, &mut messages));
            self.push_messages(id, messages);
        }
    }

    /// Sends `messages`, which answer no request, to the subscriber on connection `id`.
    pub fn push_messages(&mut self, id: ChannelId, messages: Vec<u8>) {
        let Some(channel) = self.network.channels.get_mut(id).filter(|_| !messages.is_empty()) else { return };
        let (client, Some((server, _))) = (channel.client, channel.far.get_session_mut()) else { return };
        if !self.enforce_subscriber_limit(id, messages.len()) {
            return;
        }
        if self.options.keep == Keep::Everything {
            let name = self.history.cast().server_name(server).to_owned();
            self.remark(self.host_of(client), || format!("is sent by {name}: {}", in_words(&messages)));
        }
        self.history.spend(Cost::RedisBytes, messages.len() as u64);
        let kind = if self.redis.host(server).stalled { Kind::StalledPush } else { Kind::Reply };
        self.send_output(id, kind, messages);
    }

    /// Closes the subscriber's connection `id` if `added_bytes` more exceed its output limit. False if it is closed.
    pub fn enforce_subscriber_limit(&mut self, id: ChannelId, added_bytes: usize) -> bool {
        let now = Monotonic(self.now().0);
        let Some(channel) = self.network.channels.get_mut(id) else { return false };
        let (client, pending_bytes) = (channel.client, channel.count_pending_output());
        let Some((_, session)) = channel.far.get_session_mut() else { return false };
        match session.subscriber_limit.check_output(pending_bytes, added_bytes, self.redis.output_limit, now) {
            OutputStatus::Allowed => {}
            OutputStatus::SoftLimitReached { deadline } => self.schedule_output_check(id, Time(deadline.0)),
            OutputStatus::Exceeded => {
                let total_bytes = pending_bytes + added_bytes;
                self.remark(self.host_of(client), || {
                    format!("is disconnected by Redis: {total_bytes} pending bytes exceed the pub/sub output limit")
                });
                self.close_and_discard_output(id);
                return false;
            }
        }
        true
    }
}
