//! SQL that comes from the log, where no author has tried it first.

use std::collections::BTreeSet;

use baton_engine::host::Host;

use super::*;

const SETUP: &str = "CREATE TABLE t (x UNIQUE); CREATE TABLE serial (id INTEGER PRIMARY KEY AUTOINCREMENT, x UNIQUE)";
const FOR_EVER: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

/// Puts each script in the log, between two writes that must survive it. Gives the rejections, or `ok`.
async fn verdicts(scripts: &[&str]) -> (Sql, Vec<String>) {
    let log = Log::default();
    let neighbour = |number: usize| write(&format!("neighbour {number}"), "INSERT INTO neighbours VALUES (1)");
    let mut writes = vec![write("setup", SETUP), write("neighbours", "CREATE TABLE neighbours (x)"), neighbour(0)];
    for (place, script) in scripts.iter().enumerate() {
        writes.extend([write(&place.to_string(), script), neighbour(place + 1)]);
    }
    log.push(&payload(&writes));
    let sql = Disk::new().ready(&log).await;
    assert_eq!(read(&sql, View::Live, "SELECT count(*) - 1 FROM neighbours").await, scripts.len().to_string());
    let mut verdicts = Vec::new();
    for place in 0..scripts.len() {
        verdicts.push(match sql.status(WriteId::named(&place.to_string())).await.unwrap() {
            WriteStatus::Sequenced { .. } => "ok".to_owned(),
            status => rejection(status),
        });
    }
    (sql, verdicts)
}

/// Each script's verdict must hold the words beside it.
async fn expect(cases: &[(&str, &str)]) -> Sql {
    let (sql, verdicts) = verdicts(&cases.iter().map(|(script, _)| *script).collect::<Vec<_>>()).await;
    let wrong: Vec<_> = cases.iter().zip(verdicts).filter(|((_, words), verdict)| !verdict.contains(words)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    sql
}

#[tokio::test]
async fn ordinary_sql_works() {
    let sql = expect(&[
        ("CREATE TABLE a (id INTEGER PRIMARY KEY, n CHECK (n > 0), twice AS (2 * n)) ; -- a comment", "ok"),
        ("CREATE TABLE b (a REFERENCES a ON DELETE CASCADE, j TEXT); CREATE INDEX by_a ON b (a)", "ok"),
        ("CREATE TRIGGER copy AFTER INSERT ON a BEGIN INSERT INTO b VALUES (new.id, '[1,2]'); END;", "ok"),
        ("INSERT INTO a (n) VALUES (1), (2) RETURNING id", "ok"),
        ("INSERT INTO b VALUES (9, '')", "FOREIGN KEY"),
        ("ALTER TABLE a ADD COLUMN m DEFAULT 1 CHECK (m > 0); ALTER TABLE a RENAME COLUMN m TO k", "ok"),
        ("ALTER TABLE a ADD COLUMN bad DEFAULT 0 CHECK (bad > 0)", "CHECK"),
        ("ALTER TABLE a DROP COLUMN k; ALTER TABLE a RENAME TO c; DELETE FROM c WHERE n = 1", "ok"),
        ("INSERT INTO serial (x) VALUES (';'); ALTER TABLE serial RENAME TO s; DROP TABLE s", "ok"),
        ("CREATE VIEW v AS SELECT twice, value FROM c JOIN b ON b.a = c.id, json_each(b.j)", "ok"),
        ("INSERT INTO t SELECT value FROM v WHERE true ON CONFLICT DO NOTHING", "ok"),
        ("SELECT ?", "too few values"),
        ("SELEKT 1", "syntax error"),
        (" ;", "empty"),
    ])
    .await;
    assert_eq!(read(&sql, View::Live, "SELECT * FROM v").await, "4|1 4|2");
}

#[tokio::test]
async fn it_cannot_touch_files_the_connection_or_the_runtimes_tables() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("outside.db").display().to_string();
    let denied = "replicated SQL may not";
    expect(&[
        (&format!("ATTACH '{file}' AS outside"), denied),
        (&format!("VACUUM INTO '{file}'"), "VACUUM"),
        (&format!("SELECT load_extension('{file}')"), "would differ"),
        ("COMMIT", denied),
        ("INSERT INTO t VALUES (1); ROLLBACK", denied),
        ("SAVEPOINT mine", denied),
        ("PRAGMA foreign_keys = OFF", denied),
        ("SELECT * FROM pragma_database_list", "not authorized"),
        ("SELECT * FROM pragma_quick_check", "not authorized"),
        ("SELECT count(*) FROM DBSTAT", denied),
        ("ANALYZE", denied),
        ("REINDEX", denied),
        ("CREATE TEMP TABLE mine (x)", denied),
        ("CREATE TABLE temp.mine (x)", denied),
        ("CREATE TRIGGER temp.mine AFTER INSERT ON t BEGIN SELECT 1; END", denied),
        ("CREATE VIRTUAL TABLE mine USING fts5(x)", denied),
        ("UPDATE sqlite_schema SET sql = ''", "may not be modified"),
        ("COMMIT /* __baton */", "reserved"),
        ("DELETE FROM \"__BATON_writes\"", "reserved"),
        ("CREATE TABLE mine (x REFERENCES __baton_checkpoint (count))", "reserved"),
        ("SELECT 1\0; SELECT 2", "NUL"),
        ("CREATE TABLE mine (x REFERENCES t (x) Deferrable /**/ Initially Deferred)", "deferred"),
    ])
    .await;
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn what_would_differ_between_replicas_is_rejected() {
    let sql = expect(&[
        ("INSERT INTO t VALUES (last_insert_rowid())", "would differ"),
        ("CREATE TABLE d (x DEFAULT (total_changes()), y); INSERT INTO d (y) VALUES (1)", "would differ"),
        ("INSERT INTO t VALUES (datetime(0, 'unixepoch', 'Local' || 'time'))", "time zone"),
        ("CREATE INDEX by_day ON t (date(x))", "non-deterministic"),
        ("INSERT INTO t (rowid, x) VALUES (9223372036854775807, 1), (NULL, 2)", "rowid"),
        ("INSERT INTO t VALUES (1); UPDATE t SET rowid = 9223372036854775807", "rowid"),
        ("INSERT INTO sqlite_sequence (rowid) VALUES (9223372036854775807)", "not authorized"),
        ("INSERT INTO serial (x) VALUES (1); UPDATE sqlite_sequence SET oid = 9223372036854775807", "not authorized"),
        ("INSERT INTO serial (x) VALUES (1); UPDATE sqlite_sequence SET seq = 9223372036854775807", "ok"),
        ("INSERT INTO serial (x) VALUES (2)", "AUTOINCREMENT"),
    ])
    .await;
    assert_eq!(read(&sql, View::Live, "SELECT DISTINCT rootpage FROM sqlite_schema").await, "NULL");
}

#[tokio::test]
async fn a_write_that_ends_the_transaction_takes_no_other_with_it() {
    let sql = expect(&[
        ("INSERT OR ROLLBACK INTO t VALUES (1), (1)", "UNIQUE"),
        ("INSERT OR FAIL INTO t VALUES (2), (2)", "UNIQUE"),
        ("CREATE TRIGGER no BEFORE DELETE ON t BEGIN SELECT raise(ROLLBACK, 'never'); END", "ok"),
        ("INSERT INTO t VALUES (3)", "ok"),
        ("INSERT INTO t VALUES (4); DELETE FROM t", "never"),
    ])
    .await;
    assert_eq!(read(&sql, View::Live, "SELECT x FROM t").await, "3");
}

#[tokio::test]
async fn work_size_and_depth_are_bounded() {
    let chain: String = (1..5_000).map(|link| format!(", v{link} AS (SELECT * FROM v{})", link - 1)).collect();
    let sql = expect(&[
        (&format!("{FOR_EVER} SELECT count(*) FROM n"), "too much work"),
        (&format!("{FOR_EVER} SELECT max(length(randomblob(20000))) FROM n"), "too much work"),
        (&format!("{FOR_EVER} INSERT INTO neighbours SELECT zeroblob(200000) FROM n"), "128 MiB"),
        ("SELECT zeroblob(1000000000)", "256 KiB"),
        ("SELECT randomblob(1e18)", "256 KiB"),
        ("SELECT printf('%.*c', 1000000000, 'x')", "256 KiB"),
        (&format!("WITH v0 AS (SELECT 1){chain} SELECT * FROM v4999"), "too"),
        (&format!("SELECT {}1{}", "(".repeat(50_000), ")".repeat(50_000)), "Recursion limit"),
        (&format!("{FOR_EVER} INSERT INTO t SELECT i FROM n LIMIT 200000"), "ok"),
    ])
    .await;
    assert_eq!(read(&sql, View::Live, "SELECT sum(x) FROM t").await, "20000100000");
    let query = async |text: String| sql.query(View::Live, Statement::new(text)).await.unwrap_err();
    assert_eq!(query(format!("{FOR_EVER} SELECT zeroblob(100000) FROM n")).await, SqlError::ResultTooLarge);
    assert_eq!(query("DELETE FROM t".to_owned()).await, SqlError::NotAQuery);
}

#[tokio::test]
async fn time_is_the_authors() {
    let sql = expect(&[(
        "CREATE TABLE d (x DEFAULT CURRENT_TIMESTAMP); INSERT INTO d DEFAULT VALUES;
         INSERT INTO d VALUES (date()), (time('NOW', '+1 hour')), (unixepoch('subsec')), (strftime('%Y')),
             (current_date), (date(CAST('now' AS BLOB))), (timediff('now', '2000-02-03 04:05:06.789')),
             (date('2020-02-28', '+2 days')), (date(NULL))",
        "ok",
    )])
    .await;
    let expected = "2001-02-03 04:05:06 2001-02-03 05:05:06 981173106.789 2001 2001-02-03 2001-02-03 \
                    +0001-00-00 00:00:00.000 2020-03-01 NULL";
    assert_eq!(read(&sql, View::Live, "SELECT x FROM d").await, expected);
}

#[tokio::test]
async fn random_values_are_the_same_in_every_view_of_every_replica() {
    let log = Log::default();
    let author = Disk::new().ready(&log).await;
    log.script().closed = true;
    let values = "(random()), (random()), (randomblob(8)), (julianday())";
    author.execute(write("a", &format!("{SETUP}; INSERT INTO t VALUES {values}"))).await.unwrap();
    author.execute(write("b", "INSERT INTO t VALUES (random())")).await.unwrap();
    let pending = read(&author, View::Live, "SELECT x FROM t").await;
    assert_eq!(pending.split(' ').collect::<BTreeSet<_>>().len(), 5);
    log.script().closed = false;
    author.wait(WriteId::named("b"), View::Live).await.unwrap();
    log.finalize();
    let other = Disk::new().ready(&log).await;
    other.reached(View::Final, log.host.count()).await.unwrap();
    for (sql, view) in [(&author, View::Live), (&other, View::Live), (&other, View::Final)] {
        assert_eq!(read(sql, view, "SELECT x FROM t").await, pending);
    }
}

/// A newer SQLite may bring a function that differs between replicas, and this finds it.
#[tokio::test]
async fn every_function_that_sqlite_does_not_call_deterministic_is_replaced() {
    let db = rusqlite::Connection::open_in_memory().unwrap();
    let list = "SELECT name, max(narg, 0) FROM pragma_function_list WHERE type = 's' AND flags & 0x800 = 0";
    let mut functions = db.prepare(list).unwrap();
    let functions = functions.query_map([], |row| <(String, u32)>::try_from(row)).unwrap().map(Result::unwrap);
    let stamped = ["random", "randomblob", "current_date", "current_time", "current_timestamp"];
    let calls: Vec<_> = functions
        .filter(|(name, _)| !stamped.contains(&name.as_str()))
        .map(|(name, count)| format!("SELECT \"{name}\"({})", vec!["1"; count as usize].join(", ")))
        .collect();
    assert!(calls.len() > 10);
    let (_, verdicts) = verdicts(&calls.iter().map(String::as_str).collect::<Vec<_>>()).await;
    for (call, verdict) in calls.iter().zip(verdicts) {
        // The second kind works only on virtual tables.
        assert!(verdict.contains("would differ") || verdict.contains("unable to use"), "{call}: {verdict}");
    }
}
