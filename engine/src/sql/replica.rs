//! A database that follows the log. One commit stores effects, verdicts and the checkpoint.

use std::sync::{Arc, LazyLock};

use rusqlite::{OptionalExtension, params};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::message::{self, Payload, Stamped};
use super::sandbox::{Effort, Failure, Sandbox};
use super::storage::{self, File, Storage};
use super::{Lookup, SqlError, Write, WriteStatus, probes};
use crate::env::Environment;
use crate::log::{Count, Entry, Index};
use crate::wire;

/// `__baton_writes` holds the first write under each id. A rejection is of that one, of a later one with other content,
/// or of a whole message, which has an empty id.
const TABLES: &str = "
    CREATE TABLE __baton_checkpoint (count INTEGER, hash INTEGER, previous_hash INTEGER);
    INSERT INTO __baton_checkpoint VALUES (0, 0, 0);
    CREATE TABLE __baton_writes (id BLOB PRIMARY KEY, digest INTEGER, at INTEGER) WITHOUT ROWID;
    CREATE TABLE __baton_rejections (id BLOB, digest INTEGER, at INTEGER, reason TEXT, PRIMARY KEY (id, digest))
        WITHOUT ROWID";

/// Running a statement costs about as much as the row that it inserts, so ids are recorded many at a time.
const CLAIMS_AT_ONCE: usize = 32;
const CLAIM_ONE: &str = "INSERT OR IGNORE INTO __baton_writes VALUES (?, ?, ?)";
static CLAIM_MANY: LazyLock<String> =
    LazyLock::new(|| CLAIM_ONE.to_owned() + &", (?, ?, ?)".repeat(CLAIMS_AT_ONCE - 1));

/// How many messages without writes may pass before the checkpoint is saved for their sake alone.
const MAX_UNSAVED_MESSAGES: u64 = 4096;

/// How much of the log has been applied, and a chained hash of that much.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Checkpoint {
    pub count: Count,
    pub hash: u64,
    /// The hash without the last message, so that reading that one message shows whether the log is still the same.
    previous_hash: u64,
}

impl Checkpoint {
    fn after(self, entry: &Entry) -> Self {
        Self { count: self.count + 1, hash: xxh3_64_with_seed(&entry.json, self.hash), previous_hash: self.hash }
    }
}

/// What a run of messages asks of a replica.
pub(super) struct Batch {
    pub writes: Vec<(Index, Stamped)>,
    malformed: Vec<(Index, &'static str)>,
    reached: Checkpoint,
}

/// What the log so far says of a write.
pub(super) enum Verdict {
    None,
    /// Another write has its id, and it has not come up itself.
    IdTaken,
    Given(WriteStatus),
}

pub(super) struct Replica<E> {
    pub sandbox: Sandbox,
    pub checkpoint: Checkpoint,
    saved: Count,
    /// The log's first index. No message has been applied while the checkpoint is there.
    first_index: Index,
    /// Whether the checkpoint is known to be of this log.
    verified: bool,
    file: File,
    storage: Arc<dyn Storage>,
    env: E,
}

impl<E: Environment> Replica<E> {
    pub fn open(env: E, storage: Arc<dyn Storage>, file: File) -> Result<Self, SqlError> {
        let sandbox = Sandbox::new(storage::open(&*storage, file, TABLES)?)?;
        let checkpoint = sandbox.own("SELECT * FROM __baton_checkpoint")?.query_one([], |row| {
            let number = |column| row.get(column).map(i64::cast_unsigned);
            Ok(Checkpoint { count: Count(number(0)?), hash: number(1)?, previous_hash: number(2)? })
        })?;
        let saved = checkpoint.count;
        Ok(Self { sandbox, checkpoint, saved, first_index: Index(0), verified: saved == Count(0), file, storage, env })
    }

    /// How much of the log it is known to hold. The messages for [`Replica::read`] start here.
    pub fn followed(&self) -> Count {
        Count(self.checkpoint.count.0 - u64::from(!self.verified))
    }

    /// Moves a replica that has applied nothing to the log's first index. The checkpoint is saved only after a message,
    /// because opening verifies it against that message.
    pub fn skip_to(&mut self, first_index: Index) -> Result<(), SqlError> {
        if self.followed().next_index() < first_index {
            if self.checkpoint.count.next_index() != self.first_index {
                return Err(SqlError::Incompatible(format!(
                    "{} was built from messages up to index {}, but the log starts at index {first_index}; remove it \
                     to build it from this log",
                    self.file,
                    self.checkpoint.count.0 - 1
                )));
            }
            self.checkpoint.count = first_index.preceding();
            (self.saved, self.first_index) = (self.checkpoint.count, first_index);
        }
        Ok(())
    }

    pub fn read(&mut self, mut entries: &[Entry]) -> Result<Batch, SqlError> {
        if !self.verified
            && let Some(last_applied) = entries.split_off_first()
        {
            if xxh3_64_with_seed(&last_applied.json, self.checkpoint.previous_hash) != self.checkpoint.hash {
                return Err(SqlError::Incompatible(format!(
                    "{} was built from a log with another message at index {}; remove it to build it from this log",
                    self.file,
                    self.followed()
                )));
            }
            self.verified = true;
        }
        let mut batch = Batch { writes: Vec::new(), malformed: Vec::new(), reached: self.checkpoint };
        for entry in entries {
            let index = batch.reached.count.next_index();
            match wire::message::payload(&entry.json).map(|payload| message::decode(payload.into())) {
                Some(Payload::Writes(writes)) => batch.writes.extend(writes.into_iter().map(|write| (index, write))),
                Some(Payload::Malformed(reason)) => batch.malformed.push((index, reason)),
                Some(Payload::Foreign) | None => {}
            }
            batch.reached = batch.reached.after(entry);
        }
        Ok(batch)
    }

    /// Applies what [`Replica::read`] last returned. Unless that holds nothing to save, it first rolls back whatever is
    /// laid over the replica. After an error the replica must be opened again.
    pub fn apply(&mut self, batch: &Batch) -> Result<(), SqlError> {
        let overdue = batch.reached.count.beyond(self.saved) >= MAX_UNSAVED_MESSAGES;
        if overdue || !batch.writes.is_empty() || !batch.malformed.is_empty() {
            self.execute(&batch.writes)?;
            self.env.probe(&probes::EXECUTED);
            self.save(batch)?;
            self.saved = batch.reached.count;
        }
        self.checkpoint = batch.reached;
        Ok(())
    }

    /// Executes writes, and leaves the transaction open.
    ///
    /// They share it, at first without savepoints, which double the cost of a small write. One that would take the
    /// others down with it is run alone, after committing those before it. That puts verdicts ahead of the checkpoint,
    /// which does no harm: after a crash they count as duplicates.
    fn execute(&self, mut writes: &[(Index, Stamped)]) -> Result<(), SqlError> {
        self.sandbox.begin_again()?;
        match self.execute_plainly(writes) {
            Ok(true) => return Ok(()),
            Err(Failure::Storage(error)) => return Err(error),
            Ok(false) | Err(_) => {}
        }
        let mut together = writes.len();
        loop {
            self.sandbox.begin_again()?;
            match self.first_upset(&writes[..together])? {
                Some(place) => together = place,
                None if together == writes.len() => return Ok(()),
                None => {
                    self.commit()?;
                    let (index, write) = &writes[together];
                    self.execute_alone(*index, write)?;
                    writes = &writes[together + 1..];
                    together = writes.len();
                }
            }
        }
    }

    /// The usual case, in which every write is new and succeeds. False, and nothing has run, if an id is not new.
    fn execute_plainly(&self, writes: &[(Index, Stamped)]) -> Result<bool, Failure> {
        let (groups, rest) = writes.as_chunks::<CLAIMS_AT_ONCE>();
        for group in groups.iter().map(|group| &group[..]).chain(rest.chunks(1)) {
            if !self.claim(group.iter().map(|(index, stamped)| (*index, &stamped.write))).map_err(Failure::own)? {
                return Ok(false);
            }
        }
        writes.iter().try_for_each(|(_, write)| self.sandbox.run(write, Effort::Quick)).map(|()| true)
    }

    /// Records one write under its id, or [`CLAIMS_AT_ONCE`] of them. False if an id has come up before.
    fn claim<'a>(&self, writes: impl ExactSizeIterator<Item = (Index, &'a Write)>) -> rusqlite::Result<bool> {
        let count = writes.len();
        let mut insert = self.sandbox.own(if count == 1 { CLAIM_ONE } else { &CLAIM_MANY })?;
        for (first, (index, write)) in (1..).step_by(3).zip(writes) {
            insert.raw_bind_parameter(first, write.id.0)?;
            insert.raw_bind_parameter(first + 1, write.digest())?;
            insert.raw_bind_parameter(first + 2, index.0.cast_signed())?;
        }
        Ok(insert.raw_execute()? == count)
    }

    /// Executes writes, each under a savepoint, until one spoils the transaction, and says which.
    fn first_upset(&self, writes: &[(Index, Stamped)]) -> Result<Option<usize>, SqlError> {
        for (place, (index, write)) in writes.iter().enumerate() {
            let outcome = self.if_first(*index, write, || match self.sandbox.run_atomically(write, Effort::Quick) {
                Err(Failure::Rejected(reason)) if self.sandbox.in_transaction() => self.reject(*index, write, &reason),
                outcome => outcome,
            });
            match outcome {
                Ok(()) => {}
                Err(Failure::Storage(error)) => return Err(error),
                Err(_) => return Ok(Some(place)),
            }
        }
        Ok(None)
    }

    /// Gives a write its verdict from the same starting point on every replica, and commits it.
    fn execute_alone(&self, index: Index, write: &Stamped) -> Result<(), SqlError> {
        self.env.probe(&probes::RAN_ALONE);
        let mut next = Ok(Effort::Wide);
        loop {
            self.sandbox.begin_again()?;
            self.sandbox.start_afresh()?;
            let outcome = self.if_first(index, write, || match &next {
                Ok(effort) => self.sandbox.run(write, *effort),
                Err(reason) => self.reject(index, write, String::as_str(reason)),
            });
            match (outcome, next) {
                (Ok(()), _) => return self.commit(),
                (Err(failure), Ok(effort)) => next = effort.after(failure)?,
                (Err(failure), Err(_)) => return Err(failure.into_storage()),
            }
        }
    }

    /// Records a write under its id and calls `execute`, unless the id has come up before.
    fn if_first(
        &self,
        index: Index,
        stamped: &Stamped,
        execute: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let write = &stamped.write;
        if self.claim(std::iter::once((index, write))).map_err(Failure::own)? {
            return execute();
        }
        if let Verdict::IdTaken = self.verdict(write.into()).map_err(Failure::own)? {
            self.env.probe(&probes::ID_REUSED);
            return self.reject(index, stamped, &SqlError::IdReused.to_string());
        }
        self.env.probe(&probes::DUPLICATE);
        Ok(())
    }

    fn reject(&self, index: Index, stamped: &Stamped, reason: &str) -> Result<(), Failure> {
        self.env.probe(&probes::REJECTED);
        self.record_rejection(&stamped.write.id.0, stamped.write.digest(), index, reason).map_err(Failure::own)
    }

    fn record_rejection(&self, id: &[u8], digest: i64, index: Index, reason: &str) -> rusqlite::Result<()> {
        let mut insert = self.sandbox.own("INSERT INTO __baton_rejections VALUES (?, ?, ?, substr(?, 1, 1000))")?;
        insert.execute(params![id, digest, index.0.cast_signed(), reason]).map(drop)
    }

    fn save(&self, batch: &Batch) -> Result<(), SqlError> {
        if !batch.malformed.is_empty() {
            self.sandbox.start_afresh()?;
        }
        for &(index, reason) in &batch.malformed {
            tracing::warn!(%index, reason, "rejected a SQL message");
            self.record_rejection(&[], index.0.cast_signed(), index, reason)?;
        }
        let Checkpoint { count, hash, previous_hash } = batch.reached;
        let mut update = self.sandbox.own("UPDATE __baton_checkpoint SET count = ?, hash = ?, previous_hash = ?")?;
        update.execute([count.0, hash, previous_hash].map(u64::cast_signed))?;
        self.commit()
    }

    fn commit(&self) -> Result<(), SqlError> {
        self.sandbox.commit()?;
        self.storage.committed(self.file)
    }

    /// A write that took effect is [`WriteStatus::Sequenced`] here, final or not.
    pub fn verdict(&self, lookup: Lookup) -> rusqlite::Result<Verdict> {
        let mut select = self.sandbox.own(
            "SELECT first.digest, coalesce(rejection.at, first.at), rejection.reason FROM __baton_writes AS first
             LEFT JOIN __baton_rejections AS rejection
                 ON rejection.id = first.id AND rejection.digest = coalesce(?2, first.digest)
             WHERE first.id = ?1",
        )?;
        let found = select.query_one(params![lookup.id.0, lookup.digest], |row| {
            let (first, index): (i64, _) = (row.get(0)?, Index(row.get::<_, i64>(1)?.cast_unsigned()));
            Ok(match row.get(2)? {
                Some(reason) => Verdict::Given(WriteStatus::Rejected { index, reason }),
                None if lookup.digest.is_some_and(|digest| digest != first) => Verdict::IdTaken,
                None => Verdict::Given(WriteStatus::Sequenced { index }),
            })
        });
        Ok(found.optional()?.unwrap_or(Verdict::None))
    }
}
