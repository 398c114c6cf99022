//! The options below `signer`.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ConfigError, HIDDEN, read_text};
use crate::signing::Address;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SignerConfig {
    pub ecdsa: EcdsaConfig,
    pub symmetric_fallback: bool,
    pub symmetric_sign: bool,
    pub symmetric: SymmetricConfig,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct EcdsaConfig {
    pub allowed_addresses: Vec<Address>,
    pub accept_sequencer: bool,
    pub dangerous: EcdsaDangerous,
}

impl Default for EcdsaConfig {
    fn default() -> Self {
        Self { allowed_addresses: Vec::new(), accept_sequencer: true, dangerous: EcdsaDangerous::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct EcdsaDangerous {
    /// Unset, this is true for Nitro. Here it is true only while no key or address is configured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accept_missing: Option<bool>,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SymmetricConfig {
    pub signing_key: String,
    pub fallback_verification_key: String,
    pub dangerous: SymmetricDangerous,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SymmetricDangerous {
    pub disable_signature_verification: bool,
}

impl SignerConfig {
    /// Signs and verifies with one HMAC key.
    pub fn hmac(key: [u8; 32]) -> Self {
        let symmetric = SymmetricConfig { signing_key: const_hex::encode(key), ..SymmetricConfig::default() };
        Self { symmetric_sign: true, symmetric_fallback: true, symmetric, ..Self::default() }
    }

    /// Replaces each key that is the path of a file by the digits in that file.
    pub fn resolve(&mut self) -> Result<(), ConfigError> {
        resolve_key("signer.symmetric.signing-key", &mut self.symmetric.signing_key)?;
        resolve_key("signer.symmetric.fallback-verification-key", &mut self.symmetric.fallback_verification_key)
    }
}

fn resolve_key(option: &str, value: &mut String) -> Result<(), ConfigError> {
    let is_key = |text: &str| const_hex::decode_to_array::<_, 32>(text).is_ok();
    if value.is_empty() || is_key(value) {
        return Ok(());
    }
    // A mistyped key looks like a path, so the value is never quoted.
    let text = read_text(Path::new(value)).map_err(|error| {
        ConfigError::option(option, format!("is neither 64 hex digits nor a file that can be read: {error}"))
    })?;
    if !is_key(text.trim()) {
        return Err(ConfigError::option(option, format!("the file {value} must hold 64 hex digits and nothing else")));
    }
    text.trim().clone_into(value);
    Ok(())
}

impl SymmetricConfig {
    pub(super) fn redacted(&self) -> Self {
        let hide = |key: &str| if key.is_empty() { String::new() } else { HIDDEN.to_owned() };
        Self {
            signing_key: hide(&self.signing_key),
            fallback_verification_key: hide(&self.fallback_verification_key),
            dangerous: self.dangerous.clone(),
        }
    }
}

impl fmt::Debug for SymmetricConfig {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { signing_key, fallback_verification_key, dangerous } = self.redacted();
        formatter
            .debug_struct("SymmetricConfig")
            .field("signing_key", &signing_key)
            .field("fallback_verification_key", &fallback_verification_key)
            .field("dangerous", &dangerous)
            .finish()
    }
}
