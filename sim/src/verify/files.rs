//! What can be checked without a run: the summary adds up, and every other file follows from it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::{Value, json};

use super::same;
use crate::campaign::{Summary, Tally};
use crate::report;

/// Other line ends or indents may make a file this many times longer. The rest of a longer one is not read.
const SLACK: u64 = 16;

pub(super) fn check(summary: &Summary, has_valid_checksum: bool, directory: &Path) -> Vec<String> {
    let checksum = has_valid_checksum.then_some(()).ok_or_else(|| "it was edited: its checksum does not match".into());
    let own = [checksum, adds_up(summary, directory)].map(|checked| (Summary::FILE, checked));
    let derived = report::files(summary).into_iter().chain(summary.files());
    let derived = derived.map(|(name, expected)| (name, follows(&directory.join(name), &expected)));
    own.into_iter().chain(derived).filter_map(|(name, checked)| Some(format!("{name}: {}", checked.err()?))).collect()
}

/// Works on the file's own JSON, since reading a summary drops what it can work out, such as percentiles.
fn adds_up(summary: &Summary, directory: &Path) -> Result<(), String> {
    let mut derived = Summary { total: Tally::default(), ..summary.clone() };
    summary.scenarios.iter().for_each(|result| derived.total.merge(&result.tally));
    derived.judge();
    let written = read(&directory.join(Summary::FILE), derived.to_json().len())?;
    let written: Value = serde_json::from_str(&written).map_err(|error| error.to_string())?;
    same(&written, "the rest of the file gives", &json!(derived))
}

fn follows(path: &Path, expected: &str) -> Result<(), String> {
    let written = read(path, expected.len())?;
    if written.lines().eq(expected.lines()) {
        return Ok(());
    }
    let line = 1 + written.lines().zip(expected.lines()).take_while(|(written, expected)| written == expected).count();
    Err(format!("from line {line} on, it is not what {} gives", Summary::FILE))
}

/// Without a byte order mark.
fn read(path: &Path, expected_bytes: usize) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(expected_bytes as u64 * SLACK).read_to_end(&mut bytes));
    read.map_err(
        |error| if error.kind() == io::ErrorKind::NotFound { "it is missing".into() } else { error.to_string() },
    )?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
