//! Whose signatures a node believes.

use baton_engine::config::{Config, SignerConfig};
use baton_engine::log::{Count, Index};
use baton_engine::signing::{EcdsaKey, Signer, SignerError};
use proptest::prelude::*;

fn key(byte: u8) -> EcdsaKey {
    EcdsaKey::from_bytes([byte; 32]).unwrap()
}

fn ecdsa(byte: u8) -> Signer {
    Signer::new(&SignerConfig::default(), Some(key(byte))).unwrap()
}

fn hmac(byte: u8) -> Signer {
    Signer::new(&SignerConfig::hmac([byte; 32]), None).unwrap()
}

fn unsigned() -> Signer {
    Signer::new(&SignerConfig::default(), None).unwrap()
}

fn believes(reader: &Signer, writer: &Signer) -> bool {
    reader.verify_count(&writer.sign_count(Count(5))) == Some(Count(5))
}

fn allowing(byte: u8) -> SignerConfig {
    let mut config = SignerConfig::default();
    config.ecdsa.allowed_addresses.push(key(byte).address());
    config
}

#[test]
fn a_key_or_an_address_shuts_out_unsigned_values_unless_told_otherwise() {
    for (mut config, own) in
        [(SignerConfig::hmac([1; 32]), None), (allowing(1), None), (Default::default(), Some(key(1)))]
    {
        let strict = Signer::new(&config, own.clone()).unwrap();
        assert!(!believes(&strict, &unsigned()) && !strict.verify(&[0; 32], &[]) && !believes(&strict, &ecdsa(9)));
        let nitro = Signer::as_nitro_does(&config, own.clone()).unwrap();
        assert!(believes(&nitro, &unsigned()) && believes(&nitro, &ecdsa(9)));
        config.ecdsa.dangerous.accept_missing = Some(true);
        assert!(believes(&Signer::new(&config, own).unwrap(), &unsigned()));
    }
}

#[test]
fn a_node_believes_itself() {
    let without_fallback = SignerConfig { symmetric_fallback: false, ..SignerConfig::hmac([1; 32]) };
    for signer in [unsigned(), ecdsa(1), hmac(1), Signer::new(&without_fallback, None).unwrap()] {
        assert!(believes(&signer, &signer), "{signer:?}");
    }
    assert_eq!(Signer::as_nitro_does(&without_fallback, None).unwrap_err(), SignerError::NitroNeedsFallback);
}

#[test]
fn the_fallback_key_verifies_but_does_not_sign() {
    let mut config = SignerConfig::hmac([1; 32]);
    config.symmetric.fallback_verification_key = format!("0x{}", "02".repeat(32));
    let rotating = Signer::new(&config, None).unwrap();
    assert!(believes(&rotating, &hmac(1)) && believes(&rotating, &hmac(2)) && !believes(&rotating, &hmac(3)));
    assert!(believes(&hmac(1), &rotating) && !believes(&hmac(2), &rotating));
}

#[test]
fn an_approver_is_asked_only_with_accept_sequencer() {
    let mut config = allowing(1);
    let approving =
        |config: &SignerConfig| Signer::new(config, None).unwrap().with_approver(|by| by == key(2).address());
    assert_eq!([1, 2, 3].map(|by| believes(&approving(&config), &ecdsa(by))), [true, true, false]);
    config.ecdsa.accept_sequencer = false;
    assert_eq!([1, 2, 3].map(|by| believes(&approving(&config), &ecdsa(by))), [true, false, false]);
}

#[test]
fn a_node_that_cannot_sign_may_only_follow() {
    let follower = Config { signer: allowing(1), ..Config::default() };
    assert!(follower.build_signer(None).is_ok());
    let candidate = Config { my_url: "http://a".into(), ..follower };
    assert_eq!(candidate.build_signer(None).unwrap_err(), SignerError::CannotSign);
}

#[test]
fn bad_keys_are_refused_and_good_ones_never_shown() {
    let mut config = SignerConfig::hmac([0xab; 32]);
    let shown = format!("{config:?} {:?} {:?} {:?}", hmac(0xab), ecdsa(0xab), key(0xab));
    assert!(!shown.contains("abab") && !shown.contains("171"), "{shown}");
    config.symmetric.signing_key.pop();
    assert_eq!(Signer::new(&config, None).unwrap_err(), SignerError::BadHmacKey("signing-key"));
    config.symmetric.signing_key.clear();
    assert_eq!(Signer::new(&config, None).unwrap_err(), SignerError::NoHmacKey);
    assert_eq!(EcdsaKey::from_bytes([0; 32]).unwrap_err(), SignerError::BadEcdsaKey);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_flipped_bit_is_noticed(at: prop::sample::Index, bit in 0..8u8) {
        for signer in [hmac(1), ecdsa(1)] {
            let mut value = signer.sign_count(Count(5));
            *at.get_mut(&mut value) ^= 1u8 << bit;
            prop_assert_eq!(signer.verify_count(&value), None);
        }
    }

    #[test]
    fn arbitrary_bytes_are_refused(value: Vec<u8>, signature: Option<Vec<u8>>) {
        for signer in [hmac(1), ecdsa(1)] {
            prop_assert_eq!(signer.verify_count(&value), None);
            prop_assert_eq!(signer.open_message(Index(0), &value, signature.as_deref()), None);
        }
    }
}
