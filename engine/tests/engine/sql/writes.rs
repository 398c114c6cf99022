//! A write's way from its caller to the final view.

use baton_engine::host::Host;
use baton_engine::log::{Count, Index};
use baton_engine::sql::message::Payload;
use baton_engine::sql::{MAX_PENDING_WRITES, MAX_QUEUED_COMMANDS, MAX_WRITE_BYTES};
use baton_engine::subject::{Outcome, Refusal};
use futures::future::join_all;
use proptest::prelude::*;

use super::*;

const TABLE: &str = "CREATE TABLE t (x UNIQUE)";
const ALL: &str = "SELECT x FROM t ORDER BY rowid";

async fn with_table() -> (Log, Sql) {
    let log = Log::default();
    log.push(&payload(&[write("table", TABLE)]));
    let sql = Disk::new().ready(&log).await;
    (log, sql)
}

#[tokio::test]
async fn a_write_is_pending_then_sequenced_then_final() {
    let (log, sql) = with_table().await;
    log.finalize();
    sql.reached(View::Final, Count(1)).await.unwrap();
    log.script().closed = true;
    let insert = write("insert", "INSERT INTO t VALUES (1)");
    assert_eq!(sql.status(insert.id()).await, Ok(WriteStatus::Unknown));
    assert_eq!(sql.execute(insert.clone()).await, Ok(WriteStatus::Pending));
    assert_eq!(sql.status(insert.id()).await, Ok(WriteStatus::Pending));
    assert_eq!(read(&sql, View::Live, ALL).await, "1");

    log.script().closed = false;
    assert_eq!(sql.wait(&insert, View::Live).await, Ok(WriteStatus::Sequenced { index: Index(1) }));
    assert_eq!(read(&sql, View::Final, ALL).await, "");

    log.finalize();
    assert_eq!(sql.wait(&insert, View::Final).await, Ok(WriteStatus::Final { index: Index(1) }));
    assert_eq!(read(&sql, View::Final, ALL).await, "1");
    assert_eq!(sql.shutdown().await, Ok(0));
    assert_eq!(sql.execute(insert).await, Err(SqlError::Stopped));
}

#[tokio::test]
async fn the_log_decides_the_order_and_the_author_learns_of_a_rejection() {
    let (log, sql) = with_table().await;
    log.script().closed = true;
    let loser = write("loser", "INSERT INTO t VALUES ('also lost'); INSERT INTO t VALUES ('contested')");
    sql.execute(loser.clone()).await.unwrap();
    sql.execute(write("later", "INSERT INTO t VALUES ('mine')")).await.unwrap();
    log.push(&payload(&[write("winner", "INSERT INTO t VALUES ('contested')")]));
    sql.reached(View::Live, Count(2)).await.unwrap();
    assert_eq!(read(&sql, View::Live, ALL).await, "contested mine");

    log.script().closed = false;
    assert_eq!(rejection(sql.wait(&loser, View::Final).await.unwrap()), "UNIQUE constraint failed: t.x");
    let other = Disk::new().ready(&log).await;
    assert_eq!(other.status(loser.id()).await, sql.status(loser.id()).await);
    assert_eq!(read(&other, View::Live, ALL).await, "contested mine");
}

#[tokio::test]
async fn a_write_that_fails_here_is_refused_and_leaves_no_trace() {
    let (log, sql) = with_table().await;
    log.script().closed = true;
    sql.execute(write("kept", "INSERT INTO t VALUES (1)")).await.unwrap();
    for conflict in ["ABORT", "FAIL", "ROLLBACK"] {
        let refused = sql.execute(write("again", &format!("INSERT OR {conflict} INTO t VALUES (2), (1)"))).await;
        assert_eq!(refused, Err(SqlError::Refused("UNIQUE constraint failed: t.x".to_owned())));
        assert_eq!(read(&sql, View::Live, ALL).await, "1");
    }
    assert_eq!(sql.status(WriteId::named("again")).await, Ok(WriteStatus::Unknown));
    assert_eq!(sql.shutdown().await, Ok(1));
}

#[tokio::test]
async fn a_retry_takes_effect_once_wherever_it_is_made() {
    let (log, one) = with_table().await;
    let other = Disk::new().ready(&log).await;
    log.script().closed = true;
    let insert = write("once", "INSERT INTO t VALUES (random())");
    for sql in [&one, &one, &other] {
        assert_eq!(sql.execute(insert.clone()).await, Ok(WriteStatus::Pending));
    }
    log.script().closed = false;
    let status = one.wait(&insert, View::Live).await.unwrap();
    assert_eq!(other.wait(&insert, View::Live).await.as_ref(), Ok(&status));
    assert_eq!(other.execute(insert).await, Ok(status));
    assert_eq!(read(&one, View::Live, "SELECT count(*) FROM t").await, "1");
    assert_eq!(read(&one, View::Live, ALL).await, read(&other, View::Live, ALL).await);
}

#[tokio::test]
async fn a_repeat_within_a_long_message_takes_effect_once() {
    let log = Log::default();
    let sql = Disk::new().ready(&log).await;
    log.push(&payload(&[write("table", "CREATE TABLE n (a)")]));
    let insert = |number: u32| write(&number.to_string(), &format!("INSERT INTO n VALUES ({number})"));
    for (numbers, expected) in [(Vec::from_iter(0..70), "70|70"), ((0..70).map(|at| 70 + at % 20).collect(), "90|90")] {
        let writes = Vec::from_iter(numbers.into_iter().map(insert));
        let index = log.push(&payload(&writes));
        sql.reached(View::Live, index.preceding() + 1).await.unwrap();
        assert_eq!(read(&sql, View::Live, "SELECT count(*), count(DISTINCT a) FROM n").await, expected);
        assert_eq!(sql.status(&writes[31]).await, Ok(WriteStatus::Sequenced { index }));
    }
}

#[tokio::test]
async fn an_id_reused_for_other_content_is_rejected() {
    let (log, sql) = with_table().await;
    log.script().closed = true;
    let (first, second) = (write("id", "INSERT INTO t VALUES (1)"), write("id", "INSERT INTO t VALUES (2)"));
    sql.execute(second.clone()).await.unwrap();
    assert_eq!(sql.execute(first.clone()).await, Err(SqlError::IdReused));
    let index = log.push(&payload(std::slice::from_ref(&first)));
    sql.reached(View::Live, Count(2)).await.unwrap();
    assert_eq!(read(&sql, View::Live, ALL).await, "1");

    log.script().closed = false;
    assert_eq!(rejection(sql.wait(&second, View::Live).await.unwrap()), SqlError::IdReused.to_string());
    assert_eq!(sql.status(first.id()).await, Ok(WriteStatus::Sequenced { index }));
    assert_eq!(sql.execute(write("id", "SELECT 3")).await, Err(SqlError::IdReused));
}

#[tokio::test]
async fn writes_keep_their_order_whatever_becomes_of_submissions() {
    let (log, sql) = with_table().await;
    let refused = Outcome::Refused(Refusal::Busy);
    let lost = Outcome::Accepted(Index(1));
    log.script().mishaps =
        [(false, lost), (false, refused), (true, Outcome::Unknown), (false, Outcome::Unknown)].into();
    for number in 0..20 {
        sql.execute(write(&number.to_string(), &format!("INSERT INTO t VALUES ({number})"))).await.unwrap();
    }
    assert!(matches!(sql.wait(WriteId::named("19"), View::Live).await, Ok(WriteStatus::Sequenced { .. })));
    assert_eq!(read(&sql, View::Live, "SELECT count(*) FROM t WHERE x = rowid - 1").await, "20");
}

#[tokio::test]
async fn other_messages_take_an_index_and_do_nothing() {
    let (log, sql) = with_table().await;
    let good = payload(&[write("good", "INSERT INTO t VALUES (1)")]);
    let mut newer = payload(&[write("newer", "INSERT INTO t VALUES (2)")]);
    newer[10] += 1;
    let mut garbled = payload(&[write("garbled", "INSERT INTO t VALUES (3)")]);
    *garbled.last_mut().unwrap() = 9;
    for payload in [b"hello", &good[..good.len() - 1], &newer, &garbled, &good] {
        log.push(payload);
    }
    sql.reached(View::Live, log.host.count()).await.unwrap();
    assert_eq!(read(&sql, View::Live, ALL).await, "1");
    assert_eq!(rejection(sql.status(WriteId::named("garbled")).await.unwrap()), "the write is not well formed");
    assert_eq!(sql.status(WriteId::named("good")).await, Ok(WriteStatus::Sequenced { index: Index(5) }));
}

#[tokio::test]
async fn writes_are_refused_until_it_has_caught_up() {
    let log = Log::default();
    log.script().lag = 1;
    let sql = Disk::new().start(&log);
    assert_eq!(sql.execute(write("early", TABLE)).await, Err(SqlError::NotReady));
    assert_eq!(sql.status(WriteId::named("early")).await, Err(SqlError::NotReady));
    log.push(b"the message that it lacked");
    sql.ready().await.unwrap();
    assert_eq!(sql.execute(write("early", TABLE)).await, Ok(WriteStatus::Pending));
}

#[tokio::test]
async fn the_largest_write_reaches_the_log_and_a_larger_one_is_never_made() {
    let (_log, sql) = with_table().await;
    let sized =
        |size| Write::new(WriteId::named("big"), &[Statement::new("INSERT INTO t VALUES (?)").bind(vec![7; size])]);
    assert_eq!(sized(MAX_WRITE_BYTES - 30), Err(SqlError::TooLarge(MAX_WRITE_BYTES + 1)));
    assert!(matches!(sequence(&sql, sized(MAX_WRITE_BYTES - 31).unwrap()).await, WriteStatus::Sequenced { .. }));
    assert!(matches!(Write::new(WriteId::named("empty"), &[]), Err(SqlError::Refused(_))));
}

#[tokio::test]
async fn the_queue_and_the_outbox_are_bounded() {
    let (log, sql) = with_table().await;
    log.script().closed = true;
    let numbered = |number: usize| write(&number.to_string(), "INSERT INTO t VALUES (random())");
    // The runtime shares this thread, so it takes none of them before all are queued.
    let outcomes = join_all((0..=MAX_QUEUED_COMMANDS).map(|number| sql.execute(numbered(number)))).await;
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), MAX_PENDING_WRITES);
    assert!(outcomes.contains(&Err(SqlError::Busy)));
    assert_eq!(sql.execute(write("more", "SELECT 1")).await, Err(SqlError::OutboxFull));
    log.script().closed = false;
    until(|| sql.progress().pending == 0).await;
    assert_eq!(read(&sql, View::Live, "SELECT count(*) FROM t").await, MAX_PENDING_WRITES.to_string());
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_damaged_payload_is_read_without_a_panic(edits in prop::collection::vec(any::<(usize, u8)>(), 0..6), cut: usize) {
        let mut bytes = payload(&[write("a", "SELECT 1"), write("b", "SELECT 2")]);
        let length = bytes.len();
        edits.into_iter().for_each(|(place, byte)| bytes[place % length] = byte);
        bytes.truncate(cut % (2 * length));
        if let Payload::Writes(writes) = message::decode(bytes.clone().into()) {
            let mut again = bytes[..message::header(0).len()].to_vec();
            writes.iter().for_each(|stamped| stamped.encode(&mut again));
            prop_assert_eq!(again, bytes);
            prop_assert!(writes.iter().filter_map(|stamped| stamped.write.statements()).all(|found| !found.is_empty()));
        }
    }
}
