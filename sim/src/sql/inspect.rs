//! Reads a whole view through the runtime's handle.

use baton_engine::sql::{Rows, Sql, SqlError, Statement, Value, View};
use futures::future::join_all;

use crate::history::sql::{Contents, Inspection, Table};

const QUERIES: [&str; 5] =
    ["SELECT 1", "SELECT * FROM journal", "SELECT balance FROM accounts", "SELECT * FROM t0", "SELECT * FROM t1"];

/// `None` if the runtime could not answer. The queries are queued together, so they are answered from one state.
pub(super) async fn read(sql: &Sql, view: View) -> Option<Inspection> {
    let answers = join_all(QUERIES.map(|query| sql.query(view, Statement::new(query)))).await;
    let unless_missing = |answer| match answer {
        Ok(rows) => Some(Some(rows)),
        Err(SqlError::Refused(reason)) if reason.starts_with("no such table") => Some(None),
        Err(_) => None,
    };
    let answers: Vec<_> = answers.into_iter().map(unless_missing).collect::<Option<_>>()?;
    let [anything, journal, accounts, tables @ ..]: [Option<Rows>; 5] = answers.try_into().ok()?;
    let times = column(journal.as_ref(), 1).map(|time| Some(time).filter(|&time| time != NOT_A_NUMBER));
    let contents = Contents {
        journal: column(journal.as_ref(), 0).map(|write| write as u32).zip(times).collect(),
        balances: column(accounts.as_ref(), 0).collect(),
        tables: tables.map(|rows| rows.as_ref().map(table)),
    };
    let luck = column(journal.as_ref(), 2).collect();
    Some(Inspection { view, count: anything?.count, contents, luck })
}

const NOT_A_NUMBER: i64 = i64::MIN;

fn column(rows: Option<&Rows>, place: usize) -> impl Iterator<Item = i64> {
    rows.into_iter().flat_map(|rows| &rows.rows).map(move |row| match row[place] {
        Value::Integer(number) => number,
        _ => NOT_A_NUMBER,
    })
}

fn table(rows: &Rows) -> Table {
    let columns = rows.columns.iter().filter_map(|name| name.strip_prefix('c')?.parse().ok());
    Table { columns: columns.collect(), keys: column(Some(rows), 0).map(|key| key as u8).collect() }
}
