//! RESP framing as a flat run of tokens, so that reading allocates nothing and nesting costs no stack.

/// The longest string that is read, as in Redis's `proto-max-bulk-len`.
pub const MAX_BULK_BYTES: usize = 512 << 20;
const MAX_LINE_BYTES: usize = 64 << 10;
const MAX_ITEMS: i64 = i32::MAX as i64;

/// One scalar, or the header of an aggregate whose items follow. `B` is the bytes, or where to find them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<B> {
    Simple(B),
    Error(B),
    Integer(i64),
    Bulk(B),
    /// A null string, a null array, or RESP3's null.
    Null,
    /// This many items follow. A RESP3 push is an array, and a map counts its keys and its values.
    Array(usize),
}

impl<B> Token<B> {
    #[inline]
    pub fn map<C>(self, convert: impl FnOnce(B) -> C) -> Token<C> {
        match self {
            Self::Simple(bytes) => Token::Simple(convert(bytes)),
            Self::Error(bytes) => Token::Error(convert(bytes)),
            Self::Bulk(bytes) => Token::Bulk(convert(bytes)),
            Self::Integer(number) => Token::Integer(number),
            Self::Null => Token::Null,
            Self::Array(items) => Token::Array(items),
        }
    }
}

/// A range of the buffer that a token was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    #[inline]
    pub fn of(self, buffer: &[u8]) -> &[u8] {
        &buffer[self.start..self.end]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the bytes are not Redis's protocol")]
pub struct Malformed;

/// Reads the token at `at`, and says where the next one starts. `None` means that more bytes are needed.
#[inline(always)]
pub fn read_token(buffer: &[u8], at: usize) -> Result<Option<(Token<Span>, usize)>, Malformed> {
    let value = |digit: u8| usize::from(digit - b'0');
    let simple = |length| Ok(Some((Token::Simple(Span { start: at + 1, end: at + 1 + length }), at + length + 3)));
    // Nearly every token is one of these, which need no loop.
    match *buffer.get(at..).unwrap_or_default() {
        [b'$', ones @ b'0'..=b'9', b'\r', b'\n', ..] => read_bulk(buffer, at + 4, value(ones)),
        [b'$', tens @ b'0'..=b'9', ones @ b'0'..=b'9', b'\r', b'\n', ..] => {
            read_bulk(buffer, at + 5, 10 * value(tens) + value(ones))
        }
        [b'*', ones @ b'0'..=b'9', b'\r', b'\n', ..] => Ok(Some((Token::Array(value(ones)), at + 4))),
        [b'+', b'O', b'K', b'\r', b'\n', ..] => simple("OK".len()),
        [b'+', b'Q', b'U', b'E', b'U', b'E', b'D', b'\r', b'\n', ..] => simple("QUEUED".len()),
        _ => read_any_token(buffer, at),
    }
}

fn read_any_token(buffer: &[u8], at: usize) -> Result<Option<(Token<Span>, usize)>, Malformed> {
    let Some(&kind) = buffer.get(at) else { return Ok(None) };
    if matches!(kind, b'$' | b'*' | b':' | b'%' | b'>') {
        let Some((number, next)) = read_number(buffer, at + 1)? else { return Ok(None) };
        return match (kind, number) {
            (b':', _) => Ok(Some((Token::Integer(number), next))),
            (b'$' | b'*', -1) => Ok(Some((Token::Null, next))),
            (b'$', 0..) => read_bulk(buffer, next, number as usize),
            (b'*' | b'>', 0..=MAX_ITEMS) => Ok(Some((Token::Array(number as usize), next))),
            (b'%', 0..=MAX_ITEMS) => Ok(Some((Token::Array(2 * number as usize), next))),
            _ => Err(Malformed),
        };
    }
    let token = match kind {
        b'+' => Token::Simple(()),
        b'-' => Token::Error(()),
        b'_' => Token::Null,
        _ => return Err(Malformed),
    };
    let start = at + 1;
    match buffer[start..].iter().take(MAX_LINE_BYTES).position(|&byte| byte == b'\r') {
        Some(length) => {
            let span = Span { start, end: start + length };
            Ok(line_end(buffer, span.end)?.map(|next| (token.map(|()| span), next)))
        }
        None if buffer.len() - start >= MAX_LINE_BYTES => Err(Malformed),
        None => Ok(None),
    }
}

#[inline(always)]
fn read_bulk(buffer: &[u8], start: usize, length: usize) -> Result<Option<(Token<Span>, usize)>, Malformed> {
    if length > MAX_BULK_BYTES {
        return Err(Malformed);
    }
    let span = Span { start, end: start + length };
    Ok(line_end(buffer, span.end)?.map(|next| (Token::Bulk(span), next)))
}

#[inline]
fn read_number(buffer: &[u8], start: usize) -> Result<Option<(i64, usize)>, Malformed> {
    const MAX_DIGITS: usize = 19;
    let negative = buffer.get(start) == Some(&b'-');
    let first = start + usize::from(negative);
    let (mut magnitude, mut at) = (0u64, first);
    loop {
        match buffer.get(at) {
            None => return Ok(None),
            Some(digit @ b'0'..=b'9') if at - first < MAX_DIGITS => {
                magnitude = magnitude * 10 + u64::from(digit - b'0');
            }
            Some(_) if at == first => return Err(Malformed),
            Some(_) => break,
        }
        at += 1;
    }
    let number = if negative { 0i64.checked_sub_unsigned(magnitude) } else { i64::try_from(magnitude).ok() };
    let number = number.ok_or(Malformed)?;
    Ok(line_end(buffer, at)?.map(|next| (number, next)))
}

#[inline(always)]
fn line_end(buffer: &[u8], at: usize) -> Result<Option<usize>, Malformed> {
    match buffer.get(at..at + 2) {
        Some(b"\r\n") => Ok(Some(at + 2)),
        Some(_) => Err(Malformed),
        None => Ok(None),
    }
}

/// Writes a line such as `*3` or `$10`.
#[inline(always)]
pub fn write_header(out: &mut Vec<u8>, kind: u8, length: usize) {
    let digit = |value: usize| b'0' + (value % 10) as u8;
    match length {
        0..10 => out.extend_from_slice(&[kind, digit(length), b'\r', b'\n']),
        10..100 => out.extend_from_slice(&[kind, digit(length / 10), digit(length), b'\r', b'\n']),
        _ => write_long_header(out, kind, length),
    }
}

fn write_long_header(out: &mut Vec<u8>, kind: u8, length: usize) {
    out.push(kind);
    out.extend_from_slice(itoa::Buffer::new().format(length).as_bytes());
    out.extend_from_slice(b"\r\n");
}

/// Writes one bulk string made of `parts`. Inlined, a constant word becomes a few stores.
#[inline(always)]
pub fn write_bulk(out: &mut Vec<u8>, parts: &[&[u8]]) {
    write_header(out, b'$', parts.iter().map(|part| part.len()).sum());
    for part in parts {
        out.extend_from_slice(part);
    }
    out.extend_from_slice(b"\r\n");
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn whole(bytes: &[u8]) -> Token<&[u8]> {
        let (token, next) = read_token(bytes, 0).unwrap().unwrap();
        assert_eq!((next, Ok(Some((token, next)))), (bytes.len(), read_any_token(bytes, 0)));
        token.map(|span| span.of(bytes))
    }

    #[test]
    fn reads_each_kind() {
        assert_eq!(whole(b"+OK\r\n"), Token::Simple(&b"OK"[..]));
        assert_eq!(whole(b"+QUEUED\r\n"), Token::Simple(&b"QUEUED"[..]));
        assert_eq!(whole(b"*3\r\n"), Token::Array(3));
        assert_eq!(whole(b"-ERR no\r\n"), Token::Error(&b"ERR no"[..]));
        assert_eq!(whole(b":-9223372036854775808\r\n"), Token::Integer(i64::MIN));
        assert_eq!(whole(b"*-1\r\n"), Token::Null);
        assert_eq!(whole(b"_\r\n"), Token::Null);
        assert_eq!(whole(b"%2\r\n"), Token::Array(4));
        assert_eq!(whole(b">3\r\n"), Token::Array(3));
    }

    #[test]
    fn refuses_what_is_not_resp() {
        for bytes in [&b"HTTP/1.1"[..], b"$-2\r\n", b":\r\n", b"$1\r\nab\r\n", b"$999999999999\r\n"] {
            assert_eq!(read_token(bytes, 0), Err(Malformed), "{bytes:?}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_string_is_read_only_once_whole(value: Vec<u8>) {
            let mut bytes = Vec::new();
            write_bulk(&mut bytes, &[&value]);
            prop_assert_eq!(whole(&bytes), Token::Bulk(&value[..]));
            for cut in 0..bytes.len() {
                prop_assert_eq!(read_token(&bytes[..cut], 0), Ok(None));
            }
        }

        #[test]
        fn any_bytes_stay_in_bounds(text in "[-+$*:%_0-9a\r\n]{0,30}", noise: Vec<u8>) {
            for bytes in [text.as_bytes(), &noise] {
                prop_assert_eq!(read_token(bytes, 0), read_any_token(bytes, 0));
                if let Ok(Some((_, next))) = read_token(bytes, 0) {
                    prop_assert!(0 < next && next <= bytes.len());
                }
            }
        }
    }
}
