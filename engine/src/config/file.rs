//! An operator's Nitro config file, of which one part concerns the coordinator.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value;

use super::layers::{below, join};
use super::{ConfigError, Options, PREFIX, closest, normalize};

/// Parsing can take a hundred times as much memory.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// A UTF-8 file of at most [`MAX_FILE_BYTES`], without its byte-order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let text = String::from_utf8(bytes).map_err(|_| io::Error::other("the file is not UTF-8: save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The `node.seq-coordinator` options of a Nitro config file, as from [`normalize`].
pub fn read_nitro_file(path: &Path) -> Result<Options, ConfigError> {
    let file = path.display().to_string();
    parse_nitro_file(&file, &read_text(path).map_err(|error| ConfigError::file(&file, error))?)
}

/// As [`read_nitro_file`], for text that was read already. `file` names it in errors.
pub fn parse_nitro_file(file: &str, text: &str) -> Result<Options, ConfigError> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(ConfigError::file(file, "the file is empty"));
    }
    let root = serde_json::from_str(text).map_err(|error| syntax(file, &error))?;
    let mut search = Search::default();
    search.visit(String::new(), root);
    if !search.found {
        let near = closest(PREFIX, search.passed.iter().map(String::as_str));
        let fix = near.map_or_else(
            || r#"put the options inside {"node": {"seq-coordinator": { ... }}}"#.to_owned(),
            |near| format!("is {near} meant to be it?"),
        );
        return Err(ConfigError::file(file, format!("there is no {PREFIX} section: {fix}")));
    }
    normalize(&search.options).map_err(|error| error.within(file))
}

/// Gathers the section, whichever way its path is split between nesting and dots.
#[derive(Default)]
struct Search {
    options: Options,
    found: bool,
    passed: Vec<String>,
}

impl Search {
    fn visit(&mut self, path: String, value: Value) {
        if let Some(option) = below(&path, PREFIX) {
            self.found = true;
            self.options.insert(option.to_owned(), value);
            return;
        }
        match value {
            Value::Object(group) if matches!(path.as_str(), "" | "node" | PREFIX) => {
                self.found |= path == PREFIX;
                group.into_iter().for_each(|(name, value)| self.visit(join(&path, &name), value));
            }
            Value::Object(_) => self.passed.push(path),
            _ => {}
        }
    }
}

fn syntax(file: &str, error: &serde_json::Error) -> ConfigError {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let problem = format!("{cause} (the file must be plain JSON: double quotes, no comments, no trailing commas)");
    ConfigError::Syntax { file: file.to_owned(), line: error.line(), column: error.column(), problem }
}
