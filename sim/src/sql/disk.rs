//! A participant's databases, in memory, which outlive its crashes and can be made to fail.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use baton_engine::sql::File;
use rusqlite::Connection;
use rusqlite::backup::Backup;

pub(super) const FILES: [File; 3] = [File::Outbox, File::Live, File::Final];

/// SQLite's in-memory files are named within the process, which all runs share. No run sees its names.
static NEXT_NAME: AtomicU64 = AtomicU64::new(0);

/// How storage fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trouble {
    CommitFails,
    CommitInDoubt,
    /// And so does the commit that makes the runtime open its files again.
    OpenFails,
}

struct Database {
    uri: String,
    /// The file lasts for as long as some connection to it does.
    keeper: Connection,
    /// What is left after a loss of power, if not everything.
    synced: Option<Connection>,
    /// How it fails, and how many more times.
    trouble: Option<(Trouble, u32)>,
}

pub(super) struct Disk([Database; 3]);

fn connect(uri: &str) -> Connection {
    let db = Connection::open(uri).expect("an in-memory file opens");
    db.busy_timeout(Duration::ZERO).expect("a timeout can be set");
    db
}

/// False if another connection is in the way.
fn copy(from: &Connection, to: &mut Connection) -> bool {
    Backup::new(from, to)
        .and_then(|backup| backup.step(-1))
        .is_ok_and(|step| step == rusqlite::backup::StepResult::Done)
}

impl Disk {
    pub fn new() -> Self {
        Self(FILES.map(|_| {
            let uri = format!("file:/baton-{}?vfs=memdb", NEXT_NAME.fetch_add(1, Ordering::Relaxed));
            Database { keeper: connect(&uri), uri, synced: None, trouble: None }
        }))
    }

    fn file(&mut self, file: File) -> &mut Database {
        &mut self.0[file as usize]
    }

    pub fn connect(&mut self, file: File) -> Connection {
        let db = connect(&self.file(file).uri);
        // Each commit copies the pages that it touches, and these tables are tiny.
        db.execute_batch("PRAGMA page_size = 1024").expect("a page size can be asked for");
        db
    }

    pub fn spoil(&mut self, file: File, trouble: Trouble, times: u32) {
        self.file(file).trouble = Some((trouble, times));
    }

    pub fn heal(&mut self) {
        self.0.iter_mut().for_each(|database| database.trouble = None);
    }

    /// Whether the file is to fail now, in one of these ways.
    pub fn fails(&mut self, file: File, ways: &[Trouble]) -> bool {
        match &mut self.file(file).trouble {
            Some((trouble, left @ 1..)) if ways.contains(trouble) => {
                *left -= 1;
                true
            }
            _ => false,
        }
    }

    /// Makes SQLite fail every use of the file until [`Disk::unlock`]. False if the runtime is in a transaction.
    pub fn lock(&mut self, file: File) -> bool {
        self.file(file).keeper.execute_batch("BEGIN EXCLUSIVE").is_ok()
    }

    pub fn unlock(&mut self) {
        for database in self.0.iter().filter(|database| !database.keeper.is_autocommit()) {
            database.keeper.execute_batch("ROLLBACK").expect("a lock can be given up");
        }
    }

    /// Nothing that is committed to this replica from now on survives the next loss of power.
    pub fn stop_syncing(&mut self, file: File) {
        let database = self.file(file);
        let mut synced = Connection::open_in_memory().expect("an in-memory database opens");
        database.synced = copy(&database.keeper, &mut synced).then_some(synced);
    }

    /// Whether anything was put back.
    pub fn lose_power(&mut self) -> bool {
        self.unlock();
        let restore = |database: &mut Database| Some(copy(&database.synced.take()?, &mut database.keeper));
        self.0.iter_mut().filter_map(restore).fold(false, |any, restored| any | restored)
    }
}
