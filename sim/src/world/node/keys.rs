//! The simulator's own signing keys, which stand in for whatever a config names.

use baton_engine::config::SignerConfig;
use baton_engine::signing::EcdsaKey;

use crate::plan::{Plan, Signing};

/// Which keys a node has. Keys are numbered in the order of rotation.
#[derive(Clone, Copy, Debug)]
pub struct Keyring {
    pub signing: Signing,
    pub signs_with: u32,
    pub also_trusts: Option<u32>,
}

fn secret(number: u32, signing: Signing) -> [u8; 32] {
    let mut secret = [1 + signing as u8; 32];
    secret[28..].copy_from_slice(&number.to_be_bytes());
    secret
}

fn ecdsa_key(number: u32) -> EcdsaKey {
    EcdsaKey::from_bytes(secret(number, Signing::Ecdsa)).expect("the secret is neither zero nor past the curve's order")
}

impl Keyring {
    pub fn new(signing: Signing) -> Self {
        Self { signing, signs_with: 0, also_trusts: None }
    }

    pub fn ecdsa_secret(self) -> Option<[u8; 32]> {
        (self.signing == Signing::Ecdsa).then(|| secret(self.signs_with, Signing::Ecdsa))
    }

    pub fn hmac_key(self) -> Option<[u8; 32]> {
        (self.signing == Signing::Hmac).then(|| secret(self.signs_with, Signing::Hmac))
    }

    /// Puts the keys into `signer`, whose dangerous switches stay. A node that signs believes every signing node of
    /// the plan, whichever way that signs.
    pub fn install(self, signer: &mut SignerConfig, plan: &Plan) -> Option<EcdsaKey> {
        let in_use = |wanted| plan.nodes.iter().any(|node| node.signing.unwrap_or(plan.signing) == wanted);
        let trusts = |way| self.signing != Signing::Unsigned && in_use(way);
        let hex = |number: Option<u32>| {
            let number = number.filter(|_| trusts(Signing::Hmac));
            number.map(|number| const_hex::encode(secret(number, Signing::Hmac))).unwrap_or_default()
        };
        if self.signing == Signing::Unsigned {
            // A node that cannot sign could never lead if it refused its own messages.
            signer.ecdsa.dangerous.accept_missing = None;
        }
        signer.symmetric_sign = self.signing == Signing::Hmac;
        signer.symmetric_fallback = trusts(Signing::Hmac);
        signer.symmetric.signing_key = hex(Some(self.signs_with));
        signer.symmetric.fallback_verification_key = hex(self.also_trusts);
        let numbers = [self.signs_with].into_iter().chain(self.also_trusts).filter(|_| trusts(Signing::Ecdsa));
        let keys: Vec<_> = numbers.map(ecdsa_key).collect();
        signer.ecdsa.allowed_addresses = keys.iter().map(EcdsaKey::address).collect();
        keys.into_iter().next().filter(|_| self.signing == Signing::Ecdsa)
    }
}
