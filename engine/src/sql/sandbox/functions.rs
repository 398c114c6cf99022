//! Stand-ins for every SQL function whose value would differ between replicas.
//!
//! They replace SQLite's own, because the authorizer is not asked about the functions in a column's default.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::{Connection, ErrorCode, ffi, params_from_iter};

use super::Guard;
use super::effort::MAX_VALUE_BYTES;
use crate::sql::Value;
use crate::sql::message::Stamp;

/// Each name, the built-in function that it stands for, and which arguments are times.
const CLOCKS: [(&str, &str, Range<usize>); 10] = [
    ("date", "date", 0..1),
    ("time", "time", 0..1),
    ("datetime", "datetime", 0..1),
    ("julianday", "julianday", 0..1),
    ("unixepoch", "unixepoch", 0..1),
    ("strftime", "strftime", 1..2),
    ("timediff", "timediff", 0..2),
    ("current_date", "date", 0..1),
    ("current_time", "time", 0..1),
    ("current_timestamp", "datetime", 0..1),
];

/// Functions that depend on the connection, the build or the machine, and how many arguments each takes.
const FORBIDDEN: &[(&str, i32)] = &[
    ("changes", 0),
    ("total_changes", 0),
    ("last_insert_rowid", 0),
    ("sqlite_version", 0),
    ("sqlite_source_id", 0),
    ("sqlite_compileoption_get", 1),
    ("sqlite_compileoption_used", 1),
    ("sqlite_log", 2),
    ("load_extension", 1),
    ("load_extension", 2),
    ("fts3_tokenizer", 1),
    ("fts3_tokenizer", 2),
    ("fts5", 1),
    ("fts5_insttoken", 1),
    ("fts5_locale", 2),
    ("fts5_source_id", 0),
    ("rtreecheck", -1),
    ("rtreedepth", 1),
    ("rtreenode", 2),
];

/// The time and the randomness of the SQL being run.
#[derive(Default)]
pub(super) struct Sources(Mutex<Drawn>);

#[derive(Default)]
struct Drawn {
    stamp: Stamp,
    /// Seeded on first use, which most writes never reach.
    random: Option<Box<ChaCha8Rng>>,
    /// A connection that still has SQLite's own date functions.
    calendar: Option<Connection>,
}

impl Sources {
    pub fn reset(&self, stamp: Stamp) {
        let mut drawn = self.lock();
        (drawn.stamp, drawn.random) = (stamp, None);
    }

    fn lock(&self) -> MutexGuard<'_, Drawn> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drawn {
    fn random(&mut self) -> &mut ChaCha8Rng {
        let seed = self.stamp.seed;
        self.random.get_or_insert_with(|| Box::new(ChaCha8Rng::from_seed(std::array::from_fn(|at| seed[at % 16]))))
    }

    fn calendar(&mut self, sql: &str, arguments: &[Value]) -> rusqlite::Result<Value> {
        let calendar = match &mut self.calendar {
            Some(calendar) => calendar,
            none => none.insert(Connection::open_in_memory()?),
        };
        calendar.prepare_cached(sql)?.query_one(params_from_iter(arguments), |row| row.get_ref(0).map(Value::from))
    }

    /// Calls a date function with the stamp's time wherever it would read the clock.
    fn clock(&mut self, function: &str, times: &Range<usize>, mut arguments: Vec<Value>) -> rusqlite::Result<Value> {
        if arguments.len() == times.start {
            arguments.push("now".into());
        }
        if arguments.iter().skip(times.end).any(|modifier| is_any_of(modifier, &["localtime", "utc"])) {
            return Err(refusal("'localtime' and 'utc' depend on the machine's time zone".to_owned()));
        }
        for place in times.start..times.end.min(arguments.len()) {
            let precise = is_any_of(&arguments[place], &["subsec", "subsecond"]);
            if precise || is_any_of(&arguments[place], &["now"]) {
                let seconds = Value::Real(self.stamp.time.unix_millis() as f64 / 1e3);
                arguments[place] = self.calendar("SELECT datetime(?, 'unixepoch', 'subsec')", &[seconds])?;
            }
            if precise && times.len() == 1 {
                arguments.push("subsec".into());
            }
        }
        let places = vec!["?"; arguments.len()].join(",");
        self.calendar(&format!("SELECT {function}({places})"), &arguments)
    }
}

/// Reads a value as the date functions do: as text, in any case, up to the first NUL.
fn is_any_of(value: &Value, words: &[&str]) -> bool {
    let bytes = match value {
        Value::Text(text) => text.as_bytes(),
        Value::Blob(blob) => blob,
        Value::Null | Value::Integer(_) | Value::Real(_) => return false,
    };
    let text = &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())];
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

fn refusal(reason: String) -> rusqlite::Error {
    rusqlite::Error::UserFunctionError(reason.into())
}

fn bare(code: i32) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)
}

/// None is marked deterministic, so SQLite keeps them out of indexes and generated columns, which they would corrupt.
pub(super) fn install(db: &Connection, guard: &Arc<Guard>) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_INNOCUOUS;
    let shared = guard.clone();
    db.create_scalar_function("random", 0, flags, move |_| {
        // SQLite's own never returns the one number that abs() overflows on.
        Ok(shared.sources.lock().random().next_u64().cast_signed().max(-i64::MAX))
    })?;
    let shared = guard.clone();
    db.create_scalar_function("randomblob", 1, flags, move |context| random_blob(context, &shared))?;
    for (name, function, times) in CLOCKS {
        let shared = guard.clone();
        db.create_scalar_function(name, -1, flags, move |context| {
            let arguments = (0..context.len()).map(|place| context.get_raw(place).into()).collect();
            shared.sources.lock().clock(function, &times, arguments).map_err(|error| match error.sqlite_error_code() {
                // With a message, the code would become that of an error in the SQL.
                Some(ErrorCode::OutOfMemory) => bare(ffi::SQLITE_NOMEM),
                _ => error,
            })
        })?;
    }
    for &(name, arguments) in FORBIDDEN {
        db.create_scalar_function(name, arguments, flags, move |_| {
            Err::<i64, _>(refusal(format!("{name}() would differ between replicas")))
        })?;
    }
    Ok(())
}

fn random_blob(context: &Context<'_>, guard: &Guard) -> rusqlite::Result<Vec<u8>> {
    let length = context.get::<Option<f64>>(0)?.unwrap_or_default().max(1.0) as usize;
    if length > MAX_VALUE_BYTES as usize {
        return Err(bare(ffi::SQLITE_TOOBIG));
    }
    let mut blob = vec![0; length];
    guard.sources.lock().random().fill_bytes(&mut blob);
    Ok(blob)
}
