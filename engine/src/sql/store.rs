//! The open databases, and all that is done with them. Everything here blocks.

use std::sync::Arc;

use super::mailbox::{Commands, Reply, answer};
use super::message::{Stamp, Stamped};
use super::outbox::Outbox;
use super::overlay::Overlay;
use super::replica::{Replica, Verdict};
use super::{File, Health, Lookup, Rows, SqlError, Statement, Storage, View, Write, WriteStatus, probes};
use crate::env::Environment;
use crate::log::{Entry, Index};

/// After [`SqlError::Storage`] nobody knows what is on disk, so the store is dropped and opened again, as after a
/// crash.
pub(super) struct Store<E> {
    pub live: Replica<E>,
    pub settled: Replica<E>,
    pub outbox: Outbox,
    overlay: Overlay,
    env: E,
}

impl<E: Environment> Store<E> {
    pub fn open(env: &E, storage: &Arc<dyn Storage>) -> Result<Self, SqlError> {
        let mut outbox = Outbox::open(storage.clone())?;
        let live = Replica::open(env.clone(), storage.clone(), File::Live)?;
        let settled = Replica::open(env.clone(), storage.clone(), File::Final)?;
        let saved: Vec<Lookup> = outbox.pending.values().map(|pending| (&pending.stamped.write).into()).collect();
        for lookup in saved {
            match live.verdict(lookup)? {
                Verdict::None => env.probe(&probes::RESTORED),
                Verdict::IdTaken => outbox.leave_out(lookup.id),
                Verdict::Given(_) => {
                    env.probe(&probes::RECONCILED);
                    outbox.remove(lookup.id);
                }
            }
        }
        env.probe(&probes::OPENED);
        Ok(Self { live, settled, outbox, overlay: Overlay::default(), env: env.clone() })
    }

    pub fn skip_to(&mut self, first_index: Index) -> Result<(), SqlError> {
        self.live.skip_to(first_index)?;
        self.settled.skip_to(first_index)
    }

    /// Takes in messages from where each replica's `followed` says.
    pub fn follow(&mut self, live: &[Entry], settled: &[Entry]) -> Result<(), SqlError> {
        let batch = self.live.read(live)?;
        self.live.apply(&batch)?;
        if !batch.writes.is_empty() {
            self.env.probe(&probes::APPLIED);
            batch.writes.iter().for_each(|(_, stamped)| self.outbox.decided(&stamped.write));
        }
        let batch = self.settled.read(settled)?;
        self.settled.apply(&batch)?;
        if !batch.writes.is_empty() {
            self.env.probe(&probes::FINALIZED);
        }
        Ok(())
    }

    /// Answers commands. Reads go first, so that none sees a write that is not saved. After an error some are left.
    pub fn serve(&mut self, commands: &mut Commands, health: &Health) -> Result<(), SqlError> {
        while let Some((lookup, reply)) = commands.lookups.pop() {
            let status = self.status(lookup).and_then(|status| match (status, health.objection()) {
                (WriteStatus::Unknown, Some(objection)) => Err(objection),
                (status, _) => Ok(status),
            });
            pass_on(reply, status)?;
        }
        while let Some((view, statement, reply)) = commands.queries.pop() {
            pass_on(reply, self.query(view, &statement))?;
        }
        let outcomes = match health.objection() {
            Some(objection) => vec![Err(objection); commands.writes.len()],
            None => self.admit_all(commands.writes.iter().map(|(write, _)| write))?,
        };
        let acknowledged = outcomes.contains(&Ok(WriteStatus::Pending));
        commands.writes.drain(..).zip(outcomes).for_each(|((_, reply), outcome)| answer(reply, outcome));
        if acknowledged {
            self.env.probe(&probes::ACKNOWLEDGED);
        }
        Ok(())
    }

    fn admit_all<'a>(
        &mut self,
        writes: impl Iterator<Item = &'a Write>,
    ) -> Result<Vec<Result<WriteStatus, SqlError>>, SqlError> {
        let outcomes = writes.map(|write| unless_storage(self.admit(write))).collect::<Result<_, _>>()?;
        if self.outbox.has_unsaved() {
            self.env.probe(&probes::ADMITTED);
            self.outbox.save()?;
            self.env.probe(&probes::SAVED);
        }
        Ok(outcomes)
    }

    fn admit(&mut self, write: &Write) -> Result<WriteStatus, SqlError> {
        let known = match (self.outbox.get(write.id), self.live.verdict(write.into())?) {
            (Some(pending), _) if pending == write => Some(WriteStatus::Pending),
            (_, Verdict::Given(status)) => Some(self.with_finality(status)),
            (Some(_), _) | (_, Verdict::IdTaken) => return Err(SqlError::IdReused),
            (None, Verdict::None) => None,
        };
        if let Some(status) = known {
            self.env.probe(&probes::RETRIED);
            return Ok(status);
        }
        let stamped = Stamped { write: write.clone(), stamp: self.stamp() };
        if !self.outbox.has_room_for(&stamped) {
            return Err(SqlError::OutboxFull);
        }
        self.lay_pending()?;
        self.outbox.push(stamped);
        if let Some(reason) = self.overlay.complete(&self.live.sandbox, &mut self.outbox)? {
            self.outbox.remove(write.id);
            return Err(SqlError::Refused(reason));
        }
        Ok(WriteStatus::Pending)
    }

    fn lay_pending(&mut self) -> Result<(), SqlError> {
        if !self.live.sandbox.in_transaction() && !self.outbox.pending.is_empty() {
            self.env.probe(&probes::REBASED);
        }
        self.overlay.complete(&self.live.sandbox, &mut self.outbox).map(drop)
    }

    fn status(&self, lookup: Lookup) -> Result<WriteStatus, SqlError> {
        let is_it = |pending: &Write| lookup.digest.is_none_or(|digest| digest == pending.digest());
        Ok(match self.live.verdict(lookup)? {
            Verdict::Given(status) => self.with_finality(status),
            _ if self.outbox.get(lookup.id).is_some_and(is_it) => WriteStatus::Pending,
            Verdict::None | Verdict::IdTaken => WriteStatus::Unknown,
        })
    }

    fn with_finality(&self, status: WriteStatus) -> WriteStatus {
        match status {
            WriteStatus::Sequenced { index } if self.settled.checkpoint.count.contains(index) => {
                WriteStatus::Final { index }
            }
            status => status,
        }
    }

    fn query(&mut self, view: View, statement: &Statement) -> Result<Rows, SqlError> {
        let replica = match view {
            View::Live => self.lay_pending().map(|()| &self.live)?,
            View::Final => &self.settled,
        };
        Ok(Rows { count: replica.checkpoint.count, ..replica.sandbox.query(statement, self.stamp())? })
    }

    fn stamp(&self) -> Stamp {
        let seed = u128::from(self.env.random()) << 64 | u128::from(self.env.random());
        Stamp { time: self.env.wall(), seed: seed.to_le_bytes() }
    }
}

/// Parts a storage error, which is the runtime's to handle, from the caller's own.
fn unless_storage<T>(result: Result<T, SqlError>) -> Result<Result<T, SqlError>, SqlError> {
    match result {
        Err(error @ SqlError::Storage(_)) => Err(error),
        result => Ok(result),
    }
}

/// Answers the caller, and returns a storage error as well.
fn pass_on<T>(reply: Reply<T>, result: Result<T, SqlError>) -> Result<(), SqlError> {
    let outcome = unless_storage(result);
    let failure = outcome.as_ref().map(drop).map_err(SqlError::clone);
    answer(reply, outcome.flatten());
    failure
}
