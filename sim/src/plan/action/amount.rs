//! Deserializers that reject amounts that are out of range.

use serde::{Deserialize, Deserializer, de};

pub fn deserialize_positive<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default + PartialEq>(
    deserializer: D,
) -> Result<T, D::Error> {
    let amount = T::deserialize(deserializer)?;
    if amount == T::default() { Err(de::Error::custom("0 is out of range: the minimum is 1")) } else { Ok(amount) }
}

pub fn deserialize_percent<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u8>, D::Error> {
    match Option::<i64>::deserialize(deserializer)? {
        None => Ok(None),
        Some(percent @ 1..=100) => Ok(Some(percent as u8)),
        Some(percent) => Err(de::Error::custom(format!("percent {percent} is out of range: it must be from 1 to 100"))),
    }
}
