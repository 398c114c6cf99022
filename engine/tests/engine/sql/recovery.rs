//! Restarts, and storage that fails.

use std::fs;

use baton_engine::host::Host;
use baton_engine::log::{Count, Index};
use baton_engine::sql::Health;

use super::*;

const COUNTER: &str = "CREATE TABLE t (n); INSERT INTO t VALUES (0)";
const COUNT: &str = "UPDATE t SET n = n + 1";

async fn with_counter() -> (Log, Disk, Sql) {
    let (log, disk) = (Log::default(), Disk::new());
    log.push(&payload(&[write("counter", COUNTER)]));
    let sql = disk.ready(&log).await;
    (log, disk, sql)
}

async fn abort(sql: Sql) {
    sql.abort();
    until(|| sql.progress().health == Health::Stopped).await;
}

fn is_halted(sql: &Sql) -> bool {
    matches!(sql.progress().health, Health::Halted(_))
}

#[tokio::test]
async fn a_restart_sends_what_was_pending_and_repeats_nothing() {
    let (log, disk, sql) = with_counter().await;
    sequence(&sql, write("applied", COUNT)).await;
    log.script().closed = true;
    for name in ["went out", "never sent"] {
        sql.execute(write(name, COUNT)).await.unwrap();
    }
    abort(sql).await;
    log.push(&payload(&[write("went out", COUNT)]));

    let sql = disk.ready(&log).await;
    assert_eq!((sql.progress().pending, read(&sql, View::Live, "SELECT n FROM t").await), (1, "3".to_owned()));
    log.script().closed = false;
    assert_eq!(
        sql.wait(WriteId::named("never sent"), View::Live).await,
        Ok(WriteStatus::Sequenced { index: Index(3) })
    );
    assert_eq!(read(&sql, View::Live, "SELECT n FROM t").await, "3");
}

#[tokio::test]
async fn a_rejection_stands_when_the_write_comes_again_after_a_restart() {
    let (log, disk, sql) = with_counter().await;
    let early = payload(&[write("early", "INSERT INTO later VALUES (1)")]);
    log.push(&early);
    log.push(&payload(&[write("later", "CREATE TABLE later (x)")]));
    sql.reached(View::Live, Count(3)).await.unwrap();
    abort(sql).await;
    log.push(&early);
    let sql = disk.ready(&log).await;
    assert_eq!(rejection(sql.status(WriteId::named("early")).await.unwrap()), "no such table: later");
    assert_eq!(read(&sql, View::Live, "SELECT count(*) FROM later").await, "0");
}

#[tokio::test]
async fn a_storage_error_halts_the_applier_until_it_passes() {
    for ambiguous in [false, true] {
        let (log, disk, sql) = with_counter().await;
        let fault = if ambiguous { &disk.doubts } else { &disk.refuses };
        fault.store(true, Ordering::SeqCst);
        log.push(&payload(&[write("other", COUNT)]));
        until(|| is_halted(&sql)).await;
        assert!(sql.execute(write("mine", COUNT)).await.is_err());
        assert_eq!(read(&sql, View::Live, "SELECT n FROM t").await, u8::from(ambiguous).to_string());

        fault.store(false, Ordering::SeqCst);
        sql.ready().await.unwrap();
        sequence(&sql, write("mine", COUNT)).await;
        assert_eq!(read(&sql, View::Live, "SELECT n FROM t").await, "2");
    }
}

#[tokio::test]
async fn a_write_whose_saving_is_in_doubt_can_be_retried() {
    let (_log, disk, sql) = with_counter().await;
    disk.doubts.store(true, Ordering::SeqCst);
    assert!(matches!(sql.execute(write("mine", COUNT)).await, Err(SqlError::Storage(_))));
    disk.doubts.store(false, Ordering::SeqCst);
    until(|| is_halted(&sql)).await;
    sql.ready().await.unwrap();
    sequence(&sql, write("mine", COUNT)).await;
    assert_eq!(read(&sql, View::Live, "SELECT n FROM t").await, "1");
}

#[tokio::test]
async fn a_halted_runtime_refuses_writes_and_does_not_shut_down_cleanly() {
    let (log, disk, sql) = with_counter().await;
    disk.refuses.store(true, Ordering::SeqCst);
    log.push(&payload(&[write("other", COUNT)]));
    until(|| is_halted(&sql)).await;
    assert!(matches!(sql.execute(write("mine", COUNT)).await, Err(SqlError::Halted(_))));
    assert!(matches!(sql.shutdown().await, Err(SqlError::Halted(_))));
}

#[tokio::test]
async fn a_damaged_file_halts_it_and_removing_the_file_rebuilds_it() {
    let (log, disk, sql) = with_counter().await;
    sql.shutdown().await.unwrap();
    let path = disk.folder.path().join("live.db");
    let mut bytes = fs::read(&path).unwrap();
    let last_page = bytes.len() - 4096;
    bytes[last_page..].fill(0xff);
    fs::write(&path, bytes).unwrap();
    let index = log.push(&payload(&[write("next", COUNT)]));

    let sql = disk.start(&log);
    until(|| matches!(sql.progress().health, Health::Halted(reason) if reason.contains("malformed"))).await;
    abort(sql).await;
    fs::remove_file(&path).unwrap();
    let sql = disk.ready(&log).await;
    assert_eq!(sql.status(WriteId::named("next")).await, Ok(WriteStatus::Sequenced { index }));
}

#[tokio::test]
async fn files_of_another_log_or_a_newer_format_are_refused() {
    let (log, disk, sql) = with_counter().await;
    sql.shutdown().await.unwrap();
    let other = Log::default();
    other.push(b"another history");
    let sql = disk.start(&other);
    assert!(sql.ready().await.unwrap_err().to_string().contains("another message at index 0"));
    assert!(sql.query(View::Live, Statement::new("SELECT 1")).await.is_err());
    abort(sql).await;

    disk.open(File::Outbox).unwrap().pragma_update(None, "user_version", 2).unwrap();
    assert!(disk.start(&log).ready().await.unwrap_err().to_string().contains("outbox.db has format 2"));
}

#[tokio::test]
async fn a_second_runtime_on_the_same_files_waits_for_the_first() {
    let (log, disk, first) = with_counter().await;
    let second = disk.start(&log);
    until(|| matches!(second.progress().health, Health::Halted(reason) if reason.contains("locked"))).await;
    drop(first);
    second.ready().await.unwrap();
    assert_eq!(second.progress().applied, log.host.count());
}

#[tokio::test]
async fn runtime_starts_at_first_index_that_is_set_before_or_after_start() {
    let (log, disk) = (Log::default(), Disk::new());
    log.host.set_first_index(Index(5_000)).await.unwrap();
    abort(disk.ready(&log).await).await;
    let sql = disk.ready(&log).await;
    log.host.set_first_index(Index(10_000)).await.unwrap();
    sql.reached(View::Live, Count(10_000)).await.unwrap();
    assert_eq!(sequence(&sql, write("counter", COUNTER)).await, WriteStatus::Sequenced { index: Index(10_000) });
    abort(sql).await;

    log.push(&payload(&[write("increment", COUNT)]));
    log.finalize();
    let sql = disk.ready(&log).await;
    sql.reached(View::Final, Count(10_002)).await.unwrap();
    for view in [View::Live, View::Final] {
        assert_eq!(read(&sql, view, "SELECT n FROM t").await, "1");
    }
}

#[tokio::test]
async fn database_that_ends_below_first_index_is_incompatible() {
    let (_, disk, sql) = with_counter().await;
    abort(sql).await;
    let log = Log::default();
    log.host.set_first_index(Index(100)).await.unwrap();
    let result = disk.start(&log).ready().await;
    assert!(matches!(&result, Err(SqlError::Incompatible(reason)) if reason.contains("index 100")), "{result:?}");
}
