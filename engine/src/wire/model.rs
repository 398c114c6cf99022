//! A message, field by field, in the order and spelling of Go's encoder.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use crate::log::Entry;
use crate::signing::Address;

/// Nitro's `MessageWithMetadata`. Fields that newer versions add are skipped, so keep the bytes if they matter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub message: Incoming,
    pub delayed_messages_read: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Incoming {
    pub header: Header,
    /// Go tells a missing payload from an empty one.
    #[serde(default, with = "base64")]
    pub l2_msg: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_gas_cost: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_data_tokens: Option<BatchDataTokens>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub kind: u8,
    pub sender: Address,
    pub block_number: u64,
    pub timestamp: u64,
    pub request_id: Option<RequestId>,
    pub base_fee_l1: Option<Wei>,
}

impl Header {
    pub const SEQUENCED: u8 = 3;
    pub const INIT: u8 = 11;
    pub const DEPOSIT: u8 = 12;
    pub const INVALID: u8 = 255;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BatchDataTokens {
    pub length: u64,
    pub nonzeros: u64,
}

impl Message {
    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every field has a JSON form")
    }

    pub fn from_json(json: &[u8]) -> Result<Self, serde_json::Error> {
        serde_json::from_slice(json)
    }

    pub fn to_entry(&self) -> Entry {
        Entry { json: self.to_json().into(), metadata: None }
    }
}

/// A delayed message's number on the parent chain, as a 256-bit big-endian word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RequestId(pub [u8; 32]);

impl From<u64> for RequestId {
    fn from(number: u64) -> Self {
        Self(word(number))
    }
}

pub(super) fn word(number: u64) -> [u8; 32] {
    let mut word = [0; 32];
    word[24..].copy_from_slice(&number.to_be_bytes());
    word
}

impl Serialize for RequestId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&const_hex::encode_prefixed(self.0))
    }
}

impl<'de> Deserialize<'de> for RequestId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const_hex::decode_to_array(String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

/// A whole number of any size, which is a bare number in JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wei(String);

impl Wei {
    pub fn from_decimal(digits: &str) -> Option<Self> {
        let canonical = digits == "0" || digits.starts_with(|first| ('1'..='9').contains(&first));
        (canonical && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| Self(digits.to_owned()))
    }

    pub fn as_decimal(&self) -> &str {
        &self.0
    }
}

impl From<u64> for Wei {
    fn from(amount: u64) -> Self {
        Self(amount.to_string())
    }
}

impl Serialize for Wei {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Wei {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::from_decimal(raw.get()).ok_or_else(|| de::Error::custom("expected a whole number"))
    }
}

mod base64 {
    use base64_simd::STANDARD;

    use super::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub fn serialize<S: Serializer>(bytes: &Option<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
        bytes.as_ref().map(|bytes| STANDARD.encode_to_string(bytes)).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<u8>>, D::Error> {
        let text = Option::<String>::deserialize(deserializer)?;
        text.map(|text| STANDARD.decode_to_vec(text)).transpose().map_err(|_| de::Error::custom("expected base64"))
    }
}
