//! Looks into the requests that pass by. Only faults, triggers and traces need to.

use baton_engine::redis::resp::{Token, read_token};
use smallvec::SmallVec;

use crate::world::snapshot::{escaped, shortened};

/// How many words of a round trip a trace shows.
const SHOWN_WORDS: usize = 60;

pub struct Command<'a> {
    pub bytes: &'a [u8],
    words: SmallVec<&'a [u8], 8>,
}

impl Command<'_> {
    pub fn is(&self, name: &str) -> bool {
        self.words.first().is_some_and(|word| word.eq_ignore_ascii_case(name.as_bytes()))
    }

    fn keys(&self) -> &[&[u8]] {
        let takes_many = ["MGET", "WATCH", "DEL", "UNLINK", "EXISTS"].iter().any(|name| self.is(name));
        self.words.get(1..if takes_many { self.words.len() } else { 2 }).unwrap_or_default()
    }
}

/// The commands of one request. Bytes that are no whole command count as one without a name.
#[derive(Clone, Copy)]
pub struct Commands<'a>(&'a [u8]);

pub fn commands(request: &[u8]) -> Commands<'_> {
    Commands(request)
}

fn first_command(bytes: &[u8]) -> Option<Command<'_>> {
    let (Token::Array(length), mut at) = read_token(bytes, 0).ok()?? else { return None };
    let mut words = SmallVec::new();
    for _ in 0..length {
        let (Token::Bulk(word), next) = read_token(bytes, at).ok()?? else { return None };
        words.push(word.of(bytes));
        at = next;
    }
    Some(Command { bytes: &bytes[..at], words })
}

impl<'a> Iterator for Commands<'a> {
    type Item = Command<'a>;

    fn next(&mut self) -> Option<Command<'a>> {
        let command = first_command(self.0).unwrap_or(Command { bytes: self.0, words: SmallVec::new() });
        self.0 = &self.0[command.bytes.len()..];
        Some(command).filter(|command| !command.bytes.is_empty())
    }
}

impl Commands<'_> {
    /// Whether some command has this name, and names a key that starts like this. `None` matches any.
    pub fn hold(mut self, name: Option<&str>, key: Option<&[u8]>) -> bool {
        self.any(|command| {
            name.is_none_or(|name| command.is(name))
                && key.is_none_or(|start| command.keys().iter().any(|key| key.starts_with(start)))
        })
    }

    /// Each command with its first key.
    pub fn outline(self) -> String {
        let starts =
            self.map(|command| command.words.iter().take(2).map(|word| escaped(word)).collect::<Vec<_>>().join(" "));
        starts.take(SHOWN_WORDS).collect::<Vec<_>>().join(", ")
    }

    pub fn names(self) -> String {
        let names = self.filter_map(|command| command.words.first().map(|name| escaped(name).to_ascii_uppercase()));
        let mut names: Vec<_> = names.collect();
        names.dedup();
        names.join(" ")
    }
}

/// A request or a reply on one line.
pub fn in_words(bytes: &[u8]) -> String {
    let (mut at, mut words) = (0, Vec::new());
    while let Ok(Some((token, next))) = read_token(bytes, at) {
        if words.len() == SHOWN_WORDS {
            words.push("...".to_owned());
            break;
        }
        at = next;
        words.push(match token.map(|span| span.of(bytes)) {
            Token::Simple(b"QUEUED") => continue,
            Token::Array(_) if words.is_empty() => continue,
            Token::Array(_) => "|".to_owned(),
            Token::Bulk(b"") => "\"\"".to_owned(),
            Token::Simple(text) | Token::Bulk(text) | Token::Error(text) => shortened(&escaped(text)),
            Token::Integer(number) => number.to_string(),
            Token::Null => "nil".to_owned(),
        });
    }
    words.join(" ")
}
