//! Reads and writes the files of a result.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::{Finding, Summary, job_summary, junit, quote_path, replay_command};
use crate::scenario::slug;

pub(super) const JUNIT_FILE: &str = "junit.xml";
pub(super) const JOB_SUMMARY_FILE: &str = "job-summary.md";
/// The largest summary that is read.
const MAX_BYTES: u64 = 256 << 20;
/// The most spaces that a line of a summary starts with.
const MAX_INDENT: usize = 6;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    #[error("{}: this is not a summary from baton: {why}", path.display())]
    Malformed { path: PathBuf, why: String },
    #[error("{}: format {format} is newer than this baton, which reads {}: update baton", path.display(), Summary::FORMAT)]
    Newer { path: PathBuf, format: u64 },
    #[error("{}: it ran on real processes, so it cannot be repeated exactly: play it again with `baton live`", path.display())]
    Live { path: PathBuf },
    #[error("{}: the summary was edited after it was written: its checksum does not match", path.display())]
    Edited { path: PathBuf },
    #[error("--out: cannot write to the directory {}: {error}", path.display())]
    Unwritable { path: PathBuf, error: io::Error },
    #[error("--out: another baton process is writing to {}: give each its own directory", path.display())]
    Locked { path: PathBuf },
}

/// A summary as read from a file.
pub struct StoredSummary {
    pub summary: Summary,
    pub has_valid_checksum: bool,
}

#[derive(Deserialize)]
struct Version {
    format: u64,
}

impl StoredSummary {
    /// `given` is a result directory, or its summary.
    pub fn read(given: &Path) -> Result<Self, StoreError> {
        let path = if given.is_dir() { given.join(Summary::FILE) } else { given.to_owned() };
        let malformed = |why: String| StoreError::Malformed { path: path.clone(), why };
        let mut text = String::new();
        let read = File::open(&path).and_then(|file| match file.metadata()?.len() {
            0..=MAX_BYTES => file.take(MAX_BYTES).read_to_string(&mut text),
            _ => Err(io::Error::other(format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20))),
        });
        read.map_err(|error| StoreError::Io { path: path.clone(), error })?;
        let text = text.trim_start_matches('\u{feff}');
        let Version { format } = serde_json::from_str(text).map_err(|error| malformed(error.to_string()))?;
        if format > Summary::FORMAT.into() {
            return Err(StoreError::Newer { path, format });
        }
        let mut summary: Summary = serde_json::from_str(text).map_err(|error| malformed(error.to_string()))?;
        if let Some(finding) = summary.findings.iter().find(|finding| !is_case_path(&finding.case)) {
            return Err(malformed(format!("the case {:?} is outside {}/", finding.case, Finding::DIRECTORY)));
        }
        let has_valid_checksum = summary.has_valid_checksum(text);
        summary.migrate();
        Ok(Self { summary, has_valid_checksum })
    }
}

impl Summary {
    /// `given` is a result directory, or its summary. Refuses a summary whose checksum does not match.
    pub fn read(given: &Path) -> Result<Self, StoreError> {
        let StoredSummary { summary, has_valid_checksum } = StoredSummary::read(given)?;
        if has_valid_checksum { Ok(summary) } else { Err(StoreError::Edited { path: given.to_owned() }) }
    }

    pub fn to_json(&self) -> String {
        fold_depths(&serde_json::to_string_pretty(self).expect("a summary has a JSON form")) + "\n"
    }

    /// Writes the cases, `junit.xml`, `job-summary.md` and then `summary.json`.
    pub fn write(&mut self, directory: &Path) -> Result<(), StoreError> {
        self.finalize(directory);
        self.files().try_for_each(|(name, text)| write_file(&directory.join(name), &text))?;
        write_file(&directory.join(Self::FILE), &self.to_json())
    }

    /// Points each finding at its case in `directory`, and sets the checksum.
    pub(super) fn finalize(&mut self, directory: &Path) {
        let live_flags = self.live().map(|live| live.flags.clone());
        for finding in &mut self.findings {
            let case = directory.join(&finding.case);
            finding.reproduce = match &live_flags {
                Some(flags) => format!("baton live {}{flags}", quote_path(&case)),
                None => replay_command(&case, self.setup.backend),
            };
        }
        // The files that are made from a summary must come out the same once it has been read back.
        for span in self.parts.iter_mut().flat_map(|part| [&mut part.elapsed, &mut part.cpu]) {
            *span = Duration::from_millis(span.as_millis() as u64);
        }
        self.checksum = self.compute_checksum();
    }

    /// The name and content of each case, of `junit.xml` and of `job-summary.md`.
    pub fn files(&self) -> impl Iterator<Item = (&str, String)> {
        let cases = self.findings.iter().map(|finding| (finding.case.as_str(), finding.source.clone()));
        cases.chain([(JUNIT_FILE, junit::render(self)), (JOB_SUMMARY_FILE, job_summary::render(self))])
    }
}

/// Puts lists of numbers, and whatever is nested deeply, on one line.
fn fold_depths(pretty: &str) -> String {
    let (mut folded, mut in_numbers) = (String::with_capacity(pretty.len() / 2), false);
    for line in pretty.lines() {
        let content = line.trim_start_matches(' ');
        let (indent, closes) = (line.len() - content.len(), content.starts_with([']', '}']));
        let is_number = content.starts_with(|first: char| first.is_ascii_digit());
        if folded.is_empty() || indent > MAX_INDENT || is_number || closes && (in_numbers || indent == MAX_INDENT) {
            folded.push_str(content);
        } else {
            folded.extend(["\n", line]);
        }
        in_numbers = is_number;
    }
    folded
}

fn is_case_path(case: &str) -> bool {
    let name = case.strip_prefix(Finding::DIRECTORY).and_then(|rest| rest.strip_prefix('/')?.strip_suffix(".toml"));
    name.is_some_and(|name| name.split('-').all(|word| word.is_empty() || slug(word) == word))
}

/// Replaces the file in one step, so that nobody reads half of it.
pub fn write_file(path: &Path, text: &str) -> Result<(), StoreError> {
    let directory = path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(directory)?;
        let mut draft = tempfile::Builder::new().make_in(directory, |draft| File::create_new(draft))?;
        draft.write_all(text.as_bytes())?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| StoreError::Io { path: path.to_owned(), error })
}
