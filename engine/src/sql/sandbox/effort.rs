//! How much work a write or a query may do. These figures decide verdicts, so they are part of the log's format.
//!
//! SQLite counts steps, but a step takes as long as its values are large. So SQL that runs out of steps is run again
//! with more of them and a lower limit on values, which keeps the product of the two about the same.

use super::Failure;
use crate::sql::SqlError;

pub(super) const STEPS_A_TICK: i32 = 1_000;
pub(super) const MAX_VALUE_BYTES: i32 = 256 << 10;
/// How much one write may add to the database.
pub(super) const MAX_GROWTH_BYTES: i64 = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sql) enum Effort {
    /// For cached statements among other writes. Their count of steps varies a little with the connection's past, so
    /// this is well within [`Effort::Wide`], and running out of anything here is never a verdict.
    Quick,
    Wide,
    Medium,
    Long,
}

impl Effort {
    pub(super) fn ticks(self) -> u32 {
        match self {
            Self::Quick => 25,
            Self::Wide => 100,
            Self::Medium => 2_000,
            Self::Long => 30_000,
        }
    }

    pub(super) fn value_bytes(self) -> i32 {
        match self {
            Self::Quick | Self::Wide => MAX_VALUE_BYTES,
            Self::Medium => 16 << 10,
            Self::Long => 1 << 10,
        }
    }

    /// The effort to try after this failure, or else the reason for rejecting the SQL.
    pub fn after(self, failure: Failure) -> Result<Result<Self, String>, SqlError> {
        Ok(match (self, failure) {
            (_, Failure::Storage(error)) => return Err(error),
            (_, Failure::Rejected(reason)) => Err(reason),
            (Self::Quick | Self::Wide, Failure::TooBig) => {
                Err(format!("a value or a row is larger than {} KiB", MAX_VALUE_BYTES >> 10))
            }
            (Self::Quick, Failure::OutOfSteps | Failure::Full) => Ok(Self::Wide),
            (_, Failure::Full) => Err(format!(
                "it adds more than {} MiB to the database, or AUTOINCREMENT has run out",
                MAX_GROWTH_BYTES >> 20
            )),
            (Self::Wide, Failure::OutOfSteps) => Ok(Self::Medium),
            (Self::Medium, Failure::OutOfSteps) => Ok(Self::Long),
            (Self::Medium | Self::Long, Failure::OutOfSteps | Failure::TooBig) => {
                Err("it does too much work; split it into smaller parts".to_owned())
            }
        })
    }
}
