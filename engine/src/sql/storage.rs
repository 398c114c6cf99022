//! The seam to the runtime's three SQLite databases.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::SqlError;

/// The layout of the runtime's own tables, kept in `PRAGMA user_version`.
const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum File {
    /// Pending writes. Its commits must survive a loss of power.
    #[strum(to_string = "outbox.db")]
    Outbox,
    /// The two replicas may lose their latest commits, which the log then supplies again.
    #[strum(to_string = "live.db")]
    Live,
    #[strum(to_string = "final.db")]
    Final,
}

/// Where the databases are kept. It is called through [`crate::env::Environment::blocking`] alone.
pub trait Storage: Send + Sync + 'static {
    /// A connection to a database that nobody else writes, which is empty the first time.
    fn open(&self, file: File) -> Result<Connection, SqlError>;

    /// Called after each commit, for storage that has more to do than SQLite does. After an error the commit may or
    /// may not turn out to have happened.
    fn committed(&self, _file: File) -> Result<(), SqlError> {
        Ok(())
    }
}

/// Files in a directory, which is made if it is missing.
#[derive(Clone, Debug)]
pub struct Directory(pub PathBuf);

impl Storage for Directory {
    fn open(&self, file: File) -> Result<Connection, SqlError> {
        let path = self.0.join(file.to_string());
        let failed = |error: &dyn std::error::Error| SqlError::Storage(format!("{}: {error}", path.display()));
        if !self.0.is_dir() {
            // SQLite syncs the directory that holds its files, but not that directory's own entry.
            let made = fs::create_dir_all(&self.0).and_then(|()| fs::File::open(self.0.join(".."))?.sync_all());
            made.map_err(|error| failed(&error))?;
        }
        let synchronous = if file == File::Outbox { "FULL" } else { "NORMAL" };
        let open = || {
            let db = Connection::open_with_flags(&path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI)?;
            db.busy_timeout(Duration::ZERO)?;
            db.execute_batch(&format!(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = {synchronous};
                 PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -16384"
            ))?;
            Ok::<_, rusqlite::Error>(db)
        };
        open().map_err(|error| failed(&error))
    }
}

/// Opens a database, and gives a new one its tables.
pub(super) fn open(storage: &dyn Storage, file: File, tables: &str) -> Result<Connection, SqlError> {
    let db = storage.open(file)?;
    match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
        FORMAT => {}
        0 => {
            db.execute_batch(&format!("BEGIN; {tables}; PRAGMA user_version = {FORMAT}; COMMIT"))?;
            storage.committed(file)?;
        }
        other => {
            let problem = format!("{file} has format {other}, and this version of Baton reads only format {FORMAT}");
            return Err(SqlError::Incompatible(problem));
        }
    }
    Ok(db)
}
