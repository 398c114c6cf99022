//! The SQL runtime on real files, with a log that the test controls.

mod log;
mod recovery;
mod sandbox;
mod writes;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use baton_engine::server::TokioEnv;
use baton_engine::sql::message::{self, Stamp, Stamped};
use baton_engine::sql::{
    self, Directory, File, Sql, SqlError, Statement, Storage, Value, View, Write, WriteId, WriteStatus,
};
use baton_engine::time::Wall;
use tempfile::TempDir;

use self::log::Log;

/// A directory whose commits can be made to fail.
#[derive(Clone)]
struct Disk {
    folder: Arc<TempDir>,
    /// Commits are rolled back.
    refuses: Arc<AtomicBool>,
    /// Commits happen, and are reported as failed.
    doubts: Arc<AtomicBool>,
}

impl Disk {
    fn new() -> Self {
        Self { folder: Arc::new(TempDir::new().unwrap()), refuses: Arc::default(), doubts: Arc::default() }
    }

    fn start(&self, log: &Log) -> Sql {
        sql::start(TokioEnv::default(), log.host.clone(), log.clone(), self.clone())
    }

    async fn ready(&self, log: &Log) -> Sql {
        let sql = self.start(log);
        sql.ready().await.unwrap();
        sql
    }
}

impl Storage for Disk {
    fn open(&self, file: File) -> Result<rusqlite::Connection, SqlError> {
        let mut db = Directory(self.folder.path().to_owned()).open(file)?;
        let refuses = self.refuses.clone();
        db.commit_hook(Some(move || refuses.load(Ordering::SeqCst)))?;
        Ok(db)
    }

    fn committed(&self, _: File) -> Result<(), SqlError> {
        if self.doubts.load(Ordering::SeqCst) { Err(SqlError::Storage("no sync".to_owned())) } else { Ok(()) }
    }
}

fn write(name: &str, sql: &str) -> Write {
    Write::new(WriteId::named(name), &[Statement::new(sql)]).unwrap()
}

/// 2001-02-03 04:05:06.789
const WRITTEN_AT: Wall = Wall(981_173_106_789_000);

/// What another participant would send.
fn payload(writes: &[Write]) -> Vec<u8> {
    let mut payload = message::header(0);
    for write in writes {
        let stamp = Stamp { time: WRITTEN_AT, seed: write.id().0[..16].try_into().unwrap() };
        Stamped { write: write.clone(), stamp }.encode(&mut payload);
    }
    payload
}

/// Executes a write and waits for its verdict.
async fn sequence(sql: &Sql, write: Write) -> WriteStatus {
    sql.execute(write.clone()).await.unwrap();
    sql.wait(&write, View::Live).await.unwrap()
}

/// Values joined by `|`, and rows by a space.
async fn read(sql: &Sql, view: View, query: &str) -> String {
    let text = |value: &Value| match value {
        Value::Null => "NULL".to_owned(),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => number.to_string(),
        Value::Text(text) => text.clone(),
        Value::Blob(blob) => const_hex::encode(blob),
    };
    let rows = sql.query(view, Statement::new(query)).await.unwrap().rows;
    rows.iter().map(|row| row.iter().map(text).collect::<Vec<_>>().join("|")).collect::<Vec<_>>().join(" ")
}

async fn until(holds: impl Fn() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    panic!("gave up waiting");
}

#[track_caller]
fn rejection(status: WriteStatus) -> String {
    match status {
        WriteStatus::Rejected { reason, .. } => reason,
        other => panic!("not rejected: {other:?}"),
    }
}
