//! What an outsider could see of the SQL runtimes.

use std::collections::BTreeSet;
use std::fmt;

use baton_engine::log::Count;
use baton_engine::sql::{View, WriteStatus};
use serde::Serialize;

/// Writes are numbered from 0. A retry keeps its number.
pub type WriteNumber = u32;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SqlEvent {
    /// A client asked the runtime to execute a write.
    Called(Request),
    /// The runtime's answer to that, or to a question about the write.
    Told {
        write: WriteNumber,
        status: WriteStatus,
    },
    /// The runtime said that the call had no effect.
    Refused {
        write: WriteNumber,
    },
    /// The very next submission carries these writes, each with its author's time in seconds.
    Sending(Box<[(WriteNumber, i64)]>),
    Inspected(Inspection),
    /// The runtime starts on an empty disk, which lacks the writes that were only pending.
    DiskReplaced,
    /// A fault of the runtime alone, as a clause.
    Struck(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Request {
    pub write: WriteNumber,
    /// The write whose id it bears: itself, unless its client is careless.
    pub id_of: WriteNumber,
    pub operation: Operation,
    /// Whether its row in the journal takes the time.
    pub dated: bool,
}

/// What a write does, besides adding its row to the journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// Creates the journal and the accounts.
    Open,
    /// Fails on an overdraft. With `rolls_back`, that ends SQLite's whole transaction.
    Transfer {
        from: u8,
        to: u8,
        amount: u8,
        rolls_back: bool,
    },
    Create {
        table: u8,
        column: u8,
    },
    AddColumn {
        table: u8,
        column: u8,
    },
    /// Needs the column, and a key that is free.
    Insert {
        table: u8,
        column: u8,
        key: u8,
    },
    Drop {
        table: u8,
    },
}

/// All that a view held at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Inspection {
    pub view: View,
    /// How much of the log the view said that it held.
    pub count: Count,
    pub contents: Contents,
    /// What `random()` gave for each row of the journal.
    pub luck: Vec<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Contents {
    /// Each write that took effect, in order, with its time if it is dated.
    pub journal: Vec<(WriteNumber, Option<i64>)>,
    pub balances: Vec<i64>,
    pub tables: [Option<Table>; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Table {
    pub columns: Vec<u8>,
    pub keys: BTreeSet<u8>,
}

impl SqlEvent {
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Struck(_))
    }
}

impl fmt::Display for SqlEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Called(Request { write, id_of, operation, .. }) if id_of != write => {
                write!(formatter, "is given SQL write {write}, with the id of {id_of}: {operation}")
            }
            Self::Called(Request { write, operation, .. }) => {
                write!(formatter, "is given SQL write {write}: {operation}")
            }
            Self::Told { write, status } => write!(formatter, "says that SQL write {write} is {status}"),
            Self::Refused { write } => write!(formatter, "refuses SQL write {write}"),
            Self::Sending(writes) => {
                let numbers: Vec<_> = writes.iter().map(|(write, _)| write.to_string()).collect();
                write!(formatter, "sends SQL writes {}", numbers.join(", "))
            }
            Self::DiskReplaced => formatter.write_str("starts its SQL runtime on an empty disk"),
            Self::Inspected(Inspection { view, count, contents, .. }) => {
                write!(formatter, "has {} writes in its {view} view, at {count} messages", contents.journal.len())
            }
            Self::Struck(clause) => formatter.write_str(clause),
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open => formatter.write_str("open the accounts"),
            Self::Transfer { from, to, amount, .. } => write!(formatter, "move {amount} from account {from} to {to}"),
            Self::Create { table, column } => write!(formatter, "create t{table} with c{column}"),
            Self::AddColumn { table, column } => write!(formatter, "add c{column} to t{table}"),
            Self::Insert { table, column, key } => write!(formatter, "insert key {key} into t{table}.c{column}"),
            Self::Drop { table } => write!(formatter, "drop t{table}"),
        }
    }
}
