//! A simulated data directory, and the handle through which the engine's store uses it.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use baton_engine::host::HostError;
use baton_engine::store::{Directory, File, LOG_FILE, VersionRecord};
use baton_engine::time::Monotonic;

use super::file::SimFile;
use crate::history::Time;
use crate::world::node::DiskFaultState;

/// When the process that uses the directory dies, counted from the start of an operation.
#[derive(Clone, Copy, Debug)]
pub enum CrashPoint {
    /// After this many system calls that modify a file.
    AfterCalls(u64),
    /// During the sync that follows this many completed ones.
    DuringSync(u64),
}

/// Whether reads of the log file are recorded.
#[derive(Default)]
pub enum ReadRecording {
    #[default]
    Off,
    /// Before its first sync the store scans the whole file, including the parts that it does not use.
    AfterNextSync,
    /// The offset and length of each read.
    Active(BTreeSet<(u64, u64)>),
}

#[derive(Default)]
pub struct DirectoryState {
    pub log_file: SimFile,
    /// The content of the format file, and when it became durable.
    pub format: Option<(Time, String)>,
    /// The content of the lock file, which is never synced.
    pub version_record: Option<VersionRecord>,

    pub now: Time,
    pub fault_state: DiskFaultState,
    /// The sync that fails resets it.
    pub fails_next_sync: bool,
    pub crash_point: Option<CrashPoint>,
    /// Handles of an earlier generation belong to a dead process, and all their calls fail.
    generation: u64,

    /// How many times the log file was opened.
    pub open_count: u64,
    pub read_recording: ReadRecording,
    /// The error that the store last reported and that the trace does not show yet.
    pub failure: Option<HostError>,
}

#[derive(Clone, Default)]
pub struct SimDirectory(Arc<Mutex<DirectoryState>>);

impl SimDirectory {
    pub fn new(max_rollback: Duration) -> Self {
        Self(Arc::new(Mutex::new(DirectoryState { log_file: SimFile::new(max_rollback), ..Default::default() })))
    }

    /// A run has one thread. The mutex exists because redb requires `Sync`.
    pub fn lock_state(&self) -> MutexGuard<'_, DirectoryState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns an independent directory without faults, whose log file is the result of `copy_file`.
    pub fn copy_with(&self, copy_file: fn(&SimFile) -> SimFile) -> Self {
        let state = self.lock_state();
        let (log_file, format, version_record) =
            (copy_file(&state.log_file), state.format.clone(), state.version_record);
        Self(Arc::new(Mutex::new(DirectoryState { log_file, format, version_record, ..Default::default() })))
    }

    pub fn create_handle(&self) -> DirectoryHandle {
        DirectoryHandle { directory: self.clone(), generation: self.lock_state().generation }
    }

    pub fn invalidate_handles(&self) {
        self.lock_state().invalidate_handles();
    }
}

impl DirectoryState {
    fn invalidate_handles(&mut self) {
        self.generation += 1;
        self.crash_point = None;
    }
}

#[derive(Clone)]
pub struct DirectoryHandle {
    directory: SimDirectory,
    generation: u64,
}

fn create_crash_error() -> io::Error {
    io::Error::other("the process has ended")
}

impl DirectoryHandle {
    fn begin_read(&self) -> io::Result<MutexGuard<'_, DirectoryState>> {
        let state = self.directory.lock_state();
        match state.fault_state {
            _ if state.generation != self.generation => Err(create_crash_error()),
            DiskFaultState { failing: true, .. } => Err(io::Error::other("input/output error")),
            _ => Ok(state),
        }
    }

    fn begin_write(&self) -> io::Result<MutexGuard<'_, DirectoryState>> {
        let mut state = self.begin_read()?;
        match &mut state.crash_point {
            Some(CrashPoint::AfterCalls(0)) => {
                state.invalidate_handles();
                return Err(create_crash_error());
            }
            Some(CrashPoint::AfterCalls(remaining)) => *remaining -= 1,
            _ => {}
        }
        if state.fault_state.full {
            return Err(io::Error::new(io::ErrorKind::StorageFull, "no space left on device"));
        }
        Ok(state)
    }
}

impl File for DirectoryHandle {
    fn get_length(&self) -> io::Result<u64> {
        Ok(self.begin_read()?.log_file.get_length())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut state = self.begin_read()?;
        if let ReadRecording::Active(ranges) = &mut state.read_recording {
            ranges.insert((offset, buffer.len() as u64));
        }
        state.log_file.read(offset, buffer)
    }

    fn set_length(&self, length: u64) -> io::Result<()> {
        self.begin_write()?.log_file.set_length(length);
        Ok(())
    }

    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.begin_write()?.log_file.write(offset, data);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let state = &mut *self.begin_write()?;
        match &mut state.crash_point {
            Some(CrashPoint::DuringSync(0)) => {
                state.invalidate_handles();
                return Err(create_crash_error());
            }
            Some(CrashPoint::DuringSync(remaining)) => *remaining -= 1,
            _ => {}
        }
        if std::mem::take(&mut state.fails_next_sync) {
            state.log_file.fail_sync();
            return Err(io::Error::other("input/output error"));
        }
        if let ReadRecording::AfterNextSync = state.read_recording {
            state.read_recording = ReadRecording::Active(BTreeSet::new());
        }
        state.log_file.sync(state.now);
        Ok(())
    }
}

impl Directory for DirectoryHandle {
    type File = Self;

    fn get_path(&self) -> &Path {
        Path::new("data")
    }

    fn read_format(&self) -> io::Result<String> {
        let format = self.begin_read()?.format.clone();
        format.map(|(_, text)| text).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn write_format(&self, text: &str) -> io::Result<()> {
        let mut state = self.begin_write()?;
        state.format = Some((state.now, text.to_owned()));
        Ok(())
    }

    /// The log is the only file, and it is empty until it is written.
    fn open_file(&self, name: &str, _may_create: bool) -> io::Result<Self> {
        let mut state = self.begin_read()?;
        if name != LOG_FILE {
            return Err(io::ErrorKind::NotFound.into());
        }
        state.open_count += 1;
        Ok(self.clone())
    }

    fn remove_file(&self, name: &str) -> io::Result<()> {
        if name == LOG_FILE { self.set_length(0) } else { Ok(()) }
    }

    fn read_version(&self) -> io::Result<VersionRecord> {
        self.begin_read()?.version_record.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }

    fn write_version(&self, record: VersionRecord) -> io::Result<()> {
        self.begin_write()?.version_record = Some(record);
        Ok(())
    }

    fn get_time(&self) -> Monotonic {
        Monotonic(self.directory.lock_state().now.0)
    }

    fn report_failure(&self, cause: &HostError) {
        self.directory.lock_state().failure = Some(cause.clone());
    }
}
