//! The encoding of every value that Baton stores or publishes: a format version, the value, and a checksum of both.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::signing::Signer;

const FORMAT: u8 = 2;
const CHECKSUM_BYTES: usize = 8;
/// Room for the checksum, an ECDSA signature and its length.
const TRAILER_BYTES: usize = CHECKSUM_BYTES + 66;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum DecodeError {
    #[error("it is damaged")]
    Damaged,
    #[error("it is in format {0}, and this version of Baton reads formats up to {FORMAT}")]
    OtherFormat(u8),
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    // postcard fills a slice several times as fast as it extends a vector.
    let length = 1 + postcard::serialized_size(value).expect("plain data always serializes");
    let mut bytes = Vec::with_capacity(length + TRAILER_BYTES);
    bytes.resize(length, FORMAT);
    postcard::to_slice(value, &mut bytes[1..]).expect("the slice has the serialized size");
    let checksum = xxh3_64(&bytes);
    bytes.extend_from_slice(&checksum.to_be_bytes());
    bytes
}

/// Returns the serialized value, after checking its checksum and that it is in `expected_format`.
pub(super) fn extract_value(bytes: &[u8], expected_format: u8) -> Result<&[u8], DecodeError> {
    let (body, checksum) = bytes.split_last_chunk::<CHECKSUM_BYTES>().ok_or(DecodeError::Damaged)?;
    match body.split_first().filter(|_| xxh3_64(body) == u64::from_be_bytes(*checksum)) {
        Some((&format, value)) if format == expected_format => Ok(value),
        Some((&format, _)) => Err(DecodeError::OtherFormat(format)),
        None => Err(DecodeError::Damaged),
    }
}

/// Decodes the first fields of the value if `T` has fewer fields than were encoded.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, DecodeError> {
    postcard::from_bytes(extract_value(bytes, FORMAT)?).map_err(|_| DecodeError::Damaged)
}

/// Appends a signature and its length to the encoding. `purpose` keeps it from being valid for another kind of value.
pub(crate) fn encode_signed(signer: Option<&Signer>, purpose: &[u8], value: &impl Serialize) -> Vec<u8> {
    let mut bytes = encode(value);
    let signature = signer.map(|signer| signer.sign(&[purpose, &bytes]));
    let signature = signature.as_deref().unwrap_or_default();
    bytes.extend_from_slice(signature);
    bytes.push(signature.len() as u8);
    bytes
}

/// The output of [`encode_signed`], not yet verified.
#[derive(Clone, Copy)]
pub(crate) struct SignedValue<'a> {
    encoding: &'a [u8],
    signature: &'a [u8],
}

impl<'a> SignedValue<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (&signature_length, rest) = bytes.split_last()?;
        let (encoding, signature) = rest.split_at(rest.len().checked_sub(signature_length.into())?);
        Some(Self { encoding, signature })
    }

    pub fn decode_unverified<T: Deserialize<'a>>(self) -> Option<T> {
        decode(self.encoding).ok()
    }

    pub fn verify_signature(self, signer: &Signer, purpose: &[u8]) -> bool {
        signer.verify(self.signature, &[purpose, self.encoding])
    }

    pub fn decode_verified<T: Deserialize<'a>>(self, signer: &Signer, purpose: &[u8]) -> Option<T> {
        self.decode_unverified().filter(|_| self.verify_signature(signer, purpose))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decode_detects_any_changed_or_missing_byte() {
        let bytes = encode(&(7u64, "text"));
        assert_eq!(decode(&bytes), Ok((7u64, "text")));
        for offset in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[offset] ^= 1;
            assert_eq!(decode::<u64>(&damaged), Err(DecodeError::Damaged));
            assert_eq!(decode::<u64>(&bytes[..offset]), Err(DecodeError::Damaged));
        }
    }

    #[test]
    fn decode_distinguishes_newer_format_from_damage() {
        let bytes = [&[3u8][..], &xxh3_64(&[3]).to_be_bytes()].concat();
        assert_eq!(decode::<u64>(&bytes), Err(DecodeError::OtherFormat(3)));
    }
}
