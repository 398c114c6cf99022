//! Migrating from Nitro, and to another Redis.

use super::{ABSENCE_TIMEOUT, Mode, Operator, OperatorError};
use crate::cluster::{Lock, Record, keys, parse_unverified_count};
use crate::env::Environment;
use crate::wire::keys::{CHOSEN, FINALIZED_COUNT, MESSAGE_COUNT, PRIORITIES, SWITCHED_REDIS};

impl<E: Environment> Operator<E> {
    /// Makes nodes without a cluster follow Nitro's keys, or cuts over from Nitro for good.
    pub async fn set_beside_nitro(&mut self, enabled: bool) -> Result<(), OperatorError> {
        self.survey_nodes(ABSENCE_TIMEOUT).await?;
        match (self.get_mode(), enabled) {
            (Mode::BesideNitro, true) | (Mode::NotBooted | Mode::Recovering | Mode::Running, false) => Ok(()),
            (Mode::NotBooted, true) => self.set_key(keys::RECORD, &Record::encode_beside_nitro()).await,
            (Mode::BesideNitro, false) => self.cut_over_from_nitro().await,
            (mode, _) => Err(OperatorError::WrongMode(mode)),
        }
    }

    /// Without the record, the listed nodes do a first boot, which repeats these checks.
    async fn cut_over_from_nitro(&mut self) -> Result<(), OperatorError> {
        let (list, count) = (&self.reading.list, parse_unverified_count(self.reading.message_count.as_deref()));
        let find_node = |url: &str| self.nodes.values().find(|node| *node.url == *url && !node.is_halted);
        let absent: Vec<_> = list.0.iter().filter(|url| find_node(url).is_none()).map(|url| url.to_string()).collect();
        if list.0.is_empty() {
            return Err(OperatorError::NoSurvivor);
        } else if !absent.is_empty() {
            return Err(OperatorError::Absent(absent));
        } else if let Some(holder) = self.reading.lock.get_holder().filter(|url| list.get_rank(url).is_none()) {
            return Err(OperatorError::LockHeld(holder.to_string()));
        }
        if list.0.iter().filter_map(|url| find_node(url)).all(|node| Some(node.stored_count) < count) {
            return Err(OperatorError::Lagging(list.0.iter().map(|url| url.to_string()).collect()));
        }
        self.link.pipeline.command(&[b"DEL", keys::RECORD]);
        self.link.send_commands().await?;
        self.wait_for_keys("no Baton node took the lock", |it| it.reading.record.get_projection().is_some()).await
    }

    /// Sends every node to its `new-redis-url`, which must be `new_redis_url`, and returns once one leads there.
    pub async fn switch_redis(&mut self, new_redis_url: &str) -> Result<(), OperatorError> {
        self.survey_nodes(ABSENCE_TIMEOUT).await?;
        let wrap_error = |error| OperatorError::NewRedis(Box::new(error));
        let mut destination = Self::new(self.env.clone(), new_redis_url);
        if self.get_mode() != Mode::Switched {
            let voters = self.get_voters();
            let absent = voters.iter().filter(|voter| !self.nodes.contains_key(&voter.id));
            let absent: Vec<_> = absent.map(|voter| voter.url.to_string()).collect();
            if !absent.is_empty() {
                return Err(OperatorError::Absent(absent));
            }
            let unable = voters.iter().filter(|voter| self.nodes.get(&voter.id).is_some_and(|node| !node.can_switch));
            let unable: Vec<_> = unable.map(|voter| voter.url.to_string()).collect();
            if !unable.is_empty() {
                return Err(OperatorError::CannotSwitch(unable));
            }
            destination.prepare_destination(self).await.map_err(wrap_error)?;
            self.set_key(CHOSEN, SWITCHED_REDIS).await?;
        }
        let has_leader = |operator: &Self| operator.reading.lock.get_holder().is_some();
        destination.wait_for_keys("no node took the lock there", has_leader).await.map_err(wrap_error)
    }

    async fn prepare_destination(&mut self, source: &Self) -> Result<(), OperatorError> {
        self.read_keys().await?;
        if self.reading.lock == Lock::Switched {
            // An earlier switch left these keys behind.
            let stale_keys = [keys::RECORD, keys::LIST_MARKER, MESSAGE_COUNT, FINALIZED_COUNT, PRIORITIES, CHOSEN];
            self.link.pipeline.command(&[&[&b"DEL"[..]], &stale_keys[..]].concat());
        } else if self.reading.lock != Lock::Free || self.reading.record.get_cluster_id().is_some() {
            return Err(OperatorError::InUse);
        }
        // A cluster's leader writes its own list. Nitro nodes and a first boot need it to be there.
        if source.get_voters().is_empty() && !source.reading.list.0.is_empty() {
            self.link.pipeline.command(&[b"SET", PRIORITIES, source.reading.list.join_urls().as_bytes()]);
        }
        if source.get_mode() == Mode::BesideNitro {
            self.link.pipeline.command(&[b"SET", keys::RECORD, &Record::encode_beside_nitro()]);
        }
        Ok(self.link.send_commands().await?)
    }
}
