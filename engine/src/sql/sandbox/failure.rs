//! Telling what the SQL did wrong from what went wrong beneath it.

use rusqlite::ErrorCode;

use crate::sql::SqlError;

/// Why SQL did not run to its end.
#[derive(Debug)]
pub(in crate::sql) enum Failure {
    /// It fails like this on every replica.
    Rejected(String),
    OutOfSteps,
    /// A value or a row was larger than the effort allows.
    TooBig,
    /// It met the cap on the database's size, or AUTOINCREMENT ran out.
    Full,
    /// The fault is this replica's.
    Storage(SqlError),
}

impl Failure {
    /// For one of the runtime's own statements, which no write can be blamed for.
    pub fn own(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            _ => Self::Storage(error.into()),
        }
    }

    /// For a failure that cannot be a verdict.
    pub fn into_storage(self) -> SqlError {
        match self {
            Self::Storage(error) => error,
            _ => SqlError::Storage("the database is full".to_owned()),
        }
    }
}

impl From<rusqlite::Error> for Failure {
    /// For a user's statement. A code that is not known to be the SQL's fault halts the replica, which is always safe.
    fn from(error: rusqlite::Error) -> Self {
        let (code, message) = match &error {
            rusqlite::Error::SqliteFailure(failure, _) => (failure, error.to_string()),
            rusqlite::Error::SqlInputError { error, msg, .. } => (error, msg.clone()),
            rusqlite::Error::Empty => return Self::Rejected("a statement is empty".to_owned()),
            _ => return Self::Rejected(error.to_string()),
        };
        match code.code {
            ErrorCode::OperationInterrupted => Self::OutOfSteps,
            ErrorCode::TooBig => Self::TooBig,
            ErrorCode::DiskFull => Self::Full,
            ErrorCode::AuthorizationForStatementDenied => {
                Self::Rejected(format!("{message}: {}", super::rules::DENIED))
            }
            ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch => Self::Rejected(message),
            _ if i32::from(code.extended_code) & 0xff == rusqlite::ffi::SQLITE_ERROR => Self::Rejected(message),
            _ => Self::Storage(error.into()),
        }
    }
}
