//! The directory that one command writes its results to.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::store::{JOB_SUMMARY_FILE, JUNIT_FILE};
use super::{Finding, StoreError, Summary, write_file};

/// Holds the earlier summary until the new one is saved, if the command reads it.
const BACKUP_FILE: &str = "previous-summary.json";

/// An exclusive lock on a directory. The operating system releases it when the process ends, also on SIGKILL.
pub struct OutputDirectory {
    path: PathBuf,
    _lock: File,
}

/// What a command has read. If it came from the output directory, it must not be deleted.
#[derive(Default)]
pub struct CommandInputs<'a> {
    pub summaries: Vec<&'a Summary>,
    pub scenario_sources: Vec<String>,
}

impl OutputDirectory {
    /// Creates the directory, and checks that it is writable.
    pub fn lock(path: &Path) -> Result<Self, StoreError> {
        let to_error = |error| StoreError::Unwritable { path: path.to_owned(), error };
        let directory = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(to_error)?;
        match directory.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StoreError::Locked { path: path.to_owned() }),
            Err(TryLockError::Error(error)) => return Err(to_error(error)),
        }
        tempfile::tempfile_in(path).map_err(to_error)?;
        Ok(Self { path: path.to_owned(), _lock: directory })
    }

    /// Removes the earlier result, including the files in `page_names`, so that none of it remains if this command
    /// saves nothing.
    pub fn remove_earlier_result(&self, page_names: &[&str], inputs: &CommandInputs<'_>) -> Result<(), StoreError> {
        let summary_path = self.path.join(Summary::FILE);
        let earlier = Summary::read(&summary_path).ok();
        if earlier.as_ref().is_some_and(|earlier| inputs.summaries.contains(&earlier)) {
            let renamed = fs::rename(&summary_path, self.path.join(BACKUP_FILE));
            renamed.map_err(|error| StoreError::Io { path: summary_path, error })?;
        }
        let names = [Summary::FILE, JUNIT_FILE, JOB_SUMMARY_FILE];
        names.iter().chain(page_names).try_for_each(|name| self.remove_file(name))?;
        let findings = earlier.map(|earlier| earlier.findings).unwrap_or_default();
        if findings.iter().any(|finding| inputs.scenario_sources.contains(&finding.source)) {
            return Ok(());
        }
        // A case that was edited belongs to the user.
        let is_unchanged = |finding: &&Finding| {
            baton_engine::config::read_text(&self.path.join(&finding.case)).is_ok_and(|text| text == finding.source)
        };
        findings.iter().filter(is_unchanged).try_for_each(|finding| self.remove_file(&finding.case))
    }

    /// `render_pages` returns the name and content of further files. `summary.json` is written last, so a directory
    /// that has it is complete.
    pub fn save<const N: usize>(
        &self,
        summary: &mut Summary,
        render_pages: impl FnOnce(&Summary) -> [(&'static str, String); N],
    ) -> Result<(), StoreError> {
        summary.finalize(&self.path);
        render_pages(summary).iter().try_for_each(|(name, text)| write_file(&self.path.join(name), text))?;
        summary.write(&self.path)?;
        self.remove_file(BACKUP_FILE)
    }

    fn remove_file(&self, name: &str) -> Result<(), StoreError> {
        let path = self.path.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(StoreError::Io { path, error }),
            _ => Ok(()),
        }
    }
}
