//! An open log, and its recovery from I/O errors.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use bytes::Bytes;

use super::log_file::{LogFile, Summary};
use super::open::{open_log, save_version};
use super::{Directory, LOG_FILE, SharedBounds, StoreError};
use crate::host::HostError;
use crate::log::{Count, Entry, Index};
use crate::time::Monotonic;

const REOPEN_INTERVAL: Duration = Duration::from_secs(1);

/// A change to a [`Store`]. Each variant corresponds to a method of [`crate::host::Host`].
#[derive(Clone, Debug)]
pub enum Write {
    Append(Index, Vec<Entry>),
    SaveState(Bytes),
    SetFirstIndex(Index),
}

/// The blocking counterpart of the storage methods of [`crate::host::Host`].
///
/// The caller must serialize all calls but [`Store::read`] and those that return an index or the count. After an error,
/// such as on a full disk, the store reopens the file and continues once that succeeds.
pub struct Store<D> {
    state: RwLock<State<D>>,
    bounds: SharedBounds,
    save_count: AtomicU64,
}

enum State<D> {
    Open(LogFile, D),
    Failed { directory: D, cause: HostError, retry_at: Monotonic },
    Closed,
}

impl<D: Directory> State<D> {
    fn from_failure(directory: D, cause: HostError) -> Self {
        Self::Failed { retry_at: directory.get_time() + REOPEN_INTERVAL, directory, cause }
    }

    fn is_retry_due(&self) -> bool {
        matches!(self, Self::Failed { directory, retry_at, .. } if *retry_at <= directory.get_time())
    }
}

impl<D: Directory> Store<D> {
    /// Creates the log if `directory` is new, and verifies the whole log otherwise.
    pub fn open(directory: D) -> Result<Self, StoreError> {
        let (file, summary) = open_log(&directory, 0)?;
        let state = RwLock::new(State::Open(file, directory));
        let store = Self { state, bounds: SharedBounds::default(), save_count: AtomicU64::default() };
        store.set_summary(summary);
        Ok(store)
    }

    /// Closes the log and drops the directory. Later calls fail.
    pub fn close(&self) {
        self.update_state(|_| State::Closed);
    }

    /// Returns the index after the last synced message, without I/O.
    pub fn get_count(&self) -> Count {
        self.bounds.get().count
    }

    pub fn get_first_index(&self) -> Index {
        self.bounds.get().first_index
    }

    pub async fn wait_for_count_above(&self, count: Count) {
        self.bounds.wait_for_count_above(count).await;
    }

    pub fn read(&self, from: Index, limit: usize) -> Result<Vec<Entry>, HostError> {
        let limit = self.bounds.get().clamp_read_limit(from, limit);
        if limit == 0 {
            return Ok(Vec::new());
        }
        self.use_log_file(|file, _| file.read_messages(from, limit))
    }

    pub fn load_state(&self) -> Result<Option<Bytes>, HostError> {
        self.use_log_file(|file, _| file.read_state()).map(|saved| saved.map(|saved| saved.state))
    }

    pub fn commit_write(&self, write: Write) -> Result<(), HostError> {
        self.commit_writes(&[write]).remove(0)
    }

    /// Applies `writes` in order, with one sync, and returns a result for each. A write that is rejected, such as a
    /// conflicting append, does not affect the others. After a crash or an I/O error, the state may be stored without
    /// the messages, or the messages without the state.
    pub fn commit_writes(&self, writes: &[Write]) -> Vec<Result<(), HostError>> {
        let results = self.use_log_file(|file, directory| {
            let mut summary = self.get_summary();
            let results = file.commit_writes(&mut summary, writes)?;
            save_version(directory, summary.get_version());
            self.set_summary(summary);
            Ok(results)
        });
        results.unwrap_or_else(|error| vec![Err(error); writes.len()])
    }

    /// The file rejects every call after an I/O error, so an error closes the file until [`Store::reopen_if_due`].
    fn use_log_file<T>(&self, operation: impl FnOnce(&LogFile, &D) -> Result<T, redb::Error>) -> Result<T, HostError> {
        self.reopen_if_due();
        let result = match &*self.lock_state() {
            State::Open(file, directory) => operation(file, directory)
                .map_err(|error| StoreError::from_database_error(directory.get_path().join(LOG_FILE), error).into()),
            State::Failed { cause, .. } => return Err(cause.clone()),
            State::Closed => return Err(HostError::Storage("the log is closed".to_owned())),
        };
        result.inspect_err(|cause| {
            self.update_state(|state| match state {
                State::Open(_, directory) => {
                    directory.report_failure(cause);
                    State::from_failure(directory, cause.clone())
                }
                unchanged => unchanged,
            });
        })
    }

    fn reopen_if_due(&self) {
        if !self.lock_state().is_retry_due() {
            return;
        }
        self.update_state(|state| match (state.is_retry_due(), state) {
            (true, State::Failed { directory, cause, .. }) => self.reopen_log(directory, &cause),
            (_, unchanged) => unchanged,
        });
    }

    fn reopen_log(&self, directory: D, previous_cause: &HostError) -> State<D> {
        match open_log(&directory, self.get_summary().get_version()).map_err(HostError::from) {
            Ok((file, summary)) => {
                self.set_summary(summary);
                State::Open(file, directory)
            }
            Err(cause) => {
                if cause != *previous_cause {
                    directory.report_failure(&cause);
                }
                State::from_failure(directory, cause)
            }
        }
    }

    /// The lock on `state` and the caller's serialization order all accesses to `save_count`.
    fn get_summary(&self) -> Summary {
        Summary { bounds: self.bounds.get(), save_count: self.save_count.load(Ordering::Relaxed) }
    }

    fn set_summary(&self, summary: Summary) {
        self.save_count.store(summary.save_count, Ordering::Relaxed);
        self.bounds.set(summary.bounds);
    }

    fn lock_state(&self) -> RwLockReadGuard<'_, State<D>> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn update_state(&self, transition: impl FnOnce(State<D>) -> State<D>) {
        let mut state = self.state.write().unwrap_or_else(PoisonError::into_inner);
        *state = transition(std::mem::replace(&mut state, State::Closed));
    }
}
