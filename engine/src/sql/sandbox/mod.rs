//! A connection on which anyone's SQL has the same outcome on every replica, within a bound, and touches nothing else.

mod effort;
mod failure;
mod functions;
mod rules;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use rusqlite::config::DbConfig;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::limits::Limit;
use rusqlite::{Batch, Connection};

pub(super) use self::effort::Effort;
use self::effort::{MAX_GROWTH_BYTES, STEPS_A_TICK};
pub(super) use self::failure::Failure;
use super::message::{Stamp, Stamped};
use super::{MAX_RESULT_BYTES, Rows, SqlError, Statement, Value};

/// What SQLite's callbacks share with the code that runs a statement.
#[derive(Default)]
struct Guard {
    /// Whether the SQL being run is a user's.
    confined: AtomicBool,
    ticks_left: AtomicU32,
    /// Whether the statement being run changes the schema.
    defining: AtomicBool,
    /// Whether a row was given the largest rowid, after which SQLite picks rowids at random.
    used_last_rowid: AtomicBool,
    sources: functions::Sources,
}

pub(super) struct Sandbox {
    db: Connection,
    guard: Arc<Guard>,
    /// Whether the cap on pages may be more than [`MAX_GROWTH_BYTES`] above what is committed.
    cap_is_stale: Cell<bool>,
}

impl Sandbox {
    pub fn new(mut db: Connection) -> rusqlite::Result<Self> {
        // A statement then never writes to a file, so a full disk cannot be mistaken for its verdict.
        db.execute_batch("PRAGMA cache_spill = OFF; PRAGMA temp_store = MEMORY")?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, true)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        db.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        db.set_limit(Limit::SQLITE_LIMIT_EXPR_DEPTH, 200)?;
        db.set_limit(Limit::SQLITE_LIMIT_TRIGGER_DEPTH, 32)?;
        db.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 256)?;
        db.set_prepared_statement_cache_capacity(128);

        let guard = Arc::new(Guard::default());
        functions::install(&db, &guard)?;
        rules::install(&mut db, &guard)?;
        let counted = guard.clone();
        let tick = move || {
            let left = counted.ticks_left.load(Relaxed);
            counted.ticks_left.store(left.saturating_sub(1), Relaxed);
            left == 0 && counted.confined.load(Relaxed)
        };
        db.progress_handler(STEPS_A_TICK, Some(tick))?;
        Ok(Self { db, guard, cap_is_stale: Cell::new(true) })
    }

    /// One of the runtime's own statements. Its text must hold [`rules::RESERVED`], or a user could send the same text
    /// and be given the statement from the cache, unchecked.
    pub fn own(&self, sql: &'static str) -> rusqlite::Result<rusqlite::CachedStatement<'_>> {
        debug_assert!(sql.contains(rules::RESERVED));
        self.db.prepare_cached(sql)
    }

    fn control(&self, sql: &'static str) -> rusqlite::Result<()> {
        self.own(sql)?.raw_execute().map(drop)
    }

    pub fn in_transaction(&self) -> bool {
        !self.db.is_autocommit()
    }

    pub fn begin(&self) -> rusqlite::Result<()> {
        if self.cap_is_stale.replace(false) {
            self.cap_growth()?;
        }
        self.control("BEGIN /* __baton */")
    }

    pub fn commit(&self) -> rusqlite::Result<()> {
        self.control("COMMIT /* __baton */")
    }

    /// Rolls back the transaction, unless a failed statement already has, and begins another.
    pub fn begin_again(&self) -> rusqlite::Result<()> {
        if self.in_transaction() {
            self.control("ROLLBACK /* __baton */")?;
        }
        self.begin()
    }

    /// Removes what this connection's past could add to the cost of a statement, and allows the full growth from here.
    /// Due before any effort but [`Effort::Quick`].
    pub fn start_afresh(&self) -> rusqlite::Result<()> {
        self.db.flush_prepared_statement_cache();
        self.cap_is_stale.set(true);
        self.cap_growth()
    }

    fn cap_growth(&self) -> rusqlite::Result<()> {
        let pragma = |name| self.db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        let cap = pragma("page_count")? + MAX_GROWTH_BYTES / pragma("page_size")?;
        self.db.pragma_update(None, "max_page_count", cap)
    }

    /// Runs a write inside the open transaction. After a failure, part of it may be there, or the transaction be gone.
    pub fn run(&self, stamped: &Stamped, effort: Effort) -> Result<(), Failure> {
        let statements =
            stamped.write.statements().ok_or_else(|| Failure::Rejected("the write is not well formed".to_owned()))?;
        self.confine(stamped.stamp, effort, || {
            statements.iter().try_for_each(|statement| {
                self.each_prepared(statement, |prepared| {
                    let mut rows = prepared.raw_query();
                    while rows.next()?.is_some() {}
                    Ok(())
                })
            })
        })
    }

    /// Like [`Sandbox::run`], but a write that is rejected leaves no trace, provided that the transaction is still open.
    pub fn run_atomically(&self, stamped: &Stamped, effort: Effort) -> Result<(), Failure> {
        self.control("SAVEPOINT __baton").map_err(Failure::own)?;
        let outcome = self.run(stamped, effort);
        if self.in_transaction() {
            if outcome.is_err() {
                self.control("ROLLBACK TO __baton").map_err(Failure::own)?;
            }
            self.control("RELEASE __baton").map_err(Failure::own)?;
        }
        outcome
    }

    /// Runs a query with as much effort as it needs, and returns the rows of its last statement.
    pub fn query(&self, statement: &Statement, stamp: Stamp) -> Result<Rows, SqlError> {
        let mut effort = Effort::Wide;
        loop {
            let (mut rows, mut writes) = (Some(Rows::default()), false);
            let visit = |prepared: &mut rusqlite::Statement<'_>| {
                writes = !prepared.readonly();
                if writes {
                    return Err(Failure::Rejected(SqlError::NotAQuery.to_string()));
                }
                collect(prepared).map(|found| rows = found)
            };
            match self.confine(stamp, effort, || self.each_prepared(statement, visit)) {
                Ok(()) => return rows.ok_or(SqlError::ResultTooLarge),
                Err(_) if writes => return Err(SqlError::NotAQuery),
                Err(failure) => effort = effort.after(failure)?.map_err(SqlError::Refused)?,
            }
        }
    }

    fn confine(&self, stamp: Stamp, effort: Effort, work: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
        self.guard.sources.reset(stamp);
        self.guard.ticks_left.store(effort.ticks(), Relaxed);
        self.guard.used_last_rowid.store(false, Relaxed);
        let usual_limit = self.db.set_limit(Limit::SQLITE_LIMIT_LENGTH, effort.value_bytes())?;
        self.guard.confined.store(true, Relaxed);
        let outcome = work();
        self.guard.confined.store(false, Relaxed);
        self.db.set_limit(Limit::SQLITE_LIMIT_LENGTH, usual_limit)?;
        match outcome {
            Err(Failure::Storage(_)) => outcome,
            // Whatever followed may have differed between replicas.
            _ if self.guard.used_last_rowid.load(Relaxed) => {
                Err(Failure::Rejected(format!("a rowid must be below {}", i64::MAX)))
            }
            _ => outcome,
        }
    }

    /// Prepares, binds and visits each statement in the text.
    fn each_prepared(
        &self,
        statement: &Statement,
        mut visit: impl FnMut(&mut rusqlite::Statement<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let sql = statement.sql.trim_end_matches(|end: char| end == ';' || end.is_ascii_whitespace());
        rules::check_text(sql).map_err(|reason| Failure::Rejected(reason.to_owned()))?;
        let mut params = statement.params.iter();
        let mut run = |prepared: &mut rusqlite::Statement<'_>| {
            for place in 1..=prepared.parameter_count() {
                prepared.raw_bind_parameter(place, params.next().ok_or_else(|| miscounted("few"))?)?;
            }
            visit(prepared)
        };
        self.guard.defining.store(false, Relaxed);
        if sql.contains(';') {
            let mut batch = Batch::new(&self.db, sql);
            while let Some(mut prepared) = batch.next()? {
                run(&mut prepared)?;
                self.guard.defining.store(false, Relaxed);
            }
        } else {
            let mut prepared = self.db.prepare_cached(sql)?;
            let outcome = run(&mut prepared);
            // The rules learn that a statement defines something only while it is being prepared.
            if self.guard.defining.load(Relaxed) {
                prepared.discard();
            }
            outcome?;
        }
        params.next().map_or(Ok(()), |_| Err(miscounted("many")))
    }
}

fn miscounted(amount: &str) -> Failure {
    Failure::Rejected(format!("too {amount} values for the statement's parameters"))
}

/// A query's rows, or `None` if there are too many.
fn collect(prepared: &mut rusqlite::Statement<'_>) -> Result<Option<Rows>, Failure> {
    let (mut found, mut size) = (Rows::default(), 0);
    let mut rows = prepared.raw_query();
    while let Some(row) = rows.next()? {
        let values = (0..row.as_ref().column_count()).map(|column| row.get_ref(column).map(Value::from));
        let values = values.collect::<rusqlite::Result<Vec<_>>>()?;
        size += values.iter().map(Value::size).sum::<usize>();
        if size > MAX_RESULT_BYTES {
            return Ok(None);
        }
        found.rows.push(values);
    }
    drop(rows);
    // Only now, because the first step prepares a cached statement again if the schema has changed.
    found.columns = prepared.column_names().map(str::to_owned).collect();
    Ok(Some(found))
}
