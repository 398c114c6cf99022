//! A range, which a scenario writes as `[min, max]` or as one value.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An inclusive range that values are drawn from evenly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Between<T> {
    pub min: T,
    pub max: T,
}

impl<T: Copy> Between<T> {
    pub const fn exactly(value: T) -> Self {
        Self { min: value, max: value }
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Between<U> {
        Between { min: convert(self.min), max: convert(self.max) }
    }
}

impl<T: Serialize + PartialEq> Serialize for Between<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.min == self.max { self.min.serialize(serializer) } else { (&self.min, &self.max).serialize(serializer) }
    }
}

impl<'de, T: Deserialize<'de> + Copy + Ord> Deserialize<'de> for Between<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrTwo(PhantomData))
    }
}

struct OneOrTwo<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + Copy + Ord> de::Visitor<'de> for OneOrTwo<T> {
    type Value = Between<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("one value, or [least, most]")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::deserialize(text.into_deserializer()).map(Between::exactly)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(Between::exactly)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(Between::exactly)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        match (items.next_element::<T>()?, items.next_element::<T>()?, items.next_element::<T>()?) {
            (Some(min), Some(max), None) if min <= max => Ok(Between { min, max }),
            _ => Err(de::Error::custom("a range is two values, the least first")),
        }
    }
}
