//! Ethereum's signatures and addresses.

use std::fmt;
use std::str::FromStr;

use secp256k1::ecdsa::{RecoverableSignature, RecoveryId};
use secp256k1::{Message, PublicKey, SecretKey};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{SignerError, keccak};

pub(super) const SIGNATURE_BYTES: usize = 65;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub [u8; 20]);

impl Address {
    fn of(key: &PublicKey) -> Self {
        let hash = keccak(&key.serialize_uncompressed()[1..], &[]);
        Self(std::array::from_fn(|at| hash[12 + at]))
    }

    /// Who signed `hash`. Nearly any bytes name somebody, so the answer means nothing until it is looked up.
    pub(super) fn recover(signature: &[u8], hash: [u8; 32]) -> Option<Self> {
        let (id, compact) = signature.split_last()?;
        let signature = RecoverableSignature::from_compact(compact, RecoveryId::try_from(i32::from(*id)).ok()?).ok()?;
        Some(Self::of(&signature.recover(Message::from_digest(hash)).ok()?))
    }
}

impl FromStr for Address {
    type Err = const_hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const_hex::decode_to_array(text).map(Self)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&const_hex::encode_prefixed(self.0))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// A secp256k1 private key.
#[derive(Clone)]
pub struct EcdsaKey {
    secret: SecretKey,
    address: Address,
}

impl EcdsaKey {
    pub fn from_bytes(bytes: [u8; 32]) -> Result<Self, SignerError> {
        let secret = SecretKey::from_secret_bytes(bytes).map_err(|_| SignerError::BadEcdsaKey)?;
        Ok(Self { secret, address: Address::of(&secret.public_key()) })
    }

    /// From 64 hex digits, with or without `0x`.
    pub fn from_hex(text: &str) -> Result<Self, SignerError> {
        Self::from_bytes(const_hex::decode_to_array(text).map_err(|_| SignerError::BadEcdsaKey)?)
    }

    pub fn address(&self) -> Address {
        self.address
    }

    pub(super) fn sign(&self, hash: [u8; 32]) -> [u8; SIGNATURE_BYTES] {
        let signature = RecoverableSignature::sign_ecdsa_recoverable(Message::from_digest(hash), &self.secret);
        let (id, compact) = signature.serialize_compact();
        let mut bytes = [id.to_u8(); SIGNATURE_BYTES];
        bytes[..compact.len()].copy_from_slice(&compact);
        bytes
    }
}

impl fmt::Debug for EcdsaKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("EcdsaKey").field("address", &self.address).finish_non_exhaustive()
    }
}
