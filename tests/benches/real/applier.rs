//! The SQL runtime alone, on real files, with a log in memory. Times are CPU time.

#[path = "../../../engine/tests/engine/sql/log.rs"]
#[expect(dead_code, reason = "the engine's tests use the rest")]
mod log;

use std::time::Duration;

use baton_engine::host::Host;
use baton_engine::server::TokioEnv;
use baton_engine::sql::message::{self, Stamp, Stamped};
use baton_engine::sql::{self, Directory, File, Sql, Statement, Storage, Value, View, Write, WriteId, WriteStatus};
use baton_engine::time::Wall;
use cpu_time::ProcessTime;
use rusqlite::params_from_iter;
use tempfile::TempDir;

use self::log::Log;
use crate::spread;

const WRITES: i64 = 30_000;
const ROUNDS: usize = 5;
const ACCOUNTS: i64 = 10_000;
const ROWS_A_WRITE: i64 = 10_000;
const PENDING: i64 = 16;
const CONFLICTS: i64 = 300;

pub fn report() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    println!("| The applier, transfers a CPU second | Bare SQLite | Baton | Ratio (range) |");
    println!("| --- | ---: | ---: | ---: |");
    for (name, a_commit, a_message) in [
        ("One a message; bare SQLite commits each", 1, 1),
        ("One a message; both commit 1,024 at a time", 1_024, 1),
        ("64 a message; bare SQLite commits 1,024 at a time", 1_024, 64),
    ] {
        let rounds = [(); ROUNDS].map(|()| [bare(a_commit), runtime.block_on(applied(a_message))]);
        crate::print_ratio(name, &rounds);
    }
    println!("\n| Rows | A conflict beneath {PENDING} pending writes, CPU µs |\n| ---: | ---: |");
    for rows in [10_000, 1_000_000] {
        println!("| {rows} | {:.0} |", runtime.block_on(conflict(rows)) * 1e6);
    }
    println!();
}

/// Writes that make so many accounts, each with 1,000 in it.
fn bank(accounts: i64) -> impl Iterator<Item = Vec<Statement>> {
    let tables = [
        "CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance CHECK (balance >= 0))",
        "CREATE TABLE journal (payer, payee, amount)",
    ];
    let fill = "WITH RECURSIVE ids(id) AS (SELECT ? UNION ALL SELECT id + 1 FROM ids LIMIT ?)
                INSERT INTO accounts SELECT id, 1000 FROM ids";
    let fill = move |part| vec![Statement::new(fill).bind(part * ROWS_A_WRITE).bind(ROWS_A_WRITE)];
    [tables.map(Statement::new).into()].into_iter().chain((0..accounts / ROWS_A_WRITE).map(fill))
}

fn transfer(payer: i64, payee: i64, amount: i64) -> Vec<Statement> {
    let change =
        |id: i64, by: i64| Statement::new("UPDATE accounts SET balance = balance + ? WHERE id = ?").bind(by).bind(id);
    let journal = Statement::new("INSERT INTO journal VALUES (?, ?, ?)").bind(payer).bind(payee).bind(amount);
    vec![journal, change(payee, amount), change(payer, -amount)]
}

fn transfers() -> Vec<Vec<Statement>> {
    (0..WRITES).map(|number| transfer(number * 7_919 % ACCOUNTS, number * 104_729 % ACCOUNTS, 1)).collect()
}

fn rate(spent: Duration) -> f64 {
    WRITES as f64 / spent.as_secs_f64()
}

/// With cached statements, and the settings of a replica's file.
fn bare(a_commit: usize) -> f64 {
    let folder = TempDir::new().unwrap();
    let db = Directory(folder.path().to_owned()).open(File::Live).unwrap();
    let run = |sql: &str, params: &[Value]| db.prepare_cached(sql).unwrap().execute(params_from_iter(params)).unwrap();
    bank(ACCOUNTS).flatten().for_each(|statement| _ = run(&statement.sql, &statement.params));
    let transfers = transfers();
    let began = ProcessTime::now();
    for together in transfers.chunks(a_commit) {
        run("BEGIN", &[]);
        together.iter().flatten().for_each(|statement| _ = run(&statement.sql, &statement.params));
        run("COMMIT", &[]);
    }
    rate(began.elapsed())
}

/// A participant whose own writes never reach the log.
struct Participant {
    log: Log,
    folder: TempDir,
    made: i64,
}

impl Participant {
    fn with_bank(accounts: i64) -> Self {
        let mut participant = Self { log: Log::default(), folder: TempDir::new().unwrap(), made: 0 };
        participant.log.script().closed = true;
        bank(accounts).for_each(|statements| participant.sequence(&[statements]));
        participant
    }

    async fn start(&self) -> Sql {
        let files = Directory(self.folder.path().to_owned());
        let sql = sql::start(TokioEnv::default(), self.log.host.clone(), self.log.clone(), files);
        sql.ready().await.unwrap();
        sql
    }

    fn write(&mut self, statements: &[Statement]) -> Write {
        self.made += 1;
        Write::new(WriteId::new(Wall(self.made), [0; 24]), statements).unwrap()
    }

    /// Adds one message of another participant's to the log.
    fn sequence(&mut self, writes: &[Vec<Statement>]) {
        let mut payload = message::header(0);
        for statements in writes {
            Stamped { write: self.write(statements), stamp: Stamp::default() }.encode(&mut payload);
        }
        self.log.push(&payload);
    }
}

/// One replica catches up, from opening its files to being ready.
async fn applied(a_message: usize) -> f64 {
    let mut participant = Participant::with_bank(ACCOUNTS);
    participant.start().await.shutdown().await.unwrap();
    transfers().chunks(a_message).for_each(|writes| participant.sequence(writes));
    let began = ProcessTime::now();
    let sql = participant.start().await;
    let spent = began.elapsed();
    let journal = sql.query(View::Live, Statement::new("SELECT count(*) FROM journal")).await.unwrap();
    assert_eq!(journal.rows, [[WRITES.into()]]);
    sql.shutdown().await.unwrap();
    rate(spent)
}

/// The median time to apply a write that makes a pending one fail or succeed again, and to query the live view.
async fn conflict(rows: i64) -> f64 {
    let mut participant = Participant::with_bank(rows);
    let sql = participant.start().await;
    for payer in (0..PENDING).map(|number| number * (rows / PENDING)) {
        let write = participant.write(&transfer(payer, payer + 1, 1_000));
        assert_eq!(sql.execute(write).await, Ok(WriteStatus::Pending));
    }
    let mut times = Vec::new();
    for overdraws in (0..CONFLICTS).map(|round| round % 2 == 0) {
        let began = ProcessTime::now();
        participant.sequence(&[if overdraws { transfer(0, 2, 1) } else { transfer(2, 0, 1) }]);
        sql.reached(View::Live, participant.log.host.count()).await.unwrap();
        let found = sql.query(View::Live, Statement::new("SELECT balance FROM accounts WHERE id = 0")).await.unwrap();
        times.push(began.elapsed().as_secs_f64());
        assert_eq!(found.rows, [[Value::Integer(if overdraws { 999 } else { 0 })]]);
    }
    spread(times.into_iter())[1]
}
