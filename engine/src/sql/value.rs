//! What goes into SQLite, and what comes out.

use bytes::Bytes;
use rusqlite::types::ValueRef;
use serde::{Deserialize, Serialize};

use crate::log::Count;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    Blob(Bytes),
}

/// SQL and the values of its parameters. If the text holds several statements, each takes as many as it names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub sql: String,
    pub params: Vec<Value>,
}

/// A query's answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// How much of the log the view held.
    pub count: Count,
}

impl Statement {
    pub fn new(sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), params: Vec::new() }
    }

    /// Gives the next parameter its value.
    #[must_use]
    pub fn bind(mut self, value: impl Into<Value>) -> Self {
        self.params.push(value.into());
        self
    }
}

impl Value {
    /// Roughly what it takes in memory.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) => text.len(),
                Self::Blob(blob) => blob.len(),
                Self::Null | Self::Integer(_) | Self::Real(_) => 0,
            }
    }
}

impl rusqlite::ToSql for Value {
    fn to_sql(&self, to: rusqlite::types::Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => rusqlite::types::Null.to_sql(to),
            Self::Integer(number) => number.to_sql(to),
            Self::Real(number) => number.to_sql(to),
            Self::Text(text) => text.to_sql(to),
            Self::Blob(blob) => blob[..].to_sql(to),
        }
    }
}

impl From<ValueRef<'_>> for Value {
    /// SQLite lets text be invalid UTF-8, which gets replacement characters here.
    fn from(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(number) => Self::Integer(number),
            ValueRef::Real(number) => Self::Real(number),
            ValueRef::Text(text) => Self::Text(String::from_utf8_lossy(text).into_owned()),
            ValueRef::Blob(blob) => Self::Blob(Bytes::copy_from_slice(blob)),
        }
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Vec<u8>> for Value {
    fn from(blob: Vec<u8>) -> Self {
        Self::Blob(blob.into())
    }
}
