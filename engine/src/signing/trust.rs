//! Whose signatures a node believes.

use std::sync::Arc;

use subtle::ConstantTimeEq;

use super::ecdsa::SIGNATURE_BYTES;
use super::{Address, Arithmetic, HMAC_BYTES, HmacKey, SignerConfig, SignerError};

#[derive(Clone)]
pub(super) struct Trust {
    /// The signing key, then the fallback key.
    pub hmac_keys: Vec<HmacKey>,
    pub accepts_missing: bool,
    pub approver: Option<Arc<dyn Fn(Address) -> bool + Send + Sync>>,
    pub arithmetic: Arithmetic,
    allowed: Vec<Address>,
    asks_approver: bool,
    /// Whether every address is believed while there is no approver.
    accepts_strangers: bool,
    /// Whether 32 zero bytes, which Nitro's invalidation tool writes when it has no key, count as no signature.
    accepts_zeros: bool,
    accepts_anything: bool,
}

impl Trust {
    pub fn new(config: &SignerConfig, own: Option<Address>) -> Result<Self, SignerError> {
        let mut trust = Self::common(config, config.symmetric_fallback || config.symmetric_sign)?;
        trust.allowed.extend(own);
        let keyless = trust.allowed.is_empty() && config.symmetric.signing_key.is_empty();
        trust.accepts_missing = config.ecdsa.dangerous.accept_missing.unwrap_or(keyless);
        trust.accepts_zeros = trust.accepts_missing;
        trust.accepts_strangers = trust.accepts_missing && keyless;
        Ok(trust)
    }

    pub fn as_nitro_does(config: &SignerConfig) -> Result<Self, SignerError> {
        if config.symmetric_sign && !config.symmetric_fallback {
            return Err(SignerError::NitroNeedsFallback);
        }
        let accepts_missing = config.ecdsa.dangerous.accept_missing.unwrap_or(true);
        let common = Self::common(config, config.symmetric_fallback)?;
        Ok(Self { accepts_missing, accepts_strangers: accepts_missing, ..common })
    }

    fn common(config: &SignerConfig, uses_hmac: bool) -> Result<Self, SignerError> {
        Ok(Self {
            hmac_keys: if uses_hmac { hmac_keys(config)? } else { Vec::new() },
            accepts_missing: false,
            approver: None,
            arithmetic: Arithmetic::PLAIN,
            allowed: config.ecdsa.allowed_addresses.clone(),
            asks_approver: config.ecdsa.accept_sequencer,
            accepts_strangers: false,
            accepts_zeros: false,
            accepts_anything: uses_hmac && config.symmetric.dangerous.disable_signature_verification,
        })
    }

    pub fn accepts(&self, signature: &[u8], parts: &[&[u8]]) -> bool {
        let Arithmetic { keccak, recover } = self.arithmetic;
        match signature.len() {
            _ if self.accepts_anything => true,
            0 => self.accepts_missing,
            HMAC_BYTES => {
                self.hmac_keys.iter().any(|key| same_hash(&keccak(key, parts), signature))
                    || (self.accepts_zeros && signature == [0; HMAC_BYTES])
            }
            SIGNATURE_BYTES => recover(signature, keccak(&[], parts)).is_some_and(|by| self.believes(by)),
            _ => false,
        }
    }

    fn believes(&self, address: Address) -> bool {
        self.allowed.contains(&address)
            || self.approver.as_ref().map_or(self.accepts_strangers, |approves| self.asks_approver && approves(address))
    }
}

/// In constant time. Comparing 16 bytes at once costs a tenth of comparing them singly.
fn same_hash(expected: &[u8; HMAC_BYTES], given: &[u8]) -> bool {
    let pairs = expected.as_chunks().0.iter().zip(given.as_chunks().0);
    let difference = pairs.fold(0, |bits, (a, b)| bits | (u128::from_ne_bytes(*a) ^ u128::from_ne_bytes(*b)));
    difference.ct_eq(&0).into()
}

fn hmac_keys(config: &SignerConfig) -> Result<Vec<HmacKey>, SignerError> {
    let symmetric = &config.symmetric;
    if symmetric.signing_key.is_empty() {
        if !symmetric.fallback_verification_key.is_empty() {
            return Err(SignerError::OnlyFallbackKey);
        }
        if !symmetric.dangerous.disable_signature_verification {
            return Err(SignerError::NoHmacKey);
        }
    }
    [("signing-key", &symmetric.signing_key), ("fallback-verification-key", &symmetric.fallback_verification_key)]
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(option, text)| const_hex::decode_to_array(text).map_err(|_| SignerError::BadHmacKey(option)))
        .collect()
}
