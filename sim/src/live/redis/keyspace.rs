//! A real server's keys: learning what clients wrote from its own notifications, and doing faults to them.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use baton_engine::redis::Pipeline;

use super::connection::{Connection, is_command, strings};
use crate::world::outside::{Faced, Held, Written};

const EVENTS: &[u8] = b"__keyevent@0__:";
/// After these, there is no need to ask what was written.
const READS: [&str; 8] = ["GET", "MGET", "EXISTS", "WATCH", "UNWATCH", "INFO", "PING", "PUBLISH"];
/// Two expiries this close were set by the same command, and read at different moments.
const SAME_EXPIRY: Duration = Duration::from_millis(200);

pub struct Keyspace {
    pub admin: Connection,
    subscriber: Connection,
}

impl Keyspace {
    pub fn new(admin: Connection, mut subscriber: Connection) -> io::Result<Self> {
        subscriber.command(&[b"PSUBSCRIBE", &[EVENTS, b"*"].concat()])?;
        Ok(Self { admin, subscriber })
    }

    /// What has been applied since the last call. A key that was set twice has its later value both times, and one
    /// that is gone again has the value that `request` gave it.
    pub fn writes(&mut self, request: &[Faced<'_>]) -> io::Result<Vec<Written>> {
        if request.iter().all(|(command, _)| is_command(command, &READS)) {
            return Ok(Vec::new());
        }
        let mut events = self.events()?;
        // One SET with an expiry gives both.
        events.dedup_by(|(event, key), (before, same)| key == same && before == b"set" && event == b"expire");
        let held = self.held(events.iter().map(|(_, key)| &key[..]))?;
        let writes = events.into_iter().zip(held).filter_map(|((event, key), held)| match &event[..] {
            b"expired" => Some(Written::Expired(key)),
            b"del" | b"rename_from" => Some(Written::Deleted(key)),
            _ => held.or_else(|| set_by(request, &key)).map(|held| Written::Set(key, held)),
        });
        Ok(writes.collect())
    }

    /// Touches only the keys that differ, so that a WATCH on any other stands.
    pub fn conform(&mut self, wanted: &[(&[u8], Held)]) -> io::Result<()> {
        let keys = self.admin.command(&[b"KEYS", b"*"])?;
        let held = keys.strings().zip(self.held(keys.strings())?);
        let mut surplus: BTreeMap<_, _> = held.filter_map(|(key, held)| Some((key, held?))).collect();
        let mut changes = Pipeline::default();
        for (key, wanted) in wanted {
            if !surplus.remove(key).is_some_and(|held| is_alike(&held, wanted)) {
                wanted.set(key, &mut changes);
            }
        }
        surplus.into_keys().for_each(|key| _ = changes.command(&[b"DEL", key]));
        self.admin.pipeline(&changes)?;
        self.events().map(drop)
    }

    /// Each with its key. Redis queues a notification as it applies the write, so all come before a later pong.
    fn events(&mut self) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.subscriber.send(Pipeline::default().command(&[b"PING"]).bytes())?;
        let (mut events, mut ponged) = (Vec::new(), false);
        while !ponged {
            for reply in self.subscriber.receive()? {
                match reply.strings().collect::<Vec<_>>()[..] {
                    [b"pmessage", _, channel, key] => events.push((channel[EVENTS.len()..].to_vec(), key.to_vec())),
                    _ => ponged = true,
                }
            }
        }
        Ok(events)
    }

    /// `None` for a key that is missing or no string.
    fn held<'a>(&mut self, keys: impl Iterator<Item = &'a [u8]>) -> io::Result<Vec<Option<Held>>> {
        let mut reads = Pipeline::default();
        keys.for_each(|key| _ = reads.command(&[b"PTTL", key]).command(&[b"GET", key]));
        let replies = self.admin.pipeline(&reads)?;
        let held = replies.as_chunks().0.iter().map(|[left, value]| {
            let expires_in = u64::try_from(left.integer()?).ok().map(Duration::from_millis);
            Some(Held { value: value.strings().next()?.to_vec(), expires_in })
        });
        Ok(held.collect())
    }
}

fn set_by(request: &[Faced<'_>], key: &[u8]) -> Option<Held> {
    request.iter().rev().find_map(|(command, _)| match strings(command).collect::<Vec<_>>()[..] {
        [name, set, value, ..] if name.eq_ignore_ascii_case(b"SET") && set == key => {
            Some(Held { value: value.to_vec(), expires_in: Some(Duration::ZERO) })
        }
        _ => None,
    })
}

fn is_alike(one: &Held, other: &Held) -> bool {
    let [ours, theirs] = [one, other].map(|held| held.expires_in.unwrap_or(Duration::MAX));
    one.value == other.value && ours.abs_diff(theirs) < SAME_EXPIRY
}
