//! The wire format and the signer against what Nitro wrote.

#[path = "../data/vectors.rs"]
mod data;

use baton_engine::log::{Count, Index};
use baton_engine::signing::Signer;
use baton_engine::wire::keys;
use baton_engine::wire::message::{self, Header, Incoming, Message, RequestId, Wei};
use data::{Case, Input, Stored, unhex, value, vectors};

fn signers(case: &Case) -> [Signer; 2] {
    [Signer::new, Signer::as_nitro_does].map(|build| build(&case.config().signer, case.ecdsa_key()).unwrap())
}

fn key(prefix: &[u8], suffix: impl ToString) -> String {
    String::from_utf8(prefix.to_vec()).unwrap() + &suffix.to_string()
}

fn message_and_signature(stored: &[Stored], index: u64) -> (Vec<u8>, Option<Vec<u8>>) {
    (value(stored, &key(keys::MESSAGE_PREFIX, index)).unwrap(), value(stored, &key(keys::SIGNATURE_PREFIX, index)))
}

fn build(input: &Input, case: &Case) -> Message {
    let header = Header {
        kind: input.kind,
        sender: input.sender.parse().unwrap(),
        block_number: input.block_number,
        timestamp: input.timestamp,
        request_id: input.request_id.as_ref().map(|hex| RequestId(unhex(hex).try_into().unwrap())),
        base_fee_l1: input.base_fee_l1_decimal.as_ref().map(|digits| Wei::from_decimal(digits).unwrap()),
    };
    let message = Incoming {
        header,
        l2_msg: input.l2_msg_hex.as_deref().map(unhex),
        batch_gas_cost: input.batch_gas_cost,
        batch_data_tokens: input.batch_data_tokens.filter(|_| case.variant == "nitro"),
    };
    Message { message, delayed_messages_read: input.delayed_messages_read }
}

#[test]
fn messages_have_nitros_json() {
    let vectors = vectors();
    for case in &vectors.cases {
        for (input, json) in vectors.messages.iter().zip(&case.message_json) {
            let built = build(input, case);
            assert_eq!(&String::from_utf8(built.to_json()).unwrap(), json);
            assert_eq!(Message::from_json(json.as_bytes()).unwrap(), built);
            assert_eq!(message::delayed_read(json.as_bytes()), Some(input.delayed_messages_read));
            assert_eq!(message::payload(json.as_bytes()), built.message.l2_msg);
            assert!(message::is_valid(json.as_bytes()));
        }
    }
}

#[test]
fn messages_are_signed_and_opened_as_nitro_does() {
    for case in vectors().cases {
        assert_eq!(case.ecdsa_key().map(|key| key.address().to_string()), case.ecdsa_address);
        for signer in signers(&case) {
            for (index, json) in (0..).zip(case.message_json.iter().map(String::as_bytes)) {
                let signature = signer.sign_message(Index(index), json);
                let written = match signer.is_symmetric() {
                    true => ([&signature, json].concat(), None),
                    false => (json.to_vec(), Some(signature.to_vec())),
                };
                assert_eq!(written, message_and_signature(&case.after_sequencing, index), "{}", case.name());
                let open = |at| signer.open_message(Index(at), &written.0, written.1.as_deref());
                assert_eq!(open(index), Some(json));
                assert_eq!(open(index + 1).is_some(), case.mode == "unsigned", "a signature binds the index");
            }
        }
    }
}

#[test]
fn counts_are_signed_and_verified_as_nitro_does() {
    for case in vectors().cases {
        let counts = [
            (6, value(&case.after_sequencing, &key(keys::MESSAGE_COUNT, ""))),
            (case.finalize.finalized_count, value(&case.finalize.set, &key(keys::FINALIZED_COUNT, ""))),
        ];
        for (count, stored) in counts {
            for signer in signers(&case) {
                assert_eq!(Some(signer.sign_count(Count(count))), stored, "{}", case.name());
                assert_eq!(signer.verify_count(stored.as_ref().unwrap()), Some(Count(count)));
            }
        }
    }
}

#[test]
fn an_invalidation_is_believed_where_nitro_believes_it_and_when_unsigned() {
    for case in vectors().cases {
        let index = case.invalidate.index;
        let (stored, signature) = message_and_signature(&case.invalidate.set, index);
        let [baton, nitro] =
            signers(&case).map(|signer| signer.open_message(Index(index), &stored, signature.as_deref()));
        assert_eq!(nitro.is_some(), case.invalidate.follower_message_json.is_some(), "{}", case.name());
        assert_eq!(baton, (case.mode != "ecdsa").then_some(keys::INVALID), "{}", case.name());
        if let Some(json) = &case.invalidate.follower_message_json {
            assert_eq!(message::placeholder(3).json, json.as_bytes());
        }
    }
}

#[test]
fn the_other_keys_are_spelled_as_nitro_spells_them() {
    let case = vectors().cases.pop().unwrap();
    let stored = |key: String| value(&case.after_sequencing, &key).unwrap();
    let url = case.config().my_url;
    assert_eq!(stored(key(keys::CHOSEN, "")), url.as_bytes());
    assert_eq!(stored(key(keys::PRIORITIES, "")), url.as_bytes());
    assert_eq!(stored(key(keys::LIVELINESS_PREFIX, &url)), keys::WANTS_LOCK);
    assert_eq!(Some(stored(key(keys::METADATA_PREFIX, 0))), case.metadata(0));
}
