//! Durations as Go writes them: `250ms`, `0.5s`, `1m0s`, `24h0m0s`.
//!
//! This is also a module for `#[serde(with)]`, where a bare number is nanoseconds.

use std::fmt;
use std::time::Duration;

use serde::{Deserializer, Serializer, de};

const SECOND: u128 = 1_000_000_000;
const UNITS: [(&str, u128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("µs", 1_000),
    ("μs", 1_000),
    ("ms", 1_000_000),
    ("s", SECOND),
    ("m", 60 * SECOND),
    ("h", 3_600 * SECOND),
];
/// Digits past these are worth less than a nanosecond, even of an hour.
const FRACTION_DIGITS: usize = 18;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DurationError {
    #[error("{0:?} is not a duration: write a number and a unit, such as \"250ms\", \"1.5s\" or \"1m30s\"")]
    Malformed(String),
    #[error("{0:?} lacks a unit: add ms, s, m or h")]
    NoUnit(String),
    #[error("{0:?} has an unknown unit: use ns, us, ms, s, m or h (a day is 24h)")]
    UnknownUnit(String),
    #[error("{0:?} is too long: the limit is 292 years")]
    TooLong(String),
    #[error("{0:?} is negative")]
    Negative(String),
}

pub fn parse(text: &str) -> Result<Duration, DurationError> {
    let nanos = u64::try_from(parse_signed(text)?).map_err(|_| DurationError::Negative(excerpt(text)))?;
    Ok(Duration::from_nanos(nanos))
}

/// Nanoseconds, for a span that may have a sign. Spaces around its parts are allowed.
pub fn parse_signed(text: &str) -> Result<i64, DurationError> {
    let trimmed = text.trim();
    let mut rest = trimmed.strip_prefix(['-', '+']).unwrap_or(trimmed);
    if rest == "0" {
        return Ok(0);
    }
    let mut total = 0i64;
    loop {
        let (nanos, after) = leading_term(rest).map_err(|error| error(excerpt(text)))?;
        total = total.checked_add(nanos).ok_or_else(|| DurationError::TooLong(excerpt(text)))?;
        if after.is_empty() {
            return Ok(if trimmed.starts_with('-') { -total } else { total });
        }
        rest = after;
    }
}

type Complaint = fn(String) -> DurationError;

/// One number with its unit, and what follows.
fn leading_term(text: &str) -> Result<(i64, &str), Complaint> {
    let (whole, rest) = split_while(text, |letter| letter.is_ascii_digit());
    let (fraction, rest) =
        rest.strip_prefix('.').map_or(("", rest), |rest| split_while(rest, |letter| letter.is_ascii_digit()));
    let (unit, rest) = split_while(rest.trim_start(), char::is_alphabetic);
    if (whole.is_empty() && fraction.is_empty()) || (unit.is_empty() && !rest.is_empty()) {
        return Err(DurationError::Malformed);
    }
    let Some((_, scale)) = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)) else {
        return Err(if unit.is_empty() { DurationError::NoUnit } else { DurationError::UnknownUnit });
    };
    let value = |digits: &str| {
        digits.bytes().fold(0u128, |sum, digit| sum.saturating_mul(10).saturating_add(u128::from(digit - b'0')))
    };
    let fraction = &fraction[..fraction.len().min(FRACTION_DIGITS)];
    let part = value(fraction) * scale / 10u128.pow(fraction.len() as u32);
    match i64::try_from(value(whole).saturating_mul(*scale).saturating_add(part)) {
        Ok(nanos) => Ok((nanos, rest.trim_start())),
        Err(_) => Err(DurationError::TooLong),
    }
}

fn split_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|letter| !wanted(letter)).unwrap_or(text.len()))
}

fn excerpt(text: &str) -> String {
    text.chars().take(24).collect()
}

/// Exact, and without Go's trailing zero parts: `1m`, `1m30s`, `1.5s`, `250ms`.
pub fn format(span: Duration) -> String {
    let nanos = span.as_nanos();
    match nanos {
        0 => "0s".to_owned(),
        1..1_000 => decimal(nanos, 0, "ns"),
        1_000..1_000_000 => decimal(nanos, 3, "us"),
        1_000_000..SECOND => decimal(nanos, 6, "ms"),
        _ => {
            let minutes = nanos / (60 * SECOND);
            let parts = [(minutes / 60, 0, "h"), (minutes % 60, 0, "m"), (nanos % (60 * SECOND), 9, "s")];
            parts.iter().filter(|part| part.0 > 0).map(|&(value, places, unit)| decimal(value, places, unit)).collect()
        }
    }
}

pub fn format_signed(nanos: i64) -> String {
    let sign = if nanos < 0 { "-" } else { "" };
    format!("{sign}{}", format(Duration::from_nanos(nanos.unsigned_abs())))
}

fn decimal(value: u128, places: usize, unit: &str) -> String {
    let scale = 10u128.pow(places as u32);
    let fraction = format!(".{:0places$}", value % scale);
    format!("{}{}{unit}", value / scale, fraction.trim_end_matches('0').trim_end_matches('.'))
}

pub fn serialize<S: Serializer>(span: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&format(*span))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    deserializer.deserialize_any(TextOrNanos)
}

struct TextOrNanos;

impl de::Visitor<'_> for TextOrNanos {
    type Value = Duration;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a duration such as \"250ms\" or \"1m30s\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Duration, E> {
        parse(text).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, nanos: u64) -> Result<Duration, E> {
        self.visit_str(&format!("{nanos}ns"))
    }

    fn visit_i64<E: de::Error>(self, nanos: i64) -> Result<Duration, E> {
        self.visit_str(&format!("{nanos}ns"))
    }

    fn visit_f64<E: de::Error>(self, nanos: f64) -> Result<Duration, E> {
        if nanos.fract() != 0.0 {
            return Err(E::custom(DurationError::NoUnit(nanos.to_string())));
        }
        self.visit_str(&format!("{nanos}ns"))
    }
}
