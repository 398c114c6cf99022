//! Nitro's three ways to sign what goes into Redis: a keyed hash, ECDSA, or not at all.

mod ecdsa;
mod trust;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

pub use ecdsa::{Address, EcdsaKey};
use keccak_asm::{Digest, Keccak256};
use trust::Trust;

pub use crate::config::SignerConfig;
use crate::log::{Count, Index};

const HMAC_BYTES: usize = 32;

type HmacKey = [u8; 32];

/// None of these quotes a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SignerError {
    #[error("signer.symmetric.{0} is not 64 hex digits")]
    BadHmacKey(&'static str),
    #[error("the ECDSA key is not a secp256k1 private key written as 64 hex digits")]
    BadEcdsaKey,
    #[error("signer.symmetric-sign and signer.symmetric-fallback need a key: set signer.symmetric.signing-key")]
    NoHmacKey,
    #[error("signer.symmetric.fallback-verification-key needs signer.symmetric.signing-key as well")]
    OnlyFallbackKey,
    #[error("Nitro crashes when signer.symmetric-sign is on and signer.symmetric-fallback is off: turn both on")]
    NitroNeedsFallback,
    #[error(
        "this node may lead, but refuses unsigned messages and has nothing to sign with: turn on \
         signer.symmetric-sign, give it an ECDSA key, or set signer.ecdsa.dangerous.accept-missing to true"
    )]
    CannotSign,
}

/// No bytes, a 32-byte keyed hash, or a 65-byte ECDSA signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    Missing,
    Hmac([u8; HMAC_BYTES]),
    Ecdsa([u8; ecdsa::SIGNATURE_BYTES]),
}

impl Deref for Signature {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Missing => &[],
            Self::Hmac(bytes) => bytes,
            Self::Ecdsa(bytes) => bytes,
        }
    }
}

/// The two costly functions that checking a signature takes. Signers in one process may be given ones that remember
/// their answers, so that the same work is not done for each.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    /// Keccak-256 of a key and some parts, joined.
    pub keccak: fn(&[u8], &[&[u8]]) -> [u8; 32],
    /// Who made an ECDSA signature of a hash.
    pub recover: fn(&[u8], [u8; 32]) -> Option<Address>,
}

impl Arithmetic {
    pub const PLAIN: Self = Self { keccak, recover: Address::recover };
}

#[derive(Clone)]
enum Pen {
    Unsigned,
    /// Without a key, which needs verification to be off, Nitro writes zeros.
    Hmac(Option<HmacKey>),
    Ecdsa(EcdsaKey),
}

/// Signs what a node writes, and decides whose signatures it believes.
#[derive(Clone)]
pub struct Signer(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    pen: Pen,
    trust: Trust,
}

impl Signer {
    /// Keys must be hex digits by now: see [`SignerConfig::resolve`].
    ///
    /// Once any key or allowed address is configured, unsigned values are refused unless `accept-missing` is
    /// explicitly true. A node's own key is always believed.
    pub fn new(config: &SignerConfig, ecdsa_key: Option<EcdsaKey>) -> Result<Self, SignerError> {
        let trust = Trust::new(config, ecdsa_key.as_ref().map(EcdsaKey::address))?;
        Ok(Self::assemble(config, ecdsa_key, trust))
    }

    /// With Nitro's rules for verifying, flaws included, for comparing against it.
    pub fn as_nitro_does(config: &SignerConfig, ecdsa_key: Option<EcdsaKey>) -> Result<Self, SignerError> {
        Ok(Self::assemble(config, ecdsa_key, Trust::as_nitro_does(config)?))
    }

    fn assemble(config: &SignerConfig, ecdsa_key: Option<EcdsaKey>, trust: Trust) -> Self {
        let pen = match ecdsa_key {
            _ if config.symmetric_sign => Pen::Hmac(trust.hmac_keys.first().copied()),
            Some(key) => Pen::Ecdsa(key),
            None => Pen::Unsigned,
        };
        Self(Arc::new(Inner { pen, trust }))
    }

    /// Also believes the addresses that `approves`, if `accept-sequencer` is on. Nitro asks the parent chain here.
    /// The hook runs on the coordinator's task, so it must answer from memory.
    #[must_use]
    pub fn with_approver(mut self, approves: impl Fn(Address) -> bool + Send + Sync + 'static) -> Self {
        Arc::make_mut(&mut self.0).trust.approver = Some(Arc::new(approves));
        self
    }

    /// `arithmetic` must give the answers of [`Arithmetic::PLAIN`].
    #[must_use]
    pub fn with_arithmetic(mut self, arithmetic: Arithmetic) -> Self {
        Arc::make_mut(&mut self.0).trust.arithmetic = arithmetic;
        self
    }

    /// Whether a message's signature goes in front of its JSON, and not in a key of its own.
    #[inline]
    pub fn is_symmetric(&self) -> bool {
        matches!(self.0.pen, Pen::Hmac(_))
    }

    /// False for a node that refuses unsigned values and has no key. It can only follow.
    pub fn can_sign(&self) -> bool {
        !matches!(self.0.pen, Pen::Unsigned) || self.0.trust.accepts_missing
    }

    /// Signs the concatenation of `parts`.
    pub fn sign(&self, parts: &[&[u8]]) -> Signature {
        let keccak = self.0.trust.arithmetic.keccak;
        match &self.0.pen {
            Pen::Unsigned => Signature::Missing,
            Pen::Hmac(key) => Signature::Hmac(key.map_or([0; HMAC_BYTES], |key| keccak(&key, parts))),
            Pen::Ecdsa(key) => Signature::Ecdsa(key.sign(keccak(&[], parts))),
        }
    }

    #[inline]
    pub fn verify(&self, signature: &[u8], parts: &[&[u8]]) -> bool {
        self.0.trust.accepts(signature, parts)
    }

    /// The value of a count's key.
    pub fn sign_count(&self, count: Count) -> Vec<u8> {
        let digits = count.0.to_be_bytes();
        [&self.sign(&[&digits]), &digits[..]].concat()
    }

    pub fn verify_count(&self, value: &[u8]) -> Option<Count> {
        let (signature, digits) = value.split_last_chunk()?;
        self.verify(signature, &[digits]).then(|| Count(u64::from_be_bytes(*digits)))
    }

    pub fn sign_message(&self, index: Index, json: &[u8]) -> Signature {
        self.sign(&[&index.0.to_be_bytes(), json])
    }

    /// The JSON, or `INVALID`, in a message key's value, if it is properly signed. The signature is the value of
    /// the signature key if that exists, and otherwise the first 32 bytes.
    pub fn open_message<'a>(&self, index: Index, value: &'a [u8], signature_key: Option<&[u8]>) -> Option<&'a [u8]> {
        let (signature, json) = match signature_key {
            Some(signature) => (signature, value),
            None => value.split_at_checked(HMAC_BYTES)?,
        };
        self.verify(signature, &[&index.0.to_be_bytes(), json]).then_some(json)
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.pen {
            Pen::Unsigned => formatter.write_str("Signer(unsigned)"),
            Pen::Hmac(_) => formatter.write_str("Signer(HMAC)"),
            Pen::Ecdsa(key) => write!(formatter, "Signer(ECDSA {})", key.address()),
        }
    }
}

/// With a key as `first`, this is what Nitro calls an HMAC. It is not RFC 2104's.
fn keccak(first: &[u8], parts: &[&[u8]]) -> [u8; 32] {
    let mut hasher = Keccak256::new();
    hasher.update(first);
    for part in parts {
        hasher.update(part);
    }
    hasher.finalize().into()
}
