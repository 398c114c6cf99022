//! Splits a connection's bytes into commands.

use baton_engine::redis::resp::{Malformed, Span, Token, read_token};

const MAX_INLINE_BYTES: usize = 64 << 10;

/// A command's words, its name first, as ranges of a buffer.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub buffer: &'a [u8],
    pub spans: &'a [Span],
}

impl<'a> Words<'a> {
    #[inline]
    pub fn len(self) -> usize {
        self.spans.len()
    }

    /// Panics past the end, which the arity check rules out.
    #[inline]
    pub fn at(self, position: usize) -> &'a [u8] {
        self.spans[position].of(self.buffer)
    }

    /// The words from `position` on.
    #[inline]
    pub fn from(self, position: usize) -> impl ExactSizeIterator<Item = &'a [u8]> {
        self.spans[position..].iter().map(move |span| span.of(self.buffer))
    }
}

/// Reads commands one at a time. It keeps its place in an unfinished one, so that a long command which arrives in
/// many pieces is read only once.
#[derive(Debug, Default)]
pub struct Framer {
    /// Relative to the start of the command.
    pub spans: Vec<Span>,
    missing_words: usize,
    read: usize,
}

impl Framer {
    /// The length of the command at the start of `buffer`, once it is whole. Its words are then in `spans`.
    #[inline]
    pub fn next(&mut self, buffer: &[u8]) -> Result<Option<usize>, Malformed> {
        if self.missing_words == 0 {
            self.spans.clear();
            if buffer.first().is_some_and(|&kind| kind != b'*') {
                return self.inline(buffer);
            }
            (self.missing_words, self.read) = match read_token(buffer, 0)? {
                Some((Token::Array(words), next)) => (words, next),
                Some((_, next)) => (0, next),
                None => return Ok(None),
            };
        }
        while self.missing_words > 0 {
            let Some((token, next)) = read_token(buffer, self.read)? else { return Ok(None) };
            self.spans.push(match token {
                Token::Bulk(span) => span,
                // Redis refuses this, but it is how mini-redis's client sends an expiry.
                Token::Integer(_) => Span { start: self.read + 1, end: next - 2 },
                _ => return Err(Malformed),
            });
            self.missing_words -= 1;
            self.read = next;
        }
        Ok(Some(self.read))
    }

    /// A line of words, as typed into a terminal.
    #[cold]
    fn inline(&mut self, buffer: &[u8]) -> Result<Option<usize>, Malformed> {
        let Some(end) = memchr::memchr(b'\n', buffer) else {
            return if buffer.len() > MAX_INLINE_BYTES { Err(Malformed) } else { Ok(None) };
        };
        let mut start = 0;
        for word in buffer[..end].split(u8::is_ascii_whitespace) {
            if !word.is_empty() {
                self.spans.push(Span { start, end: start + word.len() });
            }
            start += word.len() + 1;
        }
        Ok(Some(end + 1))
    }
}

/// Whether a chunk of requests, which starts at a command's start, holds a command of this name in any case.
pub fn holds_command(chunk: &[u8], name: &[u8]) -> bool {
    let (mut at, mut is_name) = (0, false);
    while let Ok(Some((token, next))) = read_token(chunk, at) {
        if is_name && matches!(token, Token::Bulk(word) if word.of(chunk).eq_ignore_ascii_case(name)) {
            return true;
        }
        (at, is_name) = (next, matches!(token, Token::Array(_)));
    }
    false
}

/// A number as Redis reads one: no sign but `-`, and no leading zeros or spaces.
#[inline]
pub fn integer(word: &[u8]) -> Option<i64> {
    match word {
        [b'0'] | [b'1'..=b'9', ..] => word
            .iter()
            .try_fold(0i64, |sum, digit| sum.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into())),
        [b'-', b'1'..=b'9', ..] => str::from_utf8(word).ok()?.parse().ok(),
        _ => None,
    }
}
