//! Makes user-supplied names safe for a shell, a terminal and XML.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use crate::backend::BackendKind;

pub fn replay_command(case: &Path, backend: BackendKind) -> String {
    let flag = if backend == BackendKind::default() { String::new() } else { format!(" --backend {backend}") };
    format!("baton replay {}{flag}", quote_path(case))
}

/// Quotes `path` as one shell argument that cannot be parsed as a flag.
pub fn quote_path(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes();
    quote_bytes(&[if bytes.starts_with(b"-") { &b"./"[..] } else { &[] }, bytes].concat())
}

/// Quotes `text` as one shell argument.
pub fn shell_word(text: &str) -> String {
    quote_bytes(text.as_bytes())
}

/// The result has only printable characters: `printf` produces the others.
fn quote_bytes(bytes: &[u8]) -> String {
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains(is_unprintable)) {
        return shlex::try_quote(text).expect("printable text has no NUL").into_owned();
    }
    let mut format = String::new();
    for &byte in bytes {
        if byte.is_ascii_alphanumeric() || b"./_".contains(&byte) {
            format.push(byte.into());
        } else {
            let _ = write!(format, "\\{byte:03o}");
        }
    }
    format!("\"$(printf '{format}')\"")
}

/// Control characters, and the two other code points that XML forbids.
fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// Replaces each unprintable character with `\uXXXX`, which is also its escape sequence in JSON and TOML strings.
pub fn escape_line(line: &str) -> Cow<'_, str> {
    escape_matches(line, is_unprintable)
}

/// Like [`escape_line`], but keeps newlines and tabs.
pub fn escape_text(text: &str) -> Cow<'_, str> {
    escape_matches(text, |character| is_unprintable(character) && !matches!(character, '\n' | '\t'))
}

fn escape_matches(text: &str, needs_escape: fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}
