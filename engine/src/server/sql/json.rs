//! Requests and answers below `/sql`, as both the server and `baton-node sql` see them.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::log::{Count, Index};
use crate::sql::{Rows, Statement, Value, View, WriteStatus};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WriteRequest {
    /// The caller's to choose, so that it can retry without having had an answer.
    pub id: String,
    pub statements: Vec<JsonStatement>,
    #[serde(default)]
    pub wait: Wait,
}

/// How far a write must have come before it is answered.
#[derive(Clone, Copy, Default, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Wait {
    /// Saved on this node, where the log may yet reject it
    Pending,
    /// In the log, with its verdict
    #[default]
    Sequenced,
    /// On the disks of a majority
    Final,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JsonStatement {
    pub sql: String,
    #[serde(default)]
    pub params: Vec<JsonValue>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QueryRequest {
    pub sql: String,
    #[serde(default)]
    pub params: Vec<JsonValue>,
    #[serde(default)]
    pub view: View,
    /// A message that the view must hold, such as a write that another node answered.
    pub after: Option<Index>,
}

#[derive(Serialize, Deserialize)]
pub struct WriteAnswer {
    pub id: String,
    #[serde(flatten)]
    pub status: WriteStatus,
}

#[derive(Serialize, Deserialize)]
pub struct QueryAnswer {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<JsonValue>>,
    pub count: Count,
}

impl From<Rows> for QueryAnswer {
    fn from(Rows { columns, rows, count }: Rows) -> Self {
        Self { columns, rows: rows.into_iter().map(|row| row.into_iter().map(JsonValue).collect()).collect(), count }
    }
}

impl From<JsonStatement> for Statement {
    fn from(JsonStatement { sql, params }: JsonStatement) -> Self {
        Self { sql, params: params.into_iter().map(|param| param.0).collect() }
    }
}

/// A value as plain JSON. A blob is `{"hex": "00ff"}`, and infinity is `9e999`, as SQLite writes it.
#[derive(Clone, Debug, PartialEq)]
pub struct JsonValue(pub Value);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Blob {
    hex: String,
}

impl Serialize for JsonValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Value::Null => serializer.serialize_unit(),
            Value::Integer(number) => serializer.serialize_i64(*number),
            Value::Real(number) if number.is_infinite() => {
                let text = if *number > 0.0 { "9e999" } else { "-9e999" };
                serde_json::from_str::<&RawValue>(text).expect("it is a number").serialize(serializer)
            }
            Value::Real(number) => serializer.serialize_f64(*number),
            Value::Text(text) => serializer.serialize_str(text),
            Value::Blob(blob) => Blob { hex: const_hex::encode(blob) }.serialize(serializer),
        }
    }
}

/// Numbers are read from their text, because serde_json would round an integer that is too large, and some reals.
impl<'de> Deserialize<'de> for JsonValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        let blob = || const_hex::decode(serde_json::from_str::<Blob>(text).ok()?.hex).ok();
        let value = match text.as_bytes()[0] {
            b'n' => Some(Value::Null),
            b't' | b'f' => Some(Value::Integer((text == "true").into())),
            b'"' => serde_json::from_str(text).ok().map(Value::Text),
            b'{' => blob().map(Value::from),
            _ if text.contains(['.', 'e', 'E']) => text.parse().ok().map(Value::Real),
            _ => text.parse().ok().map(Value::Integer),
        };
        let expected = r#"a value must be null, true, false, a 64-bit number, text, or {"hex": "00ff"}"#;
        value.map(Self).ok_or_else(|| D::Error::custom(expected))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn what_would_be_changed_is_refused() {
        for text in ["9223372036854775808", "[1]", r#"{"hex":"0"}"#, r#"{"hex":"00","more":1}"#, r#""\ud800""#] {
            assert!(serde_json::from_str::<JsonValue>(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_value_reads_back(integer: i64, real: f64, text: String, blob: Vec<u8>) {
            let reals = [real, 1.0, f64::INFINITY, f64::NEG_INFINITY].map(Value::Real);
            for value in [Value::Null, integer.into(), Value::Text(text), blob.into()].into_iter().chain(reals) {
                let value = JsonValue(value);
                prop_assert_eq!(&serde_json::from_str::<JsonValue>(&serde_json::to_string(&value)?)?, &value);
            }
        }
    }
}
