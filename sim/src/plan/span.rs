//! Spans of time as a scenario writes them, for `#[serde(with)]`. Unlike in a Nitro config, a unit is required.

use std::fmt;
use std::time::Duration;

use baton_engine::config::duration;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The longest span that a scenario may name, except for a step of a clock.
pub const MAX: Duration = Duration::from_hours(24);

pub fn serialize<S: Serializer>(span: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    duration::serialize(span, serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = deserializer.deserialize_str(Text)?;
    let span = duration::parse(&text).map_err(de::Error::custom)?;
    if span > MAX {
        return Err(de::Error::custom(format!("{text} is past the limit of {}", duration::format(MAX))));
    }
    Ok(span)
}

/// A [`Duration`] that reads and writes itself this way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Span(#[serde(with = "self")] pub Duration);

/// The same for an `Option<Duration>`.
pub mod optional {
    use super::{Deserialize, Deserializer, Duration, Serialize, Serializer, Span};

    pub fn serialize<S: Serializer>(span: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
        span.map(Span).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
        Ok(Option::<Span>::deserialize(deserializer)?.map(|span| span.0))
    }
}

/// A signed span of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub micros: i64,
}

impl Serialize for Shift {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&duration::format_signed(self.micros.saturating_mul(1_000)))
    }
}

impl<'de> Deserialize<'de> for Shift {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let nanos = duration::parse_signed(&deserializer.deserialize_str(Text)?).map_err(de::Error::custom)?;
        Ok(Self { micros: nanos / 1_000 })
    }
}

struct Text;

impl de::Visitor<'_> for Text {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a time in quotes and with a unit, such as \"250ms\", \"10s\" or \"1m30s\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }
}
