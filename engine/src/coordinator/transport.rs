//! Pub/sub: one connection that publishes without waiting for replies, and one that subscribes.
//!
//! Whatever is published while either is down is lost, which Raft tolerates.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use baton_consensus::NodeId;
use futures::channel::mpsc::UnboundedReceiver;
use futures::future::{Either, OptionFuture, select, try_join};
use futures::{FutureExt, StreamExt};

use super::Context;
use super::frame::{self, Frame, FrameBody, FrameHeader};
use super::input::Input;
use crate::cluster::{
    AdaptiveTimeout, DISCOVERY_CHANNEL, DiscoveryMessage, Link, OperatorRequest, SignedValue, format_channel, keys,
};
use crate::env::{Environment, Stream, before};
use crate::host::Host;
use crate::peers::Peers;
use crate::redis::resp::{Token, read_token};
use crate::redis::{Connection, Pipeline, Push, RedisError, Subscriber};
use crate::time::Monotonic;

const MEMBERS_CHANNEL: &str = "members";
/// A subscription that is idle for this long is pinged. A leader announces itself more often.
const PING_INTERVAL: Duration = Duration::from_millis(1500);
/// A demoted primary accepts PUBLISH but does not propagate it. Only a refused write shows that it is a replica.
const ROLE_CHECK_INTERVAL: Duration = Duration::from_secs(2);
const SCOUT_RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// The Redis in use. A change makes every connection reconnect.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Endpoint {
    pub url: Arc<str>,
    pub node_id: u64,
    pub generation: u64,
}

/// A [`Link`] to the current endpoint.
pub(super) struct EndpointLink<E: Environment> {
    endpoint: Endpoint,
    pub link: Link<E>,
}

impl<E: Environment> EndpointLink<E> {
    pub fn new<H, P>(context: &Context<E, H, P>) -> Self {
        let endpoint = context.shared.endpoint.lock_value().clone();
        Self { link: Link::new(context.env.clone(), endpoint.url.clone()), endpoint }
    }

    pub fn follow_endpoint<H, P>(&mut self, context: &Context<E, H, P>) {
        if *context.shared.endpoint.lock_value() != self.endpoint {
            *self = Self::new(context);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Channel {
    Discovery,
    Members,
    Node(NodeId),
}

impl Channel {
    fn format_name(self, database_number: i64) -> Vec<u8> {
        match self {
            Self::Discovery => format_channel(database_number, DISCOVERY_CHANNEL),
            Self::Members => format_channel(database_number, MEMBERS_CHANNEL),
            Self::Node(id) => format_channel(database_number, id.0),
        }
    }
}

pub(super) type Publication = (Channel, Vec<u8>);

impl<E: Environment, H: Host, P: Peers> Context<E, H, P> {
    pub(super) async fn run_transport(&self, mut outbox: UnboundedReceiver<Publication>) {
        let (mut timeout, mut failure_count) = (AdaptiveTimeout::default(), 0);
        loop {
            let (endpoint, started_at) = (self.shared.endpoint.read_value(), self.env.now());
            let error = {
                let connection = pin!(self.serve_endpoint(&endpoint, &mut outbox, &mut timeout));
                let Either::Left((Err(error), _)) = select(connection, self.shared.endpoint.wait_for_change()).await
                else {
                    continue;
                };
                error
            };
            timeout.record_error(&error);
            self.shared.send_input(Input::RedisError(error.to_string()));
            failure_count = if self.env.now() - started_at > PING_INTERVAL { 0 } else { failure_count + 1 };
            self.env.sleep(self.timing.compute_backoff(failure_count)).await;
            while outbox.try_recv().is_ok() {}
        }
    }

    async fn serve_endpoint(
        &self,
        endpoint: &Endpoint,
        outbox: &mut UnboundedReceiver<Publication>,
        timeout: &mut AdaptiveTimeout,
    ) -> Result<Infallible, RedisError> {
        let (node_id, database_number) = (NodeId(endpoint.node_id), self.env.get_database_number(&endpoint.url));
        let names = [Channel::Discovery, Channel::Members, Channel::Node(node_id)];
        let names = names.map(|channel| channel.format_name(database_number));
        // A node without a URL needs no writes, so it may use a replica or a read-only login.
        let can_publish = self.config.url().is_some();
        let channels = &names.each_ref().map(Vec::as_slice)[..if can_publish { names.len() } else { 1 }];
        let publisher = OptionFuture::from(can_publish.then(|| Connection::open(&self.env, &endpoint.url, timeout.0)));
        // Subscribing takes two round trips.
        let subscriber = Subscriber::open(&self.env, &endpoint.url, channels, timeout.0 * 2);
        let (subscriber, publisher) = try_join(subscriber, async { publisher.await.transpose() }).await?;
        let receiving = pin!(self.receive_messages(subscriber, timeout.0, |channel, value| {
            if channel == names[0] { self.decode_discovery(value) } else { self.decode_frame(node_id, value) }
        }));
        let Some(publisher) = publisher else {
            return try_join(receiving, self.request_announcements(endpoint, &names[0]).map(Ok)).await.map(|it| it.0);
        };
        let publishing = pin!(self.publish_messages(publisher.into_stream(), database_number, outbox, timeout));
        select(receiving, publishing).await.factor_first().0
    }

    /// If Redis refuses this, the node waits for the leader's next announcement instead.
    async fn request_announcements(&self, endpoint: &Endpoint, channel: &[u8]) {
        let mut link = Link::new(self.env.clone(), endpoint.url.clone());
        link.pipeline.command(&[
            b"PUBLISH",
            channel,
            &DiscoveryMessage::Request(OperatorRequest::Announce).encode(None),
        ]);
        let _ = link.send_commands().await;
    }

    async fn publish_messages(
        &self,
        mut stream: E::Stream,
        database_number: i64,
        outbox: &mut UnboundedReceiver<Publication>,
        timeout: &mut AdaptiveTimeout,
    ) -> Result<Infallible, RedisError> {
        let (mut pipeline, mut input, mut send_times) = (Pipeline::default(), Vec::new(), VecDeque::new());
        let (mut last_reply_at, mut role_checked_at) = (Monotonic::default(), self.env.now());
        loop {
            let deadline = send_times.front().map(|&sent_at| last_reply_at.max(sent_at) + timeout.0);
            let event = async {
                match select(outbox.next(), pin!(stream.receive(&mut input))).await {
                    Either::Left((publication, _)) => publication.map(Some).ok_or(RedisError::Closed),
                    Either::Right((byte_count, _)) => (byte_count? > 0).then_some(None).ok_or(RedisError::Closed),
                }
            };
            let publication = match deadline {
                Some(deadline) => before(&self.env, deadline, event).await.ok_or(RedisError::TimedOut)??,
                None => event.await?,
            };
            let now = self.env.now();
            if let Some(first) = publication {
                pipeline.clear();
                for (channel, payload) in std::iter::once(first).chain(std::iter::from_fn(|| outbox.try_recv().ok())) {
                    pipeline.command(&[b"PUBLISH", &channel.format_name(database_number), &payload]);
                    send_times.push_back(now);
                }
                if now - role_checked_at >= ROLE_CHECK_INTERVAL {
                    role_checked_at = now;
                    pipeline.command(&[b"DEL", keys::ROLE_CHECK]);
                    send_times.push_back(now);
                }
                before(&self.env, now + timeout.0, stream.send(pipeline.bytes()))
                    .await
                    .ok_or(RedisError::TimedOut)??;
                continue;
            }
            let mut offset = 0;
            while let Some((token, end)) = read_token(&input, offset)? {
                if let Token::Error(text) = token {
                    let error = RedisError::Reply(String::from_utf8_lossy(text.of(&input)).into_owned());
                    if error.is_read_only() {
                        return Err(error);
                    }
                    self.shared.send_input(Input::RedisError(error.to_string()));
                }
                let duration = now - send_times.pop_front().ok_or(RedisError::Unexpected)?;
                timeout.record_round_trip(duration);
                self.shared.set_round_trip_time(duration);
                (offset, last_reply_at) = (end, now);
            }
            input.drain(..offset);
        }
    }

    async fn receive_messages(
        &self,
        mut subscriber: Subscriber<E::Stream>,
        timeout: Duration,
        decode: impl Fn(&[u8], SignedValue<'_>) -> Option<Input> + Send,
    ) -> Result<Infallible, RedisError> {
        let mut is_pinged = false;
        loop {
            let deadline = self.env.now() + if is_pinged { timeout } else { PING_INTERVAL };
            let push = before(&self.env, deadline, subscriber.receive_push()).await;
            let was_pinged = std::mem::replace(&mut is_pinged, push.is_none());
            match push {
                Some(Ok(Push::Message { channel, payload })) => {
                    if let Some(input) = SignedValue::parse(payload).and_then(|value| decode(channel, value)) {
                        self.shared.send_input(input);
                    }
                }
                Some(Ok(Push::Pong) | Err(RedisError::Reply(_))) => {}
                Some(Err(error)) => return Err(error),
                None if was_pinged => return Err(RedisError::TimedOut),
                None => subscriber.send_ping(&self.env, timeout).await?,
            }
        }
    }

    fn decode_discovery(&self, value: SignedValue<'_>) -> Option<Input> {
        let message: DiscoveryMessage = value.decode_unverified()?;
        Some(match message {
            _ if !message.verify_signature(value, &self.signer) => Input::BadSignature,
            DiscoveryMessage::Presence(presence) => Input::Presence(presence),
            DiscoveryMessage::Request(request) => Input::Request(request),
        })
    }

    fn decode_frame(&self, node_id: NodeId, value: SignedValue<'_>) -> Option<Input> {
        let FrameHeader { process_id, recipients } = value.decode_unverified()?;
        if process_id == self.process_id && recipients.is_empty() {
            let FrameBody::Probe { sent_at } = value.decode_unverified::<Frame>()?.body else { return None };
            return Some(Input::RoundTrip { sent_at });
        }
        let decode = || value.decode_verified(&self.signer, frame::PURPOSE).map_or(Input::BadSignature, Input::Frame);
        recipients.contains(&node_id).then(decode)
    }

    /// Listens on `new-redis-url`, because the old server may lose the order to switch after only some nodes obeyed.
    pub(super) async fn run_scout(&self) {
        let (url, timeout) = (&self.config.new_redis_url, AdaptiveTimeout::default().0 * 2);
        let channel = Channel::Discovery.format_name(self.env.get_database_number(url));
        loop {
            if let Ok(subscriber) = Subscriber::open(&self.env, url, &[&channel], timeout).await {
                let decode = |_: &[u8], value: SignedValue<'_>| match self.decode_discovery(value)? {
                    Input::Presence(presence) => Some(Input::PresenceOnNewRedis(presence)),
                    _ => None,
                };
                let Err(error) = self.receive_messages(subscriber, timeout, decode).await;
                tracing::debug!("new-redis-url: {error}");
            }
            self.env.sleep(SCOUT_RETRY_INTERVAL).await;
        }
    }
}
