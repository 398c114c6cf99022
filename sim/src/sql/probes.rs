//! The faults that strike a SQL runtime alone.

use baton_engine::probe::Probe;
use baton_engine::sql::probes as step;

baton_engine::probes! {
    OPENED = "sql-crash-opened", "its SQL runtime is killed just after opening its files";
    ADMITTED = "sql-crash-admitted", "its SQL runtime is killed between running a write and saving it";
    SAVED = "sql-crash-saved", "its SQL runtime is killed between saving a write and saying so";
    ACKNOWLEDGED = "sql-crash-acknowledged", "its SQL runtime is killed between acknowledging a write and sending it";
    SENT = "sql-crash-sent", "its SQL runtime is killed with a submission under way";
    ANSWERED = "sql-crash-answered", "its SQL runtime is killed as a submission is answered";
    EXECUTED = "sql-crash-executed", "its SQL runtime is killed between executing writes and committing them";
    APPLIED = "sql-crash-applied", "its SQL runtime is killed between committing writes and clearing its outbox";
    FINALIZED = "sql-crash-finalized", "its SQL runtime is killed just after the final view takes in writes";
    HALTED = "sql-crash-halted", "its SQL runtime is killed on a storage error";
    COMMIT_FAILED = "sql-commit-failed", "a SQL commit fails";
    COMMIT_IN_DOUBT = "sql-commit-in-doubt", "a SQL commit happens, but is reported as failed";
    OPEN_FAILED = "sql-open-failed", "a SQL file cannot be opened";
    LOCKED = "sql-locked", "a SQL file is locked by another process";
    POWER_LOST = "sql-power-lost", "a SQL replica has lost its latest commits";
}

/// These and the runtime's own.
pub fn all() -> impl Iterator<Item = &'static &'static Probe> {
    step::ALL.iter().chain(ALL)
}

/// Each step of the runtime, and the crash that may follow it.
pub static CRASH_WINDOWS: [(&Probe, &Probe); 10] = [
    (&step::OPENED, &OPENED),
    (&step::ADMITTED, &ADMITTED),
    (&step::SAVED, &SAVED),
    (&step::ACKNOWLEDGED, &ACKNOWLEDGED),
    (&step::SENT, &SENT),
    (&step::ANSWERED, &ANSWERED),
    (&step::EXECUTED, &EXECUTED),
    (&step::APPLIED, &APPLIED),
    (&step::FINALIZED, &FINALIZED),
    (&step::HALTED, &HALTED),
];
