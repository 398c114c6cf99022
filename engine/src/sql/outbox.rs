//! This participant's pending writes, in the order in which it made them, in memory and on disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use rusqlite::{Connection, params};

use super::message::Stamped;
use super::sandbox::Effort;
use super::storage::{self, File, Storage};
use super::{MAX_PENDING_BYTES, MAX_PENDING_WRITES, SqlError, Write, WriteId};

const TABLES: &str = "CREATE TABLE outbox (serial INTEGER PRIMARY KEY, write BLOB)";

/// A pending write's place in its author's order.
pub(super) type Serial = i64;

pub(super) struct Pending {
    pub stamped: Stamped,
    /// What it takes to lay it over the live view. `None` leaves it out: it cannot succeed there.
    pub effort: Option<Effort>,
}

pub(super) struct Outbox {
    pub pending: BTreeMap<Serial, Pending>,
    serials: BTreeMap<WriteId, Serial>,
    bytes: usize,
    next: Serial,
    /// Those from here on are not on disk yet.
    unsaved: Serial,
    db: Connection,
    storage: Arc<dyn Storage>,
}

impl Outbox {
    /// Holds every write on disk at first, although some may have their verdicts.
    pub fn open(storage: Arc<dyn Storage>) -> Result<Self, SqlError> {
        let db = storage::open(&*storage, File::Outbox, TABLES)?;
        let saved: Vec<(Serial, Vec<u8>)> = db
            .prepare("SELECT serial, write FROM outbox ORDER BY serial")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        let mut outbox =
            Self { pending: BTreeMap::new(), serials: BTreeMap::new(), bytes: 0, next: 0, unsaved: 0, db, storage };
        for (serial, bytes) in saved {
            let damaged = || SqlError::Storage(format!("write {serial} in {} is damaged", File::Outbox));
            outbox.next = serial;
            outbox.push(Stamped::decode(&Bytes::from(bytes)).ok_or_else(damaged)?);
        }
        outbox.unsaved = outbox.next;
        Ok(outbox)
    }

    pub fn has_room_for(&self, stamped: &Stamped) -> bool {
        self.pending.len() < MAX_PENDING_WRITES && self.bytes + stamped.encoded_len() <= MAX_PENDING_BYTES
    }

    pub fn get(&self, id: WriteId) -> Option<&Write> {
        Some(&self.pending.get(self.serials.get(&id)?)?.stamped.write)
    }

    pub fn oldest(&self) -> Option<Serial> {
        self.pending.keys().next().copied()
    }

    /// Adds a write whose id is not pending. It is in memory alone until [`Outbox::save`].
    pub fn push(&mut self, stamped: Stamped) -> Serial {
        let serial = self.next;
        self.next += 1;
        self.bytes += stamped.encoded_len();
        self.serials.insert(stamped.write.id, serial);
        self.pending.insert(serial, Pending { stamped, effort: Some(Effort::Quick) });
        serial
    }

    /// Takes note that a write has its verdict. A pending write that has lost its id to it stays until it has its own.
    pub fn decided(&mut self, write: &Write) {
        match self.get(write.id).map(|pending| pending == write) {
            Some(true) => self.remove(write.id),
            Some(false) => self.leave_out(write.id),
            None => {}
        }
    }

    pub fn leave_out(&mut self, id: WriteId) {
        if let Some(pending) = self.serials.get(&id).and_then(|serial| self.pending.get_mut(serial)) {
            pending.effort = None;
        }
    }

    /// Its row goes with the next [`Outbox::save`] that finds nothing older pending.
    pub fn remove(&mut self, id: WriteId) {
        if let Some(pending) = self.serials.remove(&id).and_then(|serial| self.pending.remove(&serial)) {
            self.bytes -= pending.stamped.encoded_len();
        }
    }

    pub fn has_unsaved(&self) -> bool {
        self.pending.last_key_value().is_some_and(|(&newest, _)| newest >= self.unsaved)
    }

    /// Stores the new writes with one sync.
    pub fn save(&mut self) -> Result<(), SqlError> {
        self.db.prepare_cached("BEGIN")?.raw_execute()?;
        self.db.prepare_cached("DELETE FROM outbox WHERE serial < ?")?.execute([self.oldest().unwrap_or(self.next)])?;
        let mut insert = self.db.prepare_cached("INSERT INTO outbox VALUES (?, ?)")?;
        let mut bytes = Vec::new();
        for (serial, pending) in self.pending.range(self.unsaved..) {
            bytes.clear();
            pending.stamped.encode(&mut bytes);
            insert.execute(params![serial, bytes])?;
        }
        self.db.prepare_cached("COMMIT")?.raw_execute()?;
        self.unsaved = self.next;
        self.storage.committed(File::Outbox)
    }
}
